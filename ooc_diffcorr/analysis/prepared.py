"""Prepared genes, kept in the cache as bands of genes by slabs of samples.

A band's key comes from the store and the recipe. Its digest comes from the prepared numbers
themselves, and is what the tests' blocks are keyed on: they can never outlive their input.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.analysis.recipe import Dropped, Recipe
from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.matrix.store import Store
from ooc_diffcorr.stats.panel import Panel, aligned

KIND = "prepared"
_JOINED_BYTES = 2**22
BYTES_PER_ID = 300  # a gene's id and symbol as Python text, in a few indexes and tables


@dataclass(frozen=True)
class Band:
    """Genes from one band of the store, or from a few small ones."""

    asked: np.ndarray  # store positions
    key: str
    genes: np.ndarray  # those of `asked` that can be tested
    digest: str = ""  # empty until prepared
    has_gaps: bool = False
    dropped: Dropped = field(default_factory=dict)


def merged(some: Iterable[Dropped]) -> Dropped:
    parts: dict[str, list[np.ndarray]] = {}
    for dropped in some:
        for reason, genes in dropped.items():
            parts.setdefault(reason, []).append(genes)
    return {reason: np.concatenate(genes) for reason, genes in parts.items()}


def split_genes(store: Store, genes: np.ndarray, most: int) -> list[np.ndarray]:
    """Ascending store positions, cut between the store's bands and into runs of at most `most`."""
    runs = np.split(genes, np.flatnonzero(np.diff(genes // _joined_size(store, most))) + 1)
    return [run[start : start + most] for run in runs for start in range(0, len(run), most)]


def _joined_size(store: Store, most: int) -> int:
    """Small bands are joined: their steps are so short that threads only queue for the GIL."""
    size = store.band_size
    while most % (2 * size) == 0 and 2 * size * store.n_samples * 8 <= _JOINED_BYTES:
        size *= 2
    return size


def preparation_memory(store: Store, n_samples: int, most: int) -> int:
    # The float64 values, and up to six temporaries of their size in the recipe's dearest step.
    return 7 * 8 * min(_joined_size(store, most), store.n_genes) * n_samples


@dataclass(frozen=True)
class Prepared:
    """The testable genes of all bands, numbered from 0 in the order of the bands."""

    recipe: Recipe
    cache: Cache
    slab: int  # samples read at once
    bands: tuple[Band, ...] = ()

    @classmethod
    def plan(
        cls, recipe: Recipe, cache: Cache, slab: int, runs: Sequence[np.ndarray]
    ) -> "Prepared":
        store, common = recipe.expression.store, content_key(recipe.identity, slab)
        bands = []
        for run in runs:
            first, last = run[[0, -1]] // store.band_size
            stored = store.band_digests[first : last + 1]
            bands.append(Band(run, content_key(common, stored, run - first * store.band_size), run))
        return cls(recipe, cache, slab, tuple(bands))

    def build(self, runner: Runner) -> "Prepared":
        bands = runner.map("Preparing genes", Prepared._built, self, range(len(self.bands)))
        return replace(self, bands=tuple(bands))

    def peek(self) -> "Prepared":
        """As far as the cache has it. Other bands are taken to keep all their genes."""
        return replace(self, bands=tuple(self._recalled(band) or band for band in self.bands))

    @cached_property
    def genes(self) -> np.ndarray:
        """The store position of each prepared gene."""
        return np.concatenate([band.genes for band in self.bands])

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each band starts among the prepared genes, and where the last one ends."""
        return np.cumsum([0, *(len(band.genes) for band in self.bands)])

    @cached_property
    def digest(self) -> str:
        return content_key([band.digest for band in self.bands])

    @property
    def dropped(self) -> Dropped:
        return merged(band.dropped for band in self.bands)

    @property
    def dtype(self) -> np.dtype:
        # Many samples of float32 input would double on disk, for no gain in accuracy.
        stored = self.recipe.expression.store.dtype
        return stored if self.recipe.design.n_samples > 4096 else np.dtype(np.float64)

    @property
    def bytes_to_write(self) -> int:
        missing = sum(len(band.genes) for band in self.bands if not band.digest)
        return missing * self.recipe.design.n_samples * self.dtype.itemsize

    @cached_property
    def slabs(self) -> list[slice]:
        n = self.recipe.design.n_samples
        return [slice(start, min(start + self.slab, n)) for start in range(0, n, self.slab)]

    def panel(self, genes: np.ndarray, by_gene: bool = False) -> Panel:
        """A panel on ascending prepared genes."""
        has_gaps = any(band.has_gaps for band in self.bands_of(genes))
        return Panel(partial(self.load, by_gene=by_gene), genes, self.slabs, has_gaps)

    def bands_of(self, genes: np.ndarray) -> list[Band]:
        return [self.bands[number] for number, _ in self._cuts(genes)]

    def digests_of(self, genes: range) -> list[str]:
        """Those of a run of whole bands."""
        first, stop = (
            bisect_right(self.starts, genes.start) - 1,
            bisect_left(self.starts, genes.stop),
        )
        return [band.digest for band in self.bands[first:stop]]

    def load(
        self, samples: slice, genes: np.ndarray, dtype: DTypeLike, by_gene: bool = False
    ) -> np.ndarray:
        """One slab of ascending prepared genes, as samples x genes.

        With `by_gene`, each gene's values lie side by side in memory, as listed pairs read them.
        """
        shape = samples.stop - samples.start, len(genes)
        out = aligned(shape[::-1], dtype).T if by_gene else aligned(shape, dtype)
        cuts = self._cuts(genes)
        keys = [content_key(self.bands[number].key, samples.start) for number, _ in cuts]
        for (number, place), found in zip(cuts, self.cache.load_all(KIND, keys), strict=True):
            # A piece that is not found was lost or damaged since it was prepared.
            piece = found["values"] if found else self._prepare(self.bands[number])[1][:, samples].T
            whole = place.stop - place.start == piece.shape[1]
            out[:, place] = piece if whole else piece.take(genes[place] - self.starts[number], 1)
        return out

    def _cuts(self, genes: np.ndarray) -> list[tuple[int, slice]]:
        edges = np.searchsorted(genes, self.starts)
        return [(n, slice(edges[n], edges[n + 1])) for n in np.flatnonzero(np.diff(edges)).tolist()]

    def _built(self, number: int) -> Band:
        band = self.bands[number]
        return self._recalled(band) or _described(band, self._prepare(band)[0])

    def _recalled(self, band: Band) -> Band | None:
        record = self.cache.load(KIND, band.key)
        return None if record is None else _described(band, record)

    def _prepare(self, band: Band) -> tuple[Arrays, np.ndarray]:
        kept, values, dropped = self.recipe.apply(band.asked)
        values = values.astype(self.dtype, copy=False)
        for slab in self.slabs:
            piece = np.ascontiguousarray(values[:, slab].T)
            self.cache.save(KIND, content_key(band.key, slab.start), {"values": piece})
        # By their place in the band, since the same band may lie elsewhere in another store.
        places = {why: np.searchsorted(band.asked, own).tolist() for why, own in dropped.items()}
        facts = [content_key(values), bool(np.isnan(values).any()), places]
        record = {"kept": kept, "facts": np.frombuffer(json.dumps(facts).encode(), np.uint8)}
        self.cache.save(KIND, band.key, record)
        return record, values


def _described(band: Band, record: Arrays) -> Band:
    digest, has_gaps, places = json.loads(record["facts"].tobytes())
    genes = band.asked[record["kept"]]
    dropped = {reason: band.asked[own] for reason, own in places.items()}
    return Band(band.asked, band.key, genes, digest, has_gaps, dropped)
