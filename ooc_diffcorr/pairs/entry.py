"""The test on every gene pair, from settings to a result."""

from functools import partial

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate
from ooc_diffcorr.analysis.joining import join
from ooc_diffcorr.analysis.reach import warn_if_out_of_reach
from ooc_diffcorr.analysis.step import Step
from ooc_diffcorr.pairs.estimate import estimate
from ooc_diffcorr.pairs.listing import list_pairs
from ooc_diffcorr.pairs.plan import Plan, count_observed, count_permuted, make_plan
from ooc_diffcorr.pairs.reducer import Evidence
from ooc_diffcorr.pairs.result import PairResult
from ooc_diffcorr.pairs.rounds import Schedule, in_rounds
from ooc_diffcorr.pairs.scope import Scope
from ooc_diffcorr.pairs.settings import PairSettings


def _scoped(analysis: Analysis, settings: PairSettings) -> Analysis:
    """With any second matrix joined, and any earlier result's pairs put into the settings."""
    if settings.other is not None:
        analysis = join(analysis, settings.other, settings.other_transform)
    if earlier := settings.earlier:
        earlier.check_order(analysis)
        settings.pairs = earlier.pairs(analysis)
        # All must be listed, for their directions to be counted.
        settings.top = max(settings.top, len(analysis.names.pairs_of(settings.pairs)))
    return analysis


def _plan(analysis: Analysis, settings: PairSettings, dry_run: bool = False) -> Plan:
    scope = Scope.of(analysis, settings.genes, settings.against, settings.pairs)
    if settings.permutations:
        goal = f"a single pair to be significant at FDR {settings.fdr:g}"
        n_splits = analysis.design.permutations(0).n_splits
        warn_if_out_of_reach(analysis, goal, settings.fdr, n_splits, settings.permutations)
    permuted = bool(settings.permutations or settings.pair_permutations)
    return make_plan(analysis, scope, permuted, dry_run)


def _check(analysis: Analysis, settings: PairSettings) -> Plan:
    return _plan(_scoped(analysis, settings), settings, dry_run=True)


def _estimate(analysis: Analysis, settings: PairSettings) -> Estimate:
    analysis = _scoped(analysis, settings)
    plan = _plan(analysis, settings, dry_run=True)
    return estimate(analysis, plan, Schedule.of(plan, settings), settings.fdr)


def _compare(analysis: Analysis, settings: PairSettings) -> PairResult:
    analysis = _scoped(analysis, settings)
    plan = _plan(analysis, settings)
    analysis = analysis.within(plan.budget)
    observed = count_observed(plan, analysis.runner)
    evidence = in_rounds(
        Evidence(plan.job.statistic, observed, level=settings.fdr),
        Schedule.of(plan, settings),
        partial(count_permuted, plan, analysis.runner),
    )
    return list_pairs(analysis, plan, evidence, settings)


STEP = Step(PairSettings, _check, _estimate, _compare)
