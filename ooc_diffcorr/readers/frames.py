"""Tables with typed columns: pandas and Dask DataFrames, and Parquet files."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import check_size
from ooc_diffcorr.matrix.store_writer import StoreWriter
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.arrays import matrix_digest
from ooc_diffcorr.readers.columns import Columns
from ooc_diffcorr.readers.guide import Guide
from ooc_diffcorr.readers.names import is_annotation_name, is_id_name, is_text, may_name_ids
from ooc_diffcorr.readers.numbers import NumberStyle
from ooc_diffcorr.readers.source import Blanks, Labels, Source, as_ids

if TYPE_CHECKING:
    import dask.dataframe as dd

_BATCH_VALUES = 4_000_000
_INDEX = -1  # stands for the index among the positions of columns


@dataclass(frozen=True)
class _Reader:
    name: str
    columns: Columns
    dtype: type
    labels: Labels
    blanks: Blanks

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str, guide: Guide) -> "_Reader":
        if frame.columns.nlevels > 1:
            raise UserError(f"{name} has several levels of column names. Keep only the sample ids.")
        columns, types = _find_columns(frame, guide), frame.dtypes.tolist()
        labels = Labels([], [columns.names[at] for at in columns.samples], skipped=columns.skipped)
        single = all(types[at] == np.float32 for at in columns.samples)
        blanks = Blanks(None if columns.spare_ids is None else columns.names[columns.spare_ids])
        return cls(name, columns, np.float32 if single else np.float64, labels, blanks)

    def take(self, frame: pd.DataFrame) -> np.ndarray:
        """The values of the next rows. Their ids go to the labels."""
        ids = _fields(frame, self.columns.gene)
        if "" in ids:
            spare = self.columns.spare_ids
            spares = [""] * len(ids) if spare is None else _fields(frame, spare)
            ids = [gene or self.blanks.fill(other) for gene, other in zip(ids, spares, strict=True)]
            frame, ids = frame[[bool(gene) for gene in ids]], list(filter(None, ids))
        self.labels.genes += ids
        samples = self.columns.samples
        part = frame if len(samples) == frame.shape[1] else frame.iloc[:, samples]
        if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in set(part.dtypes)):
            return np.asarray(part.to_numpy(self.dtype))
        return np.column_stack([_numbers(column, ids, self.name) for _, column in part.items()])

    def source(self, pieces: Iterator[np.ndarray]) -> Source:
        def write(writer: StoreWriter) -> None:
            writer.write_genes(pieces, len(self.columns.samples), self.dtype)
            self.labels.notes += self.blanks.notes()

        choice: list[object] = [self.columns.gene, self.columns.spare_ids, self.columns.samples]
        return Source(self.labels, write, choice, self.columns.orientation)


def _fields(frame: pd.DataFrame, at: int) -> list[str]:
    return as_ids(frame.index.get_level_values(0) if at == _INDEX else frame.iloc[:, at])


def _find_columns(frame: pd.DataFrame, guide: Guide) -> Columns:
    names, kinds = as_ids(frame.columns), [dtype.kind for dtype in frame.dtypes]
    words = {
        at
        for at, kind in enumerate(kinds)
        if kind not in "biuf" and is_text(as_ids(frame.iloc[:, at].dropna().iloc[:200]))
    }
    only_numbered = frame.index.name is None and frame.index.dtype.kind in "iu"
    places = [] if only_numbered else [_INDEX]
    places += [at for at, name in enumerate(names) if at in words or may_name_ids(name)]
    labels = {at: _fields(frame, at) for at in places} if guide.id_sets else {}
    finding = guide.find(names, labels, lambda: labels)
    gene = finding.id_column
    if gene is None:
        has_no_ids = isinstance(frame.index, pd.RangeIndex)
        gene = _id_column(names, kinds, words, has_no_ids) if only_numbered else _INDEX
    numeric = [
        at for at, name in enumerate(names) if at not in words and not is_annotation_name(name)
    ]
    samples = [at for at in guide.value_columns(finding, names, numeric) if at != gene]
    return Columns(names, gene, samples, finding.orientation)


def _id_column(names: list[str], kinds: list[str], words: set[int], has_no_ids: bool) -> int:
    """For a table with an unnamed index of integers, which may be ids or only number the rows."""
    named = [at for at, name in enumerate(names[:2]) if is_id_name(name)]
    choices = [at for at in named if kinds[at] not in "biuf"]
    choices += [at for at in named if kinds[at] in "iu"]
    if 0 in words and not is_annotation_name(names[0]):
        choices.append(0)
    if has_no_ids:
        choices += [at for at in sorted(words) if is_id_name(names[at])]
    return choices[0] if choices else _INDEX


def _numbers(column: pd.Series, ids: list[str], name: str) -> np.ndarray:
    if column.dtype.kind in "biuf":
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    fields = "".join(field.replace("\n", " ") + "\n" for field in as_ids(column))
    return NumberStyle().parse(
        fields, len(column), lambda at: f"{name}, row {ids[at]!r}, column {column.name!r}"
    )


def open_frame(frame: pd.DataFrame, name: str, guide: Guide) -> tuple[object, Source]:
    """What stands for a DataFrame's content in a cache key, and its source."""
    check_size(min(frame.shape), max(frame.shape), name)
    reader = _Reader.of(frame, name, guide)
    values = reader.take(frame)
    return [matrix_digest(values), reader.blanks.notes()], reader.source(iter([values]))


def open_frames(frames: Iterator[pd.DataFrame], name: str, guide: Guide) -> Source:
    """Pieces of one table, top to bottom."""
    frames = (frame for frame in frames if len(frame))
    first = next(frames, None)
    if first is None:
        raise UserError(f"{name} has no data rows. Give a matrix of genes by samples.")
    reader = _Reader.of(first, name, guide)
    if reader.columns.gene == _INDEX and isinstance(first.index, pd.RangeIndex):
        raise UserError(f"{name} has no gene ids. Put them first, in a column named 'gene'.")
    return reader.source(map(reader.take, chain([first], frames)))


def partitions(frame: "dd.DataFrame") -> Iterator[pd.DataFrame]:
    return (frame.get_partition(at).compute() for at in range(frame.npartitions))


def partitions_digest(frame: "dd.DataFrame") -> list[object]:
    hashes = [pd.util.hash_pandas_object(part).to_numpy() for part in partitions(frame)]
    digest = matrix_digest(np.concatenate(hashes)[:, None])
    return [digest, repr([*frame.dtypes.items(), frame.index.name])]


def open_parquet(url: str, stack: ExitStack, guide: Guide) -> Source:
    import pyarrow as pa
    from pyarrow import parquet

    def batches() -> Iterator[pd.DataFrame]:
        try:
            table = parquet.ParquetFile(stack.enter_context(text.open_binary(url)))
            shape = table.metadata.num_rows, table.metadata.num_columns
            check_size(min(shape), max(shape), url)
            for batch in table.iter_batches(max(1, _BATCH_VALUES // max(1, shape[1]))):
                yield batch.to_pandas()
        except (pa.ArrowException, OSError) as error:
            raise UserError(
                f"{url} is truncated, damaged or not Parquet ({error}). Export it again."
            ) from error

    return open_frames(batches(), url, guide)
