"""Conversions kept in the cache, and the stores derived from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ooc_diffcorr.engine.cache import Cache, content_key
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store import Store
from ooc_diffcorr.matrix.store_format import FORMAT_VERSION, check_size
from ooc_diffcorr.matrix.store_writer import InfiniteValueError, NoSamplesError, StoreWriter
from ooc_diffcorr.readers.source import GENES_IN_ROWS, SAMPLES_IN_ROWS, Labels, Source

# Raise this whenever the same input would be converted differently.
_READERS_VERSION = 2


@dataclass(frozen=True)
class Conversion:
    store: Store
    labels: Labels
    assumed: str | None = None  # as in Source

    @classmethod
    def of(cls, store: Store) -> "Conversion":
        return cls(store, Labels(**store.labels()))


def _never() -> bool:
    return False


@dataclass(frozen=True)
class Converter:
    """Turns one input, called `name` in messages, into stores in a cache."""

    cache: Cache
    name: str
    orientation: str | None = None
    reuse: bool = True  # off in a scratch cache, where reading an input for its key is wasted

    def convert(
        self, content: object, opener: Callable[[], Source], has_changed: Callable[[], bool]
    ) -> Conversion:
        """The cached conversion of `content`, made now if it is missing or damaged."""
        key = content_key("store", FORMAT_VERSION, _READERS_VERSION, content)
        url = self.cache.locate("stores", key, "zarr")
        try:
            store = Store.open(url)
            store.verify()
            return Conversion.of(store)
        except UserError:
            pass
        return self._write(self.cache.reserve("stores", key, "zarr"), opener(), has_changed)

    def convert_opened(
        self, content: object, source: Source, has_changed: Callable[[], bool]
    ) -> Conversion:
        """The same, for a source that may have chosen among its input's columns."""
        found = self.convert([content, source.choice], lambda: source, has_changed)
        return replace(found, assumed=source.assumed)

    def convert_values(
        self, content: object, source: Source, has_changed: Callable[[], bool] = _never
    ) -> Conversion:
        """The same, for a source whose labels are at hand and whose `content` is its values."""
        return self.convert_opened([content, vars(source.labels)], source, has_changed)

    def transposed(self, old: Conversion) -> Conversion:
        labels = replace(old.labels, genes=old.labels.samples, table={}, symbols=None)
        labels.samples, labels.lies = old.labels.symbols or old.labels.genes, GENES_IN_ROWS

        def write(writer: StoreWriter) -> None:
            writer.write_samples(_Sliced(old.store), old.store.dtype)

        return self.convert_values(["transposed", old.store.digest], Source(labels, write))

    def collapsed(self, old: Conversion, how: str) -> Conversion:
        """One row for each gene id, in order of first appearance."""
        codes, ids = pd.factorize(np.array(old.labels.symbols or old.labels.genes, object))
        labels = replace(old.labels, genes=ids.tolist(), symbols=None)

        def write(writer: StoreWriter) -> None:
            dtype = old.store.dtype if how == "max-mean" else np.float64
            writer.write_genes(_collapsed_pieces(old.store, codes, how), old.store.n_samples, dtype)

        content = ["collapsed", old.store.digest, codes, how]
        return self.convert_values(content, Source(labels, write))

    def _write(self, url: str, source: Source, has_changed: Callable[[], bool]) -> Conversion:
        labels, name = source.labels, self.name

        def check_limits() -> None:
            shape = len(labels.genes), len(labels.samples)
            flipped = self.orientation == SAMPLES_IN_ROWS and labels.lies is None
            check_size(shape[flipped], shape[not flipped], name)

        check_limits()
        with StoreWriter(url, after_piece=check_limits) as writer:
            try:
                source.write(writer)
            except NoSamplesError:
                raise UserError(
                    f"{name} has no columns of numbers. Give a matrix of genes by samples."
                ) from None
            except InfiniteValueError as error:
                raise UserError(
                    f"{name}: the value of {labels.genes[error.gene]!r} in "
                    f"{labels.samples[error.sample]!r} is infinite, as the log of zero is. "
                    "Replace infinities with NA, or take logs after adding 1."
                ) from None
            if has_changed():
                raise UserError(
                    f"{name} changed while it was being read. Try again once it is complete."
                )
            if not labels.genes:
                raise UserError(f"{name} has no data rows with an id. Give each gene one.")
            return Conversion(writer.finish(vars(labels)), labels)


def store_source(store: Store) -> Source:
    """For copying a store that will not stay where it is."""
    starts = range(0, store.n_genes, store.band_size)
    bands = (store.read(np.arange(at, min(at + store.band_size, store.n_genes))) for at in starts)
    return Source(
        Labels(**store.labels()),
        lambda writer: writer.write_genes(bands, store.n_samples, store.dtype),
    )


@dataclass(frozen=True)
class _Sliced:
    store: Store

    @property
    def shape(self) -> tuple[int, int]:
        return self.store.n_genes, self.store.n_samples

    def __getitem__(self, where: tuple[slice, slice]) -> np.ndarray:
        return self.store.read(*(np.arange(part.start, part.stop) for part in where))


def _collapsed_pieces(store: Store, codes: np.ndarray, how: str) -> Iterator[np.ndarray]:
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
