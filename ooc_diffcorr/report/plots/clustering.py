"""Plots of the clustering comparison."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ooc_diffcorr.clustering.result import ClusteringResult
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.report.contents import Results, part
from ooc_diffcorr.report.labels import genes_of, labels_of
from ooc_diffcorr.report.plots import style
from ooc_diffcorr.report.plots.sources import among, chosen

MOST_NAMED = 60
ALGORITHMS = {"hierarchical": "Average linkage", "kmeans": "K-means", "pam": "PAM"}
_INDICES = {
    1: "Share of true clusters\nrecovered (index 1)",
    2: "Mean distance within\nclusters (index 2)",
    3: "Largest distance within\nclusters (index 3)",
}


def dendrograms(
    result: Results, genes: Iterable[str] | None = None, *, axes: Iterable[Axes] | None = None
) -> np.ndarray:
    """Average-linkage trees of the clustered genes, or some of them. Takes one axes a condition."""
    found = part(result, ClusteringResult)
    distances, labels = found.distances, labels_of(genes_of(found))
    names = next(iter(distances.values())).index
    if genes is not None:
        names = chosen(genes, among(found, names), "among the clustered genes")
    if len(names) < 2:
        raise UserError("A tree needs two genes. Name more.")
    panels = style.several_axes(axes, len(distances), (3.8, tree_height(len(names))))
    for number, (ax, (name, matrix)) in enumerate(zip(panels, distances.items(), strict=True)):
        _tree(ax, matrix.loc[names, names].rename(labels), _look(number)["color"])
        style.finish(ax, "Distance, 1 - |r|", "Gene", style.literal(name))
    return panels


def tree_height(n_genes: int) -> float:
    """In inches."""
    return 1.2 + 0.17 * max(n_genes, 8) if n_genes <= MOST_NAMED else 5


def _look(number: int) -> dict[str, Any]:
    """The pooled condition comes first; each class keeps the colour it has in other plots."""
    if number == 0:
        return {"color": style.GREY, "linestyle": "--", "marker": "x"}
    return {"color": style.colour(number - 1), "marker": style.marker(number - 1)}


def _tree(ax: Axes, distances: pd.DataFrame, colour: str) -> None:
    count = len(distances)
    links = hierarchy.linkage(squareform(distances.to_numpy(), checks=False), "average")
    leaves = hierarchy.leaves_list(links)
    # SciPy's own dendrogram recurses, and fails on a deep tree.
    places, heights, forks = np.argsort(leaves).tolist(), [0.0] * count, []
    for first, second, height, _ in links:
        (a, y), (b, z) = ((heights[int(end)], places[int(end)]) for end in (first, second))
        forks.append([(a, y), (height, y), (height, z), (b, z)])
        places.append((y + z) / 2)
        heights.append(height)
    named = count <= MOST_NAMED
    ax.add_collection(LineCollection(forks, colors=colour, linewidths=1.3 if named else 0.6))
    labels = [style.literal(name, 18) for name in distances.index[leaves]] if named else []
    ax.set_yticks(range(len(labels)), labels, fontsize=style.SMALL)
    ax.set(xlim=(0, 1.02), ylim=(count - 0.3, -0.7))


def indices(result: Results, index: int = 2, *, axes: Iterable[Axes] | None = None) -> np.ndarray:
    """Index 1, 2 or 3 against k, pooled and in each class. Takes one axes an algorithm."""
    found, column = part(result, ClusteringResult), f"index{index}"
    if column not in found.table:
        raise UserError(f"This result has no index {index}. Choose 2 or 3; 1 needs true clusters.")
    algorithms = found.table.groupby("algorithm", sort=False)
    panels = style.several_axes(axes, len(algorithms), (3.8, 3.2))
    for ax, (algorithm, rows) in zip(panels, algorithms, strict=True):
        handles = []
        for number, name in enumerate(found.distances):
            own = rows[rows["condition"] == name]
            label = style.literal(name, 14)
            handles += ax.plot(own["k"], own[column], label=label, markersize=4, **_look(number))
        ax.set_ylim(0, 1.12 * found.table[column].max() or 1)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        style.finish(ax, "Clusters, k", _INDICES[index], ALGORITHMS.get(algorithm, algorithm))
        if ax is panels[-1] or ax.figure is not panels[-1].figure:
            style.legend(ax, handles, loc="upper left", bbox_to_anchor=(1, 1))
    return panels
