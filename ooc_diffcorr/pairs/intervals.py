"""The change in a pair's correlation, with its confidence interval."""

import numpy as np
from scipy import special

from ooc_diffcorr.pairs.reducer import Evidence
from ooc_diffcorr.stats.associations import fisher_z
from ooc_diffcorr.stats.histogram import lower_edge

_QUANTILE = float(special.ndtri(0.975))


def widening(evidence: Evidence) -> float:
    """How much more shuffled pairs vary than theory says, as with heavy tails or donors."""
    counts = evidence.permuted[1:]
    if not counts.any():
        return 1.0
    mean_square = np.average(lower_edge(1 + np.arange(len(counts))) ** 2, weights=counts)
    ratio = float(np.sqrt(mean_square / (evidence.statistic.n_classes - 1)))
    return max(round(ratio, 1), 1.0)  # further digits would only be the seed's


def changes(r: np.ndarray, weights: np.ndarray, widening: float) -> dict[str, np.ndarray]:
    """First minus second or, of more classes, highest minus lowest, by Zou's (2007) 95% interval.

    `r` and the `weights` of its z are class x pair.
    """
    if len(r) > 2:
        ends = np.stack([r.argmax(axis=0), r.argmin(axis=0)])
        r, weights = np.take_along_axis(r, ends, 0), np.take_along_axis(weights, ends, 0)
    z, reach = fisher_z(r), _QUANTILE * widening / np.sqrt(weights)
    below, above = r - np.tanh(z - reach), np.tanh(z + reach) - r
    change = r[0] - r[1]
    return {
        "change": change,
        "change_low": change - np.sqrt(below[0] ** 2 + above[1] ** 2),
        "change_high": change + np.sqrt(above[0] ** 2 + below[1] ** 2),
    }
