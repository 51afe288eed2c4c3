"""The tests that the paper sets beside its own: a change in level, and a change in variance."""

import numpy as np
from scipy import special

from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.stats import robust, rows

NAMES = ("mean_difference", "de_pvalue", "variance_ratio", "variance_pvalue")


def companions_of(prepared: Prepared, genes: np.ndarray) -> np.ndarray:
    """NAMES x gene, for some store positions."""
    recipe = prepared.recipe

    def compute() -> Arrays:
        values, design = recipe.expression.read(genes), recipe.design
        scheme = design.permutations(seed=0)
        return {
            "table": companions(values, design.spans, design.units, scheme.labels, scheme.strata)
        }

    key = content_key(recipe.identity, recipe.expression.store.digest, genes)
    return prepared.cache.fetch("genes-companions", key, compute)[0]["table"]


def companions(
    values: np.ndarray,
    spans: list[slice],
    units: np.ndarray,
    labels: np.ndarray,
    strata: np.ndarray,
) -> np.ndarray:
    """Wilcoxon's rank-sum test on the values, and Brown and Forsythe's test of their spread.

    Both compare units (a donor's mean, if cells were grouped), within strata.
    """
    a, b = (values[:, span] for span in spans)
    deviations = np.hstack([np.abs(part - rows.median(part)[:, None]) for part in (a, b)])
    if len(labels) < values.shape[1]:
        values, deviations = rows.group_means(values, units), rows.group_means(deviations, units)
    with np.errstate(divide="ignore", invalid="ignore"):
        level = _rank_sum_test(values, labels == 0, strata)
        spread = _t_test(deviations, labels == 0, strata)
        return np.stack(
            [rows.mean(a) - rows.mean(b), level, rows.variance(a) / rows.variance(b), spread]
        )


def _within(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    return values - rows.group_means(values, strata)[:, strata]


def _rank_sum_test(values: np.ndarray, first: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """The normal approximation, with ties and continuity; with strata, on aligned ranks."""
    aligned = _within(values, strata) if strata.any() else values
    ranks = _within(robust.ranks(aligned) * rows.count(values)[:, None] / 2, strata)
    member = _within(np.where(np.isnan(ranks), np.nan, first), strata)
    sizes = rows.group_means(1.0 * ~np.isnan(ranks), strata) * np.bincount(strata)
    spreads = rows.group_means(ranks**2, strata) * rows.group_means(member**2, strata)
    variance = np.nansum(spreads * sizes**2 / np.maximum(sizes - 1, 1), axis=1)
    z = (np.abs(np.nansum(ranks[:, first], axis=1)) - 0.5) / np.sqrt(variance)
    return np.minimum(2 * special.ndtr(-z), 1)


def _t_test(values: np.ndarray, first: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Student's test of the class, with the strata held fixed."""
    y = _within(values, strata)
    x = _within(np.where(np.isnan(y), np.nan, first), strata)
    explained = np.nansum(x * y, axis=1) ** 2 / np.nansum(x * x, axis=1)
    free = rows.count(y) - rows.count(rows.group_means(y, strata)) - 1
    return special.fdtrc(
        1, free, explained * free / np.maximum(np.nansum(y * y, axis=1) - explained, 0)
    )
