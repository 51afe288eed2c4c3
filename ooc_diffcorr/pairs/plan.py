"""From an analysis to the job and blocks of the pair test."""

from dataclasses import dataclass
from functools import partial

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import OVERHEAD_IN_SAMPLES
from ooc_diffcorr.analysis.recipe import View
from ooc_diffcorr.engine.memory import Budget
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.pairs import permuting, tasks
from ooc_diffcorr.pairs.layout import choose_layout, needs_pairwise_recoding
from ooc_diffcorr.pairs.null import Null
from ooc_diffcorr.pairs.panels import RecentPanels
from ooc_diffcorr.pairs.patches import Grid
from ooc_diffcorr.pairs.reducer import Counts
from ooc_diffcorr.pairs.scope import Block, Scope
from ooc_diffcorr.pairs.statistic import statistic_for
from ooc_diffcorr.pairs.tasks import PairJob

_PAIRS_PER_GENE = 256  # handling a gene costs as much as multiplying this many pairs


@dataclass(frozen=True)
class Plan:
    job: PairJob
    blocks: list[Block]
    permuted_blocks: list[Block]  # the same pairs, perhaps cut more finely
    budget: Budget  # with as many threads as fit
    memory: int  # a process's peak

    @property
    def n_pairs(self) -> int:
        return sum(block.n_pairs for block in self.blocks)

    @property
    def depth(self) -> int:
        """The terms of the product that one permutation takes for one pair."""
        if self.job.by_unit:
            return len(self.job.permutations.labels)
        design = self.job.within.recipe.design
        return int(design.n_samples - design.sizes.max())

    @property
    def work(self) -> int:
        """One permutation of all pairs, in terms of a product. It does not depend on the blocks."""
        n_pairs = max(self.n_pairs, _PAIRS_PER_GENE * len(self.job.within.genes))
        return n_pairs * (self.depth + OVERHEAD_IN_SAMPLES)


def make_plan(analysis: Analysis, scope: Scope, permuted: bool, dry_run: bool = False) -> Plan:
    """Choose the layout and prepare the genes; a dry run only looks for them in the cache."""
    layout, budget, memory = choose_layout(analysis, scope.n_genes)
    analysis = analysis.within(budget)
    runs = scope.bands(analysis.expression.store, layout.genes)
    prepare = partial(analysis.prepare, slab=layout.slab, runs=runs, dry_run=dry_run)
    design, method = analysis.design, analysis.method
    # Without covariates, scores differ between the two views only by each class's level and
    # spread, which its correlations ignore. They are then prepared once.
    one_view = method.scored and not design.covariates.size
    within = prepare(analysis.exchangeable(null=True) if one_view else View(False, method))
    exchangeable = within if one_view else None
    if permuted and not one_view:
        exchangeable = prepare(analysis.exchangeable(null=True))
    analysis.require_genes(len(within.genes), within.dropped)
    job = PairJob(
        within,
        prepare(View(False)) if needs_pairwise_recoding(analysis) else None,
        exchangeable,
        statistic_for(tuple(design.lost.tolist()), design.n_samples, method),
        design.permutations(analysis.options.seed),
        Grid.of(within) if scope.listed is None else Grid.whole(within),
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


def count_permuted(plan: Plan, runner: Runner, start: int, stop: int) -> Null:
    """The histogram of all pairs under permutations `start` to `stop`."""
    batches = permuting.batches(plan.job, plan.permuted_blocks, start, stop)
    label = f"Permuting labels, up to {stop:,}"
    null: Null = runner.reduce(label, permuting.permute, plan.job, batches)
    return null
