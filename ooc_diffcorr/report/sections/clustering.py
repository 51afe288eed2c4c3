"""The clustering comparison in the report."""

from functools import partial

import pandas as pd

from ooc_diffcorr.clustering.result import LEVEL, ClusteringResult
from ooc_diffcorr.report import plots
from ooc_diffcorr.report.citations import ZHANG
from ooc_diffcorr.report.figures import MOST_PANELS, THIRD, Figures, separate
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


def _figures(clustering: ClusteringResult) -> Figures:
    if (count := len(clustering.distances)) > MOST_PANELS + 1:
        return {}
    height = tree_height(clustering.summary["n_genes"])
    figures = {"dendrograms": separate(plots.dendrograms, clustering, count, THIRD, height)}
    n_algorithms = clustering.table["algorithm"].nunique()
    for index in (1, 2, 3):
        if f"index{index}" in clustering.table:
            plot = partial(plots.indices, index=index)
            figures[f"index{index}"] = separate(plot, clustering, n_algorithms, THIRD, 2.9)
    return figures


def _tables(clustering: ClusteringResult) -> dict[str, Table]:
    columns = [
        Column("algorithm", "Algorithm", "name"),
        Column("condition", "Samples", "name"),
        Column("k", "k", "d", "The number of clusters."),
        Column("index1", "Index 1", ".3f", "The share of the true clusters that was recovered."),
        Column("index2", "Index 2", ".3f", "The mean distance, 1 - |r|, within clusters."),
        Column("pvalue_index2", "p, index 2", "p"),
        Column("index3", "Index 3", ".3f", "The largest distance within a cluster, on average."),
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
    made = clustering.summary.get("n_permutations", chosen["permutations"])
    draws = counted(made, "bootstrap resample" if bootstrap else "label permutation")
    if chosen["top_pairs"] and not bootstrap:
        draws += ", with the top pairs chosen again in each"
    return (
        f"{genes} were clustered on 1 - |r| by "
        f"{series(_ALGORITHMS[name] for name in chosen['algorithms'])}, for "
        f"k = {', '.join(map(str, chosen['k']))}, in all samples and in each class ({ZHANG}). "
        f"Differences in the distances within clusters were judged by {draws}. Each class's "
        "overall p-value was adjusted for all classes, algorithms and k by the max-T method."
    )


SECTION = Section("Clustering", _card, _headline, _figures, _tables, _sheets, _methods, fineness=3)
