"""Counting exceedances in order, stopping once an answer is settled, and p-values.

A subject is what gets a p-value: a gene, or a set of genes. It stops as not significant at a set
number of exceedances (Besag and Clifford). It stops as significant at look k, counting from 0, if
it has had only k by then.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import special

# With so few distinct splits all of them are tried, so that every p-value is exact.
_ALWAYS_FINISHED = 2000
_PARTS = 4  # there is a look after each but the last of so many parts of the permutations
# Stopping at the first look may use this share of the error rate. The rest is for close cases.
_FIRST_LOOKS_SHARE = 0.4


def stopping_count(
    n_permutations: int, n_subjects: int, pfer: float, exhaustive: bool, least: int = 25
) -> int | None:
    """The exceedance at which a subject stops, since it then cannot be significant.

    A large p-value has a relative error of about 1 / sqrt(`least`).
    """
    if exhaustive and n_permutations <= _ALWAYS_FINISHED:
        return None
    return max(least, math.floor(pfer * (n_permutations + 1) / n_subjects) + 1)


def looks_for(n_permutations: int, level: float, exhaustive: bool) -> tuple[int, ...]:
    """After how many permutations a subject may stop, with a p-value well below `level`."""
    step = n_permutations // _PARTS
    if exhaustive or 1 / (step + 1) > _FIRST_LOOKS_SHARE * level:
        return ()
    return tuple(range(step, _PARTS * step, step))


@dataclass
class Exceedances:
    """For each subject and statistic: the permutations seen, and how many of them reached it."""

    shape: tuple[int, int]
    tested: np.ndarray  # the subjects that take part
    n_permutations: int
    stop_at: int | None
    exhaustive: bool
    looks: tuple[int, ...] = ()
    counts: np.ndarray = field(init=False)
    seen: np.ndarray = field(init=False)
    running: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.counts, self.seen = np.zeros((2, *self.shape), np.int64)
        self.running = np.ones(self.shape, bool)

    @property
    def _limit(self) -> int:
        return self.stop_at or self.n_permutations + 1

    @property
    def active(self) -> np.ndarray:
        """The subjects that are still being permuted."""
        return self.tested[self.running[self.tested].any(axis=1)]

    def next_look(self, position: int) -> int:
        return next((look for look in self.looks if look > position), self.n_permutations)

    def add(self, subjects: np.ndarray, packed: np.ndarray, length: int) -> None:
        """Their next `length` permutations, as subject x statistic x packed bits."""
        start = self.seen[subjects].max(initial=0)  # where all stand that are still running
        cuts = [look - start for look in self.looks if start < look < start + length]
        for reached in np.split(np.unpackbits(packed, axis=2, count=length), cuts, axis=2):
            self._count(subjects, reached)

    def _count(self, subjects: np.ndarray, reached: np.ndarray) -> None:
        running, before = self.running[subjects], self.counts[subjects]
        counts = before + running * np.count_nonzero(reached, axis=2)
        steps, stopping = running * reached.shape[2], running & (counts >= self._limit)
        totals = np.cumsum(reached[stopping], axis=1, dtype=np.int32)
        steps[stopping] = 1 + (totals >= (self._limit - before[stopping])[:, None]).argmax(axis=1)
        seen = self.seen[subjects] + steps
        for allowed, look in enumerate(self.looks):
            stopping |= (seen == look) & (counts <= allowed)
        self.counts[subjects], self.seen[subjects] = np.minimum(counts, self._limit), seen
        self.running[subjects] = running & ~stopping

    def work_left(self, position: int) -> float:
        """The expected number of subject-permutations still to do, for the progress bar."""
        least = self.counts[self.active].min(axis=1)
        until_stop = (self._limit - least) * position / np.maximum(least, 1e-9)
        ends = np.array([*self.looks, self.n_permutations])[np.minimum(least, len(self.looks))]
        return float(np.minimum(until_stop, ends - position).sum())

    def pvalues(self) -> np.ndarray:
        """Tested subject x statistic."""
        counts, seen = self.counts[self.tested], self.seen[self.tested]
        if self.exhaustive:  # the observed split is among those counted
            return np.maximum(counts, 1) / seen
        stopped = counts >= self._limit  # by its last permutation, which is therefore left out
        return _chance_of_no_more(counts - stopped, seen - stopped, self.looks)


def _chance_of_no_more(counts: np.ndarray, seen: np.ndarray, looks: tuple[int, ...]) -> np.ndarray:
    """The chance that a null subject has at most `counts` in `seen`, or stops at an earlier look.

    Its true p-value is uniform, so each count is as likely as any other.
    """
    chance, stops = (1 + counts) / (1 + seen), list[float]()
    for allowed, look in enumerate(looks):
        gone = sum(
            stop * _goes_on(k, looks[k], allowed - k, look - looks[k])
            for k, stop in enumerate(stops)
        )
        stops.append(float(1 / (look + 1) - gone))
        later = seen > look
        room, steps = counts[later] - allowed, seen[later] - look
        within = np.zeros(len(room))
        for more in range(room.max(initial=-1) + 1):
            can = (more <= room) & (more <= steps)
            within[can] += _goes_on(allowed, look, more, steps[can])
        # Those that stopped here are already counted, if they would have stayed within `counts`.
        chance[later] += stops[-1] * (1 - within)
    return np.asarray(chance)


def _goes_on(count: int, seen: int, more: int, steps: np.ndarray | int) -> np.ndarray:
    """A null subject's chance of `more` exceedances in further `steps`: the beta-binomial law."""
    a, b = count + 1, seen - count + 1
    ways = -np.log1p(steps) - special.betaln(more + 1, steps - more + 1)
    ratio = special.betaln(a + more, b + steps - more) - special.betaln(a, b)
    return np.asarray(np.exp(ways + ratio))
