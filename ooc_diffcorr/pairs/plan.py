"""From an analysis to the job and blocks of the pair test."""

from dataclasses import dataclass
from functools import partial

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate, seconds_for
from ooc_diffcorr.analysis.recipe import View
from ooc_diffcorr.engine.memory import Budget
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.pairs import tasks
from ooc_diffcorr.pairs.layout import choose_layout, needs_pairwise_recoding
from ooc_diffcorr.pairs.panels import RecentPanels
from ooc_diffcorr.pairs.reducer import Counts
from ooc_diffcorr.pairs.scope import Block, Scope
from ooc_diffcorr.pairs.statistic import statistic_for
from ooc_diffcorr.pairs.tasks import PairJob

_HISTOGRAM_BYTES = 50_000


@dataclass(frozen=True)
class Plan:
    job: PairJob
    blocks: list[Block]
    permuted_blocks: list[Block]  # the same pairs, perhaps cut more finely
    budget: Budget  # with as many threads as fit
    memory: int  # a process's peak

    def batches(self, n_permutations: int) -> list[tuple[Block, int, int]]:
        step = self.job.batch
        starts = range(0, n_permutations, step)
        blocks = self.permuted_blocks
        return [(b, s, min(s + step, n_permutations)) for b in blocks for s in starts]


def make_plan(analysis: Analysis, scope: Scope, permuted: bool, dry_run: bool = False) -> Plan:
    """Choose the layout and prepare the genes; a dry run only looks for them in the cache."""
    layout, budget, memory = choose_layout(analysis, scope.n_genes)
    analysis = analysis.within(budget)
    runs = scope.bands(analysis.expression.store, layout.genes)
    prepare = partial(analysis.prepare, slab=layout.slab, runs=runs, dry_run=dry_run)
    design, method = analysis.design, analysis.method
    within = prepare(View(False, method))
    analysis.require_genes(len(within.genes), within.dropped)
    job = PairJob(
        within,
        prepare(View(False)) if needs_pairwise_recoding(analysis) else None,
        prepare(analysis.exchangeable(null=True)) if permuted else None,
        statistic_for(tuple(design.lost.tolist()), design.n_samples, method),
        design.permutations(analysis.options.seed),
        layout,
        RecentPanels(layout.kept_panels),
    )
    blocks = {side: scope.blocks(within, side) for side in {layout.observed_genes, layout.genes}}
    return Plan(job, blocks[layout.observed_genes], blocks[layout.genes], budget, memory)


def count_observed(plan: Plan, runner: Runner) -> Counts:
    """The histogram of all pairs under the real labels."""
    if plan.blocks:
        observed: Counts = runner.reduce("Testing pairs", tasks.observe, plan.job, plan.blocks)
        if observed.histogram[1:].any():
            return observed
    raise UserError(
        "No pair can be tested: a pair needs two genes that vary on at least 4 shared samples of "
        "each class. Check the gene lists, or fill gaps with `impute='knn'`."
    )


def estimate(analysis: Analysis, plan: Plan, n_permutations: int) -> Estimate:
    job, design, slots = plan.job, analysis.design, plan.budget.slots
    batches = plan.batches(n_permutations)
    cached = analysis.runner.map("Looking in the cache", _is_observed, job, plan.blocks)
    observed = [block.n_pairs for block, done in zip(plan.blocks, cached, strict=True) if not done]
    missing = analysis.runner.map("Looking in the cache", _unpermuted, job, batches)
    n_pairs = sum(block.n_pairs for block in plan.blocks)
    n_sums = analysis.gap_cost.n_sums
    multiplied = design.n_samples - design.sizes.max() + design.n_samples / job.batch
    views = [view for view in (job.within, job.plain, job.exchangeable) if view is not None]
    prepared = sum(view.bytes_to_write for view in views)
    side = job.layout.genes if n_permutations else job.layout.observed_genes
    return Estimate(
        f"{n_pairs:,} pairs of {len(job.within.genes):,} genes, in blocks of "
        f"{side:,} genes by {job.layout.slab:,} samples",
        len(plan.blocks) + len(batches) + len(views) * len(job.within.bands),
        plan.memory,
        plan.budget,
        prepared
        + sum(observed) // 40
        + _HISTOGRAM_BYTES * (len(observed) + sum(map(bool, missing))),
        1 - (sum(observed) + sum(missing)) / max(n_pairs * (1 + n_permutations), 1),
        seconds_for(sum(observed) * n_sums, design.n_samples, slots)
        + seconds_for(sum(missing) * n_sums, multiplied, slots)
        + prepared * 4e-9 / slots,
    )


def _is_observed(job: PairJob, block: Block) -> bool:
    return job.cache.has(tasks.OBSERVED, job.observed_key(block))


def _unpermuted(job: PairJob, item: tuple[Block, int, int]) -> int:
    block, start, stop = item
    entry = job.cache.load(tasks.PERMUTED, job.permuted_key(block, start)) or {}
    return block.n_pairs * (stop - tasks.furthest(entry, start, stop))
