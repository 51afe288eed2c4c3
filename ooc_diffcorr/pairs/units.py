"""Permuting whole units: their products are taken once, and each labelling only adds them up."""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement, product

import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.pairs.scanning import count_tiles
from ooc_diffcorr.pairs.statistic import Statistic
from ooc_diffcorr.stats.associations import FISHER_Z
from ooc_diffcorr.stats.panel import Panel
from ooc_diffcorr.stats.products import gap_cost
from ooc_diffcorr.stats.unit_sums import UnitSums

# For each pair of a whole block: the float32 sums of 48 units. More are taken part by part.
BYTES_PER_PAIR = 192


@dataclass(frozen=True)
class ByUnit:
    units: np.ndarray  # of each sample
    statistic: Statistic
    room: int  # bytes, for the units' sums

    def scan(self, left: Panel, right: Panel, groups: np.ndarray) -> np.ndarray:
        """`scanning.scan_permuted`, for an array of labelling x unit."""
        histograms, doubts = self._scan(left, right, groups, np.float32)
        if doubts.any():
            histograms[doubts] = self._scan(left, right, groups[doubts], np.float64)[0]
        return histograms

    def n_parts(self, left: Panel, right: Panel, dtype: DTypeLike) -> int:
        """How many parts each side is cut into, so that float64 takes no more than float32."""
        n_sums = (self.units.max() + 1) * gap_cost(left.has_gaps or right.has_gaps).n_sums
        in_float32 = math.ceil(math.sqrt(4 * n_sums * len(left) * len(right) / self.room))
        return in_float32 * np.dtype(dtype).itemsize // 4

    def _scan(
        self, left: Panel, right: Panel, groups: np.ndarray, dtype: DTypeLike
    ) -> tuple[np.ndarray, np.ndarray]:
        histograms = np.zeros((len(groups), self.statistic.n_bins), np.uint32)
        doubts, count = np.zeros(len(groups), bool), self.n_parts(left, right, dtype)
        meetings = product(_parts(left, count), _parts(right, count))
        within = combinations_with_replacement(_parts(left, count), 2)
        for one, other in within if left is right else meetings:
            mine = left.part(one)
            theirs = mine if left is right and one == other else right.part(other)
            tiles = UnitSums.of(mine, theirs, self.units, dtype).sums(
                groups, FISHER_Z, self.statistic.n_classes, subtract=True
            )
            doubts |= count_tiles(tiles, mine is theirs, self.statistic, histograms)
            del tiles  # before the next part's sums are made
        return histograms, doubts


def _parts(panel: Panel, count: int) -> list[range]:
    step = -(-len(panel) // count)
    return [range(start, min(start + step, len(panel))) for start in range(0, len(panel), step)]
