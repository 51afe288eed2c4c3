"""The permutation test on every gene, from settings to a result."""

from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate
from ooc_diffcorr.analysis.prepared import split_genes
from ooc_diffcorr.analysis.step import Step
from ooc_diffcorr.genes import companions
from ooc_diffcorr.genes.components import WithoutComponents
from ooc_diffcorr.genes.cost import estimate
from ooc_diffcorr.genes.plan import Plan, make_plan
from ooc_diffcorr.genes.procedure import Outcome, outcome_of
from ooc_diffcorr.genes.result import GeneResult
from ooc_diffcorr.genes.settings import GeneSettings
from ooc_diffcorr.stats.multiple_testing import benjamini_hochberg


def _check(analysis: Analysis, settings: GeneSettings) -> Plan:
    return make_plan(analysis, settings, dry_run=True)


def _estimate(analysis: Analysis, settings: GeneSettings) -> Estimate:
    return estimate(analysis, _check(analysis, settings))


def _compare(analysis: Analysis, settings: GeneSettings) -> GeneResult:
    plan = make_plan(analysis, settings)
    analysis, prepared = analysis.within(plan.budget), plan.job.observed.prepared
    outcome = outcome_of(plan.job, plan.tested, plan.rule, analysis.runner)
    table = _table(analysis, plan, outcome)
    curve = _trim_curve(plan, outcome) if settings.trim_curve else None
    if isinstance(prepared.recipe, WithoutComponents):
        analysis.notes.append("For the gene test, each component had one slope in both classes.")
    settled = {"pfer": plan.pfer, "permutations": plan.rule.n_permutations}
    figures = _figures(plan, table, outcome)
    summary = analysis.summary("genes", figures, settings.recorded() | settled, prepared.dropped)
    order = np.lexsort((-table["statistic"], table["pvalue"]))
    ranked, tested = table.iloc[order].reset_index(drop=True), prepared.genes[plan.tested]
    result = GeneResult(summary, ranked, analysis.gene_table(tested), curve)
    result.left_out = analysis.left_out(tested, prepared.dropped)
    return result


def _table(analysis: Analysis, plan: Plan, outcome: Outcome) -> pd.DataFrame:
    prepared, pvalue = plan.job.observed.prepared, outcome.pvalues[:, 0]
    significant = plan.rule.passes(pvalue)
    table = pd.DataFrame(
        {
            **analysis.shown_names(prepared.genes[plan.tested]).to_dict("series"),
            "statistic": outcome.statistic,
            "pvalue": pvalue,
            "n_permutations": outcome.seen[:, 0],
            "pfer": pvalue * len(pvalue),
            "fdr": benjamini_hochberg(pvalue),
            "significant": significant,
        }
    )
    label, store = "Testing levels and variances", analysis.expression.store
    runs = split_genes(store, prepared.genes[plan.tested], store.band_size)
    parts = analysis.runner.map(label, companions.companions_of, prepared, runs)
    for name, column in zip(companions.NAMES, np.hstack(parts), strict=True):
        table[name] = column
        if name.endswith("_pvalue"):
            table[name.replace("pvalue", "significant")] = plan.rule.passes(column)
    # A finding that only just passed may only just fail again, although its variance is the same.
    stays = plan.rule.for_correlations().passes(outcome.correlation_pvalue)
    stays |= outcome.correlation_pvalue < table["variance_pvalue"].to_numpy()
    table["correlation_pvalue"] = outcome.correlation_pvalue
    table["change"] = np.select([stays, significant], ["correlation", "variance"], "")
    return table


def _trim_curve(plan: Plan, outcome: Outcome) -> pd.DataFrame:
    trims, counts = np.array(plan.job.statistic.trims), plan.rule.passes(outcome.pvalues).sum(0)
    shares = trims / len(plan.job.observed.partners)
    curve = pd.DataFrame({"n_trimmed": trims, "trim": shares, "n_significant": counts})
    return curve.sort_values("n_trimmed", ignore_index=True)


def _figures(plan: Plan, table: pd.DataFrame, outcome: Outcome) -> dict[str, Any]:
    job, significant = plan.job, table["significant"]
    return {
        "n_genes": len(table),
        "n_partners": len(job.observed.partners),
        "n_candidates": job.n_genes,
        "partners_rescaled": job.statistic.rescaled == "partners",
        "n_significant": int(significant.sum()),
        "n_correlation_changes": int((table["change"] == "correlation").sum()),
        "n_variance_changes": int((table["change"] == "variance").sum()),
        "n_trimmed": job.statistic.trims[0],
        "exhaustive": job.permutations.exhaustive,
        "looks": list(plan.rule.looks),
        "n_gene_permutations": int(outcome.seen.max(axis=1).sum()),
        "n_de": int(table["de_significant"].sum()),
        "n_de_overlap": int((table["de_significant"] & significant).sum()),
        "n_variance": int(table["variance_significant"].sum()),
        "n_variance_overlap": int((table["variance_significant"] & significant).sum()),
    }


STEP = Step(GeneSettings, _check, _estimate, _compare)
