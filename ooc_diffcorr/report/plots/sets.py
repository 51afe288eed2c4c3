"""The plots of the set test."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.report.contents import Results, part
from ooc_diffcorr.report.plots import style
from ooc_diffcorr.report.plots.expression import draw_heatmaps
from ooc_diffcorr.sets.result import SetResult


def sets(result: Results, *, n: int = 15, ax: Axes | None = None) -> Axes:
    """The `n` sets or modules with the smallest p-values, and how each changes."""
    found, ax = part(result, SetResult), style.one_axes(ax, (8, 4.6))
    top = found.top(n)
    style.finish(ax, "Evidence of a change, -log₁₀ p", found.noun.capitalize())
    if top.empty:
        return style.say_empty(ax, "No module was found")
    rows, heights = np.arange(len(top)), -np.log10(top["pvalue"])
    colours = np.where(top["significant"], style.BLUE, style.PALE)
    bars = ax.barh(rows, heights, 0.7, color=colours.tolist())
    ax.bar_label(bars, [style.literal(text) for text in top["change"]], padding=4, size=style.SMALL)
    names = top["set"]
    if found.has_modules:  # whose numbers say nothing
        names = names + ": " + top["top_genes"].str.split(", ").str[:3].str.join(", ")
    ax.set_yticks(rows, [style.literal(name, 48) for name in names], size=9)
    ax.set(xlim=(0, 1.3 * max(heights.max(), 1)), ylim=(max(len(top), 3) - 0.4, -0.6))
    kinds = {"Significant": style.BLUE, "Not significant": style.PALE}
    style.legend_above(ax, [Patch(color=colour, label=name) for name, colour in kinds.items()])
    return ax


def set_heatmaps(
    result: Results, name: str | None = None, *, axes: Iterable[Axes] | None = None
) -> np.ndarray:
    """One set's correlations in each class, among the 20 genes that carry most of its change.

    `name` is one of the ten top sets; by default the first. Takes one axes a class.
    """
    found = part(result, SetResult)
    kept = found.table["set"][found.table["set"].isin(found.correlations["set"])].tolist()
    if not kept:
        raise UserError("No module was found, so there is none to plot. Give `sets` to the test.")
    name = kept[0] if name is None else name
    if name not in kept:
        raise UserError(
            f"A result keeps the correlations of its top sets, {listing(kept, 10)}, but not of "
            f"{name!r}. Pass the data and that set's genes to pl.heatmaps."
        )
    pairs = found.correlations[found.correlations["set"] == name]
    genes = pd.Index([*pairs["gene_a"], *pairs["gene_b"]]).unique()
    matrices = {}
    for label, own in pairs.groupby("class", sort=False):
        first, second = genes.get_indexer(own["gene_a"]), genes.get_indexer(own["gene_b"])
        matrices[str(label)] = r = np.eye(len(genes))
        r[first, second] = r[second, first] = own["r"]
    return draw_heatmaps(matrices, found.tested.set_index("gene")["symbol"][genes], axes)
