"""Each gene's strongest significant partners, from a pair table of any length."""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ooc_diffcorr.pairs.result import PairResult
from ooc_diffcorr.report.odd_class import odd_classes

MOST_PARTNERS = 200_000  # of all genes together, which bounds the size of the page
_MOST_EACH, _BATCH_ROWS = 500, 100_000


def strongest_partners(pairs: PairResult) -> pd.DataFrame:
    """`gene`, `partner` and the columns of `odd_classes`, strongest first.

    Every gene gets the same number of partners, or all that it has.
    """
    counts = pairs.hubs().set_index("gene")["n_pairs"]
    genes, wanted = counts.index, np.minimum(counts.to_numpy(), _fair_share(counts.to_numpy()))
    parts = []
    for rows in _significant_rows(pairs):
        ends = np.stack([genes.get_indexer(rows[side]) for side in ("gene_a", "gene_b")], axis=1)
        earlier = pd.Series(ends.ravel()).groupby(ends.ravel()).cumcount().to_numpy()
        row, side = np.nonzero(earlier.reshape(-1, 2) < wanted[ends])
        own, other = ends[row, side], ends[row, 1 - side]
        described = odd_classes(rows.iloc[row], pairs.classes)
        parts.append(described.assign(gene=genes[own], partner=genes[other]))
        wanted -= np.bincount(own, minlength=len(genes))
        if not wanted.any():
            break
    return pd.concat(parts, ignore_index=True)


def _fair_share(counts: np.ndarray) -> int:
    """The most partners a gene that keep the total within bounds, but at least one."""
    shares = range(1, _MOST_EACH + 1)
    return max(bisect_right(shares, MOST_PARTNERS, key=lambda n: np.minimum(counts, n).sum()), 1)


def _significant_rows(pairs: PairResult) -> Iterator[pd.DataFrame]:
    columns = ["gene_a", "gene_b", *(f"{what}_{name}" for what in "rn" for name in pairs.classes)]
    left = pairs.summary["n_significant"]
    with pairs.listed.open() as file:
        for batch in file.iter_batches(_BATCH_ROWS, columns=columns):
            yield batch.slice(0, left).to_pandas()
            left -= len(batch)
            if left <= 0:
                return
