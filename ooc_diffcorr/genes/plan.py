"""From an analysis to the job of the gene test."""

import math
from dataclasses import dataclass

import numpy as np

from ooc_diffcorr.analysis import batches
from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate, seconds_for
from ooc_diffcorr.analysis.prepared import split_genes
from ooc_diffcorr.analysis.reach import warn_if_out_of_reach
from ooc_diffcorr.analysis.rounds import replay
from ooc_diffcorr.engine.memory import Budget
from ooc_diffcorr.errors import NotApplicableError, UserError, listing
from ooc_diffcorr.genes import tasks
from ooc_diffcorr.genes.kernel import Statistic
from ooc_diffcorr.genes.layout import choose_layout
from ooc_diffcorr.genes.settings import GeneSettings
from ooc_diffcorr.genes.tasks import GeneJob
from ooc_diffcorr.matrix.design import MIN_CLASS_SIZE
from ooc_diffcorr.stats.exceedances import Exceedances, stopping_count

_CURVE_POINTS = 20
_ROWS_OF_OVERHEAD = 25  # what a permutation costs even when few genes are left


@dataclass(frozen=True)
class Plan:
    job: GeneJob  # its first trim is the test's; any others are the curve's
    tested: np.ndarray  # prepared genes
    pfer: float
    n_permutations: int
    stop_at: int | None
    budget: Budget  # with as many threads as fit
    memory: int  # a process's peak

    def new_tally(self) -> Exceedances:
        shape, exhaustive = self.job.shape, self.job.permutations.exhaustive
        return Exceedances(shape, self.tested, self.n_permutations, self.stop_at, exhaustive)


def make_plan(analysis: Analysis, settings: GeneSettings, dry_run: bool = False) -> Plan:
    """Choose the layout and prepare the genes; a dry run only looks for them in the cache."""
    _check_classes(analysis, settings)
    store = analysis.expression.store
    wanted = None if settings.genes is None else analysis.find_genes(settings.genes, "genes")
    layout, budget, memory = choose_layout(analysis, settings.subgroups)
    analysis = analysis.within(budget)
    runs = split_genes(store, analysis.genes, store.band_size)
    scale_free = settings.score == "correlation"
    own, permuted = analysis.exchangeable(scale_free), analysis.exchangeable(scale_free, null=True)
    prepared = analysis.prepare(own, layout.slab, runs, dry_run)
    null = prepared if permuted == own else analysis.prepare(permuted, layout.slab, runs, dry_run)
    analysis.require_genes(len(prepared.genes), prepared.dropped)
    tested = np.flatnonzero(np.isin(prepared.genes, prepared.genes if wanted is None else wanted))
    if not len(tested):
        raise UserError(
            "None of `genes` can be tested: they are constant or filtered out. List others."
        )
    # Among a handful of genes, one expected false gene would let any p-value pass.
    pfer = settings.pfer or min(1.0, len(tested) / 20)
    asked = settings.permutations or max(10_000, math.ceil(10 * len(tested) / pfer))
    permutations, count = analysis.design.permutations(analysis.options.seed).at_most(asked)
    statistic = Statistic(settings.score, _trims(settings, len(prepared.genes)), settings.subgroups)
    stop_at = stopping_count(count, len(tested), pfer, permutations.exhaustive)
    job = GeneJob(prepared, null, statistic, permutations, layout)
    plan = Plan(job, tested, pfer, count, stop_at if settings.early_stop else None, budget, memory)
    _warn_of_few_permutations(analysis, plan)
    return plan


def _check_classes(analysis: Analysis, settings: GeneSettings) -> None:
    design = analysis.design
    if len(design.classes) > 2:
        raise NotApplicableError(
            f"The gene test compares two classes, but {design.by!r} has "
            f"{listing(design.classes, 20)}. Choose two with `groups`."
        )
    if (smallest := design.sizes.min()) < MIN_CLASS_SIZE * settings.subgroups:
        raise UserError(
            f"A subgroup needs {MIN_CLASS_SIZE} samples, and the smaller class has {smallest}. "
            f"Use `subgroups={smallest // MIN_CLASS_SIZE}` or fewer."
        )


def _trims(settings: GeneSettings, n_genes: int) -> tuple[int, ...]:
    own = math.floor(round(settings.trim * n_genes, 9))
    curve = settings.trim_curve
    if isinstance(curve, bool):
        points = range(_CURVE_POINTS) if curve else []
        curve = [n_genes * point // _CURVE_POINTS for point in points]
    trims = tuple(dict.fromkeys([own, *curve]))
    if not 0 <= min(trims) <= max(trims) < n_genes:
        raise UserError(f"Trimming must leave some of the {n_genes:,} genes. Use a smaller trim.")
    return trims


def _warn_of_few_permutations(analysis: Analysis, plan: Plan) -> None:
    scheme, n_genes, pfer = plan.job.permutations, len(plan.tested), plan.pfer
    goal = f"any of {n_genes:,} genes to be significant at PFER {pfer:g}"
    count = None if scheme.exhaustive else plan.n_permutations
    warn_if_out_of_reach(analysis, goal, pfer / n_genes, scheme.n_splits, count)


def estimate(analysis: Analysis, plan: Plan) -> Estimate:
    """Early stopping is taken to go as it would with one true gene in a hundred."""
    job, design, slots, tally = plan.job, analysis.design, plan.budget.slots, plan.new_tally()
    position = replay(job, tally)
    done, left, n_batches = int(tally.seen.max(axis=1).sum()), 0.0, 0
    for start, stop in batches.runs(plan.n_permutations, job.n_genes):
        n_batches += len(batches.batches(start, stop, plan.tested))
        running = 0.01 + plan.stop_at / max(start, 1) if plan.stop_at else 1
        rows = min(running * len(plan.tested), len(tally.active))
        left += (rows + _ROWS_OF_OVERHEAD) * (stop - start) * (start >= position)
    runs = tasks.observed_runs(job, plan.tested)
    unseen = sum(
        len(run)
        for run in runs
        if not analysis.cache.has(tasks.OBSERVED, tasks.observed_key(job, run))
    )
    row = job.n_genes * analysis.gap_cost.n_sums
    views = [job.prepared] if job.null is job.prepared else [job.prepared, job.null]
    return Estimate(
        f"{len(plan.tested):,} genes and up to {plan.n_permutations:,} permutations, in panels of "
        f"{job.layout.rows:,} genes by {job.layout.slab:,} samples",
        len(views) * len(job.prepared.bands) + len(runs) + n_batches,
        plan.memory,
        plan.budget,
        sum(view.bytes_to_write for view in views) + int(left / 8) + 4096 * n_batches * bool(left),
        (done + len(plan.tested) - unseen) / (done + len(plan.tested) + left),
        seconds_for(left * row, design.sizes.min(), slots)
        + seconds_for(unseen * row, 3 * design.n_samples, slots),
    )
