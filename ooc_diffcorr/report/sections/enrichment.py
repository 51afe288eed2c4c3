"""Over-represented gene sets in the report."""

import pandas as pd
from matplotlib.figure import Figure

from ooc_diffcorr.enrichment.result import EnrichmentResult
from ooc_diffcorr.report import plots
from ooc_diffcorr.report.figures import single
from ooc_diffcorr.report.section import Card, Section
from ooc_diffcorr.report.tables import MOST_ROWS, Column, Table, ranked
from ooc_diffcorr.report.words import counted, series


def _enriched(enrichment: EnrichmentResult) -> list[str]:
    return list(enrichment.table.loc[enrichment.table["significant"], "set"].unique())


def _card(enrichment: EnrichmentResult) -> Card:
    s = enrichment.summary
    detail = f"of {s['n_sets']:,}, at FDR {s['parameters']['fdr']:g}"
    return Card(len(_enriched(enrichment)), "Enriched gene sets", detail)


def _headline(enrichment: EnrichmentResult) -> str:
    if not (names := _enriched(enrichment)):
        return "No gene set is over-represented among the genes that were found."
    return f"Over-represented among the genes that were found: {series(names)}."


def _figures(enrichment: EnrichmentResult) -> dict[str, Figure]:
    if enrichment.table.empty:
        return {}
    height = 1.2 + 0.27 * max(min(len(enrichment.table), 15), 3)
    return {"enrichment": single(plots.enrichment, enrichment, 9, height)}


def _tables(enrichment: EnrichmentResult) -> dict[str, Table]:
    top = ranked(
        enrichment.top(MOST_ROWS),
        len(enrichment.table),
        "enrichment.tsv",
        Column("set", "Gene set", "name"),
        Column("query", "Among", "name"),
        Column("n_overlap", "Found", ",d"),
        Column("expected", "Expected", ",.1f"),
        Column("n_set", "Set size", ",d"),
        Column("pvalue", "p", "p"),
        Column("fdr", "FDR", "p"),
        Column("significant", "Significant", "flag"),
        Column("genes", "Genes", "name"),
    )
    return {"top": top}


def _sheets(enrichment: EnrichmentResult) -> dict[str, pd.DataFrame]:
    return {"enrichment": enrichment.table}


def _methods(enrichment: EnrichmentResult) -> str:
    s = enrichment.summary
    return (
        f"Over-representation in {counted(s['n_sets'], 'gene set')} was judged by the "
        "hypergeometric test, with Benjamini and Hochberg's adjustment at FDR "
        f"{s['parameters']['fdr']:g}."
    )


SECTION = Section("Enrichment", _card, _headline, _figures, _tables, _sheets, _methods)
