"""What all results share: a summary, tables, and their form on disk."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import IO, Any, ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ooc_diffcorr import files
from ooc_diffcorr.analysis import folder
from ooc_diffcorr.errors import UserError

FORMAT_VERSION = 1
SUMMARY, LEFT_OUT = "summary.json", "left_out.parquet"
# These are made from results, and outdated by new ones.
EXPORTS = REPORT, WORKBOOK, NETWORK = "report.html", "results.xlsx", "network.graphml"
_NOT_USER_TEXT = {"pattern"}


class Result(ABC):
    """A finished analysis. `print(result)` says what was found."""

    kind: ClassVar[str]
    file_names: ClassVar[
        tuple[str, ...]
    ]  # all that `write` may produce, besides what all results share
    summary: dict[str, Any]
    # The `gene`, `symbol` and `reason` of the genes that were not tested, if the result says.
    left_out: pd.DataFrame | None = None

    @property
    def doubts(self) -> list[str]:
        return list(self.summary.get("doubts", ()))

    @property
    def classes(self) -> list[str]:
        return list(self.summary["classes"])

    @abstractmethod
    def findings(self) -> list[str]:
        """What was tested and found, in sentences."""

    @abstractmethod
    def top(self, n: int = 10) -> pd.DataFrame:
        """The first rows of the table."""

    @abstractmethod
    def _writers(self) -> dict[str, folder.Writer]: ...

    @classmethod
    @abstractmethod
    def load(cls, url: str, summary: dict[str, Any]) -> Self:
        """The result, from the kind's own files."""

    @classmethod
    def open(cls, url: str, summary: dict[str, Any]) -> Self:
        """The result in a folder whose summary has been read. Users call `read_result`."""
        result = cls.load(url, summary)
        if LEFT_OUT in summary["files"]:
            result.left_out = read_table(f"{url}/{LEFT_OUT}")
        return result

    @classmethod
    def own_files(cls) -> list[str]:
        return [SUMMARY, *cls.file_names, LEFT_OUT]

    @classmethod
    def check_target(cls, target: files.Location) -> None:
        """Raise now if `write` would refuse this folder."""
        folder.check_writable(target, cls.own_files())
        earlier = find_summary(files.absolute(target))
        if earlier is not None and earlier["kind"] != cls.kind:
            raise UserError(
                f"{target} holds a {earlier['kind']} result, whose summary would be lost. "
                f"Choose another output folder for the {cls.kind} result."
            )

    def write(self, target: files.Location) -> None:
        """Save into a folder or URL, replacing an earlier result of this kind."""
        self.check_target(target)
        writers = self._writers()
        if self.left_out is not None:
            writers[LEFT_OUT] = parquet_writer(self.left_out)
        summary = json.dumps(self.summary | {"files": list(writers)}, indent=2, default=_plain)
        writers[SUMMARY] = folder.text(summary + "\n")
        folder.write_files(target, writers, [*self.own_files(), *EXPORTS])

    def compared(self) -> str:
        """The classes and their sizes, as a phrase."""
        *others, last = [f"{name} ({n:,} samples)" for name, n in self.summary["classes"].items()]
        return f"{', '.join(others)} and {last}"

    def __repr__(self) -> str:
        first, *rest = self.findings()
        return "\n".join([*self.doubts, first, *self.summary["notes"], *rest])

    def _repr_html_(self) -> str:
        lines = "<br>".join(escape(line) for line in repr(self).splitlines())
        return f"<p>{lines}</p>{self.top(5).to_html(index=False)}"


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def find_summary(url: str) -> dict[str, Any] | None:
    """The summary of the whole result in a folder; None if there is none."""
    fs, path = files.filesystem(url)
    try:
        summary = json.loads(fs.cat_file(f"{path}/{SUMMARY}"))
        version, names, _ = summary["format_version"], summary["files"], summary["kind"]
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None
    if version > FORMAT_VERSION:
        raise UserError(
            f"{url} has result format {version}, and this ooc-diffcorr reads format "
            f"{FORMAT_VERSION}. Upgrade ooc-diffcorr."
        )
    return dict(summary, files=list(names))


def table_writers(name: str, table: pd.DataFrame) -> dict[str, folder.Writer]:
    """A table twice: exact in Parquet, and as TSV for people and spreadsheets."""
    return {f"{name}.parquet": parquet_writer(table), f"{name}.tsv": tsv_writer(table)}


def parquet_writer(table: pd.DataFrame) -> folder.Writer:
    def write(stream: IO[bytes]) -> None:
        arrow = pa.Table.from_pandas(table, preserve_index=False)
        pq.write_table(arrow, stream, write_page_checksum=True)

    return write


def tsv_writer(table: pd.DataFrame) -> folder.Writer:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def write(stream: IO[bytes]) -> None:
        safe = table.copy()
        for name in table.columns.difference(list(_NOT_USER_TEXT)):
            if pd.api.types.is_string_dtype(table[name].dtype):
                safe[name] = table[name].replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
        stream.write(safe.to_csv(sep="\t", index=False, na_rep="NA", lineterminator="\n").encode())

    return write


@contextmanager
def open_table(url: str) -> Iterator[pq.ParquetFile]:
    """A saved Parquet table, whose pages are checked as they are read."""
    fs, path = files.filesystem(url)
    try:
        with fs.open(path, "rb") as stream:
            yield pq.ParquetFile(stream, page_checksum_verification=True)
    except (OSError, pa.ArrowInvalid) as error:
        raise UserError(
            f"{url} is missing or damaged ({error}). Run the analysis again."
        ) from error


def read_table(url: str, n_rows: int | None = None) -> pd.DataFrame:
    """A saved table, or its first rows."""
    with open_table(url) as file:
        return file.read().to_pandas() if n_rows is None else _head(file, n_rows)


def _head(file: pq.ParquetFile, n_rows: int) -> pd.DataFrame:
    batches = []
    for batch in file.iter_batches(batch_size=max(1, min(n_rows, 65536))):
        batches.append(batch)
        if sum(map(len, batches)) >= n_rows:
            break
    return pa.Table.from_batches(batches, file.schema_arrow).slice(0, n_rows).to_pandas()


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
