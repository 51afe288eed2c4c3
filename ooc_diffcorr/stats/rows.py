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


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Row x group, for groups of samples numbered from 0; NaN where all are gaps."""
    if not groups.any():
        return np.where(count(values), mean(values), np.nan)[:, None]
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    ordered = values[:, order]
    counts = np.add.reduceat(~np.isnan(ordered), starts, axis=1, dtype=np.int64)
    return np.add.reduceat(np.nan_to_num(ordered), starts, axis=1) / np.where(
        counts, counts, np.nan
    )
