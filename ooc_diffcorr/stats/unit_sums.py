"""Sums for any labelling of units, from one pass over their samples.

Units are permuted whole, so a group's sums are those of its units added up. Once each unit's are
known, a labelling costs a product over the units, however many samples they hold.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.stats.associations import XX, XY, YY, N, Sums, X, Y
from ooc_diffcorr.stats.moments import add_moments, fill_terms
from ooc_diffcorr.stats.panel import Panel, aligned

# With fewer samples to a unit, multiplying a class's samples is about as fast, in far less memory.
_LEAST_SAMPLES_A_UNIT = 8
_GROUPS_AT_ONCE = 64  # labellings x groups: enough for a fast product
_TILE_VALUES = 2**18  # few enough to stay in the processor's cache
# Given one array twice, NumPy multiplies one triangle and mirrors it. That pays for many samples.
_WORTH_A_TRIANGLE = 512


def worth_summing(units: np.ndarray) -> bool:
    """Whether the samples, each with its unit's number, are many enough for `UnitSums` to pay."""
    return len(units) >= _LEAST_SAMPLES_A_UNIT * (int(units.max()) + 1)


@dataclass(frozen=True)
class UnitSums:
    """Each unit's sums between two panels."""

    cross: np.ndarray  # unit x sum x left gene x right gene
    left: np.ndarray  # unit x (sum, sum of squares) x gene, in float64; no genes with gaps
    right: np.ndarray
    sizes: np.ndarray  # the samples of each unit

    @classmethod
    def of(cls, left: Panel, right: Panel, units: np.ndarray, dtype: DTypeLike) -> "UnitSums":
        """Read both panels once. `units` gives each sample's unit, numbered from 0.

        Besides the result, this holds one slab of each panel, a copy of one unit's part of it,
        and one unit's product.
        """
        sizes, has_gaps = np.bincount(units), left.has_gaps or right.has_gaps
        cross = np.zeros((len(sizes), 6 if has_gaps else 1, len(left), len(right)), dtype)
        moments = [np.zeros((len(sizes), 2, 0 if has_gaps else len(own))) for own in (left, right)]
        product = aligned(cross.shape[2:], dtype)
        for slab in left.slabs:
            x = left.values(slab, dtype)
            y = x if right is left else right.values(slab, dtype)
            if not has_gaps:
                add_moments(x, units[None, slab], len(sizes), moments[0][None])
                add_moments(y, units[None, slab], len(sizes), moments[1][None])
            for unit in np.unique(units[slab]):
                members = np.flatnonzero(units[slab] == unit)
                own_x = x[members]
                own_y = own_x if y is x and len(members) >= _WORTH_A_TRIANGLE else y[members]
                if has_gaps:
                    _add_shared(own_x, own_y, cross[unit])
                else:
                    cross[unit, XY] += np.matmul(own_x.T, own_y, out=product)
        return cls(cross, moments[0], moments[1], sizes)

    def take(self, rows: np.ndarray, dtype: DTypeLike) -> "UnitSums":
        """A copy for some of the left genes."""
        n_units, n_sums, _, width = self.cross.shape
        cross = np.empty((n_units, n_sums, len(rows), width), dtype)
        for unit in range(n_units):
            cross[unit] = self.cross[unit][:, rows]
        left = self.left[:, :, rows] if self.left.size else self.left
        return UnitSums(cross, left, self.right, self.sizes)

    def sums(
        self,
        groups: np.ndarray,
        measure: int,
        n_groups: int,
        centred: bool = True,
        subtract: bool = False,
    ) -> Iterator[Sums]:
        """Like `Products.sums`, for an array of labelling x unit.

        A tile holds many labellings of a few rows, and is valid until the next is asked for.
        """
        n_units, n_sums, height, width = self.cross.shape
        dtype, direct = self.cross.dtype, n_groups - subtract
        batch = min(max(_GROUPS_AT_ONCE // direct, 1), len(groups))
        step = min(max(_TILE_VALUES // (batch * direct * n_sums * width), 1), height)
        room = aligned((batch * direct * n_sums * step * width,), dtype)
        tiles = [self.cross[:, :, row : row + step] for row in range(0, height, step)]
        totals = [tile.sum(axis=0) if subtract else tile[0, :0].copy() for tile in tiles]
        for first in range(0, len(groups), batch):
            members = groups[first : first + batch, None] == np.arange(n_groups)[:, None]
            terms = self._terms(members, measure, centred, subtract)
            weights = members[:, :direct].reshape(-1, n_units).astype(dtype)
            for number, (tile, total) in enumerate(zip(tiles, totals, strict=True)):
                cross = room[: len(weights) * tile[0].size].reshape(len(weights), n_sums, -1)
                for which in range(n_sums):
                    np.matmul(weights, tile[:, which].reshape(n_units, -1), out=cross[:, which])
                cross = cross.reshape(len(members), direct, *tile.shape[1:])
                yield Sums(measure, cross, total, *terms, first, number * step, 0)

    def _terms(
        self, members: np.ndarray, measure: int, centred: bool, subtract: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The `left`, `right`, `sizes` and `fragile` of `Sums`, for labelling x group x unit."""
        sizes, fragile = members @ self.sizes, np.zeros(len(members), bool)

        def of(side: np.ndarray) -> np.ndarray:
            moments = np.tensordot(members.astype(np.float64), side, axes=1)
            terms = aligned((*sizes.shape, 3, side.shape[2]), self.cross.dtype)
            fill_terms(moments, sizes, measure, centred, subtract, terms, fragile)
            return terms

        return of(self.left), of(self.right), sizes, fragile


def _add_shared(x: np.ndarray, y: np.ndarray, sums: np.ndarray) -> None:
    """Add the six sums over the samples that each pair shares."""
    has_x, has_y = (~np.isnan(x)).astype(x.dtype), (~np.isnan(y)).astype(y.dtype)
    x, y = np.nan_to_num(x), np.nan_to_num(y)
    sums[XY] += x.T @ y
    sums[X] += x.T @ has_y
    sums[Y] += has_x.T @ y
    sums[XX] += np.square(x).T @ has_y
    sums[YY] += has_x.T @ np.square(y)
    sums[N] += has_x.T @ has_y
