"""Small data sets, and both tests written the slow, obvious way in float64."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

import ooc_diffcorr as odc
from ooc_diffcorr.matrix.design import make_design


def dataset(n_genes=30, sizes=(12, 15), seed=0, gaps=0.0, flipped=4):
    """Correlated genes, the first few of which turn against the others in class A."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    loadings = np.outer(rng.uniform(0, 2.5, n_genes), np.ones(len(labels)))
    loadings[:flipped] = np.where(labels == 0, -2.5, 2.5)
    values = 5 + loadings * rng.normal(size=len(labels)) + rng.normal(size=loadings.shape)
    values[rng.random(values.shape) < gaps] = np.nan
    return frames(values, labels)


def frames(values, labels, **columns):
    samples = [f"s{number}" for number in range(values.shape[1])]
    matrix = pd.DataFrame(values, [f"g{number}" for number in range(len(values))], samples)
    return matrix, pd.DataFrame({"class": np.array(list("ABCDEF"))[labels], **columns}, samples)


def codes(sheet):
    return pd.factorize(sheet["class"], sort=True)[0]


def all_pairs(matrix, sheet, **keywords):
    keywords = {"null": "normal", "top": 10**6} | keywords
    return odc.rank_pairs(matrix, "class", samples=sheet, **keywords).top(10**6)


def labellings(sheet, count, seed=0):
    """The package's own permutations, so that permutation results can be compared exactly."""
    return make_design(sheet, "class").permutations(seed).draw(0, count)


def pearson(x, y):
    return np.corrcoef(x, y)[0, 1]


def shared_correlation(x, y, correlate=pearson):
    both = ~np.isnan(x + y)
    x, y = x[both], y[both]
    if len(x) < 4 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return np.nan, len(x)
    return correlate(x, y), len(x)


def pair_table(values, labels, correlate=pearson, variance=1.0, lost=0):
    """Every testable pair, strongest first."""
    rows, classes = [], range(labels.max() + 1)
    for i, j in combinations(range(len(values)), 2):
        parts = [(values[i, labels == c], values[j, labels == c]) for c in classes]
        r, n = np.array([shared_correlation(x, y, correlate) for x, y in parts]).T
        if np.isnan(r).any() or (n - lost < 4).any():
            continue
        z, weight = np.arctanh(np.clip(r, -0.9999, 0.9999)), (n - 3 - lost) / variance
        if len(classes) == 2:
            statistic = (z[0] - z[1]) / np.sqrt((1 / weight).sum())
            pvalue = 2 * stats.norm.sf(abs(statistic))
        else:
            statistic = (weight * (z - np.average(z, weights=weight)) ** 2).sum()
            pvalue = stats.chi2.sf(statistic, len(classes) - 1)
        rows.append([f"g{i}", f"g{j}", *r, *n, statistic, pvalue])
    names = [f"{prefix}_{'ABCDEF'[c]}" for prefix in "rn" for c in classes]
    table = pd.DataFrame(rows, columns=["gene_a", "gene_b", *names, "statistic", "pvalue"])
    order = np.argsort(-table["statistic"].abs().round(11).to_numpy(float), kind="stable")
    return table.iloc[order].reset_index(drop=True)


def assert_same_pairs(found, expected, tolerance=1e-7):
    pd.testing.assert_frame_equal(
        found[expected.columns], expected, check_dtype=False, rtol=tolerance, atol=tolerance
    )


def fisher_d(values, labels):
    """|D| of all pairs, through pandas' pairwise-complete correlation."""
    z, variance = [], 0
    for part in (values[:, labels == 0], values[:, labels == 1]):
        seen = 1.0 * ~np.isnan(part)
        r = pd.DataFrame(part.T).corr(min_periods=4).to_numpy()
        z.append(np.arctanh(np.clip(r, -0.9999, 0.9999)))
        variance = variance + 1 / np.maximum(seen @ seen.T - 3, 1)
    d = (np.abs(z[0] - z[1]) / np.sqrt(variance))[np.triu_indices(len(values), 1)]
    return d[~np.isnan(d)]


def centred_by_class(values, labels):
    values = values.copy()
    for c in np.unique(labels):
        values[:, labels == c] -= np.nanmean(values[:, labels == c], axis=1, keepdims=True)
    return values


def score_matrix(values, score):
    if score == "distance":
        differences = np.ma.masked_invalid(values[:, None] - values[None])
        spread = differences.std(axis=2, ddof=1).filled(np.nan)
        return np.where(differences.count(axis=2) >= 2, spread, np.nan)
    if score == "covariance":
        return pd.DataFrame(values.T).cov(min_periods=2).to_numpy()
    r = pd.DataFrame(values.T).corr(min_periods=4).to_numpy(copy=True)
    np.fill_diagonal(r, 0)
    return np.arctanh(np.clip(r, -0.9999, 0.9999))


def gene_statistics(values, labels, n_trimmed, score="distance", subgroups=1):
    a, b = (
        np.array(
            [score_matrix(values[:, labels == c][:, k::subgroups], score) for k in range(subgroups)]
        )
        for c in (0, 1)
    )
    statistics = []
    for gene in range(len(values)):
        change = np.nan_to_num(np.abs(a[:, gene].mean(axis=0) - b[:, gene].mean(axis=0)))
        kept = np.argsort(change)[: len(values) - n_trimmed]
        x, y = a[:, gene, kept], b[:, gene, kept]
        statistics.append((2 * _apart(x, y) - _apart(x, x) - _apart(y, y)) / subgroups**2)
    return np.array(statistics)


def _apart(x, y):
    return np.sqrt(np.nansum((x[:, None] - y[None]) ** 2, axis=2)).sum()
