"""What the gene test would take, for `--dry-run`."""

import numpy as np

from ooc_diffcorr.analysis import batches
from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate, seconds_for
from ooc_diffcorr.analysis.rounds import replay
from ooc_diffcorr.genes import tasks
from ooc_diffcorr.genes.plan import Plan
from ooc_diffcorr.genes.procedure import Rule, unit_runs
from ooc_diffcorr.genes.tasks import GeneJob

_ROWS_OF_OVERHEAD = 6  # what a permutation costs even when few genes are left
_MOST_TRUE = 0.2  # the share of true genes at the long end of the range
_TERMS_A_VALUE = 6000  # reading, preparing and ranking one value take as long as so many products


def estimate(analysis: Analysis, plan: Plan) -> Estimate:
    """The time runs from that with no true gene to that with many."""
    job, design, slots = plan.job, analysis.design, plan.budget.slots
    layout, tested = job.observed.layout, plan.tested
    parts = [(job, tested)]
    if layout.by_unit:
        parts = [(job.for_run(run), run) for run in unit_runs(job, tested)]
    counted = np.sum([_work(own, genes, plan.rule) for own, genes in parts], axis=0)
    n_entries, unseen, done, least, most = counted.tolist()
    row = len(job.observed.partners) * analysis.gap_cost.slowdown
    views = [job.observed] if job.null is job.observed else [job.observed, job.null]
    to_write = sum(view.prepared.bytes_to_write for view in views)
    n_values = to_write / job.observed.prepared.dtype.itemsize
    once = seconds_for(unseen * row, 2 * design.n_samples, slots)
    once += seconds_for(n_values, _TERMS_A_VALUE, slots)
    multiplied = len(job.permutations.labels) if layout.by_unit else design.sizes.min()
    each = seconds_for(row, multiplied, slots)
    n_bands = len(views) * len(job.observed.prepared.bands)
    return Estimate(
        f"{len(tested):,} genes against {len(job.observed.partners):,} partners and up to "
        f"{plan.rule.n_permutations:,} permutations, in panels of {layout.rows:,} genes by "
        f"{layout.slab:,} samples",
        n_bands + (len(parts) if layout.by_unit else int(n_entries)),
        plan.memory,
        plan.budget,
        to_write + int(least / 8 + 4096 * n_entries * bool(least)),
        (done + len(tested) - unseen) / (done + len(tested) + least),
        once + least * each,
        once + most * each if most > least else None,
    )


def _work(job: GeneJob, tested: np.ndarray, rule: Rule) -> list[float]:
    """Cache entries; genes to observe; gene permutations done, and the least and most to do."""
    runs, tally = tasks.observed_runs(job, tested), rule.new_tally(job, tested)
    cached = [job.cache.has(tasks.OBSERVED, tasks.observed_key(job, run)) for run in runs]
    unseen = sum(len(run) for run, known in zip(runs, cached, strict=True) if not known)
    position, n_active = replay(job, tally), len(tally.active)
    n_entries, least, most = len(runs), 0.0, 0.0
    for start, stop in batches.runs(rule.n_permutations, job.n_genes):
        n_entries += len(batches.batches(start, stop, tested))
        if start < position:
            continue
        # A null gene outlasts so many permutations with this chance.
        null = (
            min(len(tested) * rule.stop_at / max(start, 1), n_active) if rule.stop_at else n_active
        )
        true = _MOST_TRUE * len(tested) * (start < tally.next_look(0))
        overhead = _ROWS_OF_OVERHEAD * min(null, 1)
        least += (null + overhead) * (stop - start)
        most += (min(null + true, n_active) + overhead) * (stop - start)
    return [n_entries, unseen, tally.seen.max(axis=1).sum(), least, most]
