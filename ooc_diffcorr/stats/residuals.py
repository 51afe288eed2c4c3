"""Regressing covariates out of genes."""

import numpy as np

from ooc_diffcorr.stats import rows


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
