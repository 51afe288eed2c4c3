"""A set's change at a cost that is linear in its genes.

With Z the standardised genes and K = ZᵀZ, samples x samples, it is a weighted sum of K's squares.
"""

import numpy as np

from ooc_diffcorr.sets.labellings import LEAST_VARIANCE, TILE_VALUES, Labellings, contrast, n_pairs
from ooc_diffcorr.stats.compiled import compiled


def in_sample_space(values: np.ndarray, labellings: Labellings) -> np.ndarray:
    (n_genes, n_samples), labels = values.shape, labellings.labels
    by_sample, weights = np.ascontiguousarray(values.T), contrast(labellings.shares)
    step = min(max(TILE_VALUES // (n_samples * max(values.shape)), 1), len(labels))
    scores = np.empty((step, n_samples, n_genes), np.float32)
    grams = np.empty((step, n_samples, n_samples), np.float32)
    totals = np.zeros(len(labels))
    for first in range(0, len(labels), step):
        own, out = labels[first : first + step], totals[first : first + step]
        z, gram = scores[: len(own)], grams[: len(own)]
        _standardise(by_sample, own, weights, z, out)
        np.matmul(z, z.transpose(0, 2, 1), out=gram)
        _add_squares(gram, own, weights, out)
    return totals / (2 * n_pairs(n_genes))


@compiled
def _standardise(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray, out: np.ndarray, totals: np.ndarray
) -> None:
    """Centre samples x genes within each class, at unit length, for each labelling.

    A gene with itself is no pair, so what it will add is taken from `totals` here.
    """
    (n_samples, n_genes), n_classes = values.shape, len(weights)
    means = np.empty((n_classes, n_genes), np.float32)
    scales, sizes = np.empty_like(means), np.empty(n_classes, np.float32)
    for number in range(len(labels)):
        means[:], scales[:], sizes[:] = 0, 0, 0
        for sample in range(n_samples):
            sizes[labels[number, sample]] += 1
        for sample in range(n_samples):
            label = labels[number, sample]
            mean, share = means[label], np.float32(1) / sizes[label]
            for gene in range(n_genes):
                mean[gene] += share * values[sample, gene]
        for sample in range(n_samples):
            mean, squares = means[labels[number, sample]], scales[labels[number, sample]]
            for gene in range(n_genes):
                step = values[sample, gene] - mean[gene]
                squares[gene] += step * step
        for label in range(n_classes):
            scale, least = scales[label], np.float32(LEAST_VARIANCE) * sizes[label]
            for gene in range(n_genes):
                inverse = np.float32(1) / np.sqrt(scale[gene])
                scale[gene] = inverse if scale[gene] > least else np.float32(0)
        for sample in range(n_samples):
            mean, scale = means[labels[number, sample]], scales[labels[number, sample]]
            for gene in range(n_genes):
                out[number, sample, gene] = (values[sample, gene] - mean[gene]) * scale[gene]
        for a in range(n_classes):
            for b in range(n_classes):
                varying = 0
                for gene in range(n_genes):
                    varying += (scales[a, gene] > 0) & (scales[b, gene] > 0)
                totals[number] -= weights[a, b] * varying


@compiled
def _add_squares(
    grams: np.ndarray, labels: np.ndarray, weights: np.ndarray, totals: np.ndarray
) -> None:
    """For each labelling, add the squares of K, each weighted by its two samples' classes."""
    n_samples = labels.shape[1]
    by_sample = np.empty((len(weights), n_samples))
    for number in range(len(labels)):
        for label in range(len(weights)):
            for sample in range(n_samples):
                by_sample[label, sample] = weights[label, labels[number, sample]]
        total = 0.0
        for sample in range(n_samples):
            weight = by_sample[labels[number, sample]]
            for other in range(n_samples):
                value = np.float64(grams[number, sample, other])
                total += weight[other] * value * value
        totals[number] += total
