"""Naming a sample that by itself makes the strongest pairs."""

import numpy as np

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.recipe import View
from ooc_diffcorr.stats.associations import fisher_z
from ooc_diffcorr.stats.groups import centred_within

_MOST_PAIRS = 100
_LEAST_PAIRS = 5
_LEAST_CLASS = 8  # in a smaller one, every sample weighs much
_MOST_VALUES = 2**22  # of the genes that are held at once


def dominant_sample_notes(analysis: Analysis, first: np.ndarray, second: np.ndarray) -> list[str]:
    """For the strongest pairs, given as store positions. Usually there is nothing to say.

    A sample dominates a pair if the difference between the classes halves without it.
    """
    design = analysis.design
    most = min(_MOST_PAIRS, _MOST_VALUES // (2 * design.n_samples))
    if min(len(first), most) < _LEAST_PAIRS:
        return []
    genes, places = np.unique([first[:most], second[:most]], return_inverse=True)
    recipe, step = analysis.recipe(View(False, analysis.method)), analysis.data.store.band_size
    values = np.full((len(genes), design.n_samples), np.nan)
    for start in range(0, len(genes), step):
        kept, prepared, _ = recipe.apply(genes[start : start + step])
        values[start : start + step][kept] = prepared
    x, y = values[places.reshape(2, -1)]
    counts = np.count_nonzero(_shares_left(x, y, design.spans) < 0.5, axis=0)
    counts[design.sizes[design.labels] < _LEAST_CLASS] = 0
    names = analysis.data.samples.index[design.columns]
    remedy = "" if analysis.method.scored else ", or use --method robust"
    return [
        f"Sample {names[sample]!r} dominates this result: without it, the change is halved in "
        f"{counts[sample]} of the {len(x)} strongest pairs. Check that sample, and leave it out "
        f"of the sample sheet if it is faulty{remedy}."
        for sample in np.flatnonzero(counts > len(x) / 2)
    ]


def _shares_left(x: np.ndarray, y: np.ndarray, spans: list[slice]) -> np.ndarray:
    """Pair x sample: the range of z over the classes without that sample, over that with it."""
    gaps = np.isnan(x + y)
    x, y = (np.nan_to_num(centred_within(np.where(gaps, np.nan, v), spans)) for v in (x, y))
    found = [_z_without_each(x[:, span], y[:, span], ~gaps[:, span]) for span in spans]
    whole, left = np.column_stack([z for z, _ in found]), np.empty(x.shape)
    for label, (span, (_, without)) in enumerate(zip(spans, found, strict=True)):
        others = np.delete(whole, label, axis=1)
        highest = np.maximum(without, others.max(axis=1, keepdims=True))
        left[:, span] = highest - np.minimum(without, others.min(axis=1, keepdims=True))
    return np.asarray(left / np.maximum(np.ptp(whole, axis=1, keepdims=True), 1e-12))


def _z_without_each(
    x: np.ndarray, y: np.ndarray, seen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fisher's z of centred rows, with all samples and without each in turn."""
    n = np.maximum(seen.sum(axis=1, keepdims=True), 2)
    products = np.stack([x * y, x * x, y * y])
    sums = products.sum(axis=2, keepdims=True)

    def z_of(xy: np.ndarray, xx: np.ndarray, yy: np.ndarray) -> np.ndarray:
        return fisher_z(xy / np.sqrt(np.maximum(xx * yy, 1e-20)))

    return z_of(*sums)[:, 0], z_of(*(sums - products * n / (n - 1)))
