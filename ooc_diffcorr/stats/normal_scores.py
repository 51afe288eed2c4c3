"""The default method's scores. They ignore the scale of the values, and bound every sample."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from ooc_diffcorr.stats import rows
from ooc_diffcorr.stats.alignment import clearly_differs
from ooc_diffcorr.stats.compiled import compiled
from ooc_diffcorr.stats.counting import to_pearson_residuals
from ooc_diffcorr.stats.groups import centred_within
from ooc_diffcorr.stats.permutations import Permutations

SCORE_LIMIT = 2.5
RESIDUAL_LIMIT = 2.0
_FLOOR_GATE = 2.0  # standard errors
FEW = 16  # values in a class
_REACH = 3 * 1.4826  # median absolute deviations
SPARSE = 0.25  # a gene's share of zero counts, from which ranks would mostly order depths


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The normal quantile at each value's mid-rank in its row. Gaps stay gaps."""
    values = np.ascontiguousarray(values)
    return _scores(values, np.argsort(values, axis=1), [slice(0, values.shape[1])])


def class_scores(values: np.ndarray, spans: list[slice], scheme: Permutations) -> np.ndarray:
    """Normal scores over all samples, or within each class for genes that clearly differ.

    Ranking every gene within classes would break the ties of floored data in the permuted
    classes alone.
    """
    order = np.argsort(values, axis=1)
    scores = _scores(values, order, [slice(0, values.shape[1])])
    deviations = centred_within(scores, spans)
    uneven = clearly_differs(np.abs(deviations, out=deviations), scheme)
    del deviations
    if (unlike := uneven | clearly_differs(scores, scheme)).any():
        chosen = values[unlike]
        within = _scores(chosen, order[unlike], spans)
        for span in spans:
            if (few := rows.count(chosen[:, span]) < FEW).any():
                within[few, span] = _in_own_spacing(chosen[few, span], within[few, span])
        scores[unlike] = within
    return scores


def _in_own_spacing(values: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The values, pulled in to 3 robust SD, with the mean and the spread of their scores.

    In a small class, two genes' ranks agree by chance. With the very same scores they would then
    correlate perfectly, as they hardly ever do in a permuted class.
    """
    at_floor = scores == np.fmin.reduce(scores, axis=1, keepdims=True)
    floors = values.max(axis=1, where=at_floor, initial=-np.inf, keepdims=True)
    deviations = np.maximum(values, floors)
    deviations -= rows.median(deviations)[:, None]
    reach = _REACH * rows.median(np.abs(deviations))[:, None]
    pulled = rows.centred(np.clip(deviations, -reach, reach))
    stretch = np.sqrt(rows.variance(scores) / np.maximum(rows.variance(pulled), 1e-300))
    return np.where(reach > 0, rows.mean(scores)[:, None] + pulled * stretch[:, None], scores)


def count_scores(
    counts: np.ndarray, depths: np.ndarray, spans: list[slice], scheme: Permutations
) -> np.ndarray:
    """In place, Pearson residuals: clipped for sparse genes, and as normal scores for others."""
    dense = to_pearson_residuals(counts, depths) < SPARSE
    scores = class_scores(counts[dense], spans, scheme)
    np.clip(counts, -RESIDUAL_LIMIT, RESIDUAL_LIMIT, out=counts)
    counts[dense] = scores
    return counts


def _scores(values: np.ndarray, order: np.ndarray, spans: list[slice]) -> np.ndarray:
    sizes = [span.stop - span.start for span in spans]
    labels = np.repeat(np.arange(len(spans), dtype=np.int8), sizes)
    steps, n = _half_steps(values, order, labels, len(spans))
    scores = np.empty(values.shape)
    for label, (span, size) in enumerate(zip(spans, sizes, strict=True)):
        scores[:, span] = _table(size)[steps[:, span]]
        if (gappy := n[:, label] < size).any():
            own = steps[gappy, span]
            scores[gappy, span] = _quantiles(own, np.maximum(n[gappy, label, None], 1))
    return scores


def _quantiles(steps: np.ndarray, n: np.ndarray | int) -> np.ndarray:
    quantiles = special.ndtri(np.where(steps, steps / (2 * n), np.nan))
    return np.asarray(np.clip(quantiles, -SCORE_LIMIT, SCORE_LIMIT))


@lru_cache(8)
def _table(n: int) -> np.ndarray:
    return _quantiles(np.arange(2 * n), n)


@compiled
def _half_steps(
    values: np.ndarray, order: np.ndarray, labels: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """2 * mid-rank - 1 within each class, or 0 for a gap; and the values in each row and class.

    A gene that sits at a floor in some class gets as large a share of ties in all classes:
    otherwise its level would decide how strongly it can correlate.
    """
    steps, n = np.zeros(values.shape, np.int32), np.zeros((len(values), n_classes), np.int64)
    starts = np.searchsorted(labels, np.arange(n_classes))
    samples, ascending = np.empty(len(labels), np.int64), np.empty(len(labels))
    for i in range(len(values)):
        for sample in order[i]:
            if not math.isnan(values[i, sample]):
                label = labels[sample]
                place = starts[label] + n[i, label]
                samples[place], ascending[place] = sample, values[i, sample]
                n[i, label] += 1
        floored = _floored_share(ascending, starts, n[i])
        for label in range(n_classes):
            span = slice(starts[label], starts[label] + n[i, label])
            own, where = ascending[span], samples[span]
            start, last = 0, max(round(floored * len(own)) - 1, 0)
            while start < len(own):
                stop = _end_of_tie(own, max(start, last))
                for place in range(start, stop):
                    steps[i, where[place]] = start + stop
                start = stop
    return steps, n


@compiled
def _floored_share(ascending: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> float:
    """The largest share of a class that ties at its lowest value.

    It is 0 if the classes' shares differ by no more than chance, which permutations repeat. So it
    is if a class ties more at its highest: a floor would leave that class no variation.
    """
    shares = np.zeros(len(starts))
    for label in range(len(starts)):
        own = ascending[starts[label] : starts[label] + sizes[label]]
        if len(own) == 0:
            return 0.0
        lowest, highest = _end_of_tie(own, 0), len(own) - np.searchsorted(own, own[-1])
        if highest > max(lowest, len(own) // 4):
            return 0.0
        shares[label] = lowest / len(own) if lowest > 1 else 0.0
    most, least, mean = shares.argmax(), shares.argmin(), (shares * sizes).sum() / sizes.sum()
    error = math.sqrt(mean * (1 - mean) * (1 / sizes[most] + 1 / sizes[least]))
    return float(shares[most]) if shares[most] - shares[least] > _FLOOR_GATE * error else 0.0


@compiled
def _end_of_tie(ascending: np.ndarray, start: int) -> int:
    stop = start + 1
    while stop < len(ascending) and ascending[stop] == ascending[start]:
        stop += 1
    return stop


@compiled
def count_untied(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How many of a row's values lie off their class's floor, or off its ceiling if fewer."""
    counts = np.zeros(len(values), np.int64)
    for i in range(len(values)):
        for label in range(len(edges) - 1):
            part, low, high = values[i, edges[label] : edges[label + 1]], np.inf, -np.inf
            for value in part:
                low, high = value if value < low else low, value if value > high else high
            above = below = 0
            for j in range(len(part)):
                above += part[j] > low
                below += part[j] < high
            counts[i] += min(above, below)
    return counts
