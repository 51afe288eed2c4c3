"""The tests that the paper sets beside its own: a change in level, and a change in variance."""

import numpy as np
from scipy import special

from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.stats import robust, rows
from ooc_diffcorr.stats.groups import group_means
from ooc_diffcorr.stats.permutations import Permutations

NAMES = ("mean_difference", "de_pvalue", "variance_ratio", "variance_pvalue")


def companions_of(prepared: Prepared, genes: np.ndarray) -> np.ndarray:
    """NAMES x gene, for some store positions.

    Both tests compare units (a donor's mean, if cells were grouped), within strata.
    """
    recipe = prepared.recipe

    def compute() -> Arrays:
        expression, spans = recipe.expression, recipe.design.spans
        scheme, values = recipe.design.permutations(seed=0), expression.read(genes)
        with np.errstate(divide="ignore", invalid="ignore"):
            spread = _change_in_spread(values, spans, scheme)
            if expression.unthinned is not expression:  # thinning evens out the levels
                values = expression.unthinned.read(genes)
            return {"table": np.stack([*_change_in_level(values, spans, scheme), *spread])}

    key = content_key(recipe.identity, recipe.expression.store.digest, genes)
    return prepared.cache.fetch("genes-companions", key, compute)[0]["table"]


def _change_in_level(
    values: np.ndarray, spans: list[slice], scheme: Permutations
) -> tuple[np.ndarray, np.ndarray]:
    """The difference of the means, and Wilcoxon's rank-sum test."""
    a, b = (rows.mean(values[:, span]) for span in spans)
    return a - b, _rank_sum_test(_of_units(values, scheme), scheme.labels == 0, scheme.strata)


def _change_in_spread(
    values: np.ndarray, spans: list[slice], scheme: Permutations
) -> tuple[np.ndarray, np.ndarray]:
    """The ratio of the variances, and Brown and Forsythe's test."""
    a, b = (values[:, span] for span in spans)
    deviations = np.hstack([np.abs(part - rows.median(part)[:, None]) for part in (a, b)])
    pvalue = _t_test(_of_units(deviations, scheme), scheme.labels == 0, scheme.strata)
    return rows.variance(a) / rows.variance(b), pvalue


def _of_units(values: np.ndarray, scheme: Permutations) -> np.ndarray:
    return group_means(values, scheme.units) if len(scheme.labels) < values.shape[1] else values


def _within(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    return values - group_means(values, strata)[:, strata]


def _rank_sum_test(values: np.ndarray, first: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """The normal approximation, with ties and continuity; with strata, on aligned ranks."""
    aligned = _within(values, strata) if strata.any() else values
    ranks = _within(robust.ranks(aligned) * rows.count(values)[:, None] / 2, strata)
    member = _within(np.where(np.isnan(ranks), np.nan, first), strata)
    sizes = group_means(1.0 * ~np.isnan(ranks), strata) * np.bincount(strata)
    spreads = group_means(ranks**2, strata) * group_means(member**2, strata)
    variance = np.nansum(spreads * sizes**2 / np.maximum(sizes - 1, 1), axis=1)
    z = (np.abs(np.nansum(ranks[:, first], axis=1)) - 0.5) / np.sqrt(variance)
    return np.minimum(2 * special.ndtr(-z), 1)


def _t_test(values: np.ndarray, first: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Student's test of the class, with the strata held fixed."""
    y = _within(values, strata)
    x = _within(np.where(np.isnan(y), np.nan, first), strata)
    explained = np.nansum(x * y, axis=1) ** 2 / np.nansum(x * x, axis=1)
    free = rows.count(y) - rows.count(group_means(y, strata)) - 1
    return special.fdtrc(
        1, free, explained * free / np.maximum(np.nansum(y * y, axis=1) - explained, 0)
    )
