"""The pass over a tile of pairs: their strengths go into a histogram."""

import math

import numpy as np

from ooc_diffcorr.pairs.strengths import Formula, row_strengths
from ooc_diffcorr.stats.associations import (
    R_CLIP,
    Sums,
    associate_row,
    fisher_difference,
    fisher_difference_with_gaps,
    two_rows,
    two_rows_with_gaps,
    workspace,
)
from ooc_diffcorr.stats.compiled import compiled, lean
from ooc_diffcorr.stats.histogram import (
    Notes,
    Strongest,
    count,
    count_strengths,
    find_bin,
    inspect,
    note,
    room_for_notes,
)
from ooc_diffcorr.stats.intrinsics import on_stack, prefetch

_Z_PERFECT = math.atanh(R_CLIP) - 1e-3  # the clip, less the rounding of float32

# In pairs: one turn of computing or counting, how far counting trails, the room for the pairs in
# between, and how far ahead sums are fetched.
_STEP, _LAG, _RING, _AHEAD = 16, 128, 256, 1024


@compiled
def count_tile(
    sums: Sums,
    triangle: bool,
    formula: Formula,
    histograms: np.ndarray,
    strongest: Strongest,
    doubts: np.ndarray,
) -> None:
    z, counts, own = workspace(sums)
    height, width = sums.cross.shape[3:]
    strengths, running = np.empty(width, np.float32), np.empty((3, width), z.dtype)
    complete = len(own) == 1  # otherwise each pair's sums hold its own counts
    notes = room_for_notes(width)
    limit = min(formula.trusted_z, _Z_PERFECT)
    for number in range(len(sums.cross)):
        labelling, free = sums.labelling + number, sums.sizes[number] - formula.spent
        doubts[labelling] |= sums.fragile[number] and z.itemsize == 4
        two_complete = complete and len(free) == 2 and free.min() > 0
        factor = math.sqrt(formula.precision / (1 / free[0] + 1 / free[1]))
        if complete:
            for group in range(len(free)):
                counts[group] = sums.sizes[number, group]
        histogram = histograms[labelling]
        for i in range(height):
            if doubts[labelling]:
                break
            start = sums.row + i + 1 - sums.column if triangle else 0
            if two_complete:
                row = sums, number, i, start
                n_notes, extreme = _count_differences(row, factor, limit, histogram, notes)
                if extreme and strongest.keep > 0:
                    _differences(row, factor, strengths[start:])
            else:
                if not complete and len(free) == 2:
                    row = sums, number, i, start
                    doubt, extreme = _differences_with_gaps(row, formula, limit, strengths)
                else:
                    doubt = associate_row(sums, number, i, z, counts, own)
                    row_strengths(z, counts, formula, running, strengths)
                    extreme = strongest.keep > 0 and _any_above(z, start, limit)
                doubts[labelling] = doubt
                n_notes = count_strengths(strengths[start:], histogram, notes)
            first_place = (sums.row + i) * (sums.column + width) + sums.column + start
            inspect(notes, n_notes, first_place, histogram, strongest)
            if extreme and strongest.keep > 0:
                associate_row(sums, number, i, z, counts, own)
                near = count_perfect(z, start, strengths, formula.trusted_z, strongest.perfect)
                doubts[labelling] |= near and z.itemsize == 4


@lean
def _count_differences(
    row: tuple, factor: float, limit: float, histogram: np.ndarray, notes: Notes
) -> tuple[np.uint64, bool]:
    """The fast path: |D| of two classes without gaps. Also says if some |z| may pass `limit`.

    Computing takes the vector units and counting the scalar ones. A processor runs both at once if
    they take turns of a few pairs, with counting well behind, so that it never has to wait.
    """
    rows, near = two_rows(row[0], row[1], row[2], row[3]), on_stack(_STEP, np.uint32)
    strengths, bins = on_stack(_RING, np.float32), on_stack(_RING, np.uint32)
    real, u64 = rows[0].dtype.type, np.uint64
    scale, bound = real(factor), real(1 - math.tanh(limit) ** 2)
    last, n_notes, size = np.int32(len(histogram) - 1), u64(0), len(rows[0])
    whole, extreme = size - size % _STEP, False
    near[:] = 0
    for first in range(0, whole + _LAG, _STEP):
        if first < whole:
            at = u64(first) % u64(_RING)
            prefetch(rows[0], first + _AHEAD)
            prefetch(rows[1], first + _AHEAD)
            for k in range(_STEP):
                difference, room = fisher_difference(rows, u64(first) + u64(k))
                strength = np.float32(difference * scale)
                strengths[at + u64(k)], bins[at + u64(k)] = strength, min(find_bin(strength), last)
                near[k] |= np.uint32(room < bound)
        if first >= _LAG:
            at = u64(first - _LAG) % u64(_RING)
            for k in range(_STEP):
                if count(histogram, bins[at + u64(k)]):
                    n_notes = note(notes, n_notes, first - _LAG + k, strengths[at + u64(k)])
    for j in range(whole, size):
        difference, room = fisher_difference(rows, j)
        strength, extreme = np.float32(difference * scale), extreme | (room < bound)
        if count(histogram, min(find_bin(strength), last)):
            n_notes = note(notes, n_notes, j, strength)
    for k in range(_STEP):
        extreme |= near[k] > 0
    return n_notes, extreme


@lean
def _differences(row: tuple, factor: float, out: np.ndarray) -> None:
    rows = two_rows(row[0], row[1], row[2], row[3])
    for j in range(out.size):
        out[j] = fisher_difference(rows, j)[0] * rows[0].dtype.type(factor)


@lean
def _differences_with_gaps(
    row: tuple, formula: Formula, limit: float, out: np.ndarray
) -> tuple[bool, bool]:
    """|D| of two classes in one loop. Says if float32 is in doubt, and if |z| may pass `limit`."""
    rows = two_rows_with_gaps(row[0], row[1], row[2])
    real, u64 = rows[0][0].dtype.type, np.uint64
    spent_a, spent_b = real(formula.spent[0]), real(formula.spent[1])
    precision, bound = real(formula.precision), real(1 - math.tanh(limit) ** 2)
    own, doubt, extreme = on_stack(_RING, np.float32), False, False
    for first in range(row[3], out.size, _RING):
        size = min(_RING, out.size - first)
        for k in range(size):
            (difference, room), (n_a, n_b), flat = fisher_difference_with_gaps(rows, u64(first + k))
            a, b = n_a - spent_a, n_b - spent_b
            strength = difference * math.sqrt(precision * a * b / (a + b))
            own[k] = strength if (a > 0) & (b > 0) else real(np.nan)
            doubt, extreme = doubt | flat, extreme | (room < bound)
        for k in range(size):
            out[u64(first + k)] = own[k]
    return doubt and rows[0][0].itemsize == 4, extreme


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
            perfect[min(find_bin(strengths[j]), len(perfect) - 1)] += 1
    return near
