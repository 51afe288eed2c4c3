"""The plot of enriched gene sets."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ooc_diffcorr.enrichment.result import EnrichmentResult
from ooc_diffcorr.report.contents import Results, part
from ooc_diffcorr.report.plots import style


def enrichment(result: Results, *, n: int = 15, ax: Axes | None = None) -> Axes:
    """The `n` gene sets with the smallest p-values."""
    top, ax = part(result, EnrichmentResult).top(n), style.one_axes(ax, (8, 4.2))
    style.finish(ax, "Over-representation, -log₁₀ p", "Gene set")
    if top.empty:
        return style.say_empty(ax, "No set holds any of the genes")
    rows, colours = np.arange(len(top)), np.where(top["significant"], style.BLUE, style.PALE)
    ax.barh(rows, -np.log10(top["pvalue"].clip(lower=1e-300)), 0.7, color=colours.tolist())
    named = zip(top["set"], top["query"], strict=True)
    ax.set_yticks(rows, [f"{style.literal(name, 42)} ({among})" for name, among in named], size=9)
    ax.set_ylim(max(len(top), 3) - 0.4, -0.6)
    kinds = {"Significant": style.BLUE, "Not significant": style.PALE}
    style.legend_above(ax, [Patch(color=colour, label=name) for name, colour in kinds.items()])
    return ax
