"""Plots of chosen genes' values, from the data or from what a pair result keeps."""

from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from scipy.cluster import hierarchy

from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.options.describing import takes
from ooc_diffcorr.options.shared import SharedOptions
from ooc_diffcorr.options.types import MatrixSource
from ooc_diffcorr.pairs.result import PairResult
from ooc_diffcorr.report.contents import Contents, Results, part
from ooc_diffcorr.report.plots import style
from ooc_diffcorr.report.plots.sources import analysed_values, by_class, listed_pair

MOST_HEATMAP_GENES = 1000
_TOP_GENES, _MOST_NAMED = 20, 40
_SIDE_POINTS = 200  # of a panel of the usual size, which its labels must share


@takes(SharedOptions)
def pair(
    data: MatrixSource | Results,
    gene_a: str,
    gene_b: str,
    by: str | None = None,
    *,
    ax: Axes | None = None,
    **keywords: Unpack[SharedOptions],
) -> Axes:
    """One gene against another, with each class's least-squares line and r.

    For a top pair, `data` may also be a pair result or a run, without `by` or any option.
    """
    given = [str(gene_a), str(gene_b)]
    values, method = analysed_values(data, given, by, keywords)
    if len(values) > len(set(given)):
        raise UserError(f"A symbol names several genes: {listing(values.index)}. Give two ids.")
    names = [values.index[0], values.index[-1]]
    ax, handles, listed = style.one_axes(ax, (5.6, 4.8)), [], listed_pair(data, given)
    for number, (name, own) in enumerate(by_class(values.loc[names]).items()):
        x, y = own.dropna(axis=1).to_numpy()
        r, n = method.correlations(own.to_numpy(copy=True))[0, 1], len(x)
        if listed is not None:
            r, n = listed[f"r_{name}"], listed[f"n_{name}"]
        label = f"{style.literal(name, 20)}: r = {r:.2f}, n = {n:,}"
        look: dict[str, Any] = {"color": style.colour(number), "marker": style.marker(number)}
        size = 28 if len(x) < 200 else 10
        handles.append(ax.scatter(x, y, size, alpha=0.75, linewidths=0, label=label, **look))
        if np.isfinite(r):
            ends = np.array([x.min(), x.max()])
            ax.plot(ends, np.polynomial.Polynomial.fit(x, y, 1)(ends), color=look["color"])
    style.legend_above(ax, handles)
    return style.finish(ax, *(f"{style.literal(name, 40)} expression" for name in names))


@takes(SharedOptions)
def heatmaps(
    data: MatrixSource | Results,
    genes: Iterable[str] | None = None,
    by: str | None = None,
    *,
    axes: Iterable[Axes] | None = None,
    **keywords: Unpack[SharedOptions],
) -> np.ndarray:
    """Each class's correlations, with the genes in one order. Takes one axes a class.

    `data` is as for `pair`. For a result, `genes` defaults to those of the top pairs.
    """
    values, method = analysed_values(data, _genes(data, genes), by, keywords)
    matrices = {
        name: method.correlations(own.to_numpy(copy=True)) for name, own in by_class(values).items()
    }
    return draw_heatmaps(matrices, values.index, axes)


def draw_heatmaps(
    matrices: dict[str, np.ndarray], names: Iterable[str], axes: Iterable[Axes] | None
) -> np.ndarray:
    """One panel for each class's gene x gene correlations."""
    order = _order(np.nan_to_num(np.hstack(list(matrices.values()))))
    panels = style.several_axes(axes, len(matrices), (5.4, 5), columns=2)
    labels = [style.literal(name, 18) for name in np.array(list(names), object)[order]]
    ticks = range(len(labels)) if len(labels) <= _MOST_NAMED else []
    size = min(style.SMALL, _SIDE_POINTS / len(labels))
    for ax, (name, r) in zip(panels, matrices.items(), strict=True):
        ax.set_facecolor(style.GREY)  # shows where r does not exist
        ax.imshow(r[np.ix_(order, order)], "RdBu_r", vmin=-1, vmax=1, interpolation="none")
        ax.set_xticks(ticks, labels[: len(ticks)], rotation=90, fontsize=size)
        ax.set_yticks(ticks, labels[: len(ticks)], fontsize=size)
        style.finish(ax, "Gene", "Gene", style.literal(name, 40))
    for figure in dict.fromkeys(ax.figure for ax in panels):
        own = [ax for ax in panels if ax.figure is figure]
        figure.colorbar(own[0].images[-1], ax=own, label="Correlation, r", fraction=0.03)
    return panels


def _genes(data: MatrixSource | Results, genes: Iterable[str] | None) -> list[str]:
    if genes is None:
        if not isinstance(data, Result | Contents):
            raise UserError("Name the genes to show, or pass a pair result for its top genes.")
        return list(part(data, PairResult).values.index[:_TOP_GENES])
    names = [genes] if isinstance(genes, str) else list(genes)
    if len(names) > MOST_HEATMAP_GENES:
        raise UserError(
            f"A heatmap takes up to {MOST_HEATMAP_GENES:,} genes, not {len(names):,}. Name fewer."
        )
    return names


def _order(profiles: np.ndarray) -> np.ndarray:
    if len(profiles) < 3:
        return np.arange(len(profiles))
    return hierarchy.leaves_list(hierarchy.linkage(profiles, "average", optimal_ordering=True))
