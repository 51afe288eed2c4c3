"""Summaries of each row of a genes x samples array that may have gaps."""

import numpy as np


def count(values: np.ndarray) -> np.ndarray:
    return values.shape[1] - np.count_nonzero(np.isnan(values), axis=1)


def mean(values: np.ndarray) -> np.ndarray:
    means = values.mean(axis=1)
    if (gappy := np.isnan(means)).any():  # NumPy's nan-functions are several times slower
        means[gappy] = np.nansum(values[gappy], axis=1) / np.maximum(count(values[gappy]), 1)
    return means


def centred(values: np.ndarray) -> np.ndarray:
    return values - mean(values)[:, None]


def variance(values: np.ndarray) -> np.ndarray:
    """The sample variance; 0 with fewer than two values."""
    n = count(values)
    return mean(np.square(centred(values))) * n / np.maximum(n - 1, 1)


def median(values: np.ndarray) -> np.ndarray:
    ascending, n = np.sort(values, axis=1), count(values)  # gaps sort last
    rows = np.arange(len(values))
    return (ascending[rows, (n - 1) // 2] + ascending[rows, n // 2]) / 2
