"""Finding a factor that is common to a sample's genes, and stronger in one class than another.

Such a factor, like uncorrected depth, raises every correlation of that class. One that is alike
in all classes makes no finding, and is left in: it may be real co-expression, whose changes
would be lost with it.
"""

from dataclasses import dataclass

import numpy as np

from ooc_diffcorr.analysis.passes import Passes
from ooc_diffcorr.analysis.steady import LEAST_GENES, steady_genes
from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.matrix.common_factor import CommonFactor, deviations_off_floor, slopes_on
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.matrix.expression import Expression
from ooc_diffcorr.stats import rows
from ooc_diffcorr.stats.alignment import GATE, clearly_differs
from ooc_diffcorr.stats.groups import centred_within, group_means
from ooc_diffcorr.stats.normal_scores import SPARSE
from ooc_diffcorr.stats.permutations import Permutations

_MOST_RAISED = 1.5
_EVEN = 1.5  # standard errors, up to which the classes' factors count as equally strong


@dataclass(frozen=True)
class _Sums:
    samples: np.ndarray  # the weighted deviations, and the weights
    genes: np.ndarray  # gene x (slope, weight * variance) x class

    def __add__(self, other: "_Sums") -> "_Sums":
        return _Sums(self.samples + other.samples, np.concatenate([self.genes, other.genes]))


def uneven_factor(
    expression: Expression, design: Design, runner: Runner, cache: Cache
) -> CommonFactor | None:
    """The correction that these log values need, if any."""
    store = expression.store
    if store.n_genes < LEAST_GENES:
        return None

    def compute() -> Arrays:
        return _find(Passes.over_some(store, design.n_samples, runner), expression, design)

    key = content_key(store.digest, expression.identity, design.labels)
    found = cache.fetch("factor", key, compute)[0]
    if not found["needed"].all():
        return None
    return CommonFactor(found["factor"], design.spans, found.get("shares"))


def _find(passes: Passes, expression: Expression, design: Design) -> Arrays:
    steady = steady_genes(passes, expression, design)

    def improve(factor: np.ndarray) -> tuple[np.ndarray, _Sums]:
        job = expression, design, steady, factor
        sums = passes.reduce("Looking for a common factor", _sums, job)
        mean = sums.samples[0] / np.maximum(sums.samples[1], 1e-100)
        return centred_within(mean[None], design.spans)[0], sums

    first, start = improve(np.zeros(design.n_samples))
    better, sums = improve(first)
    spreads = np.sqrt(np.maximum(group_means(np.square(first)[None], design.labels)[0], 1e-100))
    # A gene is part of the factor, and that much of its slope is no sign of a common one.
    own_parts = start.genes[:, 1] / max(start.samples[1].mean(), 1e-100) / spreads
    strengths = _strengths(sums.genes[:, 0] * spreads - own_parts)
    if strengths is None:
        return {"needed": np.array([False])}
    distances = np.abs(first * (strengths / spreads)[design.labels])[None]
    samples = Permutations(design.labels, 0 * design.strata, np.arange(design.n_samples), 0)
    if clearly_differs(distances, samples, GATE)[0]:
        return {"needed": np.array([True]), "factor": improve(better)[0]}
    # The classes meet in the middle, which costs least power, unless one hardly has the factor.
    target = min(np.sqrt(strengths.min() * strengths.max()), _MOST_RAISED * strengths.min())
    shares = 1 - np.maximum(target, 1e-100) / np.maximum(strengths, 1e-100)
    return {"needed": clearly_differs(distances, samples, _EVEN), "factor": first, "shares": shares}


def _strengths(loadings: np.ndarray) -> np.ndarray | None:
    """Each class's SD of the factor, from gene x class; None if it is not common to the genes.

    Medians of each gene's own difference keep real changes in some genes from counting.
    """
    loadings = loadings[~np.isnan(loadings).any(axis=1)]
    if len(loadings) < LEAST_GENES:
        return None
    strongest = loadings[:, [np.median(loadings, axis=0).argmax()]]
    low, middle, high = np.quantile(strongest, [0.25, 0.5, 0.75])
    if low <= high / 4:
        return None
    return np.asarray(np.maximum(middle + np.median(loadings - strongest, axis=0), 0))


def _sums(job: tuple[Expression, Design, np.ndarray, np.ndarray], genes: np.ndarray) -> _Sums:
    """A gene counts by how closely it follows the factor so far, in its worst class."""
    expression, design, steady, factor = job
    values = expression.read(genes)
    deviations = deviations_off_floor(values, design.spans)
    variances = group_means(np.square(deviations), design.labels)
    enough = rows.count(deviations) >= (1 - SPARSE) * rows.count(values)
    del values
    usable = enough & (variances > 1e-20).all(axis=1)
    deviations, variances = deviations[usable], variances[usable]
    left = group_means(np.square(deviations - factor), design.labels).max(axis=1)
    # The second term keeps one very steady gene from deciding alone.
    weights = steady[genes][usable] / (left + 0.01)
    seen = ~np.isnan(deviations)
    samples = np.stack([weights @ np.where(seen, deviations, 0), weights @ seen])
    slopes = slopes_on(deviations, factor, design.spans)
    return _Sums(samples, np.stack([slopes, weights[:, None] * variances], axis=1))
