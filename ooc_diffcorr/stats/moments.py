"""Each gene's sums within each group, and the terms that turn products into associations."""

import math

import numpy as np

from ooc_diffcorr.stats.associations import CONSTANT, CORRELATION, FRAGILE, SCALE, SHIFT, VARIANCE
from ooc_diffcorr.stats.compiled import compiled, lean

_RUN = 1024  # genes whose values stay in cache from one labelling to the next


@compiled
def add_moments(values: np.ndarray, groups: np.ndarray, direct: int, moments: np.ndarray) -> None:
    """Add each gene's float64 sum and sum of squares, in the first `direct` groups."""
    for group in range(direct):
        members = [np.flatnonzero(labels == group) for labels in groups]
        for start in range(0, values.shape[1], _RUN):
            for labelling, samples in enumerate(members):
                _add_run(values, samples, start, moments[labelling, group])


@lean
def _add_run(values: np.ndarray, samples: np.ndarray, start: int, moments: np.ndarray) -> None:
    run, f64, fours = slice(start, start + _RUN), np.float64, len(samples) // 4 * 4
    first, second = moments[0, run], moments[1, run]
    for k in range(0, fours, 4):  # four at a time, as updating the sums is the dear part
        a, b = values[samples[k], run], values[samples[k + 1], run]
        c, d = values[samples[k + 2], run], values[samples[k + 3], run]
        for j in range(first.size):
            w, x, y, z = f64(a[j]), f64(b[j]), f64(c[j]), f64(d[j])
            first[j] += w + x + y + z
            second[j] += w * w + x * x + y * y + z * z
    for sample in samples[fours:]:
        a = values[sample, run]
        for j in range(first.size):
            first[j] += f64(a[j])
            second[j] += f64(a[j]) * f64(a[j])


@compiled
def fill_terms(
    moments: np.ndarray,
    sizes: np.ndarray,
    measure: int,
    centred: bool,
    subtracted: bool,
    terms: np.ndarray,
    fragile: np.ndarray,
) -> None:
    """Turn moments into each gene's terms, and mark labellings that float32 cannot do."""
    n_labellings, n_groups, _, n_genes = moments.shape
    size = np.empty(n_genes)
    for labelling in range(n_labellings):
        size[:] = 0
        for group in range(n_groups):
            first, second = moments[labelling, group, 0], moments[labelling, group, 1]
            out, n = terms[labelling, group], sizes[labelling, group]
            to_shift = 1 / math.sqrt(n) if centred else 0.0
            to_covariance = 1 / math.sqrt(n - 1)
            by_subtraction = subtracted and group == n_groups - 1
            n_fragile = 0
            for j in range(n_genes):
                shift = first[j] * to_shift
                squares = second[j] - shift * shift
                scale = to_covariance
                if measure <= CORRELATION:
                    size[j] += second[j]
                    own = size[j] if by_subtraction else second[j]
                    varies = squares > CONSTANT * own
                    scale = 1 / math.sqrt(squares) if varies else np.nan
                    n_fragile += varies & (squares < FRAGILE * own)
                out[SCALE, j] = scale
                out[SHIFT, j] = shift * scale
                out[VARIANCE, j] = squares * scale * scale
            fragile[labelling] |= n_fragile > 0
