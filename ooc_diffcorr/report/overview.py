"""One page across the levels of `within`, for a reader who has only that page."""

import pandas as pd

from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.report.filling import fill, packed
from ooc_diffcorr.report.summary import Entry, summary_of
from ooc_diffcorr.report.tables import Column, Table
from ooc_diffcorr.report.words import series

_FINDINGS = (
    Column("overall_pvalue", "Overall p", "p", "Whether the classes' correlations differ at all."),
    Column("n_sets", "Sets", ",.0f", "Gene sets or modules whose correlations change."),
    Column("n_genes", "Genes", ",.0f", "Genes whose associations with the other genes change."),
    Column("n_pairs", "Pairs", ",.0f", "Pairs of genes whose correlation changes."),
    Column(
        "clustering_pvalue",
        "Clustering p",
        "p",
        "Whether genes cluster more tightly within a class than in all samples pooled.",
    ),
)


def render_overview(
    column: str, table: pd.DataFrame, parts: dict[str, Contents], notes: list[str]
) -> str:
    summaries = {level: summary_of(contents) for level, contents in parts.items()}
    results = [result for contents in parts.values() for result in contents.parts.values()]
    classes = list(dict.fromkeys(name for result in results for name in result.classes))
    shown = Table(_columns(column, table), table, len(table), "within.tsv")
    return fill(
        "overview.html",
        column=column,
        classes=classes,
        headline=_headline(column, summaries),
        doubts=_doubts(parts),
        table=shown,
        summaries=summaries,
        remarks={
            level: [one for one in own.remarks() if one not in notes]
            for level, own in parts.items()
        },
        notes=notes,
        version=results[0].summary["versions"]["ooc_diffcorr"] if results else None,
        packed=packed({shown.download: table}),
    )


def _columns(column: str, table: pd.DataFrame) -> list[Column]:
    level, *keys = table.columns
    findings = [one for one in _FINDINGS if one.key in keys]
    counts = [key for key in keys if key.startswith("n_") and key not in {c.key for c in findings}]
    sizes = [Column(key, f"Samples, {key.removeprefix('n_')}", ",.0f") for key in counts]
    texts = [
        Column("folder", "Folder", "text", "It holds the full results of that row."),
        Column("note", "Note", "text"),
    ]
    filled = [one for one in texts if one.key in keys and table[one.key].fillna("").any()]
    return [Column(level, column, "name"), *sizes, *findings, *filled]


def _headline(column: str, summaries: dict[str, list[Entry]]) -> str:
    found = [level for level, entries in summaries.items() if any(one.found for one in entries)]
    among = f"of the {len(summaries):,} analysed values of “{column}”"
    if not found:
        return f"No change is significant for any {among}."
    return f"Changes are significant for {len(found):,} {among}: {series(found, 8)}."


def _doubts(parts: dict[str, Contents]) -> list[str]:
    """Each doubt once, after the levels that it concerns."""
    levels: dict[str, list[str]] = {}
    for level, contents in parts.items():
        for doubt in contents.doubts():
            levels.setdefault(doubt, []).append(level)
    return [f"{', '.join(names)}: {doubt}" for doubt, names in levels.items()]
