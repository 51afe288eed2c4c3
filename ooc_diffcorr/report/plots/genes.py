"""Plots of the gene test."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.genes.result import GeneResult
from ooc_diffcorr.report.contents import Results, part
from ooc_diffcorr.report.labels import labelled
from ooc_diffcorr.report.plots import style
from ooc_diffcorr.report.plots.sources import chosen

_NAMED = 10
_MOST_VECTOR_POINTS = 1000  # more are drawn as an image, which keeps SVG and PDF files small


def association(
    result: Results, genes: Iterable[str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Each gene's change in association against its change in level. Names the top or `genes`."""
    found = part(result, GeneResult)
    table = found.table.set_index("gene")
    names = table.index[: min(found.summary["n_significant"] or _NAMED, _NAMED)]
    if genes is not None:
        names = pd.Index(chosen(genes, found.tested, "among the tested genes"))
    points = -np.log10(table[["de_pvalue", "pvalue"]].fillna(1).clip(lower=1e-300))
    ax, handles = style.one_axes(ax), list[Artist]()
    groups = [
        (~table["significant"], "Not significant", style.GREY, "o", 10, 0.45),
        (table["significant"], "Significant", style.ORANGE, "D", 20, 0.9),
    ]
    for which, label, colour, marker, size, alpha in groups:
        x, y = points[which].to_numpy().T
        dots = ax.scatter(x, y, size, color=colour, marker=marker, alpha=alpha, lw=0)
        dots.set(label=f"{label} ({which.sum():,})", rasterized=which.sum() > _MOST_VECTOR_POINTS)
        handles.append(dots)
    cut = max(np.log10(len(table) / found.summary["parameters"]["pfer"]), 0)
    dashes: dict[str, Any] = {"color": style.INK, "linestyle": "--", "linewidth": 0.8}
    ax.axhline(cut, **dashes)
    handles.append(ax.axvline(cut, label="Cut-offs", **dashes))
    ax.margins(0.09)
    if genes is not None:
        x, y = points.loc[names].to_numpy().T
        ax.scatter(x, y, 50, facecolors="none", edgecolors=style.INK)
    style.legend_above(ax, handles)
    style.finish(ax, "Change in level, -log₁₀ p", "Change in association, -log₁₀ p")
    style.label_points(ax, labelled(found, names), points.loc[names].to_numpy())
    return ax


def trim_curve(result: Results, *, ax: Axes | None = None) -> Axes:
    """How the number of significant genes depends on the share of partners that is ignored."""
    found = part(result, GeneResult)
    if (curve := found.trim_curve) is None:
        raise UserError("This result has no trim curve. Run the gene test with trim_curve=True.")
    ax = style.one_axes(ax)
    ax.plot(curve["trim"], curve["n_significant"], "o-", color=style.BLUE, markersize=4)
    used = found.summary["n_trimmed"] / found.summary["n_partners"]
    line = ax.axvline(used, color=style.INK, linestyle="--", linewidth=0.8, label="Trim in use")
    highest = max(curve["n_significant"].max(), 1)
    ax.set_ylim(-0.03 * highest, 1.08 * highest)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    style.legend_above(ax, [line])
    return style.finish(ax, "Most changed partners ignored", "Significant genes")
