"""Conversions kept in the cache, and the stores derived from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr.engine.cache import Cache, content_key
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store import Store
from ooc_diffcorr.matrix.store_format import FORMAT_VERSION, check_size
from ooc_diffcorr.matrix.store_writer import InfiniteValueError, StoreWriter
from ooc_diffcorr.readers.source import Labels, Source


@dataclass(frozen=True)
class Conversion:
    store: Store
    labels: Labels

    @classmethod
    def of(cls, store: Store) -> "Conversion":
        return cls(store, Labels(**store.labels()))


def converted(cache: Cache, content: Any, name: str, opener: Callable[[], Source]) -> Conversion:
    """The cached conversion of `content`, made now if it is missing or damaged."""
    url = cache.locate("stores", content_key("store", FORMAT_VERSION, content), "zarr")
    try:
        store = Store.open(url)
        store.verify()
        return Conversion.of(store)
    except UserError:
        pass
    source = opener()
    labels = source.labels
    if not labels.samples:
        raise UserError(f"{name} has no columns of numbers. Give a matrix of genes by samples.")
    check_size(len(labels.genes), len(labels.samples), name)
    with StoreWriter(url) as writer:
        try:
            source.write(writer)
        except InfiniteValueError as error:
            raise UserError(
                f"{name}: the value of {labels.genes[error.gene]!r} in "
                f"{labels.samples[error.sample]!r} is infinite, as the log of zero is. "
                "Replace infinities with NA, or take logs after adding 1."
            ) from None
        if not labels.genes:
            raise UserError(f"{name} has no data rows. Give a matrix of genes by samples.")
        return Conversion(writer.finish(vars(labels)), labels)


def transposed(old: Conversion, cache: Cache, name: str) -> Conversion:
    labels = Labels(old.labels.samples, old.labels.genes, notes=old.labels.notes, oriented=True)

    def write(writer: StoreWriter) -> None:
        writer.write_samples(_Sliced(old.store), old.store.dtype)

    content = ["transposed", old.store.digest]
    return replace(converted(cache, content, name, lambda: Source(labels, write)), labels=labels)


@dataclass(frozen=True)
class _Sliced:
    store: Store

    @property
    def shape(self) -> tuple[int, int]:
        return self.store.n_genes, self.store.n_samples

    def __getitem__(self, where: tuple[slice, slice]) -> np.ndarray:
        return self.store.read(*(np.arange(part.start, part.stop) for part in where))


def collapsed(old: Conversion, how: str, cache: Cache, name: str) -> Conversion:
    """One row for each gene id, in order of first appearance."""
    codes, ids = pd.factorize(np.array(old.labels.symbols or old.labels.genes, object))
    labels = replace(old.labels, genes=ids.tolist(), symbols=None)

    def write(writer: StoreWriter) -> None:
        dtype = old.store.dtype if how == "max-mean" else np.float64
        writer.write_genes(_collapsed_slabs(old.store, codes, how), old.store.n_samples, dtype)

    content = ["collapsed", old.store.digest, codes, how]
    return replace(converted(cache, content, name, lambda: Source(labels, write)), labels=labels)


def _collapsed_slabs(store: Store, codes: np.ndarray, how: str) -> Iterator[np.ndarray]:
    step = max(1, 4_000_000 // store.n_samples)
    for first in range(0, codes.max() + 1, step):
        rows = np.flatnonzero((codes >= first) & (codes < first + step))
        values = pd.DataFrame(store.read(rows), dtype=np.float64)
        if how == "max-mean":
            best = values.mean(axis=1).fillna(-np.inf).groupby(codes[rows]).idxmax()
            yield values.to_numpy()[best.to_numpy()]
        else:
            groups = values.groupby(codes[rows])
            yield (groups.mean() if how == "mean" else groups.sum(min_count=1)).to_numpy()
