"""From sums of products to associations, one row of gene pairs at a time.

Both tests' kernels call `associate_row`, so that a row is made and used while it is in the
processor's cache. An untestable pair gives NaN. The code serves float32 and float64 alike;
where float32 cannot be trusted it reports doubt, and the caller repeats the work in float64.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from ooc_diffcorr.stats.compiled import compiled, inlined, lean

FISHER_Z, CORRELATION, COVARIANCE, DISTANCE = range(4)
R_CLIP = 0.9999
MIN_SAMPLES = 4

# A sum of squares that centring shrinks below this share of its size is rounding noise...
CONSTANT = 1e-11
# ...and one below this share has lost too many of float32's digits.
FRAGILE = 1e-3

# With gaps a pair needs six sums over its shared samples. Complete data needs only the first.
XY, X, Y, XX, YY, N = range(6)
# For complete data each gene brings three terms: covariance = XY·SCALE·SCALE - SHIFT·SHIFT.
SCALE, SHIFT, VARIANCE = range(3)


class Sums(NamedTuple):
    """What the associations of a tile of pairs follow from, in each group of each labelling."""

    measure: int
    cross: np.ndarray  # labelling x group x sum x row x column; the last group may be absent...
    total: np.ndarray  # sum x row x column: ...and is then this total minus the others
    left: np.ndarray  # labelling x group x term x gene, for complete data
    right: np.ndarray
    sizes: np.ndarray  # labelling x group
    fragile: np.ndarray  # labelling
    labelling: int  # where this tile starts among the labellings, the left and the right genes
    row: int
    column: int


def fisher_z(r: np.ndarray) -> np.ndarray:
    """atanh(r), kept finite by the clip."""
    return np.arctanh(np.clip(r, -R_CLIP, R_CLIP))


def _half_log_ratio(above: Any, below: Any) -> Any:
    raise NotImplementedError("for compiled code only")


@overload(_half_log_ratio, jit_options={"fastmath": {"contract"}, "error_model": "numpy"})
def _choose_half_log_ratio(above: Any, below: Any) -> Any:
    f32, i32 = np.float32, np.int32

    def exact(above: Any, below: Any) -> Any:
        return 0.5 * math.log(above / below)

    def vectorisable(above: Any, below: Any) -> Any:
        # Take the power of two out of the ratio; a short series then covers the rest.
        above, below = f32(above), f32(below)
        octaves = i32(i32(above.view(i32) - below.view(i32) + (1 << 22)) >> 23)
        above = i32(above.view(i32) - i32(octaves << 23)).view(f32)
        s = (above - below) / (above + below)
        q = s * s
        series = f32(1) + q * (f32(1 / 3) + q * (f32(1 / 5) + q * (f32(1 / 7) + q * f32(1 / 9))))
        return f32(octaves) * f32(math.log(2) / 2) + s * series

    return vectorisable if above == types.float32 else exact


@compiled
def _clipped(r: Any, clip: Any) -> Any:
    r = clip if r > clip else r  # unlike min and max, this keeps NaN
    return -clip if r < -clip else r


@compiled
def _root(square: Any, zero: Any) -> Any:
    return math.sqrt(zero if square < zero else square)


@compiled
def workspace(sums: Sums) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Room for one row: each group's associations and sample counts, and the last group's sums."""
    n_groups, n_sums, width = sums.sizes.shape[1], sums.cross.shape[2], sums.cross.shape[4]
    dtype = sums.cross.dtype
    return (
        np.empty((n_groups, width), dtype),
        np.empty((n_groups, width), dtype),
        np.empty((n_sums, width), dtype),
    )


@lean
def associate_row(
    sums: Sums, labelling: int, i: int, out: np.ndarray, counts: np.ndarray, own: np.ndarray
) -> bool:
    """Fill `out`, and with gaps `counts`, for row i. True means: repeat this in float64."""
    doubt = sums.fragile[labelling]
    for group in range(out.shape[0]):
        row = out[group]
        direct = group < sums.cross.shape[1]
        if own.shape[0] == 1:
            xy = sums.cross[labelling, group, XY, i] if direct else own[XY]
            if not direct:
                _remainder(sums, labelling, i, own)
            _associate_complete(sums, labelling, group, i, xy, row)
        else:
            if direct:
                six = sizes = _six(sums.cross[labelling, group], i)
            else:
                _remainder(sums, labelling, i, own)
                six, sizes = (
                    (own[XY], own[X], own[Y], own[XX], own[YY], own[N]),
                    _six(sums.total, i),
                )
            doubt |= _associate_with_gaps(sums.measure, six, sizes[XX], sizes[YY], row)
            _copy(six[N], counts[group])
        if sums.measure == FISHER_Z:
            _to_fisher_z(row)
    return doubt and out.itemsize == 4


@inlined
def _six(tile: np.ndarray, i: int) -> tuple:
    return tile[XY, i], tile[X, i], tile[Y, i], tile[XX, i], tile[YY, i], tile[N, i]


@compiled
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for j in range(target.size):  # several times faster than numba's slice assignment
        target[j] = source[j]


@lean
def _remainder(sums: Sums, labelling: int, i: int, own: np.ndarray) -> None:
    for which in range(own.shape[0]):
        out, whole, first = own[which], sums.total[which, i], sums.cross[labelling, 0, which, i]
        for j in range(out.size):
            out[j] = whole[j] - first[j]
        for group in range(1, sums.cross.shape[1]):
            part = sums.cross[labelling, group, which, i]
            for j in range(out.size):
                out[j] -= part[j]


@inlined
def _terms(sums: Sums, labelling: int, group: int, i: int, start: int) -> tuple:
    """A group's terms: those of row i's gene, then those of the tile's columns from `start`."""
    left, right = sums.left[labelling, group], sums.right[labelling, group]
    row, column = sums.row + i, sums.column + start
    return (
        (left[SCALE, row], left[SHIFT, row], left[VARIANCE, row]),
        (right[SCALE, column:], right[SHIFT, column:], right[VARIANCE, column:]),
    )


@compiled
def _covariance(xy: Any, terms: tuple, j: int) -> Any:
    own, others = terms
    return xy * own[SCALE] * others[SCALE][j] - own[SHIFT] * others[SHIFT][j]


@compiled
def _squared_distance(xy: Any, terms: tuple, j: int) -> Any:
    own, others = terms
    covariance = xy * own[SCALE] * own[SCALE] - own[SHIFT] * others[SHIFT][j]
    return own[VARIANCE] + others[VARIANCE][j] - (covariance + covariance)


@lean
def _associate_complete(
    sums: Sums, labelling: int, group: int, i: int, xy: np.ndarray, out: np.ndarray
) -> None:
    terms = _terms(sums, labelling, group, i, 0)
    if sums.measure == DISTANCE:
        for j in range(out.size):
            out[j] = _root(_squared_distance(xy[j], terms, j), out.dtype.type(0))
    else:
        for j in range(out.size):
            out[j] = _covariance(xy[j], terms, j)


@inlined
def two_rows(sums: Sums, labelling: int, i: int, start: int) -> tuple:
    """Row i of two groups without gaps, from column `start`. The second may be the total."""
    direct = sums.cross.shape[1] == 2
    xy = sums.cross[labelling, 0, XY, i, start:]
    rest = sums.cross[labelling, 1, XY, i, start:] if direct else sums.total[XY, i, start:]
    terms = _terms(sums, labelling, 0, i, start), _terms(sums, labelling, 1, i, start)
    return xy, rest, xy.dtype.type(not direct), terms


@inlined
def _covariances(rows: tuple, j: int) -> tuple:
    xy, rest, taken, (first, second) = rows
    return _covariance(xy[j], first, j), _covariance(rest[j] - taken * xy[j], second, j)


@inlined
def fisher_difference(rows: tuple, j: int) -> tuple:
    """|z - z'| by one logarithm, and (1 - r²)(1 - r'²), which is small if either r nears ±1."""
    a, b = _covariances(rows, j)
    return _fisher_difference(a, b)


@inlined
def _fisher_difference(a: Any, b: Any) -> tuple:
    real = type(a)
    a, b, one = _clipped(a, real(R_CLIP)), _clipped(b, real(R_CLIP)), real(1)
    above, below = (one + a) * (one - b), (one - a) * (one + b)
    return abs(_half_log_ratio(above, below)), above * below


@inlined
def square(difference: Any, zero: Any) -> Any:
    """An untestable pair gives 0."""
    return difference * difference if difference * difference > 0 else zero


@inlined
def _squared_difference(measure: int, rows: tuple, j: int) -> Any:
    (xy, rest, taken, (first, second)), zero = rows, rows[0].dtype.type(0)
    if measure == FISHER_Z:
        return square(fisher_difference(rows, j)[0], zero)
    if measure == DISTANCE:
        a = _root(_squared_distance(xy[j], first, j), zero)
        b = _root(_squared_distance(rest[j] - taken * xy[j], second, j), zero)
    else:
        a, b = _covariances(rows, j)
    return square(a - b, zero)


@inlined
def _fill_squares(measure: int, rows: tuple, out: np.ndarray) -> Any:
    half, total = np.uint64(out.size // 2), out.dtype.type(0)
    for j in range(half):  # memory serves the two halves at once faster than one after the other
        a, b = _squared_difference(measure, rows, j), _squared_difference(measure, rows, half + j)
        out[j], out[half + j] = a, b
        total += a + b
    if out.size % 2:
        out[-1] = _squared_difference(measure, rows, out.size - 1)
        total += out[-1]
    return total


@lean
def squared_differences(sums: Sums, labelling: int, i: int, out: np.ndarray) -> Any:
    """The squared change in each association of row i, for two groups without gaps; their sum."""
    rows = two_rows(sums, labelling, i, 0)
    if sums.measure == DISTANCE:  # a constant measure gives each its own vector loop
        return _fill_squares(DISTANCE, rows, out)
    if sums.measure == FISHER_Z:
        return _fill_squares(FISHER_Z, rows, out)
    return _fill_squares(COVARIANCE, rows, out)


@lean
def _associate_with_gaps(
    measure: int, six: tuple, size_x: np.ndarray, size_y: np.ndarray, out: np.ndarray
) -> bool:
    real = out.dtype.type
    xy, x, y, xx, yy, n = six
    if measure > CORRELATION:
        for j in range(out.size):
            if measure == COVARIANCE:
                value = (xy[j] - x[j] * y[j] / n[j]) / (n[j] - real(1))
            else:
                square = xx[j] + yy[j] - real(2) * xy[j] - (x[j] - y[j]) * (x[j] - y[j]) / n[j]
                value = _root(square / (n[j] - real(1)), real(0))
            out[j] = value if n[j] >= 2 else real(np.nan)
        return False
    least, any_flat = real(FRAGILE if out.itemsize == 4 else CONSTANT), False
    for j in range(out.size):
        out[j], flat = _shared_correlation(_at(six, j), least * size_x[j], least * size_y[j])
        any_flat |= flat
    return any_flat


@inlined
def _at(six: tuple, j: int) -> tuple:
    return six[XY][j], six[X][j], six[Y][j], six[XX][j], six[YY][j], six[N][j]


@inlined
def _shared_correlation(pair: tuple, least_x: Any, least_y: Any) -> tuple:
    """A pair's r from its six sums, and whether a gene is too nearly constant on them to tell."""
    xy, x, y, xx, yy, n = pair
    real = type(n)
    share = real(1) / n
    sx, sy = xx - x * x * share, yy - y * y * share
    r = (xy - x * y * share) / math.sqrt(sx * sy)
    enough, varies = n >= real(MIN_SAMPLES), (sx > least_x) & (sy > least_y)
    return (r if enough & varies else real(np.nan)), enough & (not varies)


@inlined
def two_rows_with_gaps(sums: Sums, labelling: int, i: int) -> tuple:
    """The six sums of row i in two groups. The second may be the total."""
    direct = sums.cross.shape[1] == 2
    second = _six(sums.cross[labelling, 1], i) if direct else _six(sums.total, i)
    return _six(sums.cross[labelling, 0], i), second, sums.cross.dtype.type(not direct)


@inlined
def fisher_difference_with_gaps(rows: tuple, j: int) -> tuple:
    """What `fisher_difference` gives; each group's count of samples; and whether a gene is flat."""
    a, whole, taken = _at(rows[0], j), _at(rows[1], j), rows[2]
    b = (
        whole[XY] - taken * a[XY],
        whole[X] - taken * a[X],
        whole[Y] - taken * a[Y],
        whole[XX] - taken * a[XX],
        whole[YY] - taken * a[YY],
        whole[N] - taken * a[N],
    )
    least = type(taken)(FRAGILE if rows[0][0].itemsize == 4 else CONSTANT)
    r_a, flat_a = _shared_correlation(a, least * a[XX], least * a[YY])
    r_b, flat_b = _shared_correlation(b, least * whole[XX], least * whole[YY])
    return _fisher_difference(r_a, r_b), (a[N], b[N]), flat_a | flat_b


@compiled
def _to_fisher_z(row: np.ndarray) -> None:
    clip, one = row.dtype.type(R_CLIP), row.dtype.type(1)
    for j in range(row.size):
        r = _clipped(row[j], clip)
        row[j] = _half_log_ratio(one + r, one - r)


@compiled
def associate_tile(sums: Sums, out: np.ndarray, counts: np.ndarray) -> None:
    """A whole float64 tile's associations, into arrays of labelling x row x group x column."""
    own = workspace(sums)[2]
    for labelling in range(out.shape[0]):
        for i in range(out.shape[1]):
            associate_row(sums, labelling, i, out[labelling, i], counts[labelling, i], own)
