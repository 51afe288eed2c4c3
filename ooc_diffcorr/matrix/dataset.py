"""A store together with the names of its genes and the table of its samples."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.store import Store


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """An expression matrix on disk. `read` makes one.

    `genes` are distinct ids, and `symbols` the same before repeats were made distinct.
    `sample_ids` name the store's columns. `samples` is matched to them by its index, so its rows
    may be sorted or dropped. `notes` say what was done while reading.
    """

    store: Store
    genes: pd.Index
    samples: pd.DataFrame
    notes: tuple[str, ...] = ()
    original_ids: pd.Index | None = None
    sample_ids: pd.Index = field(default_factory=lambda: pd.Index([]))  # by default, of `samples`
    unlisted_ids: tuple[str, ...] = ()  # samples that the sheet had no row for

    def __post_init__(self) -> None:
        if self.sample_ids.empty:
            object.__setattr__(self, "sample_ids", self.samples.index.copy(deep=True))

    def aligned_samples(self) -> pd.DataFrame:
        """The sample table with one row for each column of the store, in the store's order."""
        ids = self.samples.index
        if ids.equals(self.sample_ids):
            return self.samples
        if len(unknown := ids[~ids.isin(self.sample_ids)]):
            raise UserError(
                f"The index of the Dataset's sample table has {listing(unknown)}, but the matrix "
                f"has {listing(self.sample_ids, 3)}. Keep the sample ids as the index."
            )
        if ids.has_duplicates:
            raise UserError(
                f"The Dataset's sample table repeats {listing(ids[ids.duplicated()].unique())}. "
                "Keep one row for each sample."
            )
        return self.samples.reindex(self.sample_ids)

    def unlisted(self) -> np.ndarray:
        """For each column of the store: the sheet had no row for it, or its row was dropped."""
        ids = self.sample_ids
        return np.asarray(ids.isin(self.unlisted_ids) | ~ids.isin(self.samples.index))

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
        return pd.DataFrame(self.store.read(distinct)[back], wanted, self.sample_ids)

    def _description(self) -> list[str]:
        kind = "counts" if self.store.is_counts else "values"
        return [
            f"Dataset of {self.shape[0]:,} genes x {self.shape[1]:,} samples "
            f"({self.store.dtype.name} {kind}, {self.store.n_missing:,} missing)",
            f"Genes: {listing(self.genes)}",
            f"Samples: {listing(self.sample_ids)}",
            f"Sample columns: {listing(self.samples.columns, 12) or 'none'}",
            *self.notes,
        ]

    def __repr__(self) -> str:
        return "\n  ".join(self._description())

    def _repr_html_(self) -> str:
        title, *lines = map(escape, self._description())
        return f"<b>{title}</b><ul>{''.join(f'<li>{line}</li>' for line in lines)}</ul>"
