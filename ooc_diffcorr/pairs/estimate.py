"""What the pair test would take, for `--dry-run`."""

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate, seconds_for
from ooc_diffcorr.pairs import permuting, tasks
from ooc_diffcorr.pairs.null import Null
from ooc_diffcorr.pairs.plan import Plan, count_observed, count_permuted
from ooc_diffcorr.pairs.reducer import Evidence
from ooc_diffcorr.pairs.rounds import Schedule, in_rounds
from ooc_diffcorr.pairs.scope import Block
from ooc_diffcorr.pairs.tasks import PairJob

_HISTOGRAM_BYTES = 75_000
_NO_PERMUTATIONS = Schedule(0, 0, 0)


def estimate(
    analysis: Analysis, plan: Plan, schedule: Schedule = _NO_PERMUTATIONS, level: float = 0.0
) -> Estimate:
    job, design, slots = plan.job, analysis.design, plan.budget.slots
    cached = analysis.runner.map("Looking in the cache", _is_observed, job, plan.blocks)
    observed = [block.n_pairs for block, done in zip(plan.blocks, cached, strict=True) if not done]
    least, most = schedule.first, schedule.most
    if not observed and least < most:
        least, most = _rounds_ahead(analysis, plan, schedule, level)
    missing = _left(analysis, plan, 0, least)
    views = {id(view): view for view in (job.within, job.plain, job.exchangeable) if view}.values()
    prepared = sum(view.bytes_to_write for view in views)

    def seconds(n_permuted: int, n_permutations: int) -> float:
        # Each task also multiplies all samples once.
        shared = design.n_samples / min(max(n_permutations, 1), job.batch)
        slowdown = analysis.gap_cost.slowdown
        return (
            seconds_for(sum(observed) * slowdown, design.n_samples, slots)
            + seconds_for(n_permuted * slowdown, plan.depth + shared, slots)
            + prepared * 4e-9 / slots
        )

    side = job.layout.genes if least else job.layout.observed_genes
    return Estimate(
        f"{plan.n_pairs:,} pairs of {len(job.within.genes):,} genes, in blocks of "
        f"{side:,} genes by {job.layout.slab:,} samples",
        len(plan.blocks) + len(missing) + len(views) * len(job.within.bands),
        plan.memory,
        plan.budget,
        prepared
        + sum(observed) // 40
        + _HISTOGRAM_BYTES * (len(observed) + sum(map(bool, missing))),
        1 - (sum(observed) + sum(missing)) / max(plan.n_pairs * (1 + least), 1),
        seconds(sum(missing), least),
        seconds(sum(missing) + plan.n_pairs * (most - least), most) if most > least else None,
    )


def _rounds_ahead(
    analysis: Analysis, plan: Plan, schedule: Schedule, level: float
) -> tuple[int, int]:
    """The least and the most permutations, once the rounds in the cache have had their say."""

    def recall(start: int, stop: int) -> Null | None:
        cached = not any(_left(analysis, plan, start, stop))
        return count_permuted(plan, analysis.runner, start, stop) if cached else None

    observed = Evidence(plan.job.statistic, count_observed(plan, analysis.runner), level=level)
    evidence = in_rounds(observed, schedule, recall)
    stop = schedule.next_stop(evidence)
    return stop, stop if stop == evidence.n_permutations else schedule.most


def _left(analysis: Analysis, plan: Plan, start: int, stop: int) -> list[int]:
    batches = permuting.batches(plan.job, plan.permuted_blocks, start, stop)
    return analysis.runner.map("Looking in the cache", permuting.pairs_left, plan.job, batches)


def _is_observed(job: PairJob, block: Block) -> bool:
    return job.cache.has(tasks.OBSERVED, job.observed_key(block))
