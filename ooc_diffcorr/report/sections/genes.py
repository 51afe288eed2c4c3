"""The gene test in the report."""

import pandas as pd
from matplotlib.figure import Figure

from ooc_diffcorr.genes.result import GeneResult
from ooc_diffcorr.report import plots
from ooc_diffcorr.report.citations import HU
from ooc_diffcorr.report.figures import HALF, single
from ooc_diffcorr.report.section import Card, Section
from ooc_diffcorr.report.tables import Column, Table, ranked
from ooc_diffcorr.report.words import counted, series

_ROWS = 500


def _card(genes: GeneResult) -> Card:
    s = genes.summary
    detail = f"of {s['n_genes']:,}, at PFER {s['parameters']['pfer']:g}"
    return Card(s["n_significant"], "Significant genes", detail)


def _headline(genes: GeneResult) -> str:
    names = genes.table.loc[genes.table["significant"], "gene"]
    if names.empty:
        return "No gene changes its associations with the other genes significantly."
    found = "One gene changes its" if len(names) == 1 else f"{len(names):,} genes change their"
    return (
        f"{found} associations with the other genes: {series(names)}. Chance alone would flag "
        f"about {genes.summary['parameters']['pfer']:g}."
    )


def _figures(genes: GeneResult) -> dict[str, Figure]:
    if genes.trim_curve is None:
        return {"association": single(plots.association, genes, 9.3, 4.6)}
    return {
        "association": single(plots.association, genes, HALF, 4.4),
        "trim_curve": single(plots.trim_curve, genes, HALF, 4.4),
    }


def _tables(genes: GeneResult) -> dict[str, Table]:
    top = ranked(
        genes.top(_ROWS),
        len(genes.table),
        "genes.tsv",
        Column("gene", "Gene", "name"),
        Column("statistic", "Statistic", "#.4g"),
        Column("pvalue", "p", "p"),
        Column("pfer", "PFER", ",.2f"),
        Column("fdr", "FDR", "p"),
        Column("significant", "Significant", "flag"),
        Column("mean_difference", "Level difference", ".2f"),
        Column("de_pvalue", "Level p", "p"),
        Column("variance_ratio", "Variance ratio", ".2f"),
        Column("variance_pvalue", "Variance p", "p"),
    )
    return {"top": top}


def _sheets(genes: GeneResult) -> dict[str, pd.DataFrame]:
    curve = {} if genes.trim_curve is None else {"trim_curve": genes.trim_curve}
    return {"genes": genes.table} | curve


def _methods(genes: GeneResult) -> str:
    s, chosen = genes.summary, genes.summary["parameters"]
    score = "covariance distance" if chosen["score"] == "distance" else chosen["score"]
    trim = f", ignoring its {s['n_trimmed']:,} most changed partners" if s["n_trimmed"] else ""
    draws = f"{counted(chosen['permutations'], 'permutation')} of the labels"
    if s["exhaustive"]:
        draws = f"all {chosen['permutations']:,} splits of the samples"
    if chosen["early_stop"]:
        draws += ", stopping early for genes that could not be significant"
    return (
        f"Each of {counted(s['n_genes'], 'gene')} was scored by the change in its {score} to all "
        f"other genes{trim} ({HU}). P-values came from {draws}. Genes were called significant at "
        f"a per-family error rate (PFER) of {chosen['pfer']:g}. Changes in level were tested by "
        "Wilcoxon's rank-sum test, and changes in variance by Brown and Forsythe's test, at the "
        "same PFER."
    )


SECTION = Section("Genes", _card, _headline, _figures, _tables, _sheets, _methods)
