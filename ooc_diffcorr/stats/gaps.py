"""The sums that gaps call for, without a product for each.

A gene's sum over the samples that it shares with another is its whole sum, less its values in the
other's gaps. While gaps are few, that is far less work than multiplying by the other's presence.
"""

from typing import NamedTuple

import numpy as np

from ooc_diffcorr.stats.associations import FRAGILE, XX, YY, N, X, Y
from ooc_diffcorr.stats.compiled import compiled, inlined, lean
from ooc_diffcorr.stats.intrinsics import on_stack

_MOST_GAPS = 0.25  # as a share of the values: with more, products are as fast
_TURNED = 16  # columns that are turned into rows at once: a cache line of float32
_RUN = 256  # genes whose sums are made at once
_ROOM = _TURNED * _RUN


class Side(NamedTuple):
    """The genes on one side of a product. On the left, each counts once for each labelling."""

    values: np.ndarray  # sample x gene, with 0 in the gaps
    present: np.ndarray
    totals: np.ndarray  # labelling x (sum, sum of squares, count) x gene
    gaps: np.ndarray  # the samples that each gene lacks, one gene after the other
    edges: np.ndarray  # where each gene's gaps start, and where the last one's end


def sides_of(left: np.ndarray, right: np.ndarray, members: np.ndarray) -> tuple[Side, Side] | None:
    """Both sides of a group's product, or None if their gaps are too many.

    `left` is operand x sample x labelling x gene, with 0 outside each labelling's `members`, and
    `right` is operand x sample x gene. The operands are the value, its square, and its presence.
    """
    if not members.any():  # a slab may hold none of the group
        return None
    members = np.ascontiguousarray(members, right.dtype)
    everyone = np.ones_like(members[:1])
    mine = _side(left.reshape(*left.shape[:2], -1), members, everyone)
    theirs = mine and _side(right, everyone, members)
    return (mine, theirs) if mine and theirs else None


def _side(operands: np.ndarray, own: np.ndarray, summed: np.ndarray) -> Side | None:
    """`own` are the samples that each labelling's genes should have; `summed`, those to total."""
    values, present = np.ascontiguousarray(operands[0]), np.ascontiguousarray(operands[2])
    totals = np.ascontiguousarray((summed @ operands).transpose(1, 0, 2))
    expected = np.repeat(own.sum(axis=1), values.shape[1] // len(own))
    counts = expected - (totals[0, 2] if summed.all() else present.sum(axis=0))
    if counts.mean() > _MOST_GAPS * len(values):
        return None
    edges = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
    return Side(values, present, totals, _find_gaps(present, own, edges), edges)


@compiled
def _find_gaps(present: np.ndarray, own: np.ndarray, edges: np.ndarray) -> np.ndarray:
    gaps, filled = np.empty(edges[-1], np.int32), edges.copy()
    n_genes = present.shape[1] // len(own)
    for labelling in range(len(own)):
        for sample in np.flatnonzero(own[labelling]):
            for gene in range(np.uint64(labelling * n_genes), np.uint64((labelling + 1) * n_genes)):
                if present[sample, gene] == 0:
                    gaps[filled[gene]] = sample
                    filled[gene] += 1
    return gaps


@lean
def fill_shared_sums(
    cross: np.ndarray, group: int, left: Side, right: Side, row: int, column: int, add: bool
) -> None:
    """Fill all sums but XY of one group in labelling x group x sum x row x column.

    The tile starts at `row` and `column`. With several labellings, it must hold all the rows.
    """
    for start in range(0, cross.shape[4], _RUN):
        _fill_rows(cross, group, left, right, row, column, start, add)
    for start in range(0, cross.shape[0] * cross.shape[3], _RUN):
        _fill_columns(cross, group, left, right, row, column, start, add)


@lean
def _fill_rows(
    cross: np.ndarray,
    group: int,
    left: Side,
    right: Side,
    row: int,
    column: int,
    start: int,
    add: bool,
) -> None:
    """Y, YY and N of a run of columns: their totals, less their values in each row's gaps."""
    count, first = min(_RUN, cross.shape[4] - start), column + start
    sums, squares = on_stack(_RUN, cross.dtype)[:count], on_stack(_RUN, cross.dtype)[:count]
    for labelling in range(len(cross)):
        totals, out = right.totals[labelling], cross[labelling, group]
        all_sums, all_squares, sizes = totals[0, first:], totals[1, first:], totals[2, first:]
        for i in range(cross.shape[3]):
            gene = row + labelling * cross.shape[3] + i
            gaps = left.gaps[left.edges[gene] : left.edges[gene + 1]]
            if _without(right.values, first, gaps, all_sums, all_squares, sums, squares):
                _mend(right.values, first, left.present[:, gene], all_squares, sums, squares)
            _put(sums, out[Y, i, start:], add)
            _put(squares, out[YY, i, start:], add)
            _without(right.present, first, gaps, sizes, sizes, sums, squares)
            _put(sums, out[N, i, start:], add)


@lean
def _fill_columns(
    cross: np.ndarray,
    group: int,
    left: Side,
    right: Side,
    row: int,
    column: int,
    start: int,
    add: bool,
) -> None:
    """X and XX of a run of rows: their totals, less their values in each column's gaps."""
    (n_labellings, _, _, height, width), first = cross.shape, row + start
    count = min(_RUN, n_labellings * height - start)
    x, xx = on_stack(_ROOM, cross.dtype), on_stack(_ROOM, cross.dtype)
    all_sums, all_squares = left.totals[0, 0, first:], left.totals[0, 1, first:]
    for j in range(0, width, _TURNED):
        n_turned = min(_TURNED, width - j)
        for k in range(n_turned):
            gene, own = column + j + k, slice(k * _RUN, k * _RUN + count)
            gaps = right.gaps[right.edges[gene] : right.edges[gene + 1]]
            if _without(left.values, first, gaps, all_sums, all_squares, x[own], xx[own]):
                _mend(left.values, first, right.present[:, gene], all_squares, x[own], xx[own])
        labelling, i = divmod(start, height)
        for at in range(count):
            _put_turned(x[at:], cross[labelling, group, X, i, j : j + n_turned], add)
            _put_turned(xx[at:], cross[labelling, group, XX, i, j : j + n_turned], add)
            labelling, i = (labelling, i + 1) if i + 1 < height else (labelling + 1, 0)


@inlined
def _without(
    values: np.ndarray,
    first: int,
    samples: np.ndarray,
    all_sums: np.ndarray,
    all_squares: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> bool:
    """Some genes' sums and sums of squares without these samples. Says if any has cancelled."""
    for j in range(sums.size):
        sums[j], squares[j] = all_sums[j], all_squares[j]
    fours = len(samples) // 4 * 4
    for k in range(0, fours, 4):  # four at a time, as updating the sums is the dear part
        a, b = values[samples[k], first:], values[samples[k + 1], first:]
        c, d = values[samples[k + 2], first:], values[samples[k + 3], first:]
        for j in range(sums.size):
            w, x, y, z = a[j], b[j], c[j], d[j]
            sums[j] -= w + x + y + z
            squares[j] -= w * w + x * x + y * y + z * z
    for sample in samples[fours:]:
        a = values[sample, first:]
        for j in range(sums.size):
            w = a[j]
            sums[j] -= w
            squares[j] -= w * w
    cancelled, least = False, sums.dtype.type(FRAGILE)
    for j in range(sums.size):
        cancelled |= squares[j] < least * all_squares[j]
    return cancelled


@lean
def _mend(
    values: np.ndarray,
    first: int,
    shared: np.ndarray,
    all_squares: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Add up afresh the sums of which subtracting has left little but rounding."""
    for j in range(sums.size):
        if squares[j] < FRAGILE * all_squares[j]:
            sums[j] = squares[j] = 0
            for sample in range(len(values)):
                value = values[sample, first + j] * shared[sample]
                sums[j] += value
                squares[j] += value * value


@inlined
def _put(source: np.ndarray, target: np.ndarray, add: bool) -> None:
    for j in range(source.size):
        target[j] = target[j] + source[j] if add else source[j]


@inlined
def _put_turned(source: np.ndarray, target: np.ndarray, add: bool) -> None:
    if target.size == _TURNED and not add:  # a loop of known length is unrolled
        for k in range(_TURNED):
            target[k] = source[k * _RUN]
    else:
        for k in range(target.size):
            target[k] = target[k] + source[k * _RUN] if add else source[k * _RUN]
