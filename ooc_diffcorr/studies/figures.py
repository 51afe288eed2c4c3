"""The papers' figures, drawn from our results."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform

from ooc_diffcorr.studies import published
from ooc_diffcorr.studies.first_paper import CONDITIONS, Lymphoma

_NAMES = {"hierarchical": "Average linkage", "kmeans": "K-means", "pam": "PAM"}

_COLOURS = ("#999999", "#0072B2", "#D55E00")  # distinct without colour vision too


def index_bars(table: pd.DataFrame, index: int) -> Figure:
    """The first paper's Figures 1 to 3."""
    figure = Figure((12, 3.8), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True)
    for axes, (algorithm, title) in zip(panels, _NAMES.items(), strict=True):
        own = table[(table["index"] == index) & (table["algorithm"] == algorithm)]
        for shift, condition in enumerate(CONDITIONS, -1):
            bars = own[own["condition"] == condition]
            at = np.arange(len(bars)) + 0.27 * shift
            look = {"capsize": 2, "label": condition, "color": _COLOURS[shift + 1]}
            axes.bar(at, bars["ours"], 0.27, yerr=bars["ours_sd"], **look)
        if index == 1:
            level = published.POOLED_INDEX1[algorithm]
            axes.axhline(level, color="black", linestyle=":", label="published, pooled")
        axes.set_xticks(np.arange(len(bars)), bars["rho"])
        axes.set(title=title, xlabel="Correlation within a cluster")
    panels[0].set_ylabel(f"Index {index} (mean and SD)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def z_differences(study: Lymphoma) -> Figure:
    """The first paper's Figure 4, folded at zero: the pair test counts sizes, not signs."""
    figure = Figure((6.5, 4), layout="constrained")
    axes, bins = figure.subplots(), study.pairs.distribution
    middles = (bins["lower"] + bins["upper"]) / 2 * study.scale
    axes.hist(middles, 50, weights=bins["observed"], log=True)
    axes.axvline(published.CUTOFF, color="black", linestyle=":", label="published cut-off")
    if cutoff := study.pairs.summary["cutoff"]:
        axes.axvline(cutoff * study.scale, color="C1", alpha=0.7, label="our cut-off, q = 0.05")
    axes.set(xlabel="|z1 - z2|", ylabel="Gene pairs")
    axes.legend()
    return figure


def dendrograms(study: Lymphoma) -> Figure:
    """The first paper's Figure 5, with the pair that it points out in red."""
    figure = Figure((12, 4.5), layout="constrained")
    conditions = study.clusters.distances.items()
    for axes, (condition, distances) in zip(figure.subplots(1, 3), conditions, strict=True):
        merges = linkage(squareform(distances.to_numpy(), checks=False), "average")
        genes = distances.index.tolist()
        dendrogram(merges, labels=genes, orientation="right", color_threshold=0, ax=axes)
        for label in axes.get_yticklabels():
            label.set(size=9, color="C3" if label.get_text() in published.TOP_PAIRS[0] else "black")
        axes.set_title(condition, parse_math=False)
        axes.set(xlabel="1 - |r|", xlim=(0, 1))
    return figure


def trim_curve(curve: pd.DataFrame) -> Figure:
    """The second paper's Figure 1."""
    figure = Figure((6.5, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(curve["n_trimmed"], curve["n_significant"], marker=".")
    half = curve.loc[(curve["trim"] - 0.5).abs().idxmin(), "n_significant"]
    axes.axhline(half, color="black", linestyle=":", label="half of the genes trimmed")
    axes.set(xlabel="Genes trimmed, K", ylabel="Significant genes at PFER 1", ylim=(0, None))
    axes.legend()
    return figure
