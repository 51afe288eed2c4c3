"""Cutting genes x permutations into cells, each of which is one task and one cache entry.

The cuts depend on the number of genes alone, so runs with other error levels, lengths or workers
meet the same cells. Later cells are longer and wider, because fewer genes are left in them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_FIRST_LENGTH, _FIRST_WIDTH = 32, 256


@dataclass(frozen=True)
class Cell:
    start: int  # permutations
    stop: int
    first_gene: int
    genes: np.ndarray  # those in it that are wanted


def runs(n_permutations: int, n_genes: int) -> Iterator[tuple[int, int]]:
    """Runs of permutations, each at most half as long as all before it."""
    longest, start, length = max(256, 2**21 // n_genes), 0, _FIRST_LENGTH
    while start < n_permutations:
        if 4 * length <= start and 2 * length <= longest:
            length *= 2
        yield start, min(start + length, n_permutations)
        start += length


def cells(start: int, stop: int, active: np.ndarray) -> list[Cell]:
    width = _FIRST_WIDTH << max((start // _FIRST_LENGTH).bit_length() - 1, 0)
    groups = np.split(active, np.flatnonzero(np.diff(active // width)) + 1)
    return [
        Cell(start, stop, int(genes[0]) // width * width, genes) for genes in groups if len(genes)
    ]
