"""Sums over groups of samples, for each row of a genes x samples array that may have gaps."""

import math

import numpy as np

from ooc_diffcorr.stats.compiled import compiled


def group_sums(
    values: np.ndarray, groups: np.ndarray, n_groups: int, centres: np.ndarray | None = None
) -> np.ndarray:
    """The number of values, and their sum and sum of squares about `centres`, as row x group."""
    centres = np.zeros(len(values)) if centres is None else centres
    values = np.ascontiguousarray(values, np.float64)
    return np.asarray(_group_sums(values, groups.astype(np.int64), int(n_groups), centres))


@compiled
def _group_sums(
    values: np.ndarray, groups: np.ndarray, n_groups: int, centres: np.ndarray
) -> np.ndarray:
    starts = np.flatnonzero(groups[1:] != groups[:-1]) + 1
    sums = np.zeros((3, len(values), n_groups))
    for i in range(len(values)):
        # A run of samples from one group is added up in registers.
        for run in range(len(starts) + 1):
            start = starts[run - 1] if run else 0
            part = values[i, start : starts[run] if run < len(starts) else len(groups)]
            n = total = squares = 0.0
            for j in range(len(part)):
                value = part[j] - centres[i]
                gap = math.isnan(value)
                n += 0.0 if gap else 1.0
                total += 0.0 if gap else value
                squares += 0.0 if gap else value * value
            sums[0, i, groups[start]] += n
            sums[1, i, groups[start]] += total
            sums[2, i, groups[start]] += squares
    return sums


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Row x group, for groups numbered from 0; NaN where all are gaps."""
    n, total, _ = group_sums(values, groups, int(groups.max()) + 1)
    return np.asarray(total / np.where(n, n, np.nan))


def centred_within(values: np.ndarray, spans: list[slice]) -> np.ndarray:
    """Each value less its row's mean in the same run of samples."""
    sizes = [span.stop - span.start for span in spans]
    means = group_means(values, np.repeat(np.arange(len(spans)), sizes))
    centred = np.empty_like(values)
    for number, span in enumerate(spans):
        np.subtract(values[:, span], means[:, [number]], out=centred[:, span])
    return centred
