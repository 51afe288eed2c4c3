"""A set's change from its pairs' sums, which one product gives for all labellings."""

import math
from collections.abc import Iterator

import numpy as np

from ooc_diffcorr.sets.labellings import LEAST_VARIANCE, TILE_VALUES, Labellings, n_pairs
from ooc_diffcorr.stats.compiled import compiled


def in_gene_space(values: np.ndarray, labellings: Labellings) -> np.ndarray:
    tiles = _pair_sums(values, labellings)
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
        for first, tile in _pair_sums(values, labellings):
            self._sums[first : first + len(tile)] += tile

    def total(self) -> np.ndarray:
        return _from_sums(iter([(0, self._sums)]), self._moments, self._sizes, self._shares)


def _pair_sums(values: np.ndarray, labellings: Labellings) -> Iterator[tuple[int, np.ndarray]]:
    """Tiles of pair x column, each with the number of its first pair."""
    total, n_units = n_pairs(len(values)), len(labellings.membership)
    step = min(max(TILE_VALUES // max(labellings.membership.shape), 1), total)
    values = labellings.by_unit(values)
    products = np.empty((step, n_units), np.float32)
    sums = np.empty((step, labellings.membership.shape[1]), np.float32)
    for first in range(0, total, step):
        count = min(step, total - first)
        _unit_products(values, labellings.edges, first, products[:count])
        yield first, np.matmul(products[:count], labellings.membership, out=sums[:count])


def _from_sums(
    tiles: Iterator[tuple[int, np.ndarray]],
    moments: np.ndarray,
    sizes: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    offsets, scales = _terms(moments, sizes, len(shares))
    totals, weights = np.zeros(scales.shape[2]), shares.astype(np.float32)
    add = _add_variances_of_two if len(shares) == 2 else _add_variances
    for first, sums in tiles:
        add(sums, first, offsets, scales, weights, totals)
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
def _add_variances_of_two(
    sums: np.ndarray,
    first: int,
    offsets: np.ndarray,
    scales: np.ndarray,
    shares: np.ndarray,
    totals: np.ndarray,
) -> None:
    """`_add_variances` for two classes, in one pass."""
    squares = np.zeros(len(totals), np.float32)  # of one gene's pairs
    i, j = _pair_at(first)
    for pair in range(len(sums)):
        both = sums[pair, -1]
        for at in range(len(totals)):
            a = sums[pair, at] * scales[i, 0, at] * scales[j, 0, at]
            b = (both - sums[pair, at]) * scales[i, 1, at] * scales[j, 1, at]
            a -= offsets[i, 0, at] * offsets[j, 0, at]
            b -= offsets[i, 1, at] * offsets[j, 1, at]
            squares[at] += (a - b) * (a - b)
        i, j = (i + 1, 0) if j + 1 == i else (i, j + 1)
        if j == 0 or pair == len(sums) - 1:
            for at in range(len(totals)):
                totals[at] += shares[0] * shares[1] * squares[at]
                squares[at] = 0
