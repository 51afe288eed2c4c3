"""From an analysis to the job of the gene test."""

import math
from dataclasses import dataclass

import numpy as np

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate, seconds_for
from ooc_diffcorr.analysis.prepared import split_genes
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.genes import schedule, tasks
from ooc_diffcorr.genes.kernel import Statistic
from ooc_diffcorr.genes.layout import choose_layout
from ooc_diffcorr.genes.reducer import Exceedances, stopping_count
from ooc_diffcorr.genes.rounds import replay
from ooc_diffcorr.genes.settings import GeneSettings
from ooc_diffcorr.genes.tasks import GeneJob
from ooc_diffcorr.matrix.design import MIN_CLASS_SIZE

_CURVE_POINTS = 20
_ROWS_OF_OVERHEAD = 25  # what a permutation costs even when few genes are left


@dataclass(frozen=True)
class Plan:
    job: GeneJob  # its first trim is the test's; any others are the curve's
    tested: np.ndarray  # prepared genes
    pfer: float
    n_permutations: int
    stop_at: int | None
    memory: int

    def new_tally(self) -> Exceedances:
        shape, exhaustive = (
            (self.job.n_genes, len(self.job.statistic.trims)),
            self.job.permutations.exhaustive,
        )
        return Exceedances(shape, self.tested, self.n_permutations, self.stop_at, exhaustive)


def make_plan(analysis: Analysis, settings: GeneSettings, dry_run: bool = False) -> Plan:
    """Choose the layout and prepare the genes; a dry run only looks for them in the cache."""
    _check_classes(analysis, settings)
    store = analysis.expression.store
    wanted = None if settings.genes is None else analysis.find_genes(settings.genes, "genes")
    layout, analysis.runner.backend.budget, memory = choose_layout(analysis, settings.subgroups)
    runs = split_genes(store, np.arange(store.n_genes), store.band_size)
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
    statistic = Statistic(
        str(settings.score), _trims(settings, len(prepared.genes)), settings.subgroups
    )
    stop_at = stopping_count(count, len(tested), pfer, permutations.exhaustive)
    job = GeneJob(prepared, null, statistic, permutations, layout)
    plan = Plan(job, tested, pfer, count, stop_at if settings.early_stop else None, memory)
    _warn_of_few_permutations(analysis, plan)
    return plan


def _check_classes(analysis: Analysis, settings: GeneSettings) -> None:
    design = analysis.design
    if len(design.classes) > 2:
        raise UserError(
            f"The gene test compares two classes, but {design.by!r} has "
            f"{listing(design.classes, 20)}. Choose two with `groups`."
        )
    if (smallest := design.sizes.min()) < MIN_CLASS_SIZE * settings.subgroups:
        raise UserError(
            f"A subgroup needs {MIN_CLASS_SIZE} samples, and the smaller class has {smallest}. "
            f"Use `subgroups={smallest // MIN_CLASS_SIZE}` or fewer."
        )


def _trims(settings: GeneSettings, n_genes: int) -> tuple[int, ...]:
    assert settings.trim is not None
    own = math.floor(round(settings.trim * n_genes, 9))
    curve = settings.trim_curve
    if isinstance(curve, bool):
        curve = [n_genes * step // _CURVE_POINTS for step in range(_CURVE_POINTS * curve)]
    trims = tuple(dict.fromkeys([own, *map(int, curve)]))
    if not 0 <= min(trims) <= max(trims) < n_genes:
        raise UserError(f"Trimming must leave some of the {n_genes:,} genes. Use a smaller trim.")
    return trims


def _warn_of_few_permutations(analysis: Analysis, plan: Plan) -> None:
    scheme, n_genes, pfer = plan.job.permutations, len(plan.tested), plan.pfer
    if scheme.n_equivalent / scheme.n_distinct * n_genes > pfer:
        analysis.warn(
            f"The design allows only {scheme.n_distinct / scheme.n_equivalent:,.0f} distinct "
            f"splits of the samples, too few for any of {n_genes:,} genes to be significant at "
            f"PFER {pfer:g}. The ranking still holds; significance needs more samples or fewer "
            "genes."
        )
    elif not scheme.exhaustive and n_genes / (plan.n_permutations + 1) > pfer:
        analysis.warn(
            f"With {plan.n_permutations:,} permutations, none of {n_genes:,} genes can be "
            f"significant at PFER {pfer:g}. Use at least {math.ceil(n_genes / pfer):,}, "
            "or the default."
        )


def estimate(analysis: Analysis, plan: Plan) -> Estimate:
    """Early stopping is taken to go as it would with one true gene in a hundred."""
    job, design, slots, tally = plan.job, analysis.design, analysis.budget.slots, plan.new_tally()
    position = replay(job, tally)
    done, left, n_cells = int(tally.seen.max(axis=1).sum()), 0.0, 0
    for start, stop in schedule.runs(plan.n_permutations, job.n_genes):
        n_cells += len(schedule.cells(start, stop, plan.tested))
        running = 0.01 + plan.stop_at / max(start, 1) if plan.stop_at else 1
        rows = min(running * len(plan.tested), len(tally.active))
        left += (rows + _ROWS_OF_OVERHEAD) * (stop - start) * (start >= position)
    runs = tasks.observed_runs(job, plan.tested)
    unseen = sum(
        len(run)
        for run in runs
        if not analysis.cache.has(tasks.OBSERVED, tasks.observed_key(job, run))
    )
    row = job.n_genes * (6 if analysis.expression.store.n_missing else 1)
    views = [job.prepared] if job.null is job.prepared else [job.prepared, job.null]
    return Estimate(
        f"{len(plan.tested):,} genes and up to {plan.n_permutations:,} permutations, in panels of "
        f"{job.layout.rows:,} genes by {job.layout.slab:,} samples",
        len(views) * len(job.prepared.bands) + len(runs) + n_cells,
        plan.memory,
        analysis.budget,
        sum(view.bytes_to_write for view in views) + int(left / 8) + 4096 * n_cells * bool(left),
        (done + len(plan.tested) - unseen) / (done + len(plan.tested) + left),
        seconds_for(left * row, design.sizes.min(), slots)
        + seconds_for(unseen * row, 3 * design.n_samples, slots),
    )
