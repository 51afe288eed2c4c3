"""Tables with typed columns: pandas and Dask DataFrames, and Parquet files."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import check_size
from ooc_diffcorr.matrix.store_writer import StoreWriter
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.arrays import matrix_digest
from ooc_diffcorr.readers.columns import is_annotation_name, is_id_name, is_text
from ooc_diffcorr.readers.numbers import NumberStyle
from ooc_diffcorr.readers.source import Labels, Source, as_ids

_BATCH_VALUES = 4_000_000


@dataclass(frozen=True)
class _Layout:
    gene: int | None  # None: the index
    samples: list[int]
    labels: Labels
    dtype: type

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str) -> "_Layout":
        if frame.columns.nlevels > 1:
            raise UserError(f"{name} has several levels of column names. Keep only the sample ids.")
        names, types = as_ids(frame.columns), frame.dtypes.tolist()
        words = [
            at
            for at, dtype in enumerate(types)
            if dtype.kind not in "biuf" and is_text(as_ids(frame.iloc[:, at].dropna().iloc[:200]))
        ]
        gene = None
        if frame.index.name is None and frame.index.dtype.kind in "iu":
            named = [at for at, name in enumerate(names[:2]) if is_id_name(name)]
            choices = [at for at in named if types[at].kind not in "biuf"]
            choices += [at for at in named if types[at].kind in "iu"]
            if words[:1] == [0] and not is_annotation_name(names[0]):
                choices.append(0)
            gene = choices[0] if choices else None
        skipped = {*words, *(at for at, name in enumerate(names) if is_annotation_name(name))}
        samples = [at for at in range(len(names)) if at != gene and at not in skipped]
        labels = Labels([], [names[at] for at in samples])
        labels.skipped = [names[at] for at in sorted(skipped) if at != gene]
        single = all(types[at] == np.float32 for at in samples)
        return cls(gene, samples, labels, np.float32 if single else np.float64)

    def ids(self, frame: pd.DataFrame) -> list[str]:
        index = frame.index.get_level_values(0)
        return as_ids(index if self.gene is None else frame.iloc[:, self.gene])

    def values(self, frame: pd.DataFrame, name: str) -> np.ndarray:
        part = frame if len(self.samples) == frame.shape[1] else frame.iloc[:, self.samples]
        types = set(part.dtypes)
        if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in types):
            return np.asarray(part.to_numpy(self.dtype))
        ids = self.ids(frame)
        return np.column_stack([_numbers(cells, ids, name) for _, cells in part.items()])


def _numbers(column: pd.Series, ids: list[str], name: str) -> np.ndarray:
    if column.dtype.kind in "biuf":
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    cells = "".join(cell.replace("\n", " ") + "\n" for cell in as_ids(column))
    return NumberStyle().parse(
        cells, len(column), lambda at: f"{name}, row {ids[at]!r}, column {column.name!r}"
    )


def open_frame(frame: pd.DataFrame, name: str) -> tuple[list[Any], Source]:
    """What stands for a DataFrame's values in a cache key, and its source."""
    check_size(min(frame.shape), max(frame.shape), name)
    layout = _Layout.of(frame, name)
    values = layout.values(frame, name)
    layout.labels.genes = layout.ids(frame)
    return matrix_digest(values), Source(
        layout.labels, lambda writer: writer.write_genes([values], values.shape[1], layout.dtype)
    )


def open_frames(frames: Iterator[pd.DataFrame], name: str) -> Source:
    """Pieces of one table, top to bottom."""
    frames = (frame for frame in frames if len(frame))
    first = next(frames, None)
    if first is None:
        raise UserError(f"{name} has no data rows. Give a matrix of genes by samples.")
    layout = _Layout.of(first, name)
    if layout.gene is None and isinstance(first.index, pd.RangeIndex):
        raise UserError(f"{name} has no gene ids. Put them first, in a column named 'gene'.")

    def slabs() -> Iterator[np.ndarray]:
        for frame in chain([first], frames):
            layout.labels.genes += layout.ids(frame)
            yield layout.values(frame, name)

    def write(writer: StoreWriter) -> None:
        writer.write_genes(slabs(), len(layout.samples), layout.dtype)

    return Source(layout.labels, write)


def partitions(frame: Any) -> Iterator[pd.DataFrame]:
    return (frame.get_partition(at).compute() for at in range(frame.npartitions))


def partitions_digest(frame: Any) -> list[Any]:
    hashes = [pd.util.hash_pandas_object(part).to_numpy() for part in partitions(frame)]
    return [np.concatenate(hashes), repr([*frame.dtypes.items(), frame.index.name])]


def open_parquet(url: str, stack: ExitStack) -> Source:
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

    return open_frames(batches(), url)
