"""Making classes alike in all but their relationships, so that labels can be permuted.

Only genes that clearly differ are touched: moving every gene would break the ties in floored
or sparse data, and the permuted classes would then be unlike the real ones.
"""

from itertools import combinations

import numpy as np
from scipy import special

from ooc_diffcorr.stats import rows
from ooc_diffcorr.stats.groups import group_means, group_sums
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


def clearly_differs(values: np.ndarray, scheme: Permutations, gate: float = GATE) -> np.ndarray:
    """The rows whose means differ between two classes by more than `gate` standard errors.

    The errors include the difference itself, so a few units could never pass: for them the gate
    is the t-test's at the same p-value.
    """
    free = len(scheme.labels) - scheme.strata.max() - 1
    if len(scheme.labels) < values.shape[1] and free > 1:
        gate = np.sqrt(free * special.betaincinv(0.5, (free - 1) / 2, 1 - 2 * special.ndtr(-gate)))
    return _gate(values, scheme, gate)[0]


def _gate(
    values: np.ndarray, scheme: Permutations, gate: float = GATE
) -> tuple[np.ndarray, np.ndarray | None]:
    """The rows whose means differ between classes and, with strata, their class effects."""
    if len(scheme.labels) < values.shape[1]:
        values = group_means(values, scheme.units)
    if scheme.strata.any():
        return _shifts_within_strata(values, scheme, gate)
    return _differs(values, scheme.labels, gate), None


def _differs(units: np.ndarray, labels: np.ndarray, gate: float) -> np.ndarray:
    # Sums of squares keep their digits only about a value of the row's own size.
    centre = np.nan_to_num(np.fmax.reduce(units[:, :16], axis=1))
    n, totals, squares = group_sums(units, labels, labels.max() + 1, centre)
    means, shares, n_all = totals / np.maximum(n, 1), 1 / np.maximum(n, 1), n.sum(axis=1)
    about_mean = squares.sum(axis=1) - totals.sum(axis=1) ** 2 / np.maximum(n_all, 1)
    bound = gate**2 * np.maximum(about_mean, 0) / np.maximum(n_all - 1, 1)
    differs = np.zeros(len(units), bool)
    for a, b in combinations(range(n.shape[1]), 2):
        differs |= (means[:, a] - means[:, b]) ** 2 > bound * (shares[:, a] + shares[:, b])
    return differs


def _shifts_within_strata(
    units: np.ndarray, scheme: Permutations, gate: float
) -> tuple[np.ndarray, np.ndarray]:
    """Class effects with the strata held fixed: a batch effect is not a class difference."""

    def within(table: np.ndarray) -> np.ndarray:
        return np.nan_to_num(table - group_means(table, scheme.strata)[:, scheme.strata])

    n_classes = scheme.labels.max() + 1
    classes = within((scheme.labels == np.arange(n_classes)[:, None]).astype(float))
    spread, deviations = np.linalg.pinv(classes @ classes.T, rtol=1e-10), within(units)
    effects = deviations @ classes.T @ spread
    variance = np.square(deviations).sum(axis=1) / (units.shape[1] - scheme.strata.max() - 1)
    shifted = np.zeros(len(units), bool)
    for a, b in combinations(range(n_classes), 2):
        share = spread[a, a] + spread[b, b] - 2 * spread[a, b]
        shifted |= (effects[:, a] - effects[:, b]) ** 2 > gate**2 * variance * share
    return shifted, effects[shifted]
