"""The permuted pairs on the grid, and how far another seed could move their count."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

from ooc_diffcorr.pairs.scanning import trimmed
from ooc_diffcorr.stats.histogram import lower_edge

# Labellings are dealt into this many lots, whose counts differ by chance alone.
N_LOTS = 32
_COARSE = 64  # bins in one of a lot's
# The tail's slope is measured between these counts. The normal's, of log p against t², is 0.5.
_WELL_COUNTED, _BARELY_COUNTED, _LEAST_SLOPE = 1000, 10, 0.55


@dataclass(frozen=True)
class Null:
    """The pairs of some blocks, summed over some permutations."""

    histogram: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    lots: np.ndarray = field(default_factory=lambda: np.zeros((N_LOTS, 1), np.int64))

    @classmethod
    def of(cls, histograms: np.ndarray, first_lot: int) -> "Null":
        """From labelling x bin. The labellings go to consecutive lots."""
        histogram = trimmed(histograms.sum(axis=0, dtype=np.int64))
        edges = np.arange(0, len(histogram), _COARSE)
        coarse = np.add.reduceat(histograms[:, : len(histogram)], edges, axis=1, dtype=np.int64)
        coarse[:, 0] -= histograms[:, 0]  # the untestable pairs
        lots = np.zeros((N_LOTS, len(edges)), np.int64)
        np.add.at(lots, (first_lot + np.arange(len(coarse))) % N_LOTS, coarse)
        return cls(histogram, lots)

    def __add__(self, other: "Null") -> "Null":
        return Null(
            add_histograms(self.histogram, other.histogram), add_histograms(self.lots, other.lots)
        )

    def __sub__(self, part: "Null") -> "Null":
        rest = self + Null(-part.histogram, -part.lots)
        return Null(trimmed(rest.histogram), rest.lots)

    def bound(self, tail: np.ndarray, probability: float) -> np.ndarray:
        """A confidence bound on the expected `tail`, the count in each bin or above it.

        Permuted pairs come in clumps, so this is the Poisson bound for the number of clumps.
        """
        sizes = self._clump_sizes()
        size = sizes[np.minimum(np.arange(len(tail)) // _COARSE, len(sizes) - 1)]
        # Most bins repeat another's count, and the quantile is dear.
        counts, where = np.unique(tail / size + (probability > 0.5), return_inverse=True)
        return size * np.where(counts > 0, special.gammaincinv(counts, probability), 0)[where]

    def extended_bound(self, tail: np.ndarray, probability: float) -> np.ndarray:
        """A lower `bound`, carried on past the last few pairs, where counting says too little.

        The tail is taken to fall as fast as it did before them, and faster than the normal's.
        """
        bound, squares = self.bound(tail, probability), lower_edge(np.arange(len(tail))) ** 2
        first, last = (np.count_nonzero(tail >= n) - 1 for n in (_WELL_COUNTED, _BARELY_COUNTED))
        if 0 < first < last:
            slope = np.log(tail[first] / tail[last]) / (squares[last] - squares[first])
            fall = np.exp(-max(slope, _LEAST_SLOPE) * (squares[last:] - squares[last]))
            bound[last:] = np.maximum(bound[last:], bound[last] * fall)
        return bound

    def _clump_sizes(self) -> np.ndarray:
        """The variance over the mean of each coarse bin's tail, from the spread between lots."""
        tails = np.cumsum(self.lots[:, ::-1], axis=1)[:, ::-1]
        total, n_lots = np.maximum(tails.sum(axis=0), 1), np.count_nonzero(tails[:, 0])
        expected = tails[:, :1] / total[0] * tails.sum(axis=0)
        variance = np.square(tails - expected).sum(axis=0) * n_lots / max(n_lots - 1, 1)
        return np.maximum(variance / total, 1)


def add_histograms(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    size = max(a.shape[-1], b.shape[-1])
    return padded(a, size) + padded(b, size)


def padded(histogram: np.ndarray, size: int) -> np.ndarray:
    out = np.zeros((*histogram.shape[:-1], size), np.int64)
    out[..., : histogram.shape[-1]] = histogram
    return out
