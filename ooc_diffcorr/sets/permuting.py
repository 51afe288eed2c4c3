"""Permuting the labels until every set's answer is settled."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ooc_diffcorr.analysis.rounds import permute_until_settled
from ooc_diffcorr.engine.cache import Cache, content_key
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.sets import kernel, layout
from ooc_diffcorr.sets.source import Source, packed, united
from ooc_diffcorr.stats.exceedances import Exceedances
from ooc_diffcorr.stats.permutations import Permutations

PERMUTED = "sets-permuted"
# A labelling that only renames the real classes must tie with them, despite float32.
_TIE_SHARE, _TIE_BELOW = 1e-4, 1e-9
_MANY_SETS = 1000
_SEEDS_A_STAGE = 2**64


@dataclass(frozen=True)
class SetJob:
    source: Source
    sets: list[np.ndarray]  # ascending prepared genes
    permutations: Permutations
    targets: np.ndarray | None = None  # what a permuted change must reach, once observed

    @property
    def design(self) -> Design:
        return self.source.prepared.recipe.design

    @property
    def cache(self) -> Cache:
        return self.source.prepared.cache

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sets), 1

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([len(genes) for genes in self.sets])

    @cached_property
    def permuted_entries(self) -> tuple[str, str]:
        members = [np.concatenate(self.sets), self.sizes, self.targets]
        return PERMUTED, content_key(
            self.source.prepared.digest, members, self.permutations.identity
        )

    def reaches(self, subjects: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Labelling x set x 1: whether the change reaches the set's target."""
        assert self.targets is not None
        return np.asarray(self.changes(subjects, labels) >= self.targets[subjects])[:, :, None]

    def changes(self, subjects: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Labelling x set."""
        streamed = len(self.source.prepared.slabs) > 1
        step = layout.labellings_at_once(self.design, self.sizes.max() if streamed else 0)
        compute = self._streamed if streamed else self._in_memory
        parts = np.split(labels, range(step, len(labels), step))
        return np.vstack([np.column_stack([*compute(subjects, part)]) for part in parts])

    def _in_memory(self, subjects: np.ndarray, labels: np.ndarray) -> Iterator[np.ndarray]:
        (slab,) = self.source.prepared.slabs
        labellings = self._labellings(labels, slab)
        for run in packed(self.sizes[subjects] * slab.stop / layout.VALUES_AT_ONCE):
            genes, places = united([self.sets[number] for number in subjects[run]])
            values = self.source.read(genes, slab)
            yield from (kernel.change(values[place], labellings) for place in places)

    def _streamed(self, subjects: np.ndarray, labels: np.ndarray) -> Iterator[np.ndarray]:
        sizes, prepared, shares = self.sizes[subjects], self.source.prepared, _shares(self.design)
        sums = sizes * (sizes + 7) / 2 * (len(labels) * (len(shares) - 1) + 1)
        costs = np.maximum(
            sums / layout.SUMS_AT_ONCE, sizes * prepared.slab / layout.VALUES_AT_ONCE
        )
        for run in packed(costs):
            genes, places = united([self.sets[number] for number in subjects[run]])
            running = [kernel.StreamedChange(len(place), len(labels), shares) for place in places]
            for slab in prepared.slabs:
                values, labellings = self.source.read(genes, slab), self._labellings(labels, slab)
                for place, own in zip(places, running, strict=True):
                    own.add(values[place], labellings)
            yield from [own.total() for own in running]
            del running

    def _labellings(self, labels: np.ndarray, slab: slice) -> kernel.Labellings:
        return kernel.Labellings(labels[:, slab], self.design.units[slab], _shares(self.design))


def _shares(design: Design) -> np.ndarray:
    return design.sizes / design.n_samples


def targets(observed: np.ndarray, design: Design) -> np.ndarray:
    """What permuted changes must reach.

    Covariates cost the real classes degrees of freedom, but not mixtures of their residuals. So
    the real change is discounted by the chance differences that it has in excess.
    """
    weights, free = kernel.contrast(_shares(design)).diagonal(), design.sizes - 1
    discount = (weights / free).sum() / (weights / (free - design.lost)).sum()
    return np.asarray(observed * discount * (1 - _TIE_SHARE) - _TIE_BELOW)


@dataclass(frozen=True)
class Schedule:
    """When a set stops being permuted."""

    n_sets: int
    fdr: float
    most: int  # permutations
    exhaustive: bool

    @property
    def stop_at(self) -> int | None:
        """A set stops once this many permutations have reached it (Besag and Clifford)."""
        if self.exhaustive and self.most <= 2000:
            return None
        return 25 if self.n_sets <= _MANY_SETS else 10

    def enough(self, n_active: int) -> int:
        """After this many permutations, `n_active` sets that have not stopped are significant.

        They would be so even if every further permutation reached them. Stopping here therefore
        gives the findings of the whole run, and keeps its FDR.
        """
        if self.stop_at is None or self.exhaustive:
            return self.most
        needed = math.ceil(self.stop_at * self.n_sets / (self.fdr * n_active))
        # Few sets can afford finer p-values than their significance needs.
        return min(max(needed, 1000 if self.n_sets <= _MANY_SETS else 0), self.most)


def permute(job: SetJob, schedule: Schedule, runner: Runner) -> Exceedances:
    """In stages, whose ends depend on the counts alone. Each has random labellings of its own."""
    subjects = np.arange(len(job.sets))
    tally = Exceedances(job.shape, subjects, 0, schedule.stop_at, schedule.exhaustive)
    # A batch is at most a third of its stage.
    longest = max(3 * layout.LABELS_AT_ONCE // job.design.n_samples, 32)
    done, scheme, active = 0, job.permutations, subjects
    while len(active) and done < schedule.enough(len(active)):
        end = min(max(schedule.enough(len(active)), done + done // 4), schedule.most)
        tally.n_permutations = end if schedule.exhaustive else min(end - done, longest)
        permute_until_settled(replace(job, permutations=scheme), tally, runner)
        done, active = done + tally.n_permutations, tally.active
        scheme = replace(scheme, seed=scheme.seed + _SEEDS_A_STAGE)
    return tally
