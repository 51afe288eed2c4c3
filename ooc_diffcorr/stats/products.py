"""The matrix products behind both tests: sums over each group of samples, for many labellings.

A labelling gives every sample a group, numbered from 0. For permuted labellings the last group
is never multiplied: its sums are the total minus the others'.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.stats.associations import Sums, associate_tile
from ooc_diffcorr.stats.gaps import Side, fill_shared_sums, sides_of
from ooc_diffcorr.stats.moments import add_moments, fill_terms
from ooc_diffcorr.stats.panel import Panel, aligned

STRIPE = 256  # rows of a tile: enough to amortise BLAS's packing, few enough to stay in cache
_TERMS_AT_ONCE = 16  # labellings x groups

# The left and right operand (value, square, presence) of the sums XY, X, Y, XX, YY and N.
_OPERANDS = ((0, 0), (0, 2), (2, 0), (1, 2), (2, 1), (2, 2))
_Tile = tuple[slice, slice]


class Factors(NamedTuple):
    """What is multiplied for one group of some labellings."""

    place: tuple[slice, int]  # those labellings, and the group
    left: np.ndarray  # operand x sample x labelling x gene
    right: np.ndarray  # operand x sample x gene
    sides: tuple[Side, Side] | None  # where gaps are few, they stand in for five of the products


class GapCost(NamedTuple):
    """What gaps multiply time and memory by."""

    copies: int  # of the values: as read, and as the three operands
    n_sums: int  # for each pair

    @property
    def slowdown(self) -> float:
        """With a few gaps. It doubles by the time that a quarter of the values are gaps."""
        return min(self.n_sums, 3)


def gap_cost(has_gaps: bool) -> GapCost:
    return GapCost(4, len(_OPERANDS)) if has_gaps else GapCost(1, 1)


def largest_last(labels: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Renumber groups by their size in one labelling, so that the largest is not multiplied."""
    order = np.argsort(np.bincount(like), kind="stable")
    numbers = np.argsort(order).astype(labels.dtype)
    return np.stack([numbers[row] for row in labels])  # NumPy widens indices to 8 bytes each


def group_sizes(groups: np.ndarray, n_groups: int) -> np.ndarray:
    return np.stack([(groups == group).sum(axis=1) for group in range(n_groups)], axis=1)


@dataclass
class Products:
    """The sums between two panels. `triangle` skips tiles below the diagonal of a panel."""

    left: Panel
    right: Panel
    measure: int
    n_groups: int
    dtype: DTypeLike = np.float32
    triangle: bool = False
    centred: bool = True
    subtract: bool = False  # worth it from two labellings on
    stack: bool = False  # faster for a few left genes, but rounding then depends on the batch
    planned_rows: int = 0  # left genes that memory was set aside for, if more than there are

    def sums(self, groups: np.ndarray) -> Iterator[Sums]:
        """Tiles for an array of labelling x sample. Each is valid until the next is asked for."""
        direct = self.n_groups - self.subtract
        totals = self._totals if self.subtract else None
        stacked = self.stack and self._stacks(groups, direct)
        batch = self._batch_size(groups, direct, stacked)
        rows = max(tile[0].stop - tile[0].start for tile in self._tiles)
        room = aligned((batch * direct * self._n_sums * rows * len(self.right),), self.dtype)
        for first, (left, right, sizes, fragile) in self._batches(groups, batch):
            chosen = groups[first : first + batch]
            for number, cross in enumerate(self._multiply(chosen, direct, room, stacked)):
                total = totals[number] if totals else cross[0, 0, :0]
                row, column = (side.start for side in self._tiles[number])
                yield Sums(
                    self.measure, cross, total, left, right, sizes, fragile, first, row, column
                )

    def matrix(self, groups: np.ndarray) -> np.ndarray:
        """The associations of one labelling, as group x left gene x right gene."""
        found = np.empty((1, len(self.left), self.n_groups, len(self.right)), self.dtype)
        for sums in self.sums(groups[None]):
            tile = found[:, sums.row : sums.row + sums.cross.shape[3]]
            associate_tile(sums, tile, np.empty_like(tile))
        return found[0].transpose(1, 0, 2)

    @cached_property
    def _masked(self) -> bool:
        return self.left.has_gaps or self.right.has_gaps

    @cached_property
    def _n_sums(self) -> int:
        return gap_cost(self._masked).n_sums

    @cached_property
    def _tiles(self) -> list[_Tile]:
        # A streamed panel is dear to read, so one reading serves all of its rows.
        height, width = len(self.left), len(self.right)
        stripe = STRIPE // 2 if self._masked else STRIPE  # six sums fill the cache sooner
        step = height if self.left.streamed or height <= 1.5 * STRIPE else stripe
        return [
            (slice(start, min(start + step, height)), slice(start * self.triangle, width))
            for start in range(0, height, step)
        ]

    @cached_property
    def _totals(self) -> list[np.ndarray]:
        return [cross[0, 0] for cross in self._multiply(self._everyone, 1, None)]

    @cached_property
    def _total_moments(self) -> list[np.ndarray]:
        sides = range(1 if self.left is self.right else 2)
        return [self._moments(side, self._everyone, 1)[0, 0] for side in sides]

    @property
    def _everyone(self) -> np.ndarray:
        return np.zeros((1, self.left.slabs[-1].stop), np.int8)

    def _stacks(self, groups: np.ndarray, direct: int) -> bool:
        """Whether several labellings share one product, which pays for a few left genes.

        Stacked labellings multiply every sample, not just a group's, but are spared the
        gathering and the Python calls, which cost about as much as `overhead` rows.
        """
        rows, overhead = len(self.left), 24 + 40_000 // len(self.right)
        share = np.mean(groups[0] < direct)
        return bool(rows * (direct - share) <= overhead * share) and rows <= STRIPE

    def _batch_size(self, groups: np.ndarray, direct: int, stacked: bool) -> int:
        rows, width = len(self.left), len(self.right)
        if self.left.streamed:
            # One reading serves as many labellings as fit into the room of a float64 repeat.
            planned = 8 * self.n_groups * max(self.planned_rows, rows)
            return min(planned // (np.dtype(self.dtype).itemsize * direct * rows), len(groups))
        if not stacked:
            return 1
        room = max(STRIPE, 2**18 // width) // (rows * direct + 2 * self.n_groups)
        return int(np.clip(min(room, 2**22 // (rows * direct * groups.shape[1])), 1, len(groups)))

    def _multiply(
        self, groups: np.ndarray, direct: int, room: np.ndarray | None, stacked: bool = False
    ) -> Iterator[np.ndarray]:
        """For each tile, an array of labelling x group x sum x row x column."""
        slabs = self.left.slabs
        kept = (
            None if self.left.streamed else list(self._factors(slabs[0], groups, direct, stacked))
        )
        for rows, columns in self._tiles:  # streamed panels have a single tile
            height, width = rows.stop - rows.start, columns.stop - columns.start
            shape = (len(groups), direct, self._n_sums, height, width)
            size = math.prod(shape)
            cross = aligned(shape, self.dtype) if room is None else room[:size].reshape(shape)
            for slab in slabs:
                for factors in kept or self._factors(slab, groups, direct, stacked):
                    _fill(cross, factors, (rows, columns), add=slab.start > 0)
            yield cross

    def _factors(
        self, slab: slice, groups: np.ndarray, direct: int, stacked: bool
    ) -> Iterator[Factors]:
        left = self.left.operands(slab, self.dtype, self._masked)
        same = self.left is self.right
        right = left if same else self.right.operands(slab, self.dtype, self._masked)
        step = max(STRIPE // len(self.left), 1) if stacked else 1
        for first, group in product(range(0, len(groups), step), range(direct)):
            some = slice(first, first + step)
            members = groups[some, slab] == group
            if stacked:
                mine = np.multiply(left[:, :, None, :], members.T[:, :, None], order="C")
                theirs = right
            else:
                mine = _gather(left, members[0])
                theirs = mine if same else _gather(right, members[0])
                mine, members = mine[:, :, None, :], members[:, members[0]]
            sides = sides_of(mine, theirs, members) if self._masked else None
            yield Factors((some, group), mine, theirs, sides)

    def _batches(self, groups: np.ndarray, batch: int) -> Iterator[tuple[int, list[np.ndarray]]]:
        """Where each batch starts, and its terms. Small batches share a pass over the values."""
        step = batch * max(_TERMS_AT_ONCE // (batch * self.n_groups), 1)
        for start in range(0, len(groups), step):
            terms = self._terms(groups[start : start + step])
            for first in range(0, len(terms[0]), batch):
                yield start + first, [part[first : first + batch] for part in terms]

    def _terms(self, groups: np.ndarray) -> tuple[np.ndarray, ...]:
        """The `left`, `right`, `sizes` and `fragile` of `Sums`."""
        sizes = group_sizes(groups, self.n_groups)
        fragile = np.zeros(len(groups), bool)

        def of(side: int) -> np.ndarray:
            moments = self._moments(side, groups, self.n_groups - self.subtract)
            if self.subtract:
                rest = self._total_moments[side]
                for group in range(self.n_groups - 1):
                    rest = np.subtract(rest, moments[:, group], out=moments[:, -1])
            terms = aligned((len(groups), self.n_groups, 3, moments.shape[3]), self.dtype)
            fill_terms(moments, sizes, self.measure, self.centred, self.subtract, terms, fragile)
            return terms

        left = of(0)
        return left, left if self.left is self.right else of(1), sizes, fragile

    def _moments(self, side: int, groups: np.ndarray, direct: int) -> np.ndarray:
        """Labelling x group x (sum, sum of squares) x gene. With gaps the products hold them."""
        panel, shape = (self.left, self.right)[side], (len(groups), self.n_groups, 2)
        if self._masked:
            return np.zeros((*shape, 0))

        def compute() -> np.ndarray:
            moments = np.zeros((*shape, len(panel)))
            for slab in panel.slabs:
                members = np.ascontiguousarray(groups[:, slab])
                add_moments(panel.values(slab, self.dtype), members, direct, moments)
            return moments

        # Every block asks for the real classes, and for all samples as one. Both are in order.
        if len(groups) > 1 or (groups[0, 1:] < groups[0, :-1]).any():
            return compute()
        return panel.kept((np.dtype(self.dtype), shape, direct, groups.tobytes()), compute).copy()


def _gather(operands: np.ndarray, members: np.ndarray) -> np.ndarray:
    samples = np.flatnonzero(members)
    if len(samples) and samples[-1] - samples[0] + 1 == len(samples):
        return operands[:, samples[0] : samples[-1] + 1]
    out = aligned((len(operands), len(samples), operands.shape[2]), operands.dtype)
    return operands.take(samples, axis=1, out=out, mode="clip")  # "raise" would copy twice


def _fill(cross: np.ndarray, factors: Factors, tile: _Tile, add: bool) -> None:
    """Into labelling x group x sum x row x column."""
    left, right = factors.left[..., tile[0]], factors.right[..., tile[1]]
    (labellings, group), (row, column) = factors.place, (side.start for side in tile)
    if factors.sides:
        fill_shared_sums(cross[labellings], group, *factors.sides, row, column, add)
    for which, (first, second) in enumerate(_OPERANDS[: 1 if factors.sides else cross.shape[2]]):
        target = cross[labellings, group, which]
        a, b = left[first].reshape(left.shape[1], target[..., 0].size).T, right[second]
        if add:
            target += (a @ b).reshape(target.shape)
        elif target.flags.c_contiguous:
            np.matmul(a, b, out=target.reshape(len(a), -1))
        else:
            target[...] = (a @ b).reshape(target.shape)
