"""Regressing covariates out of genes."""

import numpy as np
from scipy import special

from ooc_diffcorr.stats import rows
from ooc_diffcorr.stats.alignment import GATE


def residuals(values: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Least-squares residuals on an intercept and the covariates, each gene on its own samples."""
    values = rows.centred(values)
    if not covariates.size:
        return values
    model = np.column_stack([np.ones(len(covariates)), covariates - covariates.mean(axis=0)])
    gaps = np.isnan(values)
    filled = np.where(gaps, 0, values)
    coefficients = filled @ np.linalg.pinv(model, rtol=1e-10).T
    for gene in np.flatnonzero(gaps.any(axis=1)):
        seen = ~gaps[gene]
        coefficients[gene] = np.linalg.lstsq(model[seen], filled[gene, seen], rcond=1e-10)[0]
    left = values - coefficients @ model.T
    # What is left of a gene that the covariates explain wholly is rounding noise.
    explained = rows.variance(left) <= 1e-20 * rows.variance(values)
    left[explained] *= 0
    return left


def clearly_explained(
    before: np.ndarray, after: np.ndarray, spans: list[slice], lost: np.ndarray
) -> np.ndarray:
    """An F-test of the covariates within classes, as strict as the gate on class differences.

    `after` holds the residuals, scaled so that each class's variance is unbiased.
    """
    free = np.array([rows.count(before[:, span]) - 1 for span in spans])
    sizes = np.array([[span.stop - span.start - 1] for span in spans])
    total = (free * [rows.variance(before[:, span]) for span in spans]).sum(axis=0)
    unscaled = free * (1 - lost[:, None] / sizes)
    left = (unscaled * [rows.variance(after[:, span]) for span in spans]).sum(axis=0)
    remaining = np.maximum(free.sum(axis=0) - lost.sum(), 1)
    critical = special.fdtri(lost.sum(), remaining, 1 - 2 * special.ndtr(-GATE))
    return np.asarray((total - left) * remaining > critical * left * lost.sum())
