"""Correlations of listed pairs of genes, in float64."""

import math

import numpy as np

from ooc_diffcorr.stats import associations
from ooc_diffcorr.stats.compiled import compiled
from ooc_diffcorr.stats.panel import Panel


def listed_correlations(
    panel: Panel, first: np.ndarray, second: np.ndarray, labels: np.ndarray, centred: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Pearson's r and n, as class x pair, between the panel's genes `first` and `second`."""
    classes = range(int(labels.max()) + 1)
    cross = np.zeros((1, len(classes), 6, 1, len(first)))
    rows = first.astype(np.int64), second.astype(np.int64)
    for slab in panel.slabs:
        values, own = np.ascontiguousarray(panel.values(slab, np.float64).T), labels[slab]
        if (own[1:] < own[:-1]).any():
            values = values.take(np.argsort(own, kind="stable"), axis=1)
        edges = np.cumsum([0, *np.bincount(own, minlength=len(classes))])
        for c in classes:
            _add_sums(values, edges[c], edges[c + 1], *rows, cross[0, c, :, 0])
    if not centred:
        cross[:, :, [associations.X, associations.Y]] = 0
    no_terms, sizes = np.empty((1, len(classes), 3, 0)), np.zeros((1, len(classes)), np.int64)
    sums = associations.Sums(
        associations.CORRELATION,
        cross,
        cross[0, 0, :0],
        no_terms,
        no_terms,
        sizes,
        np.zeros(1, bool),
        0,
        0,
        0,
    )
    r, n = np.empty((2, 1, 1, len(classes), len(first)))
    associations.associate_tile(sums, r, n)
    return np.clip(r[0, 0], -1, 1), n[0, 0]


@compiled
def _add_sums(
    values: np.ndarray,
    start: int,
    stop: int,
    first: np.ndarray,
    second: np.ndarray,
    sums: np.ndarray,
) -> None:
    for pair in range(len(first)):
        a, b = values[first[pair], start:stop], values[second[pair], start:stop]
        xy = sx = sy = xx = yy = n = 0.0
        for k in range(len(a)):
            gap = math.isnan(a[k] + b[k])
            x, y = 0.0 if gap else a[k], 0.0 if gap else b[k]
            xy += x * y
            sx += x
            sy += y
            xx += x * x
            yy += y * y
            n += 0.0 if gap else 1.0
        for which, value in enumerate((xy, sx, sy, xx, yy, n)):
            sums[which, pair] += value
