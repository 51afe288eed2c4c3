"""Anything that is read by slicing: NumPy, SciPy, Dask, HDF5 and Zarr arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import check_size
from ooc_diffcorr.matrix.store_writer import SLAB_BYTES, StoreWriter
from ooc_diffcorr.readers.source import Labels, Source, as_ids

_FLOAT32_EXACT = 2**24
_GLIMPSE_BYTES = 16_000_000


def open_array(matrix: Any, row_ids: Any = None, column_ids: Any = None) -> Source:
    """Rows and columns without ids are known by their positions, from 0."""
    check_numeric(matrix, "The array")
    ids = []
    for given, count, side in zip(
        (row_ids, column_ids), matrix.shape, ("rows", "columns"), strict=True
    ):
        ids.append(as_ids(np.arange(count) if given is None else np.array(list(given), object)))
        if len(ids[-1]) != count:
            raise UserError(
                f"The array has {count:,} {side}, but {len(ids[-1]):,} ids were given for them. "
                "Give one id for each, and check `orientation`."
            )
    return Source(Labels(ids[0], ids[1]), lambda writer: write_matrix(writer, matrix, True))


def check_numeric(matrix: Any, name: str) -> None:
    if len(matrix.shape) != 2 or matrix.dtype.kind not in "biuf":
        raise UserError(
            f"{name} has shape {matrix.shape} and type {matrix.dtype}. "
            "Give a two-dimensional array of real numbers."
        )
    if np.isnan(matrix.shape).any():
        raise UserError(f"{name} has an unknown shape. Call its compute_chunk_sizes() first.")
    check_size(min(matrix.shape), max(matrix.shape), name)


def write_matrix(writer: StoreWriter, matrix: Any, genes_in_rows: bool) -> None:
    """Write a matrix along the side on which it is cheap to slice."""
    matrix = _sliceable(matrix)
    dtype, by_columns = _dtype(matrix), _format(matrix) == "csc"
    if genes_in_rows != by_columns:
        slabs = (_dense(slab.T if by_columns else slab) for slab in _slabs(matrix))
        writer.write_genes(slabs, matrix.shape[int(genes_in_rows)], dtype)
    elif _format(matrix):
        writer.write_samples(matrix.T if by_columns else matrix, dtype, sparse=True)
    else:
        writer.write_samples(_Dense(matrix), dtype)


def matrix_digest(matrix: Any) -> list[Any]:
    """Stands for an array's values in a cache key."""
    matrix = _sliceable(matrix)
    flipped = isinstance(matrix, np.ndarray) and matrix.flags.f_contiguous
    digest = xxhash.xxh3_128()
    for slab in _slabs(matrix.T if flipped else matrix):
        for part in (slab.data, slab.indices, slab.indptr) if _format(slab) else (_dense(slab),):
            digest.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
    return [digest.hexdigest(), matrix.shape, matrix.dtype.str, flipped, _format(matrix)]


def holds_counts(matrix: Any) -> bool:
    """Whether the first values of a matrix are whole numbers, and none is negative."""
    first: Any = next(_slabs(_sliceable(matrix), _GLIMPSE_BYTES), np.empty(0))
    values = first.data if _format(first) else _dense(first)
    values = values[np.isfinite(values) & (values != 0)]
    if not values.size or values.min() < 0:
        return False
    return bool(np.mean(values % 1 == 0) > 0.99)


def _format(matrix: Any) -> str | None:
    return getattr(matrix, "format", None)


def _sliceable(matrix: Any) -> Any:
    return matrix if _format(matrix) in (None, "csr", "csc") else matrix.tocsr()


def _slabs(matrix: Any, size: int = SLAB_BYTES) -> Iterator[Any]:
    by_columns = _format(matrix) == "csc"
    length, width = matrix.shape[::-1] if by_columns else matrix.shape
    step = max(1, size // (8 * max(1, width)))
    for start in range(0, length, step):
        part = slice(start, min(start + step, length))
        yield matrix[:, part] if by_columns else matrix[part]


def _dtype(matrix: Any) -> type:
    if matrix.dtype == np.float32 or (_format(matrix) and all(map(_is_small, _slabs(matrix)))):
        return np.float32
    return np.float64


def _is_small(slab: Any) -> bool:
    values = slab.data
    return bool(((values >= 0) & (values <= _FLOAT32_EXACT) & (values == np.rint(values))).all())


def _dense(slab: Any) -> np.ndarray:
    slab = slab.compute() if hasattr(slab, "compute") else slab
    if isinstance(slab, np.ma.MaskedArray):
        return np.ma.filled(slab.astype(np.float64), np.nan)
    return np.asarray(slab.toarray() if hasattr(slab, "toarray") else slab)


@dataclass(frozen=True)
class _Dense:
    matrix: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.matrix.shape)

    def __getitem__(self, where: tuple[slice, slice]) -> np.ndarray:
        return _dense(self.matrix[where])
