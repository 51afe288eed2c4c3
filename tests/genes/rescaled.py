"""The gene test with partners at a common SD, written the slow, obvious way in float64."""

import numpy as np
import pandas as pd


def rescaled_statistics(values, labels, n_trimmed, score="distance", partners=None, own=True):
    """Without `own`, the tested gene too has its overall SD in each class."""
    partners = np.arange(len(values)) if partners is None else partners
    overall, scores = np.nanstd(values, axis=1, ddof=1), []
    for part in (values[:, labels == 0], values[:, labels == 1]):
        seen = 1 * ~np.isnan(part)
        r = np.nan_to_num(pd.DataFrame(part.T).corr().to_numpy())
        r[seen @ seen.T < 4] = np.nan
        sd = (pd.DataFrame(part.T).std().to_numpy() if own else overall)[:, None]
        covariance = r * sd * overall
        distance = np.sqrt(np.maximum(sd**2 + overall**2 - 2 * covariance, 0))
        scores.append(distance if score == "distance" else covariance)
    changes = np.nan_to_num((scores[0] - scores[1]) ** 2)
    np.fill_diagonal(changes, 0)
    kept = np.sort(changes[:, partners], axis=1)[:, : len(partners) - n_trimmed]
    return 2 * np.sqrt(kept.sum(axis=1))
