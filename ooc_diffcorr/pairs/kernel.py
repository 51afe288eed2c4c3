"""The pass over a block of pairs: a histogram of their statistics, and the strongest of them.

The statistic here is |D|, or the root of Q for more than two classes. Its grid is fixed: bin 0
holds untestable pairs, and the others are the leading bits of the float32 `statistic + 4`, which
makes them 1/1024 wide below 4, 1/512 wide below 12, and so on.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from ooc_diffcorr.stats.compiled import compiled, lean
from ooc_diffcorr.stats.multiple_testing import LAMBDAS
from ooc_diffcorr.stats.panel import Panel
from ooc_diffcorr.stats.products import Products
from ooc_diffcorr.stats.scores import FISHER_Z, R_CLIP, Sums, difference_row, score_row, workspace

# A float32 statistic is trusted to lie this close to the exact one.
FLOAT32_MARGIN = 0.03
# A streamed block gets this many times the room, so that one reading serves a task's permutations.
STREAMED_ROOM = 3

_OFFSET = np.float32(4)
_DROPPED_BITS = 11
_RUN = 64  # pairs that are searched at once for one that is strong enough to keep
_BIN_ZERO = (int(_OFFSET.view(np.int32)) >> _DROPPED_BITS) - 1
_Z_CLIP = math.atanh(R_CLIP)
_Z_PERFECT = _Z_CLIP - 1e-3  # the clip, less the rounding of float32


def bin_of(strength: np.ndarray | float) -> np.ndarray:
    shifted = np.asarray(np.maximum(strength, 0), np.float32) + _OFFSET
    return (shifted.view(np.int32) >> _DROPPED_BITS) - _BIN_ZERO


def lower_edge(bins: np.ndarray | int) -> np.ndarray:
    bits = (np.asarray(np.maximum(bins, 1), np.int32) + _BIN_ZERO) << _DROPPED_BITS
    return bits.astype(np.int32).view(np.float32).astype(np.float64) - 4


@dataclass(frozen=True)
class Statistic:
    """Fisher's test for given classes: z has variance `variance / (n - 3 - lost)`."""

    lost: tuple[int, ...]  # to covariates, in each class
    n_samples: int
    variance: float = 1.0
    centred: bool = True

    @property
    def n_classes(self) -> int:
        return len(self.lost)

    @property
    def n_bins(self) -> int:
        return int(bin_of(_Z_CLIP * math.sqrt(self.n_samples))) + 1

    def exact(self, r: np.ndarray, n: np.ndarray) -> np.ndarray:
        """D, or Q, from r and n as class x pair."""
        z = np.arctanh(np.clip(r, -R_CLIP, R_CLIP))
        free = n - 3 - np.array(self.lost)[:, None]
        weight = np.where(free > 0, free, np.nan) / self.variance
        if self.n_classes == 2:
            return (z[0] - z[1]) / np.sqrt(1 / weight[0] + 1 / weight[1])
        return (weight * (z - (weight * z).sum(axis=0) / weight.sum(axis=0)) ** 2).sum(axis=0)

    def strength(self, exact: np.ndarray) -> np.ndarray:
        """The value on the grid. Rounding lets equal statistics tie, whatever their last bits."""
        return np.round(np.abs(exact) if self.n_classes == 2 else np.sqrt(exact), 11)

    def pvalue(self, strength: np.ndarray) -> np.ndarray:
        if self.n_classes == 2:
            return 2 * special.ndtr(-strength)
        return special.chdtrc(self.n_classes - 1, strength**2)

    def strength_at(self, pvalue: np.ndarray | float) -> np.ndarray:
        return np.sqrt(special.chdtri(self.n_classes - 1, np.minimum(pvalue, 1)))

    @cached_property
    def _cuts(self) -> np.ndarray:
        return self.strength_at(LAMBDAS).astype(np.float32)

    @property
    def _trusted_z(self) -> float:
        # Near ±1, float32's error in r becomes a large error in z.
        return math.atanh(max(0.9, 1 - 1e-6 * math.sqrt(self.n_samples) / FLOAT32_MARGIN))


class _Strongest(NamedTuple):
    """The pairs in bins from `state[1]` up. That floor rises to keep their number near `keep`."""

    cells: np.ndarray
    strengths: np.ndarray
    state: np.ndarray  # how many are held, the floor
    keep: int  # 0: gather nothing, and count nothing for π0
    cuts: np.ndarray  # the strength at which p equals each of LAMBDAS
    below_cuts: np.ndarray
    perfect: np.ndarray  # a histogram of the pairs with r = ±1 in some classes but not all


class Tally:
    """Gathers one labelling of one block. A cell is row x width + column."""

    def __init__(
        self, statistic: Statistic, keep: int = 0, floor: int = 1, width: int = 0, pi0: bool = True
    ) -> None:
        self.histogram = np.zeros((1, statistic.n_bins), np.uint32)
        room = 2 * keep + width
        self.strongest = _Strongest(
            np.empty(room, np.uint32),
            np.empty(room, np.float32),
            np.array([0, floor]),
            keep,
            statistic._cuts if pi0 else statistic._cuts[:0],
            np.zeros(len(LAMBDAS), np.int64),
            np.zeros(statistic.n_bins if keep else 0, np.uint32),
        )

    def add(self, strengths: np.ndarray, first_cell: int) -> None:
        """Count a run of at most `width` cells, with NaN for untestable ones."""
        bins = np.empty(len(strengths), np.uint32)
        _count(strengths.astype(np.float32), first_cell, bins, self.histogram[0], self.strongest)

    def add_perfect(self, r: np.ndarray, strengths: np.ndarray) -> None:
        """Note which of the pairs just added, given as class x pair, are at the clip."""
        z = np.arctanh(np.clip(r, -R_CLIP, R_CLIP))
        _count_perfect(z, 0, strengths.astype(np.float32), np.inf, self.strongest.perfect)

    def arrays(self) -> dict[str, np.ndarray]:
        held, floor = self.strongest.state
        return {
            "histogram": trimmed(self.histogram[0]),
            "perfect": trimmed(self.strongest.perfect),
            "large_pvalues": self.strongest.below_cuts,
            "cells": self.strongest.cells[:held],
            "strengths": self.strongest.strengths[:held],
            "floor": np.array([floor]),
        }


def trimmed(histogram: np.ndarray) -> np.ndarray:
    return histogram[: np.flatnonzero(histogram).max(initial=0) + 1].astype(np.int64)


def scan(
    left: Panel, right: Panel, labels: np.ndarray, statistic: Statistic, keep: int, floor: int = 1
) -> Tally:
    """Tally one labelling. The same panel twice stands for the pairs within it."""
    for dtype in (np.float32, np.float64):
        tally = Tally(statistic, keep, floor, len(right))
        products = Products(
            left, right, FISHER_Z, statistic.n_classes, dtype, left is right, statistic.centred
        )
        if not _pass(
            products.sums(labels[None]), products, statistic, tally.histogram, tally
        ).any():
            break
    return tally


def scan_each(
    left: Panel, right: Panel, groups: np.ndarray, statistic: Statistic, keep: int
) -> Iterator[Tally]:
    """Tally many labellings in turn, for their strongest pairs."""
    products = _permuted_products(left, right, statistic)
    for labels in groups:
        tally = Tally(statistic, keep, 1, len(right), pi0=False)
        doubt = _pass(products.sums(labels[None]), products, statistic, tally.histogram, tally)
        yield scan(left, right, labels, statistic, keep) if doubt.any() else tally


def _permuted_products(left: Panel, right: Panel, statistic: Statistic) -> Products:
    return Products(
        left,
        right,
        FISHER_Z,
        statistic.n_classes,
        triangle=left is right,
        subtract=True,
        planned_rows=STREAMED_ROOM * len(left),
    )


def scan_permuted(
    left: Panel, right: Panel, groups: np.ndarray, statistic: Statistic
) -> np.ndarray:
    """The histogram of many labellings together. Each counts as it would on its own."""
    histograms = np.zeros((len(groups), statistic.n_bins), np.uint32)
    products = _permuted_products(left, right, statistic)
    doubts = _pass(products.sums(groups), products, statistic, histograms, Tally(statistic))
    del products
    for number in np.flatnonzero(doubts):
        histograms[number] = 0
        exact = Products(left, right, FISHER_Z, statistic.n_classes, np.float64, left is right)
        tiles = exact.sums(groups[number : number + 1])
        _pass(tiles, exact, statistic, histograms[number : number + 1], Tally(statistic))
    return trimmed(histograms.sum(axis=0, dtype=np.int64))


def _pass(
    tiles: Iterable[Sums],
    products: Products,
    statistic: Statistic,
    histograms: np.ndarray,
    tally: Tally,
) -> np.ndarray:
    """Count tiles into one histogram a labelling. Returns which labellings need float64."""
    doubts = np.zeros(len(histograms), bool)
    settings = (np.array(statistic.lost) + 3.0, 1 / statistic.variance, statistic._trusted_z)
    for sums in tiles:
        _count_tile(sums, products.triangle, *settings, histograms, tally.strongest, doubts)
        if doubts.all():
            break
    return doubts


@compiled
def _count_tile(
    sums: Sums,
    triangle: bool,
    spent: np.ndarray,
    precision: float,
    trusted_z: float,
    histograms: np.ndarray,
    strongest: _Strongest,
    doubts: np.ndarray,
) -> None:
    z, counts, own = workspace(sums)
    height, width = sums.cross.shape[3:]
    complete = own.shape[0] == 1
    strengths, bins = np.empty(width, np.float32), np.empty(width, np.uint32)
    running = np.empty((3, width), z.dtype)
    trusted_r = math.tanh(min(trusted_z, _Z_PERFECT))
    for number in range(len(sums.cross)):
        labelling = sums.labelling + number
        doubts[labelling] |= sums.fragile[number] and z.itemsize == 4
        free = sums.sizes[number] - spent
        two_complete = complete and len(free) == 2 and free.min() > 0
        factor = math.sqrt(precision / (1 / free[0] + 1 / free[1]))
        for group in range(len(free) * complete):
            counts[group] = sums.sizes[number, group]
        for i in range(height):
            if doubts[labelling]:
                break
            start = i + 1 if triangle else 0
            if two_complete:
                extreme = difference_row(sums, number, i, factor, trusted_r, strengths)
            else:
                doubts[labelling] = score_row(sums, number, i, z, counts, own)
                _heterogeneity(z, counts, spent, precision, running, strengths)
                extreme = strongest.keep > 0 and _any_above(z, start, math.atanh(trusted_r))
            first_cell = (sums.row + i) * (sums.column + width) + sums.column + start
            _count(strengths[start:], first_cell, bins, histograms[labelling], strongest)
            if extreme and strongest.keep > 0:
                score_row(sums, number, i, z, counts, own)
                near = _count_perfect(z, start, strengths, trusted_z, strongest.perfect)
                doubts[labelling] |= near and z.itemsize == 4


@lean
def _any_above(z: np.ndarray, start: int, limit: float) -> bool:
    found, bound = False, z.dtype.type(limit)
    for group in range(len(z)):
        row = z[group, start:]
        for j in range(row.size):
            found |= abs(row[j]) > bound
    return found


@compiled
def _count_perfect(
    z: np.ndarray, start: int, strengths: np.ndarray, trusted: float, perfect: np.ndarray
) -> bool:
    """Count the pairs at the clip in only some classes; say if any lies just short of it."""
    near = False
    for j in range(start, z.shape[1]):
        clipped = 0
        for group in range(len(z)):
            clipped += abs(z[group, j]) > _Z_PERFECT
            near |= trusted < abs(z[group, j]) <= _Z_PERFECT
        if 0 < clipped < len(z):
            perfect[min(_bin(strengths[j]), len(perfect) - 1)] += 1
    return near


@lean
def _heterogeneity(
    z: np.ndarray,
    counts: np.ndarray,
    spent: np.ndarray,
    precision: float,
    running: np.ndarray,
    out: np.ndarray,
) -> None:
    """The root of Q, by a running weighted mean, which does not cancel."""
    real = z.dtype.type
    weights, means, squares = running[0], running[1], running[2]
    for group in range(len(z)):
        values, sizes, used = z[group], counts[group], real(spent[group])
        if group == 0:
            for j in range(out.size):
                weights[j] = sizes[j] - used if sizes[j] > used else real(np.nan)
                means[j], squares[j] = values[j], real(0)
            continue
        for j in range(out.size):
            weight = sizes[j] - used if sizes[j] > used else real(np.nan)
            step, share = values[j] - means[j], weight / (weights[j] + weight)
            squares[j] += step * step * share * weights[j]
            means[j] += step * share
            weights[j] += weight
    scale = real(precision)
    for j in range(out.size):
        out[j] = math.sqrt(squares[j] * scale)


@compiled
def _bin(strength: np.float32) -> np.int32:
    bits = np.float32(strength + _OFFSET).view(np.int32)
    return np.int32((bits >> _DROPPED_BITS) - _BIN_ZERO) if strength >= 0 else np.int32(0)


@lean
def _count(
    strengths: np.ndarray,
    first_cell: int,
    bins: np.ndarray,
    histogram: np.ndarray,
    strongest: _Strongest,
) -> None:
    last = np.int32(len(histogram) - 1)
    for j in range(strengths.size):
        bins[j] = min(_bin(strengths[j]), last)
    for j in range(strengths.size):
        histogram[bins[j]] += np.uint32(1)
    if strongest.keep == 0:
        return
    _count_below(strengths, strongest.cuts, strongest.below_cuts)
    cells, kept = strongest.cells, strongest.strengths
    held, floor = strongest.state[0], np.uint32(strongest.state[1])
    for run in range(0, strengths.size, _RUN):
        stop = min(run + _RUN, strengths.size)
        for j in range(run, stop if _highest(bins[run:stop]) >= floor else run):
            if bins[j] >= floor:
                cells[held], kept[held] = first_cell + j, strengths[j]
                held += 1
    strongest.state[0] = held
    if held > 2 * strongest.keep:
        _raise_floor(histogram, strongest)


@compiled
def _highest(bins: np.ndarray) -> np.uint32:
    highest = np.uint32(0)
    for j in range(bins.size):
        highest = max(highest, bins[j])
    return highest


@lean
def _count_below(strengths: np.ndarray, cuts: np.ndarray, below_cuts: np.ndarray) -> None:
    for which in range(len(cuts)):
        cut, below = cuts[which], np.int32(0)
        for j in range(strengths.size):
            below = np.int32(below + (strengths[j] <= cut))
        below_cuts[which] += below


@compiled
def _raise_floor(histogram: np.ndarray, strongest: _Strongest) -> None:
    floor, above = len(histogram), 0
    while floor > 1 and above + histogram[floor - 1] <= strongest.keep:
        floor -= 1
        above += histogram[floor]
    held = 0
    for k in range(strongest.state[0]):
        if _bin(strongest.strengths[k]) >= floor:
            strongest.cells[held], strongest.strengths[held] = (
                strongest.cells[k],
                strongest.strengths[k],
            )
            held += 1
    strongest.state[0], strongest.state[1] = held, floor
