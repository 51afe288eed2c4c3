"""Tables on disk: exact in Parquet, and as TSV for people and spreadsheets."""

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from ooc_diffcorr import files
from ooc_diffcorr.analysis import folder
from ooc_diffcorr.errors import UserError

_FIELDS_AT_ONCE = 500_000
_FORMULA = r"^([=+\-@\t\r])"
_NOT_USER_TEXT = {"pattern"}
# The csv module quotes a field for the characters of the line end only, so this has them all.
_ANY_LINE_END = "\r\n\x1e"


def table_writers(name: str, table: pd.DataFrame) -> dict[str, folder.Writer]:
    """A table in both forms."""
    return {f"{name}.parquet": parquet_writer(table), f"{name}.tsv": tsv_writer(table)}


def parquet_writer(table: pd.DataFrame) -> folder.Writer:
    def write(stream: IO[bytes]) -> None:
        arrow = pa.Table.from_pandas(table, preserve_index=False)
        pq.write_table(arrow, stream, write_page_checksum=True)

    return write


def tsv_writer(table: pd.DataFrame) -> folder.Writer:
    def write(stream: IO[bytes]) -> None:
        step = max(_FIELDS_AT_ONCE // max(table.shape[1], 1), 1)
        for start in range(0, max(len(table), 1), step):
            stream.write(_as_tsv(table.iloc[start : start + step], header=start == 0))

    return write


def _as_tsv(table: pd.DataFrame, header: bool) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.copy()
    for name in table.columns.difference(list(_NOT_USER_TEXT)):
        if pd.api.types.is_string_dtype(table[name].dtype):
            safe[name] = table[name].replace(_FORMULA, r"'\1", regex=True)
    safe.columns = [re.sub(_FORMULA, r"'\1", str(name)) for name in table.columns]
    text = safe.to_csv(
        sep="\t", index=False, header=header, na_rep="NA", lineterminator=_ANY_LINE_END
    )
    return text.replace(_ANY_LINE_END, "\n").encode()


@contextmanager
def _explained(url: str) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowInvalid) as error:
        raise UserError(
            f"{url} is missing or damaged ({error}). Run the analysis again."
        ) from error


def _open(url: str) -> IO[bytes]:
    fs, path = files.filesystem(url)
    stream: IO[bytes] = fs.open(path, "rb")
    return stream


def read_table(url: str) -> pd.DataFrame:
    """A whole table, whose pages are checked as they are read."""
    with _explained(url), _open(url) as stream:
        return pq.ParquetFile(stream, page_checksum_verification=True).read().to_pandas()


@dataclass(frozen=True)
class SavedTable:
    """A table too long to hold. It is read from any copy that has not been replaced since."""

    urls: tuple[str, ...]
    fingerprint: str

    @classmethod
    def at(cls, url: str) -> "SavedTable":
        with _explained(url), _open(url) as stream:
            pq.ParquetFile(stream)  # fails if it is cut short
            return cls((url,), _fingerprint(stream))

    def also_at(self, url: str) -> "SavedTable":
        return SavedTable(tuple(dict.fromkeys([url, *self.urls])), self.fingerprint)

    @contextmanager
    def open(self) -> Iterator[pq.ParquetFile]:
        with self._stream() as stream, _explained(self.urls[0]):
            yield pq.ParquetFile(stream, page_checksum_verification=True)

    def head(self, n_rows: int) -> pd.DataFrame:
        batches = []
        with self.open() as file:
            for batch in file.iter_batches(batch_size=max(1, min(n_rows, 65536))):
                batches.append(batch)
                if sum(map(len, batches)) >= n_rows:
                    break
            return pa.Table.from_batches(batches, file.schema_arrow).slice(0, n_rows).to_pandas()

    def write_tsv(self, stream: IO[bytes], n_rows: int) -> None:
        """The first rows, a few at a time: many classes make them too wide to hold."""
        with self.open() as file:
            stream.write(_as_tsv(file.schema_arrow.empty_table().to_pandas(), header=True))
            for batch in file.iter_batches(max(_FIELDS_AT_ONCE // len(file.schema_arrow), 1)):
                stream.write(_as_tsv(batch.slice(0, n_rows).to_pandas(), header=False))
                if (n_rows := n_rows - len(batch)) <= 0:
                    break

    def copy_to(self, target: IO[bytes]) -> None:
        with self._stream() as source:
            source.seek(0)
            shutil.copyfileobj(source, target, 1 << 22)

    @contextmanager
    def _stream(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            for url in self.urls:
                try:
                    stream = stack.enter_context(_open(url))
                    if _fingerprint(stream) == self.fingerprint:
                        break
                except (OSError, ValueError):
                    continue
            else:
                raise UserError(
                    f"{self.urls[0]} is missing or damaged, or another analysis has replaced it "
                    "since this result was opened. Open the folder again with `read_result`, or "
                    "run the analysis again."
                )
            yield stream


def _fingerprint(stream: IO[bytes]) -> str:
    """A digest of the Parquet footer, which has each column's size and extremes, and our key."""
    stream.seek(-8, 2)
    length = int.from_bytes(stream.read(4), "little")
    stream.seek(-8 - length, 2)
    return xxhash.xxh3_128_hexdigest(stream.read(length))


def values_writer(values: pd.DataFrame) -> folder.Writer:
    """Save genes x (class, sample) in long form, where no id can clash with a column's name."""
    n_genes, n_samples = values.shape
    long = {"gene": np.repeat(values.index.to_numpy(), n_samples)}
    for level in ("class", "sample"):
        long[level] = np.tile(values.columns.get_level_values(level).to_numpy(), n_genes)
    return parquet_writer(pd.DataFrame(long | {"value": values.to_numpy().ravel()}))


def read_values(url: str) -> pd.DataFrame:
    long = read_table(url)
    genes = pd.Index(long["gene"].unique(), name="gene")
    n_samples = len(long) // max(len(genes), 1)
    columns = pd.MultiIndex.from_frame(long[["class", "sample"]].iloc[:n_samples])
    return pd.DataFrame(long["value"].to_numpy().reshape(len(genes), n_samples), genes, columns)
