"""Compiled steps on whole counts. They take genes x samples, with NaN for gaps."""

import math

import numpy as np

from ooc_diffcorr.stats.compiled import compiled

OVERDISPERSION = 0.1  # a count of mean m is taken to have the variance m + 0.1 m²
_LEAST_OVERDISPERSION = 0.01  # so that no gene, however steady, sets the depth alone
_MOST_COUNTED = 30  # kept counts; beyond this the binomial distribution is as good as normal


@compiled
def thin(
    counts: np.ndarray,
    by_sample: np.ndarray,
    by_class: np.ndarray,
    labels: np.ndarray,
    gene_keys: np.ndarray,
    sample_keys: np.ndarray,
) -> None:
    """In place, keep each count with the chance by_sample[sample] * by_class[gene, class].

    Which are kept depends on the keys of the gene and the sample, and on nothing else.
    """
    for i in range(len(counts)):
        row, own = counts[i], by_class[i]
        for j in range(len(row)):
            if row[j] > 0:
                chance = by_sample[j] * own[labels[j]]
                if chance < 1:
                    row[j] = _kept(row[j], chance, _mixed(gene_keys[i]) ^ sample_keys[j])


@compiled
def _kept(count: float, chance: float, key: np.uint64) -> float:
    """A binomial draw. It walks from one kept count to the next, so it costs what it keeps."""
    if count == 1:
        return 1.0 if _uniform(key, 0) < chance else 0.0
    if count * chance > _MOST_COUNTED:
        drawn = count * chance + _normal(key) * math.sqrt(count * chance * (1 - chance))
        return float(min(max(np.rint(drawn), 0), count))
    kept, passed, decay = 0, 0.0, math.log1p(-chance)
    while chance > 0:
        passed += 1 + np.floor(math.log1p(-_uniform(key, kept)) / decay)
        if passed > count:
            break
        kept += 1
    return float(kept)


@compiled
def normal_noise(gene_key: np.uint64, sample_keys: np.ndarray) -> np.ndarray:
    """A standard normal draw for each sample, which depends on the keys alone."""
    noise = np.empty(len(sample_keys))
    for j in range(len(noise)):
        noise[j] = _normal(_mixed(gene_key) ^ sample_keys[j])
    return noise


@compiled
def _normal(key: np.uint64) -> float:
    radius = math.sqrt(-2 * math.log1p(-_uniform(key, 0)))
    return radius * math.cos(2 * math.pi * _uniform(key, 1))


@compiled
def _uniform(key: np.uint64, draw: int) -> float:
    bits = _mixed(key + np.uint64(draw + 1) * np.uint64(0x9E3779B97F4A7C15))
    return float(bits >> np.uint64(11)) * 2.0**-53


@compiled
def _mixed(bits: np.uint64) -> np.uint64:
    """The last step of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.uint64(bits ^ (bits >> np.uint64(31)))


@compiled
def add_depth_sums(
    counts: np.ndarray,
    steady: np.ndarray,
    depths: np.ndarray,
    edges: np.ndarray,
    measured: bool,
    sums: np.ndarray,
) -> None:
    """Add to each sample's weighted counts, to what they are on average, and to its plain counts.

    The depth is the first sum over the second. A steady gene's weight is its mean over its
    variance in its worst class, so that neither a dominant gene nor a changed one sets the depth.
    That variance is `measured` about the `depths` so far, or else assumed.
    """
    weighted, expected, plain = sums[0], sums[1], sums[2]
    for i in range(len(counts)):
        row, dispersion = counts[i], 1.0
        for label in range(len(edges) - 1):
            span = slice(edges[label], edges[label + 1])
            dispersion = max(dispersion, _dispersion(row[span], depths[span], measured))
        weight = steady[i] / dispersion
        share = weight * _rate(row, depths)
        for j in range(len(row)):
            gap = math.isnan(row[j])
            weighted[j] += 0.0 if gap else weight * row[j]
            expected[j] += 0.0 if gap else share
            plain[j] += 0.0 if gap else row[j]


@compiled
def _rate(counts: np.ndarray, depths: np.ndarray) -> float:
    total = exposure = 0.0
    for j in range(len(counts)):
        gap = math.isnan(counts[j])
        total += 0.0 if gap else counts[j]
        exposure += 0.0 if gap else depths[j]
    return total / exposure if exposure > 0 else 0.0


@compiled
def _dispersion(counts: np.ndarray, depths: np.ndarray, measured: bool) -> float:
    """Variance over mean."""
    rate = _rate(counts, depths)
    mean = rate * depths.sum() / len(depths)
    if not measured or mean == 0:
        return float(1 + OVERDISPERSION * mean)
    squares = 0.0
    for j in range(len(counts)):
        squares += 0.0 if math.isnan(counts[j]) else (counts[j] - rate * depths[j]) ** 2
    return float(max(squares / (mean * len(counts)), 1 + _LEAST_OVERDISPERSION * mean))


@compiled
def to_pearson_residuals(counts: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """In place, each count's distance from what its depth predicts, in standard deviations.

    Returns each gene's share of samples without a count.
    """
    undetected = np.zeros(len(counts))
    for i in range(len(counts)):
        row, rate, n_zeros = counts[i], max(_rate(counts[i], depths), 1e-100), 0
        for j in range(len(row)):
            n_zeros += row[j] == 0
            mean = rate * depths[j]
            row[j] = (row[j] - mean) / math.sqrt(mean + OVERDISPERSION * mean * mean)
        undetected[i] = n_zeros / len(row)
    return undetected
