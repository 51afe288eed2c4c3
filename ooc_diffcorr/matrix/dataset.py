"""A store together with the names of its genes and the table of its samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.store import Store


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """An expression matrix on disk. `read` makes one.

    `genes` are distinct ids, and `symbols` the same before repeats were made distinct. `samples`
    has one row for each column of the store. `notes` say what was done while reading.
    """

    store: Store
    genes: pd.Index
    samples: pd.DataFrame
    notes: tuple[str, ...] = ()
    original_ids: pd.Index | None = None

    @property
    def symbols(self) -> pd.Index:
        return self.genes if self.original_ids is None else self.original_ids

    @property
    def shape(self) -> tuple[int, int]:
        return self.store.n_genes, self.store.n_samples

    def values(self, genes: Iterable[str]) -> pd.DataFrame:
        """The stored values of these genes, as genes x samples."""
        wanted = pd.Index([genes] if isinstance(genes, str) else list(genes), name="gene")
        positions = self.genes.get_indexer(wanted)
        if (positions < 0).any():
            raise UserError(
                f"The data have no gene {listing(wanted[positions < 0])}. "
                f"Use ids as the matrix has them, such as {listing(self.genes, 3)}."
            )
        distinct, back = np.unique(positions, return_inverse=True)
        return pd.DataFrame(self.store.read(distinct)[back], wanted, self.samples.index)

    def _description(self) -> list[str]:
        kind = "counts" if self.store.is_counts else "values"
        return [
            f"Dataset of {self.shape[0]:,} genes x {self.shape[1]:,} samples "
            f"({self.store.dtype.name} {kind}, {self.store.n_missing:,} missing)",
            f"Genes: {listing(self.genes)}",
            f"Samples: {listing(self.samples.index)}",
            f"Sample columns: {listing(self.samples.columns, 12) or 'none'}",
            *self.notes,
        ]

    def __repr__(self) -> str:
        return "\n  ".join(self._description())

    def _repr_html_(self) -> str:
        title, *lines = map(escape, self._description())
        return f"<b>{title}</b><ul>{''.join(f'<li>{line}</li>' for line in lines)}</ul>"
