"""The pass over a block of pairs: a histogram of their statistics, and the strongest of them.

The statistic here is |D|, or the root of Q for more than two classes. Its grid is fixed: bin 0
holds untestable pairs, and the others are the leading bits of the float32 `statistic + 4`, which
makes them 1/1024 wide below 4, 1/512 wide below 12, and so on.
"""

import math
from typing import NamedTuple

import numpy as np

from ooc_diffcorr.stats.compiled import compiled, lean
from ooc_diffcorr.stats.scores import R_CLIP, Sums, difference_row, score_row, workspace

_OFFSET = np.float32(4)
_DROPPED_BITS = 11
# The top bit of a count marks a bin whose pairs need a closer look: one that is kept, or that a
# cut runs through. Counting loads that bit anyway, so the other 99% of pairs cost nothing more.
WATCHED = np.uint32(1 << 31)
_BIN_ZERO = (int(_OFFSET.view(np.int32)) >> _DROPPED_BITS) - 1
_Z_PERFECT = math.atanh(R_CLIP) - 1e-3  # the clip, less the rounding of float32


def bin_of(strength: np.ndarray | float) -> np.ndarray:
    shifted = np.asarray(np.maximum(strength, 0), np.float32) + _OFFSET
    return (shifted.view(np.int32) >> _DROPPED_BITS) - _BIN_ZERO


def lower_edge(bins: np.ndarray | int) -> np.ndarray:
    bits = (np.asarray(np.maximum(bins, 1), np.int32) + _BIN_ZERO) << _DROPPED_BITS
    return bits.astype(np.int32).view(np.float32).astype(np.float64) - 4


class Strongest(NamedTuple):
    """The pairs in bins from `state[1]` up. That floor rises to keep their number near `keep`."""

    cells: np.ndarray
    strengths: np.ndarray
    state: np.ndarray  # how many are held, the floor
    keep: int  # 0: gather nothing, and count nothing for π0
    cuts: np.ndarray  # for each bin, the strength in it at which p is one of LAMBDAS, or NaN
    below_cuts: np.ndarray  # a histogram of the pairs at or below the cut of their bin
    perfect: np.ndarray  # a histogram of the pairs with r = ±1 in some classes but not all


@compiled
def count_tile(
    sums: Sums,
    triangle: bool,
    spent: np.ndarray,
    precision: float,
    trusted_z: float,
    histograms: np.ndarray,
    strongest: Strongest,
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
                extreme = difference_row(sums, number, i, factor, trusted_r, strengths[start:])
            else:
                doubts[labelling] = score_row(sums, number, i, z, counts, own)
                _heterogeneity(z, counts, spent, precision, running, strengths)
                extreme = strongest.keep > 0 and _any_above(z, start, math.atanh(trusted_r))
            first_cell = (sums.row + i) * (sums.column + width) + sums.column + start
            count_run(strengths[start:], first_cell, bins, histograms[labelling], strongest)
            if extreme and strongest.keep > 0:
                score_row(sums, number, i, z, counts, own)
                near = count_perfect(z, start, strengths, trusted_z, strongest.perfect)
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
def count_perfect(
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
def count_run(
    strengths: np.ndarray,
    first_cell: int,
    bins: np.ndarray,
    histogram: np.ndarray,
    strongest: Strongest,
) -> None:
    last = np.int32(len(histogram) - 1)
    for j in range(strengths.size):
        bins[j] = min(_bin(strengths[j]), last)
    if strongest.keep == 0:
        for j in range(strengths.size):
            histogram[bins[j]] += np.uint32(1)
        return
    n_watched = np.uint64(0)
    for j in range(strengths.size):
        count = np.uint32(histogram[bins[j]] + np.uint32(1))
        histogram[bins[j]] = count
        if count >= WATCHED:
            bins[n_watched] = j  # in place of a bin that has been counted
            n_watched += np.uint64(1)
    _inspect(strengths, bins[:n_watched], first_cell, strongest)
    if strongest.state[0] > 2 * strongest.keep:
        _raise_floor(histogram, strongest)


@lean
def _inspect(
    strengths: np.ndarray, watched: np.ndarray, first_cell: int, strongest: Strongest
) -> None:
    held, floor, last = strongest.state[0], strongest.state[1], len(strongest.cuts) - 1
    for j in watched:
        strength, own = strengths[j], min(_bin(strengths[j]), last)
        strongest.below_cuts[own] += strength <= strongest.cuts[own]
        if own >= floor:
            strongest.cells[held], strongest.strengths[held] = first_cell + j, strength
            held += 1
    strongest.state[0] = held


@compiled
def watch(histogram: np.ndarray, strongest: Strongest) -> None:
    """Mark the bins that `count_run` must look into, and no others."""
    floor, cuts = strongest.state[1], strongest.cuts
    for own in range(len(histogram)):
        wanted = (own >= floor) | (cuts[own] >= 0)
        histogram[own] = histogram[own] | WATCHED if wanted else histogram[own] & ~WATCHED


@compiled
def _raise_floor(histogram: np.ndarray, strongest: Strongest) -> None:
    floor, above = len(histogram), 0
    while floor > 1 and above + (histogram[floor - 1] & ~WATCHED) <= strongest.keep:
        floor -= 1
        above += histogram[floor] & ~WATCHED
    held = 0
    for k in range(strongest.state[0]):
        if _bin(strongest.strengths[k]) >= floor:
            strongest.cells[held], strongest.strengths[held] = (
                strongest.cells[k],
                strongest.strengths[k],
            )
            held += 1
    strongest.state[0], strongest.state[1] = held, floor
    watch(histogram, strongest)
