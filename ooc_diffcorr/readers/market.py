"""Matrix Market files of coordinates.

SciPy's reader cuts 1.5 to 1 under an `integer` header, passes over text after a number, and
takes the memory for as many entries as the header claims. So the entries are read as a table.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING

import numpy as np

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import check_size
from ooc_diffcorr.readers import text

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_PIECE_BYTES = 1 << 24
_LONGEST_LINE = 1 << 20
_BANNER = re.compile(rb"%%?MatrixMarket\s+matrix\s+coordinate\s+(\w+)\s+general\s*$", re.I)
_SIZES = re.compile(rb"\s*(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})\s*")


@dataclass(frozen=True)
class _Header:
    shape: tuple[int, int]
    n_entries: int
    has_values: bool  # a `pattern` file lists only where the ones are


def claimed_shape(url: str) -> tuple[int, int]:
    with text.open_binary(url) as stream:
        return _header(stream, url).shape


def read_transposed(url: str) -> "csr_array":
    """The matrix, with its columns as rows."""
    from scipy.sparse import coo_array

    with text.open_binary(url) as stream:
        header = _header(stream, url)
        pieces, count = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))], 0
        for lines in _whole_lines(stream):
            pieces.append(_entries(lines, header, url))
            if (count := count + len(pieces[-1][0])) > header.n_entries:
                break
    if count != header.n_entries:
        found = "more" if count > header.n_entries else f"{count:,}"
        raise _damaged(url, f"it promises {header.n_entries:,} entries, and has {found}")
    rows, columns, values = map(np.concatenate, zip(*pieces, strict=True))
    del pieces
    return coo_array((values, (columns, rows)), header.shape[::-1]).tocsr()


def _header(stream: IO[bytes], url: str) -> _Header:
    banner = _BANNER.search(stream.readline(_LONGEST_LINE))
    if banner is None:
        raise UserError(
            f"{url} does not start with '%%MatrixMarket matrix coordinate real general' or the "
            "like. Write it as a general sparse matrix."
        )
    line = b"%"
    while line.startswith(b"%") or line.isspace():
        line = stream.readline(_LONGEST_LINE)
    sizes = _SIZES.fullmatch(line)
    if sizes is None or int(sizes[3]) > int(sizes[1]) * int(sizes[2]):
        raise _damaged(url, "it has no valid line of rows, columns and entries")
    n_rows, n_columns, n_entries = map(int, sizes.groups())
    check_size(n_rows, n_columns, url)
    return _Header((n_rows, n_columns), n_entries, banner[1].lower() != b"pattern")


def _whole_lines(stream: IO[bytes]) -> Iterator[bytes]:
    while piece := stream.read(_PIECE_BYTES):
        if not (lines := piece + stream.readline(_LONGEST_LINE)).isspace():
            yield lines


def _entries(lines: bytes, header: _Header, url: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows and columns from 0, and values."""
    try:
        try:
            rows, columns, *values = _columns(lines, header.has_values)
        except ValueError:  # few files have tabs or several spaces, and tidying them is slow
            tidy = b"\n".join(b" ".join(line.split()) for line in lines.splitlines())
            rows, columns, *values = _columns(tidy, header.has_values)
    except ValueError as error:
        raise _damaged(url, str(error)[:200]) from error
    for positions, size in zip((rows, columns), header.shape, strict=True):
        if positions.min(initial=1) < 1 or positions.max(initial=0) > size:
            raise _damaged(url, "an entry lies outside the matrix")
    return rows - 1, columns - 1, values[0] if values else np.ones(len(rows))


def _columns(lines: bytes, has_values: bool) -> list[np.ndarray]:
    import pyarrow as pa
    from pyarrow import csv

    types = {"row": pa.int32(), "column": pa.int32()}
    if has_values:
        types["value"] = pa.float64()
    table = csv.read_csv(
        pa.BufferReader(lines),
        csv.ReadOptions(column_names=list(types)),
        csv.ParseOptions(delimiter=" ", quote_char=False),
        csv.ConvertOptions(column_types=types, null_values=[]),
    )
    return [column.to_numpy() for column in table.columns]


def _damaged(url: str, reason: str) -> UserError:
    return UserError(f"{url} is truncated or damaged: {reason}. Download or export it again.")
