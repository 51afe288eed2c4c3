"""The job of setting each set's real change against those of permuted labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ooc_diffcorr.engine.cache import Cache, content_key
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.sets import kernel, layout
from ooc_diffcorr.sets.gene_space import StreamedChange
from ooc_diffcorr.sets.labellings import Labellings, contrast
from ooc_diffcorr.sets.source import Source, packed, united
from ooc_diffcorr.stats.permutations import Permutations

PERMUTED = "sets-permuted"
# A labelling that only renames the real classes must tie with them, despite float32.
_TIE_SHARE, _TIE_BELOW = 1e-4, 1e-9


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
            running = [StreamedChange(len(place), len(labels), shares) for place in places]
            for slab in prepared.slabs:
                values, labellings = self.source.read(genes, slab), self._labellings(labels, slab)
                for place, own in zip(places, running, strict=True):
                    own.add(values[place], labellings)
            yield from [own.total() for own in running]
            del running

    def _labellings(self, labels: np.ndarray, slab: slice) -> Labellings:
        return Labellings(labels[:, slab], self.design.units[slab], _shares(self.design))


def _shares(design: Design) -> np.ndarray:
    return design.sizes / design.n_samples


def targets(observed: np.ndarray, design: Design) -> np.ndarray:
    """What permuted changes must reach.

    Covariates cost the real classes degrees of freedom, but not mixtures of their residuals. So
    the real change is discounted by the chance differences that it has in excess.
    """
    weights, free = contrast(_shares(design)).diagonal(), design.sizes - 1
    discount = (weights / free).sum() / (weights / (free - design.lost)).sum()
    return np.asarray(observed * discount * (1 - _TIE_SHARE) - _TIE_BELOW)
