"""Making classes alike in all but their relationships, so that labels can be permuted.

Only genes that clearly differ are touched: moving every gene would break the ties in floored
or sparse data, and the permuted classes would then be unlike the real ones.
"""

from itertools import combinations

import numpy as np

from ooc_diffcorr.stats import rows
from ooc_diffcorr.stats.permutations import Permutations

GATE = 3.0  # standard errors


def align_centres(values: np.ndarray, spans: list[slice], scheme: Permutations) -> None:
    """Remove, in place, the class differences in level of genes that clearly have one."""
    shifted, offsets = _gate(values, scheme)
    if offsets is None:
        offsets = np.column_stack([rows.median(values[shifted, span]) for span in spans])
    for label, span in enumerate(spans):
        values[shifted, span] -= offsets[:, [label]]


def align_spreads(values: np.ndarray, spans: list[slice], scheme: Permutations) -> None:
    """Rescale, in place, the genes whose distances from their class medians clearly differ."""
    deviations = np.hstack(
        [values[:, span] - rows.median(values[:, span])[:, None] for span in spans]
    )
    uneven = _gate(np.abs(deviations), scheme)[0]
    for span in spans:
        own = deviations[uneven, span]
        values[uneven, span] = own / rows.mean(np.abs(own))[:, None]


def _gate(values: np.ndarray, scheme: Permutations) -> tuple[np.ndarray, np.ndarray | None]:
    """The rows whose means differ between classes and, with strata, their class effects."""
    if len(scheme.labels) < values.shape[1]:
        values = rows.group_means(values, scheme.units)
    if scheme.strata.any():
        return _shifts_within_strata(values, scheme)
    return _differs(values, scheme.labels), None


def _differs(units: np.ndarray, labels: np.ndarray) -> np.ndarray:
    classes = [units[:, labels == label] for label in range(labels.max() + 1)]
    summaries = [(rows.mean(part), 1 / np.maximum(rows.count(part), 1)) for part in classes]
    variance = rows.variance(units)
    differs = np.zeros(len(units), bool)
    for (mean_a, share_a), (mean_b, share_b) in combinations(summaries, 2):
        differs |= (mean_a - mean_b) ** 2 > GATE**2 * variance * (share_a + share_b)
    return differs


def _shifts_within_strata(units: np.ndarray, scheme: Permutations) -> tuple[np.ndarray, np.ndarray]:
    """Class effects with the strata held fixed: a batch effect is not a class difference."""

    def within(table: np.ndarray) -> np.ndarray:
        return np.nan_to_num(table - rows.group_means(table, scheme.strata)[:, scheme.strata])

    n_classes = scheme.labels.max() + 1
    classes = within((scheme.labels == np.arange(n_classes)[:, None]).astype(float))
    spread, deviations = np.linalg.pinv(classes @ classes.T, rtol=1e-10), within(units)
    effects = deviations @ classes.T @ spread
    variance = np.square(deviations).sum(axis=1) / (units.shape[1] - scheme.strata.max() - 1)
    shifted = np.zeros(len(units), bool)
    for a, b in combinations(range(n_classes), 2):
        share = spread[a, a] + spread[b, b] - 2 * spread[a, b]
        shifted |= (effects[:, a] - effects[:, b]) ** 2 > GATE**2 * variance * share
    return shifted, effects[shifted]
