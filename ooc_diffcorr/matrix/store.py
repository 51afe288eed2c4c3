"""The expression store: a genes x samples matrix in checksummed chunks."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import Any

import numpy as np

from ooc_diffcorr import files
from ooc_diffcorr.errors import DamagedStoreError, UserError
from ooc_diffcorr.matrix import store_format as layout


@dataclass(frozen=True)
class Store:
    """A handle on a finished store. It holds no names, so it is cheap to send to a worker."""

    url: str
    n_genes: int
    n_samples: int
    dtype: np.dtype
    band_size: int
    band_digests: tuple[str, ...] = field(repr=False)
    digest: str
    is_counts: bool
    n_missing: int
    minimum: float  # NaN when nothing is observed
    chunk_width: int = field(repr=False)
    compressed: bool = field(repr=False)
    sizes_checksum: int = field(repr=False)
    labels_checksum: int = field(repr=False)

    @classmethod
    def open(cls, url: files.Location) -> "Store":
        url = files.absolute(url)
        record = read_record(url)
        if record is None:
            raise UserError(
                f"{url} is not a finished ooc-diffcorr store. Check the location, or make it "
                "with: ooc-diffcorr convert INPUT STORE.zarr"
            )
        version = record.get("format_version")
        if isinstance(version, int) and version > layout.FORMAT_VERSION:
            raise UserError(
                f"{url} has store format {version}, and this ooc-diffcorr reads format "
                f"{layout.FORMAT_VERSION}. Upgrade ooc-diffcorr, or convert the input again."
            )
        if "checksum" not in record:
            raise _damaged(url, layout.RECORD, "shows that the conversion never finished")
        if record["checksum"] != layout.record_checksum(record):
            raise _damaged(url, layout.RECORD, "fails its checksum")
        saved = {part.name: record[part.name] for part in fields(cls) if part.name != "url"}
        saved["dtype"] = np.dtype(saved["dtype"])
        saved["band_digests"] = tuple(saved["band_digests"])
        saved["minimum"] = np.nan if saved["minimum"] is None else saved["minimum"]
        return cls(url=url, **saved)

    def record(self) -> bytes:
        """The completion record, from which `open` rebuilds this handle."""
        record = {part.name: getattr(self, part.name) for part in fields(self)}
        del record["url"]
        record["dtype"] = self.dtype.name
        record["minimum"] = None if np.isnan(self.minimum) else self.minimum
        record["format_version"] = layout.FORMAT_VERSION
        record["checksum"] = layout.record_checksum(record)
        return layout.group_document({layout.RECORD_KEY: record})

    def read(self, genes: np.ndarray, samples: np.ndarray | None = None) -> np.ndarray:
        """A new genes x samples array, with NaN for gaps. Samples may come in any order."""
        genes = _positions(genes, self.n_genes)
        if samples is not None:
            samples = _positions(samples, self.n_samples)
        out = np.empty(
            (len(genes), self.n_samples if samples is None else len(samples)), self.dtype
        )
        if not out.size:
            return out
        columns = self._columns(samples)
        bands = genes // self.band_size
        edges = [0, *(np.flatnonzero(np.diff(bands)) + 1), len(genes)]
        for start, stop in pairwise(edges):
            rows = _as_slice(genes[start:stop] % self.band_size)
            for column, chunk in self._chunks(int(bands[start]), list(columns)):
                inside, outside = columns[column]
                out[start:stop, outside] = chunk[rows][:, inside]
        return out

    def library_sizes(self) -> np.ndarray:
        """Each sample's sum over all genes, gaps aside."""
        return np.frombuffer(self._checked(layout.LIBRARY_SIZES, self.sizes_checksum), "<f8").copy()

    def labels(self) -> dict[str, Any]:
        """The saved gene ids, sample table and notes."""
        return dict(json.loads(self._checked(layout.LABELS, self.labels_checksum))["attributes"])

    def verify(self) -> None:
        """Read everything, and raise `DamagedStoreError` at the first part that is wrong."""
        self.library_sizes()
        self._checked(layout.LABELS, self.labels_checksum)
        for band in range(len(self.band_digests)):
            self._checksums(band)
            for _ in self._chunks(band, list(range(self._n_columns))):
                pass

    def array_files(self) -> Iterator[str]:
        """All files but the labels and the record. A web server may not list them."""
        yield from (f"{name}/zarr.json" for name in ("values", "checksums", "library_sizes"))
        yield from (layout.CHECKSUMS, layout.LIBRARY_SIZES)
        for band in range(len(self.band_digests)):
            yield from (layout.chunk_name(band, column) for column in range(self._n_columns))

    @property
    def _n_columns(self) -> int:
        return -(-self.n_samples // self.chunk_width)

    def _columns(
        self, samples: np.ndarray | None
    ) -> dict[int, tuple[slice | np.ndarray, slice | np.ndarray]]:
        """For each chunk column needed: which of its samples are wanted, and where they go."""
        samples = np.arange(self.n_samples) if samples is None else samples
        homes, offsets = np.divmod(samples, self.chunk_width)
        order = np.argsort(homes, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(homes[order])) + 1)
        return {int(homes[at[0]]): (_as_slice(offsets[at]), _as_slice(at)) for at in groups}

    def _chunks(self, band: int, columns: list[int]) -> Iterator[tuple[int, np.ndarray]]:
        # A band of one chunk is vouched for by its digest alone, which saves a request.
        expected = self._checksums(band) if self._n_columns > 1 else None
        for column in columns:
            name = layout.chunk_name(band, column)
            raw = layout.decode(self._load(name), self.compressed)
            if raw is None:
                raise _damaged(self.url, name, "fails its checksum")
            found = np.array([layout.checksum(raw)], "<u8")
            if not (self._is_band(band, found) if expected is None else found == expected[column]):
                raise _damaged(self.url, name, "is not the chunk that was written there")
            yield column, raw.view(self.dtype).reshape(self.band_size, self.chunk_width)

    def _checksums(self, band: int) -> np.ndarray:
        length = 8 * self._n_columns
        content = self._load(layout.CHECKSUMS, band * length, (band + 1) * length)
        if len(content) != length or not self._is_band(band, np.frombuffer(content, "<u8")):
            raise _damaged(self.url, layout.CHECKSUMS, "fails its checksum")
        return np.frombuffer(content, "<u8")

    def _is_band(self, band: int, checksums: np.ndarray) -> bool:
        n_rows = min(self.band_size, self.n_genes - band * self.band_size)
        return layout.band_digest(checksums, n_rows, self.n_samples) == self.band_digests[band]

    def _checked(self, name: str, checksum: int) -> bytes:
        content = self._load(name)
        if layout.checksum(content) != checksum:
            raise _damaged(self.url, name, "fails its checksum")
        return content

    def _load(self, name: str, start: int | None = None, end: int | None = None) -> bytes:
        fs, path = files.filesystem(self.url)
        try:
            return files.read_bytes(fs, files.join(path, name), start, end)
        except (FileNotFoundError, NotADirectoryError):
            raise _damaged(self.url, name, "is missing") from None


def read_record(url: str) -> dict[str, Any] | None:
    """Our part of a Zarr group's attributes; None if `url` is anything else."""
    fs, path = files.filesystem(url)
    try:
        content = files.read_bytes(fs, files.join(path, layout.RECORD))
        record = json.loads(content)["attributes"][layout.RECORD_KEY]
    except UserError:
        raise
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None
    return record if isinstance(record, dict) else None


def _damaged(url: str, name: str, problem: str) -> DamagedStoreError:
    return DamagedStoreError(
        f"The store {url} is damaged: {name} {problem}. "
        "Restore it from a copy, or convert the input again."
    )


def _positions(indices: np.ndarray, count: int) -> np.ndarray:
    indices = np.asarray(indices, np.int64)
    if indices.size and not 0 <= indices.min() <= indices.max() < count:
        raise IndexError(f"positions must be from 0 to {count - 1}")
    return indices


def _as_slice(indices: np.ndarray) -> slice | np.ndarray:
    """A run of consecutive positions as a slice, which NumPy copies much faster."""
    if (np.diff(indices) == 1).all():
        return slice(int(indices[0]), int(indices[-1]) + 1)
    return indices
