"""Labellings of the samples, in the forms that the kernels take, and the terms that those share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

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

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        return values if self._is_in_order else values.take(self.order, axis=1)

    def moments(self, values: np.ndarray) -> np.ndarray:
        """(Sum, sum of squares) x gene x column."""
        exact = self.by_unit(values).astype(np.float64)
        powers = np.concatenate([exact, np.square(exact)])
        if len(self.membership) < len(self.units):
            powers = np.add.reduceat(powers, self.edges[:-1], axis=1)
        return np.reshape(powers @ self._exact_membership, (2, len(values), -1))
