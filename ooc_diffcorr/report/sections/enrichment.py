"""Over-represented gene sets in the report."""

import pandas as pd

from ooc_diffcorr.enrichment.result import EnrichmentResult
from ooc_diffcorr.report import plots
from ooc_diffcorr.report.citations import BENJAMINI
from ooc_diffcorr.report.figures import WIDE, Figures, single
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


def _figures(enrichment: EnrichmentResult) -> Figures:
    if enrichment.table.empty:
        return {}
    height = 1.2 + 0.27 * max(min(len(enrichment.table), 15), 3)
    return {"enrichment": single(plots.enrichment, enrichment, WIDE, height)}


def _tables(enrichment: EnrichmentResult) -> dict[str, Table]:
    top = ranked(
        enrichment.top(MOST_ROWS),
        len(enrichment.table),
        "enrichment.tsv",
        Column("set", "Gene set", "name"),
        Column("query", "Among", "name"),
        Column("n_overlap", "Found", ",d", "How many of the genes that were found are in the set."),
        Column("expected", "Expected", ",.1f", "How many would be, by chance."),
        Column("n_set", "Set size", ",d"),
        Column("pvalue", "p", "p"),
        Column("fdr", "FDR", "p", "The share of false sets to expect in a list that ends here."),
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
        "hypergeometric test against the tested genes, at a false discovery rate of "
        f"{s['parameters']['fdr']:g} ({BENJAMINI})."
    )


def _members(enrichment: EnrichmentResult) -> dict[str, list[str]]:
    enriched = enrichment.top(MOST_ROWS).query("significant")
    return {
        f"{row['set']} (among {row['query']})": row["genes"].split(", ")
        for row in enriched.to_dict("records")
    }


SECTION = Section(
    "Enrichment",
    _card,
    _headline,
    _figures,
    _tables,
    _sheets,
    _methods,
    fineness=4,
    members=_members,
)
