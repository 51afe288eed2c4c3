"""The clustering comparison in the report."""

import pandas as pd
from matplotlib.figure import Figure

from ooc_diffcorr.clustering.result import LEVEL, ClusteringResult
from ooc_diffcorr.report import plots
from ooc_diffcorr.report.citations import ZHANG
from ooc_diffcorr.report.figures import MOST_PANELS, panels
from ooc_diffcorr.report.plots.clustering import tree_height
from ooc_diffcorr.report.section import Card, Section
from ooc_diffcorr.report.tables import MOST_ROWS, Column, Table
from ooc_diffcorr.report.words import counted, series

_ALGORITHMS = {"hierarchical": "average linkage", "kmeans": "K-means", "pam": "PAM"}


def _tighter(clustering: ClusteringResult) -> list[str]:
    return [name for name, p in clustering.summary["overall_pvalues"].items() if p <= LEVEL]


def _card(clustering: ClusteringResult) -> Card:
    detail = f"of {len(clustering.classes)}, at p ≤ {LEVEL:g}"
    return Card(len(_tighter(clustering)), "Classes with tighter clusters", detail)


def _headline(clustering: ClusteringResult) -> str:
    if not (tighter := _tighter(clustering)):
        return "There is no evidence that genes cluster more tightly within a class than pooled."
    return f"Genes cluster more tightly within {series(tighter)} than in all samples pooled."


def _figures(clustering: ClusteringResult) -> dict[str, Figure]:
    figures = {}
    if (count := len(clustering.distances)) <= MOST_PANELS + 1:
        height = tree_height(clustering.summary["n_genes"])
        figures["dendrograms"], axes = panels(count, 4 if count == 4 else 3, height)
        plots.dendrograms(clustering, axes=axes)
        for index in (1, 2, 3):
            if f"index{index}" in clustering.table:
                count = clustering.table["algorithm"].nunique()
                figures[f"index{index}"], axes = panels(count, 3, 2.9)
                plots.indices(clustering, index, axes=axes)
    return figures


def _tables(clustering: ClusteringResult) -> dict[str, Table]:
    columns = [
        Column("algorithm", "Algorithm", "name"),
        Column("condition", "Samples", "name"),
        Column("k", "k", "d"),
        Column("index1", "Index 1", ".3f"),
        Column("index2", "Index 2", ".3f"),
        Column("pvalue_index2", "p, index 2", "p"),
        Column("index3", "Index 3", ".3f"),
        Column("pvalue_index3", "p, index 3", "p"),
    ]
    frame = clustering.table.head(MOST_ROWS)
    present = [column for column in columns if column.key in frame]
    return {"indices": Table(present, frame, len(clustering.table), "clustering.tsv")}


def _sheets(clustering: ClusteringResult) -> dict[str, pd.DataFrame]:
    return {"clustering": clustering.table, "assignments": clustering.assignments}


def _methods(clustering: ClusteringResult) -> str:
    count, chosen = clustering.summary["n_genes"], clustering.summary["parameters"]
    genes = f"The {count:,} listed genes"
    if chosen["top_pairs"]:
        genes = f"The {count:,} genes of the top {chosen['top_pairs']} pairs"
    bootstrap = chosen["null"] == "bootstrap"
    draws = counted(
        chosen["permutations"], "bootstrap resample" if bootstrap else "label permutation"
    )
    if chosen["top_pairs"] and not bootstrap:
        draws += ", with the top pairs chosen again in each"
    return (
        f"{genes} were clustered on 1 - |r| by "
        f"{series(_ALGORITHMS[name] for name in chosen['algorithms'])}, for "
        f"k = {', '.join(map(str, chosen['k']))}, in all samples and in each class ({ZHANG}). "
        f"Differences in the distances within clusters were judged by {draws}."
    )


SECTION = Section("Clustering", _card, _headline, _figures, _tables, _sheets, _methods)
