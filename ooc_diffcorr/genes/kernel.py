"""The trimmed N-statistic of each gene, and whether a permuted one reaches the observed.

Trimming needs no sort. The sum of all but the K largest of x is the maximum over t of
f(t) = Σ min(x_j, t) - K·t. As f is concave, any t gives a lower bound and two tangents give an
upper bound, so a comparison is usually settled by one or two passes over the row.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.stats import associations
from ooc_diffcorr.stats.associations import (
    Sums,
    associate_row,
    square,
    squared_differences,
    workspace,
)
from ooc_diffcorr.stats.compiled import compiled, lean
from ooc_diffcorr.stats.panel import Panel
from ooc_diffcorr.stats.products import Products, largest_last

SCORES = {
    "distance": associations.DISTANCE,
    "correlation": associations.FISHER_Z,
    "covariance": associations.COVARIANCE,
}


@dataclass(frozen=True)
class Statistic:
    score: str
    trims: tuple[int, ...]  # each K
    subgroups: int = 1

    def values(self, genes: Panel, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The float64 statistic of some genes against all, as gene x trim."""
        return self._exact(genes, rows, labels[None], 0)[0]

    def _exact(
        self, genes: Panel, rows: np.ndarray, labels: np.ndarray, planned_rows: int
    ) -> np.ndarray:
        unbounded = np.full((len(rows), len(self.trims)), np.inf)
        return self._evaluate(genes, rows, labels, -unbounded, unbounded, np.float64, planned_rows)

    def reaches(
        self,
        genes: Panel,
        rows: np.ndarray,
        labels: np.ndarray,
        observed: np.ndarray,
        sd: np.ndarray,
        planned_rows: int = 0,
    ) -> np.ndarray:
        """Labelling x gene x trim: whether the statistic is at least `observed`. Ties count.

        `sd` is each gene's standard deviation, which sets the size of its rounding errors.
        """
        unit = np.ones((len(rows), 1)) if self.score == "correlation" else sd[:, None]
        unit = unit**2 if self.score == "covariance" else unit
        # A tie must count although float64 rounds the two sides differently. That is a part in
        # 1e9 of the statistic, and `noise` where it is near 0: there, sums of size unit² with an
        # error of 1e-14 each are put under a root, which can give up to 1e-6 of the unit.
        noise = np.minimum(1e-6 * unit, 1e-14 * len(genes) * unit**2 / (observed + 1e-300))
        tied = observed * (1 - 1e-9) - noise
        margin = self._margin(observed, unit, len(genes), labels.shape[1])
        low, high = tied - margin, tied + margin
        found = self._evaluate(genes, rows, labels, low, high, np.float32, planned_rows)
        reached = (found >= high) | (tied <= 0)
        unsure = ~(reached | (found < low)).all(axis=2)
        doubted, step = np.flatnonzero(unsure.any(axis=1)), 8 if genes.streamed else 1
        for start in range(0, len(doubted), step):  # a streamed panel is dear to read
            some = doubted[start : start + step]
            again = np.flatnonzero(unsure[some].any(axis=0))
            exact = self._exact(genes, rows[again], labels[some], planned_rows)
            reached[np.ix_(some, again)] = exact >= tied[again]
        return reached

    def _margin(
        self, observed: np.ndarray, unit: np.ndarray, n_genes: int, n_samples: int
    ) -> np.ndarray:
        """A generous bound on float32's error in a statistic near the observed one.

        Whatever falls within it is computed again in float64, so a wide margin costs only time.
        The first term is relative: summing thousands of float32 squares loses about 1e-4. The
        second covers a statistic near 0, where a root turns an error of 1e-6 into one of 1e-3.
        """
        if self.score == "correlation":  # a correlation near ±1 loses digits in its z
            return 3e-4 * observed + 1e-2
        # Each small distance is the root of a difference of large numbers.
        # Trimming keeps any one of them from weighing much.
        trims = np.array(self.trims)
        weight = 8 / np.sqrt(np.maximum(np.minimum(trims, n_genes - trims), 64))
        with np.errstate(divide="ignore", invalid="ignore"):
            cancelling = 1e-3 * n_genes * unit / (observed * math.sqrt(n_samples))
            return 2e-4 * observed + 2e-3 * unit * (weight + cancelling)

    def _evaluate(
        self,
        genes: Panel,
        rows: np.ndarray,
        labels: np.ndarray,
        low: np.ndarray,
        high: np.ndarray,
        dtype: DTypeLike,
        planned_rows: int = 0,
    ) -> np.ndarray:
        """Labelling x gene x trim. A value outside `low` to `high` is only on the right side."""
        groups = _subgroups(largest_last(labels, labels[0]), self.subgroups)
        products = Products(
            genes.take(rows),
            genes,
            SCORES[self.score],
            2 * self.subgroups,
            dtype,
            subtract=dtype == np.float32,
            stack=True,
            planned_rows=planned_rows,
        )
        out, trims = np.empty((len(labels), *low.shape)), np.array(self.trims)
        # Where the cut lay last time, relative to the row's mean. This start suits χ² values.
        hints = np.tile(2 * (1 - trims / len(genes)) ** 2 + 1e-6, (len(rows), 1))
        for sums in products.sums(groups):
            _statistics(sums, rows, trims, low, high, hints, out)
        return out


def _subgroups(labels: np.ndarray, count: int) -> np.ndarray:
    """Deal each class's samples, in their order, into `count` groups."""
    if count == 1:
        return labels
    place = np.where(labels == 0, np.cumsum(labels == 0, axis=1), np.cumsum(labels == 1, axis=1))
    return (labels * count + (place - 1) % count).astype(np.int8)


@compiled
def _statistics(
    sums: Sums,
    rows: np.ndarray,
    trims: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    hints: np.ndarray,
    out: np.ndarray,
) -> None:
    vectors, counts, own = workspace(sums)
    squares = np.empty(vectors.shape[1], vectors.dtype)
    for number in range(len(sums.cross)):
        for i in range(sums.cross.shape[3]):
            gene = sums.row + i
            found = out[sums.labelling + number, gene]
            itself = rows[gene] if sums.measure != associations.COVARIANCE else -1
            mean = _squared_row(sums, number, i, itself, vectors, counts, own, squares)
            if math.isnan(mean):
                found[:] = np.nan
                continue
            for k in range(len(trims)):
                least, most = max(low[gene, k], 0.0) ** 2 / 4, high[gene, k] ** 2 / 4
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


@compiled
def _squared_row(
    sums: Sums,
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
    if len(vectors) == 2 and len(own) == 1:
        if sums.fragile[labelling] and out.itemsize == 4:
            return np.nan
        total = squared_differences(sums, labelling, i, out)
    else:
        if associate_row(sums, labelling, i, vectors, counts, own):
            return np.nan
        total = _squared_mean_differences(vectors, out)
    if itself >= 0:
        total -= out[itself]  # no more than rounding noise
        out[itself] = vectors[:, itself] = 0
    return total / out.size


@compiled
def _squared_mean_differences(vectors: np.ndarray, out: np.ndarray) -> Any:
    real, half = out.dtype.type, len(vectors) // 2
    share, total = real(1 / half), real(0)
    out[:] = 0
    for group in range(half):
        a, b = vectors[group], vectors[half + group]
        for j in range(out.size):
            out[j] += (a[j] - b[j]) * share
    for j in range(out.size):
        out[j] = square(out[j], real(0))
        total += out[j]
    return total


@compiled
def _up_to(x: np.ndarray, limit: float) -> tuple[float, np.int32]:
    """The sum and number of the values that are at most `limit`."""
    real = x.dtype.type
    t, total, count = real(limit), real(0), np.int32(0)
    for j in range(x.size):
        total += x[j] if x[j] <= t else real(0)
        count = np.int32(count + (x[j] <= t))
    return total, count


@compiled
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
