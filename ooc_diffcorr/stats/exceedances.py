"""Counting exceedances in order, stopping early (Besag and Clifford), and p-values.

A subject is what gets a p-value: a gene, or a set of genes.
"""

import math
from dataclasses import dataclass, field

import numpy as np

_LEAST_EXCEEDANCES = 25
# With so few distinct splits all of them are tried, so that every p-value is exact.
_ALWAYS_FINISHED = 2000


def stopping_count(
    n_permutations: int, n_subjects: int, pfer: float, exhaustive: bool
) -> int | None:
    """The exceedance at which a subject stops, since it then cannot be significant."""
    if exhaustive and n_permutations <= _ALWAYS_FINISHED:
        return None
    return max(_LEAST_EXCEEDANCES, math.floor(pfer * (n_permutations + 1) / n_subjects) + 1)


@dataclass
class Exceedances:
    """For each subject and statistic: the permutations seen, and how many of them reached it."""

    shape: tuple[int, int]
    tested: np.ndarray  # the subjects that take part
    n_permutations: int
    stop_at: int | None
    exhaustive: bool
    counts: np.ndarray = field(init=False)
    seen: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.counts, self.seen = np.zeros((2, *self.shape), np.int64)

    @property
    def _limit(self) -> int:
        return self.stop_at or self.n_permutations + 1

    @property
    def active(self) -> np.ndarray:
        """The subjects that are still being permuted."""
        return self.tested[(self.counts[self.tested] < self._limit).any(axis=1)]

    def add(self, subjects: np.ndarray, packed: np.ndarray, length: int) -> None:
        """Their next `length` permutations, as subject x statistic x packed bits."""
        before, reached = (
            self.counts[subjects],
            np.bitwise_count(packed).sum(axis=2, dtype=np.int64),
        )
        running = before < self._limit
        steps = np.where(running, length, 0)
        stopping = running & (before + reached >= self._limit)
        totals = np.cumsum(np.unpackbits(packed[stopping], axis=1), axis=1, dtype=np.int32)
        steps[stopping] = 1 + (totals >= (self._limit - before[stopping])[:, None]).argmax(axis=1)
        self.counts[subjects] = np.minimum(before + reached, self._limit)
        self.seen[subjects] += steps

    def work_left(self, position: int) -> float:
        """The expected number of subject-permutations still to do, for the progress bar."""
        least = self.counts[self.active].min(axis=1)
        until_stop = (self._limit - least) * position / np.maximum(least, 1e-9)
        remaining = self.n_permutations - position
        return float(np.minimum(until_stop, remaining).sum())

    def pvalues(self) -> np.ndarray:
        """Tested subject x statistic."""
        counts, seen = self.counts[self.tested], self.seen[self.tested]
        if self.exhaustive:  # the observed split is among those counted
            return np.maximum(counts, 1) / seen
        return np.where(counts >= self._limit, counts / seen, (1 + counts) / (1 + seen))
