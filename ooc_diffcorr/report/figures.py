"""The report's figures, as SVG images that can lie inside the page."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from ooc_diffcorr.report import plots
from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.report.plots.clustering import tree_height
from ooc_diffcorr.report.plots.style import INK

MOST_PANELS = 12
_WIDE, _HALF = 11.7, 5.7  # inches
_STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "ooc-diffcorr",  # the same results give the same page
    "figure.constrained_layout.hspace": 0.06,
    "figure.constrained_layout.wspace": 0.05,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
}


def draw_figures(contents: Contents) -> dict[str, str]:
    """Data URLs by name, for the figures that apply."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figures: dict[str, Figure] = {}
        if contents.pairs is not None:
            figures |= _of_pairs(contents.pairs)
        if contents.genes is not None:
            figures |= _of_genes(contents.genes)
        if contents.clustering is not None:
            figures |= _of_clustering(contents.clustering)
        if contents.enrichment is not None and len(contents.enrichment.table):
            height = 1.2 + 0.27 * max(min(len(contents.enrichment.table), 15), 3)
            figures["enrichment"] = _single(plots.enrichment, contents.enrichment, 9, height)
        return {name: _as_url(figure) for name, figure in figures.items()}


def _of_pairs(pairs: Any) -> dict[str, Figure]:
    long_names = pairs.values.index.str.len().to_series().median() > 12
    network = partial(plots.network, top=30 if long_names else 60)
    figures = {
        "distribution": _single(plots.distribution, pairs, _WIDE, 4.2),
        "hubs": _single(plots.hubs, pairs, 9.3, 4),
        "network": _single(network, pairs, _WIDE, 6.2),
    }
    if (count := len(pairs.classes)) <= MOST_PANELS:
        figures["heatmaps"], axes = _panels(count, 2, 5.3)
        plots.heatmaps(pairs, axes=axes)
    return figures


def _of_genes(genes: Any) -> dict[str, Figure]:
    if genes.trim_curve is None:
        return {"association": _single(plots.association, genes, 9.3, 4.6)}
    return {
        "association": _single(plots.association, genes, _HALF, 4.4),
        "trim_curve": _single(plots.trim_curve, genes, _HALF, 4.4),
    }


def _of_clustering(clustering: Any) -> dict[str, Figure]:
    figures = {}
    if (count := len(clustering.distances)) <= MOST_PANELS + 1:
        height = tree_height(clustering.summary["n_genes"])
        figures["dendrograms"], axes = _panels(count, 4 if count == 4 else 3, height)
        plots.dendrograms(clustering, axes=axes)
        for index in (1, 2, 3):
            if f"index{index}" in clustering.table:
                count = clustering.table["algorithm"].nunique()
                figures[f"index{index}"], axes = _panels(count, 3, 2.9)
                plots.indices(clustering, index, axes=axes)
    return figures


def _single(plot: Callable[..., Any], result: Any, width: float, height: float) -> Figure:
    figure = Figure((width, height), layout="constrained")
    plot(result, ax=figure.add_subplot())
    return figure


def _panels(count: int, columns: int, height: float) -> tuple[Figure, list[Any]]:
    rows, used = -(-count // columns), min(count, columns)
    figure = Figure((_WIDE * max(used / columns, 0.5), height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, used, at + 1) for at in range(count)]


def _as_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", dpi=160, metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"
