"""P-values for pooled minus class: planning the draws of a null, and counting them."""

import numpy as np

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.reach import warn_if_out_of_reach
from ooc_diffcorr.analysis.recipe import View
from ooc_diffcorr.clustering.algorithms import Clusterer
from ooc_diffcorr.clustering.result import LEVEL
from ooc_diffcorr.clustering.settings import ClusteringSettings
from ooc_diffcorr.clustering.tasks import Batch, NullJob, null_differences
from ooc_diffcorr.engine.memory import Budget, fit
from ooc_diffcorr.pairs.selection import permuted_top_pairs

_TIE = 1e-9
_COPIES = 8  # of a task's values, and of its gene x gene matrices, that are alive at once


def draws_per_task(
    analysis: Analysis, settings: ClusteringSettings, n_genes: int
) -> tuple[int, Budget, int]:
    """As many as fit; the budget, with fewer threads if need be; and a process's peak."""
    each = 2 * (settings.top_pairs or 0) if settings.reselects else n_genes

    def cost(draws: int) -> tuple[int, int]:
        held = min(each * draws, len(analysis.data.genes)) if settings.reselects else each
        row = 8 * analysis.design.n_samples
        return _COPIES * (held * row + 8 * each**2), n_genes * row

    draws, budget = fit(analysis.budget, (50, 10, 1), cost)
    return draws, budget, budget.needed(*cost(draws))


def null_job(analysis: Analysis, settings: ClusteringSettings, clusterer: Clusterer) -> NullJob:
    bootstrap = settings.null == "bootstrap"
    view = View(False, analysis.method) if bootstrap else analysis.exchangeable()
    scheme = analysis.design.permutations(analysis.options.seed)
    return NullJob(analysis.recipe(view), analysis.cache, clusterer, scheme, bootstrap)


def in_batches(chosen: list[np.ndarray], step: int) -> list[Batch]:
    return [(start, chosen[start : start + step]) for start in range(0, len(chosen), step)]


def pvalues(
    analysis: Analysis,
    settings: ClusteringSettings,
    clusterer: Clusterer,
    genes: np.ndarray,
    within: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """P-values like `within`, class x (algorithm, k) x index, and one for each class overall."""
    count, job = settings.permutations, null_job(analysis, settings, clusterer)
    chosen = [genes] * count
    if settings.top_pairs and settings.reselects:
        chosen = [np.unique(p) for p in permuted_top_pairs(analysis, settings.top_pairs, count)]
    step, budget, _ = draws_per_task(analysis, settings, len(genes))
    batches, runner = in_batches(chosen, step), analysis.runner.within(budget)
    null = np.concatenate(runner.map("Clustering", null_differences, job, batches))
    # Pooled as the null pools: under permutation, that is without the classes' shifts in level.
    observed = job.pooled(job.values(genes))[1] - within
    return _share_as_large(null, observed), _overall(null[..., 0], observed[..., 0])


def _overall(null: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Each class's best (algorithm, k) against the best of all classes in each draw (max-T)."""
    both = np.concatenate([observed[None], null])
    standard = (both - both.mean(axis=0)) / np.maximum(both.std(axis=0), _TIE**0.5)
    return _share_as_large(standard[1:].max(axis=(1, 2))[:, None], standard[0].max(axis=1))


def _share_as_large(null: np.ndarray, observed: np.ndarray) -> np.ndarray:
    return (1 + (null >= observed - _TIE).sum(axis=0)) / (1 + len(null))


def warn_of_limits(analysis: Analysis, settings: ClusteringSettings) -> None:
    """Say before the work what the p-values cannot show."""
    permuted = settings.null == "permutation"
    n_splits = analysis.design.permutations(0).n_distinct if permuted else np.inf
    goal = f"a p-value of {LEVEL:g}"
    warn_if_out_of_reach(analysis, goal, LEVEL, n_splits, settings.permutations)
    if settings.top_pairs and not settings.reselects:
        analysis.notes.append(
            "The bootstrap ignores that these genes were picked for differing between the classes, "
            "so its p-values are too small. The default, the permutation null, allows for that."
        )
