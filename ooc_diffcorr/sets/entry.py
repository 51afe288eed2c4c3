"""The set test, from settings to a result."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate
from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.analysis.step import Step
from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.engine.runner import Counted
from ooc_diffcorr.sets import background, description, modules, permuting, plan, tables
from ooc_diffcorr.sets.layout import most_overall_genes
from ooc_diffcorr.sets.permuting import SetJob
from ooc_diffcorr.sets.plan import Plan
from ooc_diffcorr.sets.result import SetResult
from ooc_diffcorr.sets.settings import SetSettings
from ooc_diffcorr.sets.source import Source, packed, united
from ooc_diffcorr.sets.stopping import Outcome, Schedule, permute
from ooc_diffcorr.stats.permutations import Permutations

_MEMBERS_A_TASK = 50_000


def _check(analysis: Analysis, settings: SetSettings) -> Plan:
    return plan.make_plan(analysis, settings, dry_run=True)


def _estimate(analysis: Analysis, settings: SetSettings) -> Estimate:
    return plan.estimate(analysis, settings, _check(analysis, settings))


def _compute(analysis: Analysis, settings: SetSettings) -> SetResult:
    made = plan.make_plan(analysis, settings)
    analysis, prepared = analysis.within(made.layout.budget), made.prepared
    order = background.by_level(prepared, analysis.runner)
    sets, found = made.sets, None
    if made.n_modules:
        sizes = range(settings.min_size, settings.max_size + 1)
        found = modules.find_modules(prepared, order, made.n_modules, sizes, analysis.runner)
        sets = {f"M{number}": genes for number, genes in enumerate(found.genes, 1)}
    scheme, schedule = plan.schedule_for(analysis, settings, len(sets))
    plan.warn_of_few_permutations(analysis, scheme, schedule)
    overall = _overall(analysis, settings, made, order)
    evidence = _evidence(analysis, made, list(sets.values()), order, scheme, schedule)
    members = tables.members(analysis, prepared, sets, evidence["share"], found)
    table = tables.ranked(analysis.design, sets, evidence, members, settings.fdr)
    figures = {
        "n_genes": len(prepared.genes),
        "n_sets": len(table),
        "n_significant": int(table["significant"].sum()),
        **overall,
        "exhaustive": scheme.exhaustive,
        "n_set_permutations": int(table["n_permutations"].sum()),
    }
    settled = {"permutations": schedule.most, "n_modules": made.n_modules}
    result = SetResult(
        {},
        table,
        tables.in_order_of(table, members),
        analysis.gene_table(prepared.genes),
        tables.top_correlations(analysis, prepared, table, members),
        None if found is None else _eigengenes(analysis, prepared, list(sets), found),
    )
    parameters = settings.recorded() | settled
    result.summary = analysis.summary("sets", figures, parameters, prepared.dropped)
    result.left_out = analysis.left_out(prepared.genes, prepared.dropped)
    analysis.cache.save(plan.FINISHED, settings.key(analysis), {})
    return result


def _overall(
    analysis: Analysis, settings: SetSettings, made: Plan, order: np.ndarray
) -> dict[str, Any]:
    """All genes as one set or, of too many, an even choice from all levels of expression."""
    genes = np.sort(background.evenly(order, most_overall_genes(analysis.design.n_samples)))
    observed, outcome = _test(analysis, made, [genes], *plan.overall_schedule(analysis, settings))
    return {
        "overall_pvalue": float(outcome.pvalues[0]),
        "overall_statistic": float(np.sqrt(max(observed[0], 0))),
        "overall_n_genes": len(genes),
        "overall_n_permutations": int(outcome.n_permutations[0]),
    }


def _evidence(
    analysis: Analysis,
    made: Plan,
    sets: list[np.ndarray],
    order: np.ndarray,
    scheme: Permutations,
    schedule: Schedule,
) -> Arrays:
    """What `tables.ranked` needs of each set, and each member's `share` of its set's change."""
    if not sets:
        names = ["change", "share", "pvalue", "n_reached", "n_permutations"]
        names += ["expected", "competitive_pvalue"]
        strengths = np.empty((0, len(analysis.design.classes)))
        return dict.fromkeys(names, np.empty(0)) | {"strengths": strengths}
    runner, outcome = analysis.runner, _test(analysis, made, sets, scheme, schedule)[1]
    described = description.describe(_source(made, made.prepared, sets), sets, runner)
    others = background.Background(Source(made.prepared), order, analysis.options.seed)
    compared = others.compare(sets, described["change"], runner)
    return described | {
        "pvalue": outcome.pvalues,
        "n_reached": outcome.n_reached,
        "n_permutations": outcome.n_permutations,
        "expected": compared["expected"],
        "competitive_pvalue": compared["pvalue"],
    }


def _test(
    analysis: Analysis, made: Plan, sets: list[np.ndarray], scheme: Permutations, schedule: Schedule
) -> tuple[np.ndarray, Outcome]:
    """The real changes, by the same arithmetic as the permuted ones, and the count of those."""
    job = SetJob(_source(made, made.prepared, sets), sets, scheme)
    runs = [np.arange(len(sets))[run] for run in packed(job.sizes / _MEMBERS_A_TASK)]
    observed = np.concatenate(analysis.runner.map("Testing sets", _observe, job, runs))
    targets = permuting.targets(observed, analysis.design)
    job = replace(job, source=_source(made, made.null, sets), targets=targets)
    return observed, permute(job, schedule, analysis.runner)


def _observe(job: SetJob, subjects: np.ndarray) -> Counted[np.ndarray]:
    def compute() -> Arrays:
        return {"change": job.changes(subjects, job.design.labels[None])[0]}

    sets, design = [job.sets[number] for number in subjects], job.design
    key = content_key(job.source.prepared.digest, design.labels, design.units, sets)
    entry, fresh = job.cache.fetch(description.OBSERVED, key, compute)
    return Counted(entry["change"], fresh, not fresh)


def _source(made: Plan, prepared: Prepared, sets: list[np.ndarray]) -> Source:
    return Source(prepared, united(sets)[0] if made.layout.resident else None)


def _eigengenes(
    analysis: Analysis, prepared: Prepared, names: list[str], found: modules.Modules
) -> pd.DataFrame:
    design = analysis.design
    table = pd.DataFrame(
        {
            "sample": analysis.data.samples.index[design.columns],
            "class": np.array(design.classes, object)[design.labels],
        }
    )
    if not names:
        return table
    (scores,) = analysis.runner.map("Scoring samples", modules.eigengenes, prepared, [found])
    return table.join(pd.DataFrame(scores.T, columns=names))


STEP = Step(SetSettings, _check, _estimate, _compute)
