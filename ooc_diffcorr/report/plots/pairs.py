"""Plots of the pair test as a whole."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy import special

from ooc_diffcorr.pairs.result import PairResult
from ooc_diffcorr.report.contents import Results, part
from ooc_diffcorr.report.labels import labelled
from ooc_diffcorr.report.plots import style
from ooc_diffcorr.report.plots.sources import chosen

_MOST_BARS = 90


def distribution(result: Results, *, ax: Axes | None = None) -> Axes:
    """The statistics of all pairs, against theory and shuffled labels, with the cut-offs."""
    pairs, ax = part(result, PairResult), style.one_axes(ax, (7.5, 4.2))
    summary, free = pairs.summary, len(pairs.classes) - 1
    edges, observed, permuted = _rebinned(pairs.distribution)
    theory = -np.diff(special.chdtrc(free, edges**2)) * summary["n_pairs"]
    middles = (edges[:-1] + edges[1:]) / 2
    handles: list[Artist] = [
        ax.stairs(observed, edges, fill=True, color=style.PALE, label="Observed"),
        *ax.plot(middles, theory, color=style.INK, linewidth=1.3, label="Expected in theory"),
    ]
    if summary["parameters"]["permutations"]:
        shown = np.where(permuted > 0, permuted, np.nan)
        label = "With shuffled labels"
        handles += ax.plot(middles, shown, ".-", color=style.ORANGE, markersize=5, label=label)
        if summary["cutoff"] is not None:
            label = f"FDR cut-off ({summary['cutoff']:.2f})"
            handles.append(ax.axvline(summary["cutoff"], color=style.BLUE, label=label))
    if (cut := summary["qvalue_cutoff"]) is not None:
        label = f"q-value cut-off ({cut:.2f})"
        handles.append(ax.axvline(cut, color=style.INK, linestyle="--", linewidth=1, label=label))
    ax.set(
        yscale="log", xlim=(0, 1.02 * edges[-1]), ylim=(0.1, 3 * max(observed.max(), theory.max()))
    )
    style.legend_above(ax, handles)
    statistic = "|D|" if free == 1 else "√Q"
    return style.finish(ax, f"Change in correlation, {statistic}", "Gene pairs")


def _rebinned(grid: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # A width that is a power of two splits none of the grid's bins.
    width = max(2 ** np.ceil(np.log2(grid["upper"].max() / _MOST_BARS)), 1 / 16)
    bars = (grid["lower"] // width).to_numpy(np.int64)
    observed, permuted = (np.bincount(bars, grid[name]) for name in ("observed", "permuted"))
    return np.arange(len(observed) + 1) * width, observed, permuted


def hubs(
    result: Results, genes: Iterable[str] | None = None, *, n: int = 15, ax: Axes | None = None
) -> Axes:
    """The `n` genes in most significant pairs, or chosen genes. The names of hubs are bold.

    If no pair is significant, the top candidates are counted instead, and the axis says so.
    """
    pairs = part(result, PairResult)
    counts, label = pairs.hubs().set_index("gene"), "Significant pairs"
    if counts.empty:
        top = pairs.top(pairs.summary["parameters"]["top"])
        counts, label = _count(top), f"Pairs among {len(top):,} candidates"
    if genes is None:
        counts = counts.head(n)
    else:
        names = chosen(genes, pairs.tested, "among the tested genes")
        counts = counts.reindex(names, fill_value=0)
    ax, rows = style.one_axes(ax), np.arange(len(counts))
    handles = [
        ax.barh(rows, counts["n_pairs"], 0.7, color=style.PALE, label="Other change"),
        ax.barh(rows, counts["n_reversed"], 0.7, color=style.BLUE, label="Sign reverses"),
    ]
    ax.set_yticks(rows, [style.literal(name, 20) for name in labelled(pairs, counts.index)], size=9)
    for name, is_hub in zip(ax.get_yticklabels(), counts.get("hub", ()), strict=False):
        name.set_fontweight("bold" if is_hub else "normal")
    ax.set_ylim(max(len(counts), 5) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    style.legend_above(ax, handles[::-1])
    return style.finish(ax, label, "Gene")


def _count(top: pd.DataFrame) -> pd.DataFrame:
    ends = top.melt("sign_reversed", ["gene_a", "gene_b"], value_name="gene")
    counts = ends.groupby("gene", sort=False)["sign_reversed"].agg(n_pairs="size", n_reversed="sum")
    return counts.sort_values("n_pairs", ascending=False, kind="stable")
