"""Relabellings of the samples. Number i depends only on the design, the seed and i."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Permutations:
    """Shuffles class labels among whole units, within strata."""

    labels: np.ndarray  # class of each unit, int8
    strata: np.ndarray  # stratum of each unit
    units: np.ndarray  # unit of each sample
    seed: int
    exhaustive: bool = False  # go through each distinct split of two classes once

    @property
    def observed(self) -> np.ndarray:
        return self.labels[self.units]

    @property
    def identity(self) -> list[object]:
        """All that the sequence depends on, for cache keys."""
        return [self.labels, self.strata, self.units, self.seed, self.exhaustive]

    @cached_property
    def of_units(self) -> "Permutations":
        """The same permutations, with a class for each unit in place of each sample."""
        return replace(self, units=np.arange(len(self.labels)))

    @cached_property
    def _table(self) -> np.ndarray:
        """The number of units in each stratum and class."""
        table = np.zeros((self.strata.max() + 1, int(self.labels.max()) + 1), np.int64)
        np.add.at(table, (self.strata, self.labels), 1)
        return table

    @cached_property
    def n_distinct(self) -> float:
        """How many different labellings there are; infinite if too many to matter."""
        count = 1
        for row in self._table.tolist():
            for position, size in enumerate(row):
                before = sum(row[:position])
                if min(size, before) > 40:
                    return math.inf
                count *= math.comb(before + size, size)
            if count > 1e15:
                return math.inf
        return count

    @property
    def n_equivalent(self) -> int:
        """How many labellings only rename the observed classes, and so tie with them."""
        alike = np.unique(self._table, axis=1, return_counts=True)[1]
        return math.prod(math.factorial(count) for count in alike)

    @property
    def n_splits(self) -> float:
        """How many labellings differ by more than the classes' names."""
        return self.n_distinct / self.n_equivalent

    def at_most(self, count: int) -> tuple["Permutations", int]:
        """Every distinct split if there are no more than `count`, otherwise `count` random ones."""
        if self.n_distinct <= count:
            return replace(self, exhaustive=True), int(self.n_distinct)
        return self, count

    def draw(self, start: int, stop: int) -> np.ndarray:
        """Labellings `start` to `stop`, as an int8 array of labelling x sample."""
        if self.exhaustive:
            labels = np.stack([self._split(number) for number in range(start, stop)])
        else:
            size = int(np.clip(2**14 // len(self.labels), 1, 64))
            first = start // size
            pages = [self._page(page, size) for page in range(first, -(-stop // size))]
            labels = np.concatenate(pages)[start - first * size : stop - first * size]
        return labels.take(self.units, axis=1)

    def draw_series(self, series: int, start: int, stop: int) -> np.ndarray:
        """`draw`, from one of many independent series. Series 0 is that of `draw` itself."""
        if series == 0:
            return self.draw(start, stop)
        bits = np.random.PCG64(np.random.SeedSequence(self.seed, spawn_key=[series]))
        rng = np.random.Generator(bits.advance(start * len(self.labels)))
        labels = np.concatenate([self._shuffled(rng, 1) for _ in range(start, stop)])
        return labels.take(self.units, axis=1)

    def _page(self, number: int, size: int) -> np.ndarray:
        return self._shuffled(np.random.default_rng([self.seed, number]), size)

    def _shuffled(self, rng: np.random.Generator, count: int) -> np.ndarray:
        noise = rng.random((count, len(self.labels)))
        labels = np.empty(noise.shape, np.int8)
        in_order = np.argsort(self.strata, kind="stable")
        labels[:, in_order] = self.labels[np.argsort(self.strata + noise, axis=1)]
        return labels

    @cached_property
    def _stride(self) -> int:
        # Early stopping needs any run of splits to be a fair sample of them all.
        stride = max(1, round(self.n_distinct * (math.sqrt(5) - 1) / 2))
        while math.gcd(stride, int(self.n_distinct)) > 1:
            stride += 1
        return stride

    def _split(self, number: int) -> np.ndarray:
        rank = (number + 1) * self._stride % int(self.n_distinct)
        labels = np.ones(len(self.labels), np.int8)
        for stratum, (wanted, others) in enumerate(self._table.tolist()):
            rank, own = divmod(rank, math.comb(wanted + others, wanted))
            for passed, unit in enumerate(np.flatnonzero(self.strata == stratum), start=1):
                if wanted == 0:
                    break
                with_it = math.comb(self._table[stratum].sum() - passed, wanted - 1)
                if own < with_it:
                    labels[unit], wanted = 0, wanted - 1
                else:
                    own -= with_it
        return labels
