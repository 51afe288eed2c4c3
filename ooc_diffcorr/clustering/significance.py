"""P-values for pooled minus class: planning the draws of a null, and counting them."""

from typing import NamedTuple

import numpy as np

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.reach import warn_if_out_of_reach
from ooc_diffcorr.analysis.recipe import View
from ooc_diffcorr.clustering import stopping
from ooc_diffcorr.clustering.algorithms import Clusterer
from ooc_diffcorr.clustering.result import LEVEL
from ooc_diffcorr.clustering.settings import DEFAULT_KS, ClusteringSettings
from ooc_diffcorr.clustering.tasks import Batch, NullJob, null_differences
from ooc_diffcorr.engine.memory import Budget, fit
from ooc_diffcorr.pairs.selection import permuted_top_pairs

_STOPS = "clustering-stops"
_TIE = 1e-9
_COPIES = 8  # of a task's values, and of its gene x gene matrices, that are alive at once
_BYTES_PER_ROW = 400  # of a table, with its copies and its text while it is written


def draws_per_task(
    analysis: Analysis, settings: ClusteringSettings, n_genes: int
) -> tuple[int, Budget, int]:
    """As many as fit; the budget, with fewer threads if need be; and a process's peak."""
    each = 2 * (settings.top_pairs or 0) if settings.reselects else n_genes

    def cost(draws: int) -> tuple[int, int]:
        held = min(each * draws, len(analysis.data.genes)) if settings.reselects else each
        row = 8 * analysis.design.n_samples
        return _COPIES * (held * row + 8 * each**2), _held_memory(analysis, settings, n_genes)

    draws, budget = fit(analysis.budget, (50, 10, 1), cost)
    return draws, budget, budget.needed(*cost(draws))


def _held_memory(analysis: Analysis, settings: ClusteringSettings, n_genes: int) -> int:
    """What the driver keeps while the null is drawn, and until the result is written."""
    n_conditions = len(analysis.design.classes) + 1
    n_clusterings = len(settings.algorithms) * len(settings.k or DEFAULT_KS)
    values, distances = 8 * n_genes * analysis.design.n_samples, 8 * n_conditions * n_genes**2
    # Both indices of each draw, as they arrive, joined, and twice more while they are standardised.
    null = 4 * 2 * 8 * settings.permutations * n_conditions * n_clusterings
    # The assignments, and the agreement between every two conditions.
    n_rows = n_clusterings * n_conditions * (n_genes + n_conditions // 2)
    return values + distances + null + _BYTES_PER_ROW * n_rows


def null_job(analysis: Analysis, settings: ClusteringSettings, clusterer: Clusterer) -> NullJob:
    bootstrap = settings.null == "bootstrap"
    view = View(False, analysis.method) if bootstrap else analysis.exchangeable()
    scheme = analysis.design.permutations(analysis.options.seed)
    return NullJob(analysis.recipe(view), analysis.cache, clusterer, scheme, bootstrap)


def in_batches(first: int, chosen: list[np.ndarray], step: int) -> list[Batch]:
    return [(first + at, chosen[at : at + step]) for at in range(0, len(chosen), step)]


class PValues(NamedTuple):
    each: np.ndarray  # class x (algorithm, k) x index
    overall: np.ndarray  # for each class
    n_draws: int


def pvalues(
    analysis: Analysis,
    settings: ClusteringSettings,
    clusterer: Clusterer,
    genes: np.ndarray,
    within: np.ndarray,
) -> PValues:
    """For the looseness `within` the classes, as class x (algorithm, k) x index."""
    job = null_job(analysis, settings, clusterer)
    # Pooled as the null pools: under permutation, that is without the classes' shifts in level.
    observed = job.pooled(job.values(genes))[1] - within
    null = np.empty((0, *observed.shape))
    for stop in [*(stopping.LOOKS if settings.adaptive else ()), settings.permutations]:
        null = np.concatenate([null, *_draw(analysis, settings, job, genes, len(null), stop)])
        overall = _overall(null[..., 0], observed[..., 0])
        if stop < settings.permutations and stopping.is_settled(overall, stop):
            break
    if settings.adaptive:  # for `draws_made`
        analysis.cache.fetch(_STOPS, settings.key(analysis), lambda: {"draws": np.array([stop])})
    each = _count_as_large(null, observed)
    return PValues((1 + each) / (1 + stop), (1 + overall) / (1 + stop), stop)


def draws_made(analysis: Analysis, settings: ClusteringSettings) -> int | None:
    """How many draws the job takes; None if only running it can tell."""
    if not settings.adaptive:
        return settings.permutations
    record = analysis.cache.load(_STOPS, settings.key(analysis))
    return None if record is None else int(record["draws"][0])


def _draw(
    analysis: Analysis,
    settings: ClusteringSettings,
    job: NullJob,
    genes: np.ndarray,
    start: int,
    stop: int,
) -> list[np.ndarray]:
    chosen = [genes] * (stop - start)
    if settings.top_pairs and settings.reselects:
        pairs = permuted_top_pairs(analysis, settings.top_pairs, stopping.runs(start, stop))
        chosen = [np.unique(own) for own in pairs]
    step, budget, _ = draws_per_task(analysis, settings, len(genes))
    batches = in_batches(start, chosen, step)
    return analysis.runner.within(budget).map("Clustering", null_differences, job, batches)


def _overall(null: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """How many draws reach each class's best (algorithm, k) with their best of all (max-T)."""
    both = np.concatenate([observed[None], null])
    standard = (both - both.mean(axis=0)) / np.maximum(both.std(axis=0), _TIE**0.5)
    return _count_as_large(standard[1:].max(axis=(1, 2))[:, None], standard[0].max(axis=1))


def _count_as_large(null: np.ndarray, observed: np.ndarray) -> np.ndarray:
    return np.asarray((null >= observed - _TIE).sum(axis=0))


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
