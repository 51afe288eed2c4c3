"""A fixed grid over all pairs. Each *patch* of it is permuted with labellings of its own.

Correlated genes make the count of permuted pairs vary far more between labellings than between
pairs. So one pass over 200 patches says almost as much as 200 passes that share their labellings.
The grid does not depend on the blocks, and so neither does the answer.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.pairs.scope import Block

# Genes along a side. Small patches give more labellings; large ones multiply a fifth faster.
_SMALL_SIDE, _LARGE_SIDE, _FEW_GENES = 512, 1024, 4096


class Patch(NamedTuple):
    """A block's part of one patch. `left` and `right` count from the start of the block's sides."""

    number: int
    left: range
    right: range


@dataclass(frozen=True)
class Grid:
    rows: np.ndarray  # of each prepared gene, ascending

    @classmethod
    def of(cls, prepared: Prepared) -> "Grid":
        """Genes that were left out keep their places, so that losing one moves no other."""
        kept = np.concatenate([np.isin(band.asked, band.genes) for band in prepared.bands])
        places = np.flatnonzero(kept)
        side = _SMALL_SIDE if len(places) <= _FEW_GENES else _LARGE_SIDE
        return cls(places // (side * 2 ** round(math.log2(len(kept) / len(places)))))

    @classmethod
    def whole(cls, prepared: Prepared) -> "Grid":
        """One patch: all pairs share their labellings."""
        return cls(np.zeros(len(prepared.genes), np.int64))

    def patches(self, block: Block) -> list[Patch]:
        left, right = list(self._runs(block.left)), list(self._runs(block.right))
        within = block.left == block.right
        meetings = combinations_with_replacement(left, 2) if within else product(left, right)
        return [
            Patch(column * (column + 1) // 2 + row, mine, theirs)
            for (row, mine), (column, theirs) in meetings
        ]

    def n_patches(self, blocks: list[Block]) -> int:
        return len({patch.number for block in blocks for patch in self.patches(block)})

    def _runs(self, genes: range) -> Iterator[tuple[int, range]]:
        found = np.unique(self.rows[genes.start : genes.stop], True, return_counts=True)
        for row, start, count in zip(*(part.tolist() for part in found), strict=True):
            yield row, range(start, start + count)
