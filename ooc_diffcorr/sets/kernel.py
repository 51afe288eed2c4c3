"""A set's *change* under many labellings: the mean over its pairs of (r_A - r_B)².

Genes are standardised afresh within the classes of each labelling. There are two ways to the same
number. In gene space, one product gives each pair's sums for all labellings. In sample space,
with Z the standardised genes and K = ZᵀZ, the change is a weighted sum of the squares of K, so
that its cost is linear in genes. Values are float32 genes x samples, without gaps.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ooc_diffcorr.stats.compiled import compiled

# Prepared genes have variance 1. With less than this in a class, a gene is constant: its r is 0.
LEAST_VARIANCE = 1e-5
TILE_VALUES = 2**18  # few enough to stay in the processor's cache


def n_pairs(n_genes: int) -> int:
    return n_genes * (n_genes - 1) // 2


def contrast(shares: np.ndarray) -> np.ndarray:
    """The matrix C for which rᵀCr is the mean of (r_a - r_b)² over all pairs of classes.

    Two classes are weighted by the product of their `shares` of the samples.
    """
    return np.asarray((np.diag(shares) - np.outer(shares, shares)) * 2 / (1 - shares @ shares))


@dataclass(frozen=True)
class Labellings:
    """Some labellings of a run of samples."""

    labels: np.ndarray  # labelling x sample
    units: np.ndarray  # of each sample
    shares: np.ndarray  # of the real classes

    @cached_property
    def order(self) -> np.ndarray:
        """The samples, unit by unit."""
        return np.argsort(self.units, kind="stable")

    @cached_property
    def edges(self) -> np.ndarray:
        """Where each unit starts in `order`, and where the last one ends."""
        starts = np.unique(self.units[self.order], return_index=True)[1]
        return np.append(starts, len(self.units))

    @cached_property
    def membership(self) -> np.ndarray:
        """Unit x *column*: 1 if the unit counts in it. Sums come in the same columns.

        Each class but the last has a column for each labelling. The final column holds all units,
        and the last class is what the others leave of it.
        """
        of_units = self.labels[:, self.order[self.edges[:-1]]].T
        classes = [of_units == label for label in range(len(self.shares) - 1)]
        whole = np.ones((len(of_units), 1), bool)
        return np.ascontiguousarray(np.hstack([*classes, whole]), np.float32)

    @cached_property
    def _exact_membership(self) -> np.ndarray:
        return self.membership.astype(np.float64)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of samples in each column."""
        return np.asarray(np.diff(self.edges) @ self._exact_membership)

    @cached_property
    def _is_in_order(self) -> bool:
        return bool((np.diff(self.units) >= 0).all())

    def _by_unit(self, values: np.ndarray) -> np.ndarray:
        return values if self._is_in_order else values.take(self.order, axis=1)

    def moments(self, values: np.ndarray) -> np.ndarray:
        """(Sum, sum of squares) x gene x column."""
        exact = self._by_unit(values).astype(np.float64)
        powers = np.concatenate([exact, np.square(exact)])
        if len(self.membership) < len(self.units):
            powers = np.add.reduceat(powers, self.edges[:-1], axis=1)
        return np.reshape(powers @ self._exact_membership, (2, len(values), -1))

    def pair_sums(self, values: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Tiles of pair x column, each with the number of its first pair."""
        total, n_units = n_pairs(len(values)), len(self.membership)
        step = min(max(TILE_VALUES // max(self.membership.shape), 1), total)
        values = self._by_unit(values)
        products = np.empty((step, n_units), np.float32)
        sums = np.empty((step, self.membership.shape[1]), np.float32)
        for first in range(0, total, step):
            count = min(step, total - first)
            _unit_products(values, self.edges, first, products[:count])
            yield first, np.matmul(products[:count], self.membership, out=sums[:count])


def change(values: np.ndarray, labellings: Labellings) -> np.ndarray:
    """One set's change under each labelling, by the cheaper way."""
    n_genes, n_samples = values.shape
    if n_samples**2 < labellings.membership.shape[0] * n_genes * (len(labellings.shares) - 1):
        return in_sample_space(values, labellings)
    return in_gene_space(values, labellings)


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


def in_gene_space(values: np.ndarray, labellings: Labellings) -> np.ndarray:
    tiles = labellings.pair_sums(values)
    return _from_sums(tiles, labellings.moments(values), labellings.sizes, labellings.shares)


class StreamedChange:
    """Gene space, for samples that come a slab at a time."""

    def __init__(self, n_genes: int, n_labellings: int, shares: np.ndarray) -> None:
        n_columns = n_labellings * (len(shares) - 1) + 1
        self._shares, self._sizes = shares, np.zeros(n_columns)
        self._moments = np.zeros((2, n_genes, n_columns))
        self._sums = np.zeros((n_pairs(n_genes), n_columns), np.float32)

    def add(self, values: np.ndarray, labellings: Labellings) -> None:
        self._sizes += labellings.sizes
        self._moments += labellings.moments(values)
        for first, tile in labellings.pair_sums(values):
            self._sums[first : first + len(tile)] += tile

    def total(self) -> np.ndarray:
        return _from_sums(iter([(0, self._sums)]), self._moments, self._sizes, self._shares)


def _from_sums(
    tiles: Iterator[tuple[int, np.ndarray]],
    moments: np.ndarray,
    sizes: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    offsets, scales = _terms(moments, sizes, len(shares))
    totals, weights = np.zeros(scales.shape[2]), shares.astype(np.float32)
    for first, sums in tiles:
        _add_variances(sums, first, offsets, scales, weights, totals)
    return np.asarray(totals * 2 / (1 - shares @ shares) / n_pairs(len(scales)))


@compiled
def _pair_at(number: int) -> tuple[int, int]:
    """Pairs are numbered (1, 0), (2, 0), (2, 1), (3, 0)..."""
    i = int((1 + math.sqrt(1.5 + 8 * number)) / 2)
    return i, number - i * (i - 1) // 2


@compiled
def _unit_products(values: np.ndarray, edges: np.ndarray, first: int, out: np.ndarray) -> None:
    """Pair x unit: the sum of the two genes' products over the unit's samples."""
    i, j = _pair_at(first)
    for pair in range(len(out)):
        if out.shape[1] == values.shape[1]:
            for sample in range(out.shape[1]):
                out[pair, sample] = values[i, sample] * values[j, sample]
        else:
            for unit in range(out.shape[1]):
                total = np.float32(0)
                # Unsigned, so that the loop needs no test for negative indices.
                for at in range(np.uint64(edges[unit]), np.uint64(edges[unit + 1])):
                    total += values[i, at] * values[j, at]
                out[pair, unit] = total
        i, j = (i + 1, 0) if j + 1 == i else (i, j + 1)


@compiled
def _terms(moments: np.ndarray, sizes: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Offsets and scales, as gene x class x labelling: r = sum x scales - offsets, multiplied."""
    count = (len(sizes) - 1) // (n_classes - 1)
    offsets = np.empty((moments.shape[1], n_classes, count), np.float32)
    scales = np.empty_like(offsets)
    for gene in range(len(offsets)):
        for labelling in range(count):
            left = sizes[-1], moments[0, gene, -1], moments[1, gene, -1]
            for label in range(n_classes):
                n, total, squares = left
                if label < n_classes - 1:
                    at = label * count + labelling
                    n, total, squares = sizes[at], moments[0, gene, at], moments[1, gene, at]
                    left = left[0] - n, left[1] - total, left[2] - squares
                spread = squares - total * total / n
                scale = 1 / math.sqrt(spread) if spread > LEAST_VARIANCE * n else 0.0
                scales[gene, label, labelling] = scale
                offsets[gene, label, labelling] = scale * total / math.sqrt(n)
    return offsets, scales


@compiled
def _add_variances(
    sums: np.ndarray,
    first: int,
    offsets: np.ndarray,
    scales: np.ndarray,
    shares: np.ndarray,
    totals: np.ndarray,
) -> None:
    """For each labelling, add up the variance of r between the classes, over a tile's pairs."""
    last, count = len(shares) - 1, len(totals)
    rest, base = np.empty(count, np.float32), np.empty(count, np.float32)
    mean = np.empty(count, np.float32)
    i, j = _pair_at(first)
    for pair in range(len(sums)):
        rest[:], mean[:] = sums[pair, -1], 0
        for label in range(last):
            own = sums[pair, label * count : (label + 1) * count]
            for at in range(count):
                rest[at] -= own[at]
        # From the last class's r, since the classes' r may be far closer to each other than to 0.
        for at in range(count):
            scaled = rest[at] * scales[i, last, at] * scales[j, last, at]
            base[at] = scaled - offsets[i, last, at] * offsets[j, last, at]
        for label in range(last):
            own, share = sums[pair, label * count : (label + 1) * count], shares[label]
            for at in range(count):
                scaled = own[at] * scales[i, label, at] * scales[j, label, at]
                step = scaled - offsets[i, label, at] * offsets[j, label, at] - base[at]
                mean[at] += share * step
                totals[at] += share * step * step
        for at in range(count):
            totals[at] -= mean[at] * mean[at]
        i, j = (i + 1, 0) if j + 1 == i else (i, j + 1)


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
