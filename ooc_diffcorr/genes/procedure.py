"""Testing genes: observe, permute, and ask of each finding whether correlations are behind it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from dask.local import get_sync

from ooc_diffcorr.analysis.rounds import permute_until_settled
from ooc_diffcorr.engine.memory import Budget
from ooc_diffcorr.engine.runner import Counted, Done, Graph, Key, Runner
from ooc_diffcorr.genes import tasks
from ooc_diffcorr.genes.tasks import GeneJob
from ooc_diffcorr.stats.exceedances import Exceedances, stopping_count

_ROUNDING = 1 + 1e-12  # a p-value may land exactly on the level
_CORRELATION_LEVEL, _CORRELATION_PERMUTATIONS = 0.001, 1999


@dataclass(frozen=True)
class Rule:
    """Which p-values are significant, and when permuting stops."""

    level: float
    n_permutations: int
    stop_at: int | None
    looks: tuple[int, ...] = ()

    def new_tally(self, job: GeneJob, tested: np.ndarray) -> Exceedances:
        count, exhaustive = self.n_permutations, job.permutations.exhaustive
        return Exceedances(job.shape, tested, count, self.stop_at, exhaustive, self.looks)

    def passes(self, pvalues: np.ndarray) -> np.ndarray:
        return pvalues <= self.level * _ROUNDING

    def for_correlations(self) -> "Rule":
        """The rule for the second question, which is asked of significant genes alone."""
        level = max(self.level, _CORRELATION_LEVEL)
        count = min(self.n_permutations, _CORRELATION_PERMUTATIONS)
        return Rule(level, count, stopping_count(count, 1, level, False))


class Outcome(NamedTuple):
    """A row for each tested gene."""

    statistic: np.ndarray
    pvalues: np.ndarray  # a column for each trim
    seen: np.ndarray  # permutations, for each trim
    correlation_pvalue: np.ndarray  # NaN unless the gene is significant


def outcome_of(job: GeneJob, tested: np.ndarray, rule: Rule, runner: Runner) -> Outcome:
    job = job.surveyed(runner)
    if not job.observed.layout.by_unit:
        return _outcome(job, tested, rule, runner)
    shared = job, rule, replace(runner.budget, threads=1, slots=1)
    parts = runner.map("Testing genes", _outcome_of_run, shared, unit_runs(job, tested))
    return Outcome(*map(np.concatenate, zip(*parts, strict=True)))


def unit_runs(job: GeneJob, tested: np.ndarray) -> list[np.ndarray]:
    return np.split(tested, np.flatnonzero(np.diff(tested // job.observed.layout.rows)) + 1)


def _outcome_of_run(shared: tuple[GeneJob, Rule, Budget], genes: np.ndarray) -> Counted[Outcome]:
    """Sums by unit are dear to take and large to keep, so one task does all that needs them."""
    job, rule, budget = shared
    runner = Runner(_InThisTask(budget), show_progress=False)
    outcome = _outcome(job.for_run(genes), genes, rule, runner)
    return Counted(outcome, runner.work.computed, runner.work.reused)


@dataclass
class _InThisTask:
    budget: Budget

    def compute(self, graph: Graph, result: Key, tasks: list[Key], done: Done) -> Counted:
        return get_sync(graph, result)


def _outcome(job: GeneJob, tested: np.ndarray, rule: Rule, runner: Runner) -> Outcome:
    runs = tasks.observed_runs(job, tested)
    observed = _observed(job, runs, runner, "Testing genes")
    tally = _permuted(job, observed, rule.new_tally(job, tested), runner)
    pvalues, correlation_pvalue = tally.pvalues(), np.full(len(tested), np.nan)
    found = rule.passes(pvalues[:, 0])
    if job.statistic.score == "correlation":
        correlation_pvalue[found] = pvalues[found, 0]
    elif found.any():
        job, rule = job.for_correlations(), rule.for_correlations()
        # Whole runs, which are still in the cache if another level finds other genes.
        runs = [run for run in runs if np.isin(run, tested[found]).any()]
        again = _observed(job, runs, runner, "Testing correlations")
        second = _permuted(job, again, rule.new_tally(job, tested[found]), runner)
        correlation_pvalue[found] = second.pvalues()[:, 0]
    job.null.release()
    statistic = observed[tested, 0] * job.observed.scale**job.statistic.power
    return Outcome(statistic, pvalues, tally.seen[tested], correlation_pvalue)


def _observed(job: GeneJob, runs: list[np.ndarray], runner: Runner, label: str) -> np.ndarray:
    """Gene x trim, with 0 for the genes outside these runs."""
    observed = np.zeros(job.shape)
    observed[np.concatenate(runs)] = np.concatenate(runner.map(label, tasks.observe, job, runs))
    if job.null is not job.observed:  # memory is planned for one view at a time
        job.observed.release()
    return observed


def _permuted(
    job: GeneJob, observed: np.ndarray, tally: Exceedances, runner: Runner
) -> Exceedances:
    permute_until_settled(replace(job, targets=observed * _residual_discount(job)), tally, runner)
    if job.null is not job.observed:
        job.null.release()
    return tally


def _residual_discount(job: GeneJob) -> float:
    """Covariates cost the real classes degrees of freedom, but not mixtures of their residuals."""
    design = job.observed.prepared.recipe.design
    free = design.sizes - (3 if job.statistic.score == "correlation" else 1)
    return float(np.sqrt((1 / free).sum() / (1 / (free - design.lost)).sum()))
