"""Anything that is read by slicing: NumPy, SciPy, Dask, HDF5 and Zarr arrays."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import xxhash

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import check_size
from ooc_diffcorr.matrix.store_writer import PIECE_BYTES, StoreWriter, checked
from ooc_diffcorr.readers.source import Labels, Source, as_ids

if TYPE_CHECKING:
    import h5py

_FLOAT32_EXACT = 2**24
_GLIMPSE_BYTES = 16_000_000


class Matrix(Protocol):
    """A sparse one also has a `format`, as SciPy's have."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype: ...

    def __getitem__(self, where: Any, /) -> Any: ...


def open_array(
    matrix: Matrix, row_ids: Iterable[object] | None, column_ids: Iterable[object] | None
) -> Source:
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


def array_source(labels: Labels, matrix: Matrix, name: str, genes_in_rows: bool) -> Source:
    """For an array in a file, whose damage may only show when it is read."""

    def write(writer: StoreWriter) -> None:
        with explained(name):
            write_matrix(writer, matrix, genes_in_rows)

    return Source(labels, write)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turns what HDF5, Zarr and anndata raise for a damaged file into one message."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about old layouts, and parts that we do not read
            yield
    except UserError:
        raise
    except (OSError, LookupError, ValueError, TypeError, RuntimeError) as error:
        if getattr(error, "errno", None):
            raise
        raise UserError(
            f"{name} is truncated, damaged or not in the format that its name says ({error}). "
            "Download or export it again."
        ) from error


def strings(column: "h5py.Dataset") -> list[str]:
    return as_ids(column.asstr("utf-8")[:] if column.dtype.kind in "SO" else column[:])


def check_numeric(matrix: Matrix, name: str) -> None:
    if len(matrix.shape) != 2 or matrix.dtype.kind not in "biuf":
        raise UserError(
            f"{name} has shape {matrix.shape} and type {matrix.dtype}. "
            "Give a two-dimensional array of real numbers."
        )
    if np.isnan(matrix.shape).any():
        raise UserError(f"{name} has an unknown shape. Call its compute_chunk_sizes() first.")
    check_size(min(matrix.shape), max(matrix.shape), name)


def write_matrix(writer: StoreWriter, given: Matrix, genes_in_rows: bool) -> None:
    """Write a matrix along the side on which it is cheap to slice."""
    matrix = _sliceable(given)
    dtype, by_columns = _dtype(matrix), _format(matrix) == "csc"
    if genes_in_rows != by_columns:
        pieces = (_dense(piece.T if by_columns else piece) for piece in _pieces(matrix))
        writer.write_genes(pieces, matrix.shape[int(genes_in_rows)], dtype)
    elif _format(matrix):
        writer.write_samples(matrix.T if by_columns else matrix, dtype, sparse=True)
    else:
        writer.write_samples(_Dense(matrix), dtype)


def matrix_digest(matrix: Matrix) -> list[object]:
    """Stands for an array's values in a cache key."""
    matrix = _sliceable(matrix)
    flipped = isinstance(matrix, np.ndarray) and matrix.flags.f_contiguous
    digest = xxhash.xxh3_128()
    for piece in _pieces(matrix.T if flipped else matrix):
        for part in (
            (piece.data, piece.indices, piece.indptr) if _format(piece) else (_dense(piece),)
        ):
            digest.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
    return [digest.hexdigest(), matrix.shape, matrix.dtype.str, flipped, _format(matrix)]


def holds_counts(matrix: Matrix) -> bool:
    """Whether the first values of a matrix are whole numbers, and none is negative."""
    first: Any = next(_pieces(_sliceable(matrix), _GLIMPSE_BYTES), np.empty(0))
    values = first.data if _format(first) else _dense(first)
    values = values[np.isfinite(values) & (values != 0)]
    if not values.size or values.min() < 0:
        return False
    return bool(np.mean(values % 1 == 0) > 0.99)


def _format(matrix: Matrix) -> str | None:
    return getattr(matrix, "format", None)


def _sliceable(matrix: Any) -> Any:
    return matrix if _format(matrix) in (None, "csr", "csc") else matrix.tocsr()


def _pieces(matrix: Matrix, size: int = PIECE_BYTES) -> Iterator[Any]:
    by_columns = _format(matrix) == "csc"
    length, width = matrix.shape[::-1] if by_columns else matrix.shape
    step = max(1, size // (8 * max(1, width)))
    for start in range(0, length, step):
        part = slice(start, min(start + step, length))
        yield matrix[:, part] if by_columns else matrix[part]


def _dtype(matrix: Matrix) -> type:
    if matrix.dtype == np.float32 or (_format(matrix) and all(map(_is_small, _pieces(matrix)))):
        return np.float32
    return np.float64


def _is_small(piece: Any) -> bool:
    values = piece.data
    return bool(((values >= 0) & (values <= _FLOAT32_EXACT) & (values == np.rint(values))).all())


def _dense(piece: Any) -> np.ndarray:
    piece = piece.compute() if hasattr(piece, "compute") else piece
    if isinstance(piece, np.ma.MaskedArray):
        return np.ma.filled(piece.astype(np.float64), np.nan)
    return np.asarray(checked(piece).toarray() if _format(piece) else piece)


@dataclass(frozen=True)
class _Dense:
    matrix: Matrix

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.matrix.shape)

    def __getitem__(self, where: tuple[slice, slice]) -> np.ndarray:
        return _dense(self.matrix[where])
