"""The prepared genes and their partners, as a task loads them."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.genes.layout import Layout
from ooc_diffcorr.genes.sources import FromSamples, FromUnits, Source
from ooc_diffcorr.genes.statistic import Comparison
from ooc_diffcorr.stats import rows
from ooc_diffcorr.stats.panel import Loader, Panel, aligned

_TYPICAL_GENES = 255
_PANEL_STREAM = 2**31  # random numbers that no page of permutations uses


def choose_partners(prepared: Prepared, count: int, seed: int) -> np.ndarray:
    """Random prepared genes. Leaving a gene out of the analysis changes at most one of them."""
    rng = np.random.default_rng([seed, _PANEL_STREAM])
    lots = rng.random(prepared.genes.max() + 1)[prepared.genes]
    return np.sort(np.argsort(lots)[:count])


@dataclass(frozen=True)
class Inputs:
    """One view of the genes. It is loaded on first use, and shared by a process's tasks."""

    prepared: Prepared
    partners: np.ndarray  # ascending prepared genes
    layout: Layout
    # Take away what all genes of a sample share. Distances between genes at their own SDs ignore
    # it, and float32 cancels less without it.
    levelled: bool = False
    sd: np.ndarray | None = None  # of each gene, once surveyed
    scale: float = 1.0  # what the values are divided by
    run: np.ndarray | None = None  # the only genes that are tested, if sums are taken by unit
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        own = self.prepared, self.partners, self.layout, self.levelled
        return Inputs, (*own, self.sd, self.scale, self.run)

    def surveyed(self, runner: Runner, scale: float | None = None) -> "Inputs":
        """With each gene's SD, and by default a scale near the typical one.

        float32 then has room for any values, and a power of two changes none of their digits.
        """
        counts, squares = runner.reduce("Measuring genes", _survey, self, self.prepared.slabs)
        sd = np.sqrt(squares / (counts - 1))  # prepared genes are centred
        return replace(self, sd=sd, scale=scale or float(2 ** np.round(np.log2(np.median(sd)))))

    @cached_property
    def key(self) -> str:
        return content_key(self.prepared.digest, self.partners)

    @property
    def comparison(self) -> Comparison:
        assert self.sd is not None
        with self._lock:
            return Comparison(self._source, self.sd / self.scale, self.partners)

    def release(self) -> None:
        vars(self).pop("_source", None)
        vars(self).pop("_level", None)

    @property
    def _has_panel(self) -> bool:
        return len(self.partners) < len(self.prepared.genes)

    @cached_property
    def _source(self) -> Source:
        everyone = np.arange(len(self.prepared.genes))
        genes = self._panel(self.prepared.load, everyone if self.run is None else self.run)
        partners = self._panel(self._load_partners, self.partners)
        if self.run is not None:
            return FromUnits.of(genes, partners, self.prepared.recipe.design.units)
        return FromSamples(genes, partners if self._has_panel else genes, self.layout.rows)

    def _panel(self, read: Loader, genes: np.ndarray) -> Panel:
        level, scale, stored = self._level, self.scale, self.prepared.dtype

        def load(samples: slice, genes: np.ndarray, dtype: DTypeLike) -> np.ndarray:
            values = read(samples, genes, np.promote_types(dtype, stored))
            if level is not None:
                values -= level[samples, None]
            if scale != 1:
                values /= scale
            return values.astype(dtype, copy=False)

        return replace(self.prepared.panel(genes), load=load)

    @cached_property
    def _level(self) -> np.ndarray | None:
        if not self.levelled:
            return None
        prepared = self.prepared
        middle = max(len(prepared.genes) - _TYPICAL_GENES, 0) // 2
        typical = np.arange(len(prepared.genes))[middle : middle + _TYPICAL_GENES]
        levels = [rows.median(prepared.load(slab, typical, np.float64)) for slab in prepared.slabs]
        return np.nan_to_num(np.concatenate(levels))

    def _load_partners(self, samples: slice, genes: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        if not self._has_panel:
            return self.prepared.load(samples, genes, dtype)
        gathered, columns = self._gathered(samples), np.searchsorted(self.partners, genes)
        values = aligned((len(gathered), len(genes)), dtype)
        values[:] = gathered if len(genes) == len(self.partners) else gathered[:, columns]
        return values

    def _gathered(self, samples: slice) -> np.ndarray:
        """A panel is spread over all bands, so it has cache entries of its own."""

        def gather() -> Arrays:
            return {"values": self.prepared.load(samples, self.partners, self.prepared.dtype)}

        key = content_key(self.key, samples.start, samples.stop)
        return self.prepared.cache.fetch("genes-partners", key, gather)[0]["values"]


def _survey(inputs: Inputs, samples: slice) -> np.ndarray:
    """Each gene's number of values in a slab, and their sum of squares."""
    prepared = inputs.prepared

    def compute() -> Arrays:
        sums = np.zeros((2, len(prepared.genes)))
        for start, stop in zip(prepared.starts, prepared.starts[1:], strict=False):
            squares = np.square(prepared.load(samples, np.arange(start, stop), np.float64))
            sums[:, start:stop] = rows.count(squares.T), np.nansum(squares, axis=0)
        if inputs._has_panel:  # here once, and not in many tasks at the same time
            inputs._gathered(samples)
        return {"sums": sums}

    key = content_key(inputs.key, samples.start, samples.stop)
    return prepared.cache.fetch("genes-survey", key, compute)[0]["sums"]
