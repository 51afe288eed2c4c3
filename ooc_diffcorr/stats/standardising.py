"""Compiled steps that every gene goes through. They take genes x samples, with NaN for gaps."""

import math

import numpy as np

from ooc_diffcorr.stats.compiled import compiled, lean


@compiled
def varies(values: np.ndarray) -> np.ndarray:
    """Whether a row takes values that differ by more than rounding."""
    found = np.zeros(len(values), np.bool_)
    for i in range(len(values)):
        low, high = np.inf, -np.inf
        for value in values[i]:
            low, high = value if value < low else low, value if value > high else high
            if high - low > 1e-13 * max(abs(low), abs(high)):
                found[i] = True
                break
    return found


@lean
def standardise(values: np.ndarray, start: int, stop: int, centre: bool) -> None:
    """In place, give each row a mean square of 1 on these samples, and if asked a mean of 0."""
    for i in range(len(values)):
        row, total, n, squares = values[i, start:stop], 0.0, 0.0, 0.0
        for j in range(row.size):
            total += 0.0 if math.isnan(row[j]) else row[j]
            n += 0.0 if math.isnan(row[j]) else 1.0
        mean = total / n if centre else 0.0
        for j in range(row.size):
            row[j] -= mean
            squares += 0.0 if math.isnan(row[j]) else row[j] * row[j]
        scale = math.sqrt(n / squares)
        for j in range(row.size):
            row[j] *= scale
