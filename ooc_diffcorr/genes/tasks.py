"""The tasks of the gene test, and their cache entries."""

import threading
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.engine.runner import Counted
from ooc_diffcorr.genes.kernel import Statistic
from ooc_diffcorr.genes.layout import Layout
from ooc_diffcorr.genes.schedule import Cell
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

    @cached_property
    def _permuted_base(self) -> str:
        lost = self.prepared.recipe.design.lost
        return content_key(self.observed_base, self.null.digest, self.permutations.identity, lost)

    def cell_key(self, cell: Cell) -> str:
        return content_key(self._permuted_base, cell.start, cell.first_gene)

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


def permute(job: GeneJob, cell: Cell) -> Counted:
    """Which permutations of a cell reach the observed statistic, as gene x trim x packed bits.

    The entry keeps every gene ever asked of the cell, and how far each has got.
    """
    length, key = cell.stop - cell.start, job.cell_key(cell)
    genes, done, reached = _widened(job, job.prepared.cache.load(PERMUTED, key), cell)
    wanted = np.searchsorted(genes, cell.genes)
    behind = np.unique(done[wanted][done[wanted] < length])
    for start in behind.tolist():
        labels = job.permutations.draw(cell.start + start, cell.stop)
        for chosen in job.panels_of(wanted[done[wanted] == start]):
            assert job.targets is not None and job.sd is not None
            own = genes[chosen]
            found = job.statistic.reaches(
                job.panel, own, labels, job.targets[own], job.sd[own], job.layout.rows
            )
            reached[chosen, :, start:length], done[chosen] = found.transpose(1, 2, 0), length
    if fresh := len(behind) > 0:
        entry = {"genes": genes, "done": done, "reached": np.packbits(reached, axis=2)}
        job.prepared.cache.save(PERMUTED, key, entry)
    return Counted([np.packbits(reached[wanted, :, :length], axis=2)], fresh, not fresh)


def recall(job: GeneJob, cell: Cell) -> np.ndarray | None:
    """What `permute` would return, if the cache holds all of it."""
    entry = job.prepared.cache.load(PERMUTED, job.cell_key(cell))
    if entry is None:
        return None
    finished = entry["genes"][entry["done"] >= cell.stop - cell.start]
    return permute(job, cell).value[0] if np.isin(cell.genes, finished).all() else None


def _widened(job: GeneJob, entry: Arrays | None, cell: Cell) -> tuple[np.ndarray, ...]:
    """An entry's genes, progress and bits, with room for what the cell now asks."""
    genes = cell.genes if entry is None else np.union1d(cell.genes, entry["genes"])
    length = max(cell.stop - cell.start, 0 if entry is None else 8 * entry["reached"].shape[2])
    done = np.zeros(len(genes), np.int64)
    reached = np.zeros((len(genes), len(job.statistic.trims), length), bool)
    if entry is not None:
        known = np.searchsorted(genes, entry["genes"])
        done[known] = entry["done"]
        reached[known] = np.unpackbits(entry["reached"], axis=2, count=length)
    return genes, done, reached
