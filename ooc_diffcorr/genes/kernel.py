"""The trimmed N-statistic of each gene, and whether a permuted one reaches the observed.

Trimming needs no sort. The sum of all but the K largest of x is the maximum over t of
f(t) = Σ min(x_j, t) - K·t. As f is concave, any t gives a lower bound and two tangents give an
upper bound, so a comparison is usually settled by one or two passes over the row.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ooc_diffcorr.stats.associations import (
    CORRELATION,
    DISTANCE,
    MIN_SAMPLES,
    Sums,
    associate_row,
    square,
    squared_differences,
    workspace,
)
from ooc_diffcorr.stats.compiled import compiled, lean


class Scaling(NamedTuple):
    """How sums become a statistic. If they give correlations, the SDs turn those into scores."""

    noise: float  # 1/(n - 1) summed over the real classes, or 0 to ignore the classes' sizes
    measure: int  # of the score
    genes: np.ndarray  # labelling x group x tested gene
    partners: np.ndarray
    of_constant: float  # r with a gene that is constant in a group: 0, or NaN to leave it out


@compiled
def fill_statistics(
    sums: Sums,
    scaling: Scaling,
    selves: np.ndarray,
    trims: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    hints: np.ndarray,
    out: np.ndarray,
) -> None:
    """Into labelling x gene x trim. `selves` is each gene's own column, to leave out, or -1."""
    vectors, counts, own = workspace(sums)
    squares = np.empty(vectors.shape[1], vectors.dtype)
    for number in range(len(sums.cross)):
        weight = _weight(sums.sizes[number], scaling.noise)
        for i in range(sums.cross.shape[3]):
            gene = sums.row + i
            found = out[sums.labelling + number, gene]
            mean = _squared_row(
                sums, scaling, number, i, selves[gene], vectors, counts, own, squares
            )
            if math.isnan(mean):
                found[:] = np.nan
                continue
            for k in range(len(trims)):
                least = (max(low[gene, k], 0.0) / (2 * weight)) ** 2
                most = (high[gene, k] / (2 * weight)) ** 2
                if len(vectors) > 2:
                    least, most = 0.0, np.inf
                total, under, over, guess = _trimmed_sum(
                    squares, trims[k], mean, hints[gene, k] * mean, least, most
                )
                if guess > 0:
                    hints[gene, k] = math.sqrt(hints[gene, k] * guess / mean)
                if len(vectors) > 2:
                    found[k] = _energy(vectors, squares, trims[k], under, over, counts[0])
                else:
                    found[k] = 2 * math.sqrt(total)
                found[k] *= weight


@lean
def _weight(sizes: np.ndarray, noise: float) -> float:
    """Units of unequal size give classes of other sizes, whose statistics are not as noisy.

    Noise grows as the root of `ratio` in normal data, and about in proportion where a few values
    make a gene's variance. The cautious one of the two is taken.
    """
    half = len(sizes) // 2
    ratio = noise / (1 / (sizes[:half].sum() - 1) + 1 / (sizes[half:].sum() - 1))
    return max(math.sqrt(ratio), ratio) if noise else 1.0


@lean
def _squared_row(
    sums: Sums,
    scaling: Scaling,
    labelling: int,
    i: int,
    itself: int,
    vectors: np.ndarray,
    counts: np.ndarray,
    own: np.ndarray,
    out: np.ndarray,
) -> float:
    """Square the differences of the classes' mean vectors, and return their mean.

    An untestable pair gives 0, as does the column `itself`. NaN means: repeat this in float64.
    """
    if len(vectors) == 2 and len(own) == 1 and sums.measure != CORRELATION:
        if sums.fragile[labelling] and out.itemsize == 4:
            return np.nan
        total = squared_differences(sums, labelling, i, out)
    else:
        if associate_row(sums, labelling, i, vectors, counts, own):
            return np.nan
        for group in range(len(vectors)):
            if sums.measure == CORRELATION:
                sd = scaling.genes[sums.labelling + labelling, group, sums.row + i]
                _to_scores(vectors[group], sd, scaling, counts[group], len(own) > 1)
            if itself >= 0:
                vectors[group, itself] = 0
        total = _squared_mean_differences(vectors, out)
    if itself >= 0:
        total -= out[itself]  # no more than rounding noise
        out[itself] = 0
    return total / out.size


@lean
def _to_scores(
    row: np.ndarray, sd: Any, scaling: Scaling, counts: np.ndarray, has_gaps: bool
) -> None:
    """From a gene's correlations to its covariances, or its distances less the partners' SDs."""
    real, partners = row.dtype.type, scaling.partners
    zero, of_constant = real(0), real(scaling.of_constant)
    for j in range(row.size):
        row[j] = (of_constant if math.isnan(row[j]) else row[j]) * sd * partners[j]
    if has_gaps:
        for j in range(row.size):
            row[j] = row[j] if counts[j] >= real(MIN_SAMPLES) else real(np.nan)
    if scaling.measure == DISTANCE:
        for j in range(row.size):
            # A partner's SD is the same in all groups, and a large one would swamp the digits.
            excess = sd * sd - (row[j] + row[j])
            squared = excess + partners[j] * partners[j]
            row[j] = excess / (math.sqrt(zero if squared < zero else squared) + partners[j])


@lean
def _squared_mean_differences(vectors: np.ndarray, out: np.ndarray) -> Any:
    real, half = out.dtype.type, len(vectors) // 2
    share, total = real(1 / half), real(0)
    a, b = vectors[0], vectors[half]
    for j in range(out.size):
        out[j] = a[j] - b[j]
    for group in range(1, half):
        a, b = vectors[group], vectors[half + group]
        for j in range(out.size):
            out[j] += a[j] - b[j]
    for j in range(out.size):
        out[j] = square(out[j] * share, real(0))
        total += out[j]
    return total


@lean
def _up_to(x: np.ndarray, limit: float) -> tuple[float, np.int32]:
    """The sum and number of the values that are at most `limit`."""
    real = x.dtype.type
    t, total, count = real(limit), real(0), np.int32(0)
    for j in range(x.size):
        total += x[j] if x[j] <= t else real(0)
        count = np.int32(count + (x[j] <= t))
    return total, count


@lean
def _trimmed_sum(
    x: np.ndarray, trim: int, mean: float, guess: float, low: float, high: float
) -> tuple[float, float, float, float]:
    """The sum of all but the `trim` largest, or a bound once it is clearly outside low to high.

    Also returns two limits between which the cut lies, and the best guess of the cut.
    """
    wanted = x.size - trim
    if trim == 0 or mean == 0:
        return mean * x.size, np.inf if trim == 0 else -1.0, np.inf, 0.0
    # A tangent of f is: the sum of the values up to some limit + (wanted - their number)·t.
    under, sum_under, n_under = -1.0, 0.0, 0
    over, sum_over, n_over = np.inf, mean * x.size, x.size
    # The bounds have met once they agree to about the precision of their own sums.
    lower, precision = 0.0, 1e-6 if x.itemsize == 4 else 1e-14
    for step in range(100):
        total, count = _up_to(x, guess)
        lower = max(lower, total + (wanted - count) * guess)
        if count == wanted:
            return total, guess, guess, guess
        if count < wanted:
            under, sum_under, n_under = guess, total, count
        else:
            over, sum_over, n_over = guess, total, count
        crossing = (sum_over - sum_under) / (n_over - n_under)
        upper = sum_under + (wanted - n_under) * crossing
        # Near the median of squared differences, the count grows as the root of the limit.
        guess *= ((wanted + 0.5) / (count + 0.5)) ** 2
        if lower >= high:
            return lower, under, over, guess
        if upper < low or upper <= lower * (1 + precision) + 1e-300:
            return upper, under, over, guess
        if step >= 3 or not under < guess < over:
            guess = crossing  # this always closes in, even on ties
    return lower, under, over, guess


@lean
def _energy(
    vectors: np.ndarray,
    squares: np.ndarray,
    trim: int,
    under: float,
    over: float,
    weights: np.ndarray,
) -> float:
    """The N-statistic between two sets of vectors. Entries tied at the cut count in part."""
    real, half = squares.dtype.type, len(vectors) // 2
    n_under, n_over = _up_to(squares, under)[1], _up_to(squares, over)[1]
    part = real((squares.size - trim - n_under) / max(n_over - n_under, 1))
    for j in range(squares.size):
        weights[j] = (
            real(1) if squares[j] <= real(under) else part if squares[j] <= real(over) else real(0)
        )
    for vector in vectors:
        for j in range(squares.size):
            weights[j] = real(0) if math.isnan(vector[j]) else weights[j]
    energy = 0.0
    for k in range(len(vectors)):
        for other in range(k):
            a, b, total = vectors[k], vectors[other], real(0)
            for j in range(squares.size):
                total += weights[j] * (a[j] - b[j]) * (a[j] - b[j]) if weights[j] > 0 else real(0)
            energy += math.sqrt(total) * (-2 if (k < half) == (other < half) else 2)
    return energy / half**2
