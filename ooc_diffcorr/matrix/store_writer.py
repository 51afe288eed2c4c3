"""Streams pieces of a matrix into a store, in bounded memory."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import DTypeLike

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix import store_format as layout
from ooc_diffcorr.matrix.store import Store

PIECE_BYTES = 128_000_000


class InfiniteValueError(UserError):
    """Says where, so that a caller who knows the ids can name them."""

    def __init__(self, gene: int, sample: int) -> None:
        super().__init__(f"The value in row {gene + 1}, column {sample + 1} is infinite.")
        self.gene, self.sample = gene, sample


class NoSamplesError(UserError):
    """A caller who knows the input can say why."""


class StoreWriter:
    """Inside `with`, call `write_genes` or `write_samples` once, and then `finish`.

    `url` must be named after the content: whatever is already there is taken for the same store,
    whole or damaged, perhaps in use by another run, and is replaced file by file.
    """

    def __init__(self, url: str, after_piece: Callable[[], None] = lambda: None) -> None:
        self.url, self._after_piece = url, after_piece
        self._building = files.partial_name(url) if files.is_local(url) else url
        self._compressed: bool | None = None  # decided by the first values

    def __enter__(self) -> "StoreWriter":
        return self

    def __exit__(self, *_: object) -> None:
        if files.is_local(self.url):
            shutil.rmtree(self._building, ignore_errors=True)

    def write_genes(self, pieces: Iterable[np.ndarray], n_samples: int, dtype: DTypeLike) -> None:
        """Write genes x samples pieces of any heights."""
        self._start(n_samples, dtype)
        band = np.empty((self._band_size, n_samples), self._dtype)
        filled = 0
        for piece in pieces:
            self._after_piece()
            start = 0
            while start < len(piece):
                count = min(len(piece) - start, len(band) - filled)
                band[filled : filled + count] = piece[start : start + count]
                start, filled = start + count, filled + count
                if filled == len(band):
                    self._write_band(band)
                    filled = 0
        if filled:
            self._write_band(band[:filled])

    def write_samples(self, matrix: Any, dtype: DTypeLike, sparse: bool = False) -> None:
        """Write a samples x genes matrix that is read by slicing, such as one on disk."""
        n_samples, n_genes = matrix.shape
        self._start(n_samples, dtype)
        self._n_genes = n_genes
        step = max(1, PIECE_BYTES // (self._width * self._band_size * 8)) * self._band_size
        for column, start in enumerate(range(0, n_samples, self._width)):
            rows = slice(start, min(start + self._width, n_samples))
            # Compressed rows can only be read whole, but they are small.
            whole = checked(matrix[rows]).tocsc() if sparse else None
            if whole is not None and self._compressed is None:
                self._compressed = bool(whole.nnz < np.prod(whole.shape) / 2)
            for first in range(0, n_genes, step):
                genes = slice(first, min(first + step, n_genes))
                piece = np.asarray(matrix[rows, genes]) if whole is None else whole[:, genes]
                self._write_piece(piece.T, first, column)

    def finish(self, labels: dict[str, Any]) -> Store:
        """Write the side arrays, the labels and, last, the completion record."""
        store = self._write_side_arrays()
        store = write_labels(replace(store, url=self._building), labels)
        if files.is_local(self.url):
            _publish(Path(self._building), Path(self.url))
        return replace(store, url=self.url)

    def _start(self, n_samples: int, dtype: DTypeLike) -> None:
        if not n_samples:
            raise NoSamplesError("A store needs at least one sample.")
        self._n_genes, self._n_samples, self._dtype = 0, n_samples, np.dtype(dtype)
        self._band_size, self._width = layout.band_size(n_samples), layout.chunk_width(n_samples)
        self._n_columns = -(-n_samples // self._width)
        self._checksums: dict[int, np.ndarray] = {}
        self._sizes = np.zeros(n_samples, "<f8")
        self._n_missing, self._minimum, self._is_counts = 0, np.inf, True

    def _write_band(self, band: np.ndarray) -> None:
        for column in range(self._n_columns):
            part = band[:, column * self._width : (column + 1) * self._width]
            self._write_chunk(np.ascontiguousarray(part), self._n_genes, column)
        self._n_genes += len(band)

    def _write_piece(self, piece: Any, first_gene: int, column: int) -> None:
        for start in range(0, piece.shape[0], self._band_size):
            part = piece[start : start + self._band_size]
            part = part.toarray() if hasattr(part, "toarray") else part
            self._write_chunk(np.array(part, self._dtype, order="C"), first_gene + start, column)

    def _write_chunk(self, values: np.ndarray, first_gene: int, column: int) -> None:
        """`values` is contiguous, and ours to change."""
        self._observe(values, first_gene, column * self._width)
        if self._compressed is None:
            self._compressed = bool(np.count_nonzero(values) < values.size / 2)
        chunk = values
        if values.shape != (self._band_size, self._width):
            chunk = np.full((self._band_size, self._width), np.nan, self._dtype)
            chunk[: values.shape[0], : values.shape[1]] = values
        band = first_gene // self._band_size
        row = self._checksums.setdefault(band, np.zeros(self._n_columns, "<u8"))
        row[column] = layout.checksum(chunk)
        self._put(layout.chunk_name(band, column), *layout.encode(chunk, self._compressed))

    def _observe(self, values: np.ndarray, first_gene: int, first_sample: int) -> None:
        with np.errstate(invalid="ignore", over="ignore"):
            sums = values.sum(axis=0, dtype=np.float64)
        observed = values
        # Finite sums prove, without another pass, that there is no gap and no infinity.
        if not np.isfinite(sums).all():
            for gene, sample in np.argwhere(np.isinf(values))[:1]:
                raise InfiniteValueError(first_gene + int(gene), first_sample + int(sample))
            gaps = np.isnan(values)
            values[gaps] = np.nan  # one bit pattern, so that equal values give equal digests
            sums = np.where(gaps, 0, values).sum(axis=0, dtype=np.float64)
            observed = values[~gaps]
            self._n_missing += values.size - observed.size
        self._sizes[first_sample : first_sample + len(sums)] += sums
        self._minimum = min(self._minimum, float(observed.min(initial=np.inf)))
        if self._is_counts:
            self._is_counts = self._minimum >= 0 and bool((observed == np.rint(observed)).all())

    def _write_side_arrays(self) -> Store:
        shape, chunks = (self._n_genes, self._n_samples), (self._band_size, self._width)
        compressed = bool(self._compressed)
        table = np.array([self._checksums[band] for band in sorted(self._checksums)])
        self._put(
            "values/zarr.json", layout.array_document(shape, chunks, self._dtype.name, compressed)
        )
        for name, array in ((layout.CHECKSUMS, table), (layout.LIBRARY_SIZES, self._sizes)):
            document = layout.array_document(array.shape, array.shape, array.dtype.name)
            self._put(f"{name.partition('/')[0]}/zarr.json", document)
            self._put(name, array.tobytes())
        digests = tuple(
            layout.band_digest(row, min(chunks[0], shape[0] - band * chunks[0]), shape[1])
            for band, row in enumerate(table)
        )
        return Store(
            url=self.url,
            n_genes=int(self._n_genes),
            n_samples=int(self._n_samples),
            dtype=self._dtype,
            band_size=self._band_size,
            band_digests=digests,
            digest=xxhash.xxh3_128_hexdigest("".join(digests).encode()),
            is_counts=self._is_counts,
            n_missing=self._n_missing,
            minimum=self._minimum if np.isfinite(self._minimum) else np.nan,
            chunk_width=int(self._width),
            compressed=compressed,
            sizes_checksum=layout.checksum(self._sizes),
            labels_checksum=0,
        )

    def _put(self, name: str, *parts: bytes | memoryview) -> None:
        if not files.is_local(self.url):
            files.write_bytes(f"{self.url}/{name}", b"".join(parts))
            return
        path = Path(self._building, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as stream:
            stream.writelines(parts)


def checked(sparse: Any) -> Any:
    """SciPy trusts a sparse matrix's positions, so one from a damaged file could crash it."""
    sparse.check_format(full_check=True)
    return sparse


def write_labels(store: Store, labels: dict[str, Any]) -> Store:
    """Give a store that is still being built its labels and its completion record."""
    document = layout.group_document(labels)
    store = replace(store, labels_checksum=layout.checksum(document))
    files.write_bytes(f"{store.url}/{layout.LABELS}", document)
    files.write_bytes(f"{store.url}/{layout.RECORD}", store.record())
    return store


def _publish(built: Path, target: Path) -> None:
    try:
        built.rename(target)
    except OSError:
        if not target.is_dir():
            raise
        parts = [path for path in built.rglob("*") if path.is_file()]
        for path in sorted(parts, key=lambda path: path == built / layout.RECORD):
            place = target / path.relative_to(built)
            place.parent.mkdir(parents=True, exist_ok=True)
            path.replace(place)
