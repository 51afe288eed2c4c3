"""The permutation test on every gene, from settings to a result."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate
from ooc_diffcorr.analysis.prepared import split_genes
from ooc_diffcorr.analysis.rounds import permute_until_settled
from ooc_diffcorr.analysis.step import Step
from ooc_diffcorr.genes import companions, tasks
from ooc_diffcorr.genes.plan import Plan, estimate, make_plan
from ooc_diffcorr.genes.result import GeneResult
from ooc_diffcorr.genes.settings import GeneSettings
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.stats.exceedances import Exceedances
from ooc_diffcorr.stats.multiple_testing import benjamini_hochberg

_ROUNDING = 1 + 1e-12  # p·m may land exactly on the level


def _check(analysis: Analysis, settings: GeneSettings) -> Plan:
    return make_plan(analysis, settings, dry_run=True)


def _estimate(analysis: Analysis, settings: GeneSettings) -> Estimate:
    return estimate(analysis, _check(analysis, settings))


def _compare(analysis: Analysis, settings: GeneSettings) -> GeneResult:
    plan = make_plan(analysis, settings)
    analysis = analysis.within(plan.budget)
    job, runner, tally = plan.job, analysis.runner, plan.new_tally()
    runs = tasks.observed_runs(job, plan.tested)
    # On a copy of the job, so that the matrix which it loads is let go before permuting.
    found = runner.map("Testing genes", tasks.observe, replace(job), runs)
    observed, sd = np.zeros(tally.shape), np.zeros(job.n_genes)
    observed[plan.tested] = np.concatenate([part["statistic"] for part in found])
    sd[plan.tested] = np.concatenate([part["sd"] for part in found])
    targets = observed * _residual_discount(analysis.design, job.statistic.score)
    permute_until_settled(replace(job, targets=targets, sd=sd), tally, runner)
    table = _table(analysis, plan, observed[plan.tested, 0], tally)
    curve = _trim_curve(plan, tally) if settings.trim_curve else None
    parameters = settings.recorded() | {"pfer": plan.pfer, "permutations": plan.n_permutations}
    figures = _figures(plan, table, tally)
    summary = analysis.summary("genes", figures, parameters, job.prepared.dropped)
    order = np.lexsort((-table["statistic"], table["pvalue"]))
    ranked, tested = table.iloc[order].reset_index(drop=True), job.prepared.genes[plan.tested]
    result = GeneResult(summary, ranked, analysis.gene_table(tested), curve)
    result.left_out = analysis.left_out(tested, job.prepared.dropped)
    return result


def _residual_discount(design: Design, score: str) -> float:
    """Covariates cost the real classes degrees of freedom, but not mixtures of their residuals."""
    free = design.sizes - (3 if score == "correlation" else 1)
    return float(np.sqrt((1 / free).sum() / (1 / (free - design.lost)).sum()))


def _table(
    analysis: Analysis, plan: Plan, statistic: np.ndarray, tally: Exceedances
) -> pd.DataFrame:
    prepared, pvalue = plan.job.prepared, tally.pvalues()[:, 0]
    table = pd.DataFrame(
        {
            "gene": analysis.data.genes[prepared.genes[plan.tested]],
            "statistic": statistic,
            "pvalue": pvalue,
            "n_permutations": tally.seen[plan.tested, 0],
            "pfer": pvalue * len(pvalue),
            "fdr": benjamini_hochberg(pvalue),
            "significant": pvalue * len(pvalue) <= plan.pfer * _ROUNDING,
        }
    )
    label, store = "Testing levels and variances", analysis.expression.store
    runs = split_genes(store, prepared.genes[plan.tested], store.band_size)
    parts = analysis.runner.map(label, companions.companions_of, prepared, runs)
    for name, column in zip(companions.NAMES, np.hstack(parts), strict=True):
        table[name] = column
        if name.endswith("_pvalue"):
            table[name.replace("pvalue", "significant")] = column * len(column) <= plan.pfer
    return table


def _trim_curve(plan: Plan, tally: Exceedances) -> pd.DataFrame:
    trims, pvalues = np.array(plan.job.statistic.trims), tally.pvalues()
    counts = (pvalues * len(pvalues) <= plan.pfer * _ROUNDING).sum(axis=0)
    curve = pd.DataFrame(
        {"n_trimmed": trims, "trim": trims / plan.job.n_genes, "n_significant": counts}
    )
    return curve.sort_values("n_trimmed", ignore_index=True)


def _figures(plan: Plan, table: pd.DataFrame, tally: Exceedances) -> dict[str, Any]:
    significant = table["significant"]
    return {
        "n_genes": len(table),
        "n_partners": plan.job.n_genes,
        "n_significant": int(significant.sum()),
        "n_trimmed": plan.job.statistic.trims[0],
        "exhaustive": plan.job.permutations.exhaustive,
        "n_gene_permutations": int(tally.seen.max(axis=1).sum()),
        "n_de": int(table["de_significant"].sum()),
        "n_de_overlap": int((table["de_significant"] & significant).sum()),
        "n_variance": int(table["variance_significant"].sum()),
        "n_variance_overlap": int((table["variance_significant"] & significant).sum()),
    }


STEP = Step(GeneSettings, _check, _estimate, _compare)
