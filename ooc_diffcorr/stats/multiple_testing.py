"""Adjusting for many tests."""

from functools import cache

import numpy as np

LAMBDAS = np.arange(1, 20) / 20
_MIN_TESTS_FOR_PI0 = 1000
_MIN_PI0 = 0.1


def benjamini_hochberg(pvalues: np.ndarray) -> np.ndarray:
    """Adjusted p-values. NaN is not a test: it is not counted, and stays NaN."""
    from statsmodels.stats.multitest import multipletests

    adjusted, tested = np.full(len(pvalues), np.nan), ~np.isnan(pvalues)
    if tested.any():
        adjusted[tested] = multipletests(pvalues[tested], method="fdr_bh")[1]
    return adjusted


def running_minimum(values: np.ndarray, beyond: float = 1.0) -> np.ndarray:
    """For each position, the least of the values from there on and of `beyond`."""
    return np.minimum(np.minimum.accumulate(values[::-1])[::-1], beyond)


def storey_pi0(at_least: np.ndarray, n_tests: int) -> float:
    """The share of true nulls, from the counts of p-values at or above each of `LAMBDAS`."""
    if n_tests < _MIN_TESTS_FOR_PI0:
        return 1.0
    estimate = float(spline_weights() @ (at_least / (n_tests * (1 - LAMBDAS))))
    return 1.0 if estimate < _MIN_PI0 else min(estimate, 1.0)


@cache
def spline_weights() -> np.ndarray:
    """A natural cubic smoothing spline with 3 degrees of freedom, read at its last point."""
    n = len(LAMBDAS)
    curvature = np.diff(np.eye(n), 2, axis=0)
    overlap = (4 * np.eye(n - 2) + np.eye(n - 2, k=1) + np.eye(n - 2, k=-1)) / 6
    roughness, shapes = np.linalg.eigh(curvature.T @ np.linalg.solve(overlap, curvature))
    low, high = 1e-3, 1e6
    for _ in range(60):  # the degrees of freedom fall as the penalty grows
        penalty = np.sqrt(low * high)
        shrinkage = 1 / (1 + penalty * roughness)
        low, high = (penalty, high) if shrinkage.sum() > 3 else (low, penalty)
    return (shapes[-1] * shrinkage) @ shapes.T
