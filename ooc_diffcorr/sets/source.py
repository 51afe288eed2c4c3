"""Prepared genes, as the set test's tasks read them."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.sets.labellings import LEAST_VARIANCE

_LOADING = threading.Lock()


@dataclass(frozen=True)
class Source:
    prepared: Prepared
    kept: np.ndarray | None = None  # the genes that a process holds in memory, if it has room

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_values"}

    def read(self, genes: np.ndarray, slab: slice) -> np.ndarray:
        """Ascending prepared genes x samples, in float32. A gap takes the gene's mean, 0."""
        if self.kept is None:
            return self._load(genes, slab)
        with _LOADING:
            values = self._values
        return np.asarray(values[np.searchsorted(self.kept, genes), slab])

    @cached_property
    def _values(self) -> np.ndarray:
        assert self.kept is not None
        return self._load(self.kept, self.prepared.slabs[0])

    def _load(self, genes: np.ndarray, slab: slice) -> np.ndarray:
        values = self.prepared.load(slab, genes, np.float32, by_gene=True).T
        values[np.isnan(values)] = 0
        return values

    def class_correlations(
        self, sets: Sequence[np.ndarray], dtype: DTypeLike
    ) -> Iterator[list[np.ndarray]]:
        """For each real class in turn, the gene x gene r of each set, with a diagonal of 0."""
        genes, places = united(sets)
        for span in self.prepared.recipe.design.spans:
            sums = [np.zeros(len(own), dtype) for own in sets]
            products = [np.zeros((len(own), len(own)), dtype) for own in sets]
            for slab in self.prepared.slabs:
                if slab.start < span.stop and span.start < slab.stop:
                    inside = slice(max(span.start - slab.start, 0), span.stop - slab.start)
                    values = self.read(genes, slab)[:, inside]
                    for place, total, product in zip(places, sums, products, strict=True):
                        own = values[place].astype(dtype, copy=False)
                        total += own.sum(axis=1)
                        product += own @ own.T
            for total, product in zip(sums, products, strict=True):
                _to_correlations(product, total, span.stop - span.start)
            yield products


def _to_correlations(products: np.ndarray, sums: np.ndarray, n_samples: int) -> None:
    products -= np.outer(sums, sums / n_samples)
    spread = products.diagonal()
    scale = 1 / np.sqrt(np.where(spread > LEAST_VARIANCE * n_samples, spread, np.inf))
    products *= scale
    products *= scale[:, None]
    np.fill_diagonal(products, 0)


def united(sets: Sequence[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """All genes of these sets, and each set's places among them."""
    genes = np.unique(np.concatenate(sets))
    return genes, [np.searchsorted(genes, own) for own in sets]


def packed(costs: np.ndarray) -> list[slice]:
    """Runs of items that cost at most 1 together. A dearer item is on its own."""
    starts, load = [0], 0.0
    for number, cost in enumerate(costs.tolist()):
        if load and load + cost > 1:
            starts.append(number)
            load = 0.0
        load += cost
    return [slice(*ends) for ends in zip(starts, [*starts[1:], len(costs)], strict=True)]
