"""The set test's statistic, gene by gene in float64."""

from itertools import combinations

import numpy as np


def plain_correlations(values):
    """A constant gene's r is 0."""
    with np.errstate(all="ignore"):
        r = np.corrcoef(values)
    varies = np.ptp(values, axis=1) > 0
    return np.where(np.outer(varies, varies), r, 0)


def plain_change(values, labels, shares=None):
    shares = np.bincount(labels) / len(labels) if shares is None else shares
    pairs = np.triu_indices(len(values), 1)
    r = [plain_correlations(values[:, labels == label])[pairs] for label in range(len(shares))]
    classes = list(combinations(range(len(shares)), 2))
    squares = [np.mean((r[a] - r[b]) ** 2) for a, b in classes]
    return np.average(squares, weights=[shares[a] * shares[b] for a, b in classes])
