"""Which genes are clustered, and what the job will take."""

import time

import numpy as np

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate, seconds_for
from ooc_diffcorr.analysis.recipe import Dropped, View
from ooc_diffcorr.clustering import stopping
from ooc_diffcorr.clustering.algorithms import Clusterer, distances_of
from ooc_diffcorr.clustering.settings import MIN_GENES, ClusteringSettings, too_few_for
from ooc_diffcorr.clustering.significance import draws_made, draws_per_task, in_batches, null_job
from ooc_diffcorr.errors import NotApplicableError, UserError
from ooc_diffcorr.options.clustering import MAX_GENES
from ooc_diffcorr.pairs.estimate import estimate as estimate_pairs
from ooc_diffcorr.pairs.plan import make_plan
from ooc_diffcorr.pairs.scope import Scope
from ooc_diffcorr.pairs.selection import permutations_left, top_pairs
from ooc_diffcorr.stats.methods import PEARSON


def check(analysis: Analysis, settings: ClusteringSettings) -> None:
    """Top pairs are not known yet, so they are taken to share no gene."""
    count = 2 * (settings.top_pairs or 0) or len(_listed_genes(analysis, settings))
    if settings.k and max(settings.k) >= count:
        raise UserError(too_few_for(max(settings.k), count))


def _listed_genes(analysis: Analysis, settings: ClusteringSettings) -> np.ndarray:
    asked = analysis.find_genes(settings.genes or [], "genes")
    if not MIN_GENES <= len(asked) <= MAX_GENES:
        raise UserError(
            f"`genes` names {len(asked):,} genes of the matrix. Clustering needs {MIN_GENES} "
            f"genes, and the limit is {MAX_GENES}. Give another list, or use `top_pairs`."
        )
    return asked


def chosen_genes(
    analysis: Analysis, settings: ClusteringSettings
) -> tuple[np.ndarray, np.ndarray, Dropped]:
    """The ascending store positions and the values of the genes, and why others were left out."""
    if settings.top_pairs:
        asked = np.unique(top_pairs(analysis, settings.top_pairs))
    else:
        asked = _listed_genes(analysis, settings)
    draws_per_task(analysis, settings, len(asked))  # refuses a job that cannot fit, before reading
    values, kept, dropped = analysis.recipe(View(False, analysis.method)).usable(asked)
    if len(values) < MIN_GENES:
        reasons = "".join(f"; {len(own):,} left out with {why}" for why, own in dropped.items())
        raise NotApplicableError(
            f"Clustering needs {MIN_GENES} genes, and has {len(values)}{reasons}. Give more genes."
        )
    return asked[kept], values, dropped


def make_clusterer(analysis: Analysis, settings: ClusteringSettings, n_genes: int) -> Clusterer:
    return Clusterer(tuple(settings.algorithms), settings.ks_for(n_genes), analysis.options.seed)


def estimate(analysis: Analysis, settings: ClusteringSettings) -> Estimate:
    """Top pairs are not known yet, so they are taken to share no gene."""
    top, design, known = settings.top_pairs, analysis.design, draws_made(analysis, settings)
    count, most = known or min(stopping.LOOKS), known or settings.permutations
    genes = np.arange(2 * top) if top else chosen_genes(analysis, settings)[0]
    clusterer = make_clusterer(analysis, settings, len(genes))
    step, budget, memory = draws_per_task(analysis, settings, len(genes))
    batches, job = in_batches(0, [genes] * count, step), null_job(analysis, settings, clusterer)
    left: float = sum(len(batch[1]) for batch in batches if top or not job.has(batch))
    n_classes, slots = len(design.classes), budget.slots
    each_draw = (n_classes + 1) * _trial_seconds(clusterer, len(genes)) / slots
    each_draw += seconds_for(4 * len(genes) ** 2, design.n_samples, slots)
    pairs = Estimate("", 0, 0, budget, 0, 0, 0)
    if top:
        plan = make_plan(analysis, Scope.of(analysis), settings.reselects, dry_run=True)
        pairs = estimate_pairs(analysis, plan)
        if settings.reselects:
            left = permutations_left(analysis, plan, top, stopping.runs(0, count))
            n_products = analysis.gap_cost.slowdown * plan.n_pairs
            each_draw += seconds_for(n_products, plan.depth, slots)
    draws = f"{count:,}" if known else f"{count:,} to {most:,}"
    seconds = pairs.seconds + left * each_draw
    return Estimate(
        f"clustering {'up to ' if top else ''}{len(genes)} genes, with {draws} draws of the null",
        pairs.n_tasks + len(batches),
        max(pairs.memory, memory),
        budget,
        pairs.disk + int(16 * left * n_classes * len(clusterer.ks) * len(clusterer.algorithms)),
        1 - left / count,
        seconds,
        None if known else seconds + (most - count) * each_draw,
    )


def _trial_seconds(clusterer: Clusterer, n_genes: int) -> float:
    distances = distances_of(
        PEARSON.correlations(np.random.default_rng(0).normal(size=(n_genes, 30)))
    )
    clusterer.looseness(distances)  # loads the kernels
    start = time.perf_counter()
    clusterer.looseness(distances)
    return time.perf_counter() - start
