"""The strengths of one row of a tile: the compiled form of `statistic.py`."""

import math
from typing import NamedTuple

import numpy as np

from ooc_diffcorr.stats.compiled import lean


class Formula(NamedTuple):
    """What the kernel needs to know of a statistic."""

    spent: np.ndarray  # in each class: z has weight (n - spent) x precision
    precision: float
    trusted_z: float  # beyond this, float32 is in doubt


@lean
def row_strengths(
    z: np.ndarray,
    counts: np.ndarray,
    formula: Formula,
    running: np.ndarray,
    out: np.ndarray,
) -> None:
    """The root of Q, which for two classes is |D|. A running weighted mean does not cancel."""
    real = z.dtype.type
    weights, means, squares = running[0], running[1], running[2]
    for group in range(len(z)):
        values, sizes, used = z[group], counts[group], real(formula.spent[group])
        if group == 0:
            for j in range(out.size):
                weights[j] = sizes[j] - used if sizes[j] > used else real(np.nan)
                means[j], squares[j] = values[j], real(0)
            continue
        for j in range(out.size):
            weight = sizes[j] - used if sizes[j] > used else real(np.nan)
            step, share = values[j] - means[j], weight / (weights[j] + weight)
            squares[j] += step * step * share * weights[j]
            means[j] += step * share
            weights[j] += weight
    scale = real(formula.precision)
    for j in range(out.size):
        out[j] = math.sqrt(squares[j] * scale)
