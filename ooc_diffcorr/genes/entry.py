"""`rank_genes`: the permutation test on every gene."""

from dataclasses import replace
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.context import Analysis, open_analysis
from ooc_diffcorr.analysis.estimate import Estimate
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.prepared import split_genes
from ooc_diffcorr.genes import companions, tasks
from ooc_diffcorr.genes.plan import Plan, estimate, make_plan
from ooc_diffcorr.genes.reducer import Exceedances
from ooc_diffcorr.genes.result import GeneResult
from ooc_diffcorr.genes.rounds import permute_until_settled
from ooc_diffcorr.genes.settings import GeneSettings
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.stats.multiple_testing import benjamini_hochberg

_ROUNDING = 1 + 1e-12  # p·m may land exactly on the level


@overload
def rank_genes(
    data: Any, by: str, *, dry_run: Literal[False] = ..., **keywords: Any
) -> GeneResult: ...
@overload
def rank_genes(data: Any, by: str, *, dry_run: Literal[True], **keywords: Any) -> Estimate: ...
def rank_genes(
    data: Any, by: str, *, dry_run: bool = False, **keywords: Any
) -> GeneResult | Estimate:
    """Test every gene for associations with the other genes that differ between two classes.

    `data` is anything that `read` takes, and `by` names the sample column with the classes.

    score: "distance" (the default), "correlation" or "covariance".
    trim: the share of each gene's most changed partners to ignore; 0.5 for "distance", else 0.
    pfer: the expected number of false genes that is tolerated; 1, and at most genes / 20.
    permutations: of the labels; 10 x genes / pfer, and at least 10,000.
    early_stop: stop permuting a gene once it cannot be significant; True.
    subgroups: the number of vectors that each class gives; 1.
    trim_curve: also count significant genes at other trims: True, or the numbers trimmed.
    genes: test only these genes, each still against all. A file or an iterable.
    dry_run: return an estimate of the work instead of doing it.

    Other keywords (samples, groups, method, covariates, strata, unit, seed, memory, cache...)
    are the shared options of docs/reference.md.
    """
    own = {name: keywords.pop(name) for name in GeneSettings.__annotations__ if name in keywords}
    settings, options = GeneSettings(**own), Options.of(by, keywords)
    settings.settle(options)
    with open_analysis(data, options) as analysis:
        plan = make_plan(analysis, settings, dry_run)
        return estimate(analysis, plan) if dry_run else _compare_genes(analysis, plan, settings)


def _compare_genes(analysis: Analysis, plan: Plan, settings: GeneSettings) -> GeneResult:
    job, runner, tally = plan.job, analysis.runner, plan.new_tally()
    runs = tasks.observed_runs(job, plan.tested)
    # On a copy of the job, so that the matrix which it loads is let go before permuting.
    found = runner.map("Scoring genes", tasks.observe, replace(job), runs)
    observed, sd = np.zeros(tally.shape), np.zeros(job.n_genes)
    observed[plan.tested] = np.concatenate([part["statistic"] for part in found])
    sd[plan.tested] = np.concatenate([part["sd"] for part in found])
    targets = observed * _residual_discount(analysis.design, job.statistic.score)
    permute_until_settled(replace(job, targets=targets, sd=sd), tally, runner)
    table = _table(analysis, plan, observed[plan.tested, 0], tally)
    curve = _trim_curve(plan, tally) if settings.trim_curve else None
    parameters = vars(settings) | {
        "pfer": plan.pfer,
        "permutations": plan.n_permutations,
        "genes": settings.genes is not None,
    }
    figures = _figures(plan, table, tally)
    summary = analysis.summary("genes", figures, parameters, job.prepared.dropped)
    order = np.lexsort((-table["statistic"], table["pvalue"]))
    symbols = analysis.data.symbols[job.prepared.genes[plan.tested]]
    tested = pd.DataFrame({"gene": table["gene"], "symbol": symbols})
    return GeneResult(summary, table.iloc[order].reset_index(drop=True), tested, curve)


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
