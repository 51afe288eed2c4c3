"""The tasks of the gene test, and their cache entries."""

import threading
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Counted
from ooc_diffcorr.genes.kernel import Statistic
from ooc_diffcorr.genes.layout import Layout
from ooc_diffcorr.stats import rows
from ooc_diffcorr.stats.panel import Panel
from ooc_diffcorr.stats.permutations import Permutations

OBSERVED, PERMUTED = "genes-observed", "genes-permuted"
_TYPICAL_GENES = 255
_LOADING = threading.Lock()


@dataclass(frozen=True)
class GeneJob:
    prepared: Prepared
    null: Prepared  # what is permuted: the same genes and, without covariates, the same values
    statistic: Statistic
    permutations: Permutations
    layout: Layout
    # What a permuted statistic must reach (gene x trim) and each gene's SD, once observed.
    targets: np.ndarray | None = None
    sd: np.ndarray | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_panel"}

    @property
    def n_genes(self) -> int:
        return len(self.prepared.genes)

    @cached_property
    def observed_base(self) -> str:
        return content_key(
            self.prepared.digest, astuple(self.statistic), self.permutations.observed
        )

    @property
    def cache(self) -> Cache:
        return self.prepared.cache

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_genes, len(self.statistic.trims)

    @cached_property
    def permuted_entries(self) -> tuple[str, str]:
        scheme, lost = self.permutations.identity, self.prepared.recipe.design.lost
        return PERMUTED, content_key(self.observed_base, self.null.digest, scheme, lost)

    def reaches(self, subjects: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Labelling x gene x trim: whether the statistic reaches the gene's target."""
        assert self.targets is not None and self.sd is not None
        found = [
            self.statistic.reaches(
                self.panel, own, labels, self.targets[own], self.sd[own], self.layout.rows
            )
            for own in self.panels_of(subjects)
        ]
        return np.concatenate(found, axis=1)

    @property
    def panel(self) -> Panel:
        """All genes, shared by a process's tasks: as observed until there are targets."""
        with _LOADING:
            return self._panel

    @cached_property
    def _panel(self) -> Panel:
        prepared = self.prepared if self.targets is None else self.null
        plain = prepared.panel(np.arange(self.n_genes))
        if self.statistic.score != "distance":
            return plain
        middle = max(self.n_genes - _TYPICAL_GENES, 0) // 2
        typical = plain.genes[middle : middle + _TYPICAL_GENES]
        levels = [rows.median(prepared.load(slab, typical, np.float64)) for slab in plain.slabs]
        level = np.nan_to_num(np.concatenate(levels))[:, None]

        def load(samples: slice, genes: np.ndarray, dtype: DTypeLike) -> np.ndarray:
            # Distances ignore what all genes share, and float32 cancels less without it.
            values = prepared.load(samples, genes, np.promote_types(dtype, prepared.dtype))
            return np.subtract(values, level[samples], out=values).astype(dtype, copy=False)

        return Panel(load, plain.genes, plain.slabs, plain.has_gaps)

    def panels_of(self, genes: np.ndarray) -> list[np.ndarray]:
        return np.array_split(genes, -(-len(genes) // self.layout.rows))


def observed_runs(job: GeneJob, tested: np.ndarray) -> list[np.ndarray]:
    step = max(job.layout.rows, 384)
    return np.split(tested, range(step, len(tested), step))


def observed_key(job: GeneJob, genes: np.ndarray) -> str:
    return content_key(job.observed_base, genes)


def observe(job: GeneJob, genes: np.ndarray) -> Counted:
    """The observed statistic and the standard deviation of some genes."""

    def compute() -> Arrays:
        labels, panels = job.permutations.observed, job.panels_of(genes)
        values = [job.statistic.values(job.panel, chosen, labels) for chosen in panels]
        own = job.panel.take(genes)
        squares = sum(
            np.nansum(np.square(own.values(slab, np.float64)), axis=0) for slab in own.slabs
        )
        return {"statistic": np.concatenate(values), "sd": np.sqrt(squares / len(labels))}

    entry, fresh = job.prepared.cache.fetch(OBSERVED, observed_key(job, genes), compute)
    return Counted(entry, fresh, not fresh)
