"""Ranks and biweights: recodings whose plain products give Spearman's r and the bicor."""

import math

import numpy as np

from ooc_diffcorr.stats.associations import MIN_SAMPLES
from ooc_diffcorr.stats.compiled import compiled, lean

Correlations = tuple[np.ndarray, np.ndarray]  # r and n


def ranks(values: np.ndarray) -> np.ndarray:
    """Each row's mid-ranks, spread over -1 to 1. Gaps stay gaps."""
    return _recoded(values, as_ranks=True)


def biweights(values: np.ndarray) -> np.ndarray:
    """Each row's weighted distances from its median, of about unit size. Gaps stay gaps."""
    return _recoded(values, as_ranks=False)


def pairwise_spearman(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> Correlations:
    """Of pairs of rows, with ranks taken afresh on the samples that they share."""
    return _pairwise(values, first, second, as_ranks=True)


def pairwise_bicor(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> Correlations:
    """Of pairs of rows, with medians taken afresh on the samples that they share."""
    return _pairwise(values, first, second, as_ranks=False)


def _recoded(values: np.ndarray, as_ranks: bool) -> np.ndarray:
    values = np.ascontiguousarray(values)
    out = np.full(values.shape, np.nan)
    _recode_rows(values, np.argsort(values, axis=1), as_ranks, out)
    return out


def _pairwise(
    values: np.ndarray, first: np.ndarray, second: np.ndarray, as_ranks: bool
) -> Correlations:
    values = np.ascontiguousarray(values)
    r, n = np.empty(len(first)), np.empty(len(first))
    rows = first.astype(np.int64), second.astype(np.int64)
    _correlate(values, np.argsort(values, axis=1), *rows, as_ranks, r, n)
    return r, n


@compiled
def _recode_rows(values: np.ndarray, order: np.ndarray, as_ranks: bool, out: np.ndarray) -> None:
    shared, ascending = np.empty(values.shape[1], np.int64), np.empty(values.shape[1])
    for i in range(len(values)):
        _recode(values[i], order[i], values[i], as_ranks, shared, ascending, out[i])


@compiled
def _correlate(
    values: np.ndarray,
    order: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    as_ranks: bool,
    r: np.ndarray,
    n: np.ndarray,
) -> None:
    width = values.shape[1]
    shared, ascending = np.empty(width, np.int64), np.empty(width)
    x, y = np.empty(width), np.empty(width)
    for pair in range(len(first)):
        i, j = first[pair], second[pair]
        for k in range(width):
            x[k] = y[k] = 0
        n[pair] = _recode(values[i], order[i], values[j], as_ranks, shared, ascending, x)
        _recode(values[j], order[j], values[i], as_ranks, shared, ascending, y)
        xy = xx = yy = 0.0
        for k in range(width):
            xy += x[k] * y[k]
            xx += x[k] * x[k]
            yy += y[k] * y[k]
        r[pair] = xy / math.sqrt(xx * yy) if n[pair] >= MIN_SAMPLES and xx * yy > 0 else np.nan


@lean
def _recode(
    x: np.ndarray,
    order: np.ndarray,
    partner: np.ndarray,
    as_ranks: bool,
    shared: np.ndarray,
    ascending: np.ndarray,
    out: np.ndarray,
) -> int:
    """Recode x on the samples that it shares with its partner, and return their number."""
    count = np.uint64(0)  # unsigned indices need no check for negative ones
    for k in range(len(order)):
        sample = np.uint64(order[k])
        shared[count], ascending[count] = sample, x[sample]
        count += np.uint64(not math.isnan(x[sample] + partner[sample]))
    n = np.int64(count)
    if n > 0:
        if as_ranks:
            _to_ranks(ascending, n)
        else:
            _to_biweights(ascending, n)
    for k in range(n):
        out[np.uint64(shared[k])] = ascending[k]
    return int(n)


@compiled
def _to_ranks(ascending: np.ndarray, n: int) -> None:
    n_ties, step = 0, 1 / n
    for k in range(n - 1):
        n_ties += ascending[k] == ascending[k + 1]
    if n_ties == 0:
        for k in range(n):
            ascending[k] = (2 * k + 1 - n) * step
        return
    start = 0
    while start < n:
        stop = start + 1
        while stop < n and ascending[stop] == ascending[start]:
            stop += 1
        for k in range(start, stop):
            ascending[k] = (start + stop - n) * step
        start = stop


@compiled
def _to_biweights(ascending: np.ndarray, n: int) -> None:
    median = (ascending[(n - 1) // 2] + ascending[n // 2]) / 2
    middle = (n + 1) // 2, n // 2 + 1
    mad = (_reach(ascending, n, median, middle[0]) + _reach(ascending, n, median, middle[1])) / 2
    if mad > 0:
        scale = 1 / (9 * mad)
        for k in range(n):
            u = (ascending[k] - median) * scale
            ascending[k] = 9 * u * max(1 - u * u, 0.0) ** 2
    else:  # over half of the values are equal: fall back on Pearson's r
        mean, spread = ascending[:n].mean(), ascending[n - 1] - ascending[0]
        for k in range(n):
            ascending[k] = (ascending[k] - mean) / spread if spread > 0 else 0.0


@compiled
def _reach(ascending: np.ndarray, n: int, centre: float, count: int) -> float:
    """The distance from `centre` to the farthest of its `count` nearest values."""
    start, last = 0, n - count  # the nearest values are a run, which bisection finds
    while start < last:
        trial = (start + last) // 2
        if centre - ascending[trial] > ascending[trial + count] - centre:
            start = trial + 1
        else:
            last = trial
    return float(max(centre - ascending[start], ascending[start + count - 1] - centre))
