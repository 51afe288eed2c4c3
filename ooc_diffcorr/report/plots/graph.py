"""The network of top pairs."""

from collections.abc import Iterable

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from ooc_diffcorr.options.checks import check_count
from ooc_diffcorr.pairs.result import PairResult
from ooc_diffcorr.report.contents import Results, part
from ooc_diffcorr.report.labels import labelled
from ooc_diffcorr.report.plots import style
from ooc_diffcorr.report.plots.sources import chosen

MOST_EDGES = 500


def network(
    result: Results, genes: Iterable[str] | None = None, *, top: int = 60, ax: Axes | None = None
) -> Axes:
    """The `top` pairs, or those of chosen genes, coloured by the class with the highest r.

    Pairs that are not significant are dashed, and shown only if none is, or for chosen genes.
    """
    check_count("top", top, 1, MOST_EDGES)
    pairs = part(result, PairResult)
    rows, ax = _rows(pairs, genes, top), style.one_axes(ax, (10, 6))
    ax.set_axis_off()
    if rows.empty:
        return style.say_empty(ax, "These genes are in no listed pair")
    # Numbers, unlike text, hash alike in every process, which keeps the picture repeatable.
    codes, names = pd.factorize(rows[["gene_a", "gene_b"]].to_numpy().ravel())
    edges, degree = codes.reshape(-1, 2), np.bincount(codes)
    places = _layout(nx.Graph(edges.tolist()), ax.bbox.width / ax.bbox.height)
    highest = rows[[f"r_{name}" for name in pairs.classes]].to_numpy().argmax(axis=1)
    lines = LineCollection(
        list(places[edges]),
        colors=[style.colour(number) for number in highest],
        linestyles=["solid" if sure else "dashed" for sure in rows["significant"]],
        linewidths=1.3,
        alpha=0.7,
    )
    ax.add_collection(lines)
    sizes = 14 + 14 * np.sqrt(degree)
    ax.scatter(places[:, 0], places[:, 1], sizes, color=style.INK, edgecolors="white", zorder=3)
    ax.margins(0.05)
    order = np.argsort(-degree, kind="stable")
    style.legend_above(ax, _key(pairs.classes, highest, rows["significant"].all()))
    # A name goes on the side that faces away from the gene's lines.
    above_partners = places[:, 1] * degree - np.bincount(codes, places[edges[:, ::-1].ravel(), 1])
    style.label_points(
        ax, labelled(pairs, names[order]), places[order], list(above_partners[order] >= 0)
    )
    return ax


def _rows(pairs: PairResult, genes: Iterable[str] | None, top: int) -> pd.DataFrame:
    if genes is None:
        return pairs.top(min(top, pairs.summary["n_significant"] or top))
    names = chosen(genes, pairs.tested, "among the tested genes")
    return pairs.involving(names).head(top)


def _key(classes: list[str], highest: np.ndarray, all_significant: bool) -> list[Line2D]:
    word = "higher" if len(classes) == 2 else "highest"
    handles = [
        Line2D([], [], color=style.colour(at), label=f"r {word} in {style.literal(classes[at])}")
        for at in np.unique(highest)[: len(style.COLOURS)]
    ]
    if not all_significant:
        handles.append(Line2D([], [], color=style.GREY, linestyle="--", label="Not significant"))
    return handles


def _layout(graph: nx.Graph, aspect: float) -> np.ndarray:
    """Each connected part in a box of its own, with the boxes packed into columns."""
    parts = sorted(nx.connected_components(graph), key=lambda nodes: (-len(nodes), min(nodes)))
    # A lone pair stands upright, and so needs little width beyond its labels.
    sizes = np.array([(len(p) ** 0.6,) * 2 if len(p) > 2 else (1.25, 1.6) for p in parts])
    height = max(sizes[0, 1], np.sqrt(1.4 * sizes.prod(axis=1).sum() / aspect))
    places, corner, column_width = np.zeros((len(graph), 2)), np.zeros(2), 0.0
    for nodes, size in zip(map(sorted, parts), sizes, strict=True):
        if corner[1] + size[1] > height * 1.1:
            corner, column_width = np.array([corner[0] + column_width, 0]), 0.0
        places[nodes] = corner + size / 2 + _shape(graph, nodes) * (size - 1.05) / 2
        corner[1] += size[1]
        column_width = max(column_width, size[0])
    return places * [1, -1]


def _shape(graph: nx.Graph, nodes: list[int]) -> np.ndarray:
    """Positions that fill the square from -1 to 1."""
    if len(nodes) == 2:
        return np.array([[0, -1], [0, 1]])
    found = nx.kamada_kawai_layout(graph.subgraph(nodes))
    places = np.array([found[node] for node in nodes])
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    return places / np.maximum(places.max(axis=0), 0.3)
