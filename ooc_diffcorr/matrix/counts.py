"""Counts, recovered from what is stored and thinned until the classes are alike.

Sampling noise weakens a correlation, and more so where counts are low. So a difference in depth,
or in a gene's level, makes a difference in correlation that no permutation can expose. Keeping
each count with some chance gives what shallower sequencing would have given, and so removes it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ooc_diffcorr.matrix.recognition import undo_log
from ooc_diffcorr.stats.alignment import GATE, clearly_differs
from ooc_diffcorr.stats.counting import thin
from ooc_diffcorr.stats.groups import group_sums
from ooc_diffcorr.stats.permutations import Permutations

_FITTING_ROUNDS = 20
# Standard errors. A smaller difference in level than usual must go, because a count's level sets
# its variance, which the gene test sees.
GATE_OF_THINNING = 2.0


@dataclass(frozen=True)
class Thinning:
    depths: np.ndarray  # before thinning, relative to the median
    chances: np.ndarray  # with which each sample keeps a count, so that the depths match
    scheme: Permutations
    # Hashes of the ids, so that the draws depend neither on blocks nor on the file's order.
    gene_keys: np.ndarray
    sample_keys: np.ndarray

    @property
    def identity(self) -> list[object]:
        keys = [self.gene_keys, self.sample_keys]
        return [self.depths, self.chances, self.scheme.identity, keys]

    @cached_property
    def _labels(self) -> np.ndarray:
        return self.scheme.observed

    def apply(self, counts: np.ndarray, genes: np.ndarray) -> None:
        """Thin, in place, the counts of the genes at these store positions."""
        by_class = np.ones((len(counts), self.scheme.labels.max() + 1))
        # Among many classes, some two would nearly always pass the lower gate.
        gate = GATE_OF_THINNING if by_class.shape[1] == 2 else GATE
        if (unlike := clearly_differs(counts / self.depths, self.scheme, gate)).any():
            levels = self._levels(counts[unlike])
            by_class[unlike] = levels.min(axis=1, keepdims=True) / levels
        elif self.chances.min() == 1:
            return
        thin(counts, self.chances, by_class, self._labels, self.gene_keys[genes], self.sample_keys)

    def _levels(self, counts: np.ndarray) -> np.ndarray:
        """Gene x class, in the model count = depth * stratum's level * class's level."""
        shape = int(self.scheme.strata.max()) + 1, int(self.scheme.labels.max()) + 1
        groups = self.scheme.strata[self.scheme.units] * shape[1] + self._labels
        n, totals, _ = group_sums(counts, groups, shape[0] * shape[1])
        size, depth, _ = group_sums(self.depths[None], groups, shape[0] * shape[1])
        totals = totals.reshape(-1, *shape)
        exposures = (n * depth / np.maximum(size, 1)).reshape(-1, *shape)
        levels = np.ones((len(counts), shape[1]))
        for _ in range(_FITTING_ROUNDS if shape[0] > 1 else 1):
            of_strata = _ratio(totals.sum(axis=2), (exposures * levels[:, None]).sum(axis=2))
            levels = _ratio(totals.sum(axis=1), (exposures * of_strata[..., None]).sum(axis=1))
        return np.maximum(levels, 1e-100)


def _ratio(total: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    return np.asarray(total / np.maximum(exposure, 1e-100))


@dataclass(frozen=True)
class Counting:
    """From stored values to whole counts."""

    log_base: float = 0.0
    one_count: np.ndarray | None = None  # its value in each sample, if they were normalised
    thinning: Thinning | None = None

    @property
    def identity(self) -> list[object]:
        return [self.log_base, self.one_count, self.thinning and self.thinning.identity]

    @property
    def unthinned(self) -> "Counting":
        return replace(self, thinning=None)

    def apply(self, values: np.ndarray, genes: np.ndarray) -> None:
        """In place, for the genes at these store positions."""
        undo_log(values, self.log_base)
        if self.one_count is not None:
            values /= self.one_count
        np.rint(values, out=values)
        if self.thinning is not None:
            self.thinning.apply(values, genes)
