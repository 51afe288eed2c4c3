"""Passes over the matrix that give a few numbers for each sample."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import numpy as np

from ooc_diffcorr.analysis.prepared import preparation_memory
from ooc_diffcorr.engine.memory import fit
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.matrix.store import Store

Job = TypeVar("Job")
Value = TypeVar("Value")

_HELD = 32  # numbers for each sample: those of the job, and of results waiting to be combined
_ENOUGH_VALUES, _ENOUGH_GENES = 2**24, 512
_GENES_PER_TASK = 128  # with very many samples a band has so few that its result is as large


@dataclass(frozen=True)
class Passes:
    """Tasks depend on the store alone, so that sums are always taken in the same order."""

    runner: Runner
    tasks: list[list[np.ndarray]]

    @classmethod
    def over(cls, store: Store, n_samples: int, runner: Runner, step: int = 1) -> "Passes":
        """Over every `step`-th band."""
        size, genes = store.band_size, np.arange(store.n_genes)
        bands = [genes[start : start + size] for start in range(0, len(genes), size * step)]
        count = max(_GENES_PER_TASK // size, 1)
        memory = preparation_memory(store, n_samples, size)
        budget = fit(runner.budget, [None], lambda _: (memory, _HELD * 8 * n_samples))[1]
        tasks = [bands[start : start + count] for start in range(0, len(bands), count)]
        return cls(runner.within(budget), tasks)

    @classmethod
    def over_some(cls, store: Store, n_samples: int, runner: Runner) -> "Passes":
        """For what a sample of the genes tells well enough. A small matrix is read whole."""
        enough = max(_ENOUGH_VALUES // n_samples, _ENOUGH_GENES)
        return cls.over(store, n_samples, runner, max(store.n_genes // enough, 1))

    def reduce(
        self,
        label: str,
        function: Callable[[Job, np.ndarray], Value],
        job: Job,
        combine: Callable[[Value, Value], Value] = operator.add,
    ) -> Value:
        """`function(job, genes)` of all bands, combined."""
        return self.runner.reduce(label, _of_bands, (function, job, combine), self.tasks, combine)


def _of_bands(
    work: tuple[Callable[[Job, np.ndarray], Value], Job, Callable[[Value, Value], Value]],
    bands: list[np.ndarray],
) -> Value:
    function, job, combine = work
    return reduce(combine, (function(job, genes) for genes in bands))
