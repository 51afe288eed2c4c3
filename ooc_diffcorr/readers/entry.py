"""`read`: any supported input and sample sheet, as a Dataset."""

import os
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.engine.cache import Cache
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.readers.conversions import converted
from ooc_diffcorr.readers.source import Labels, Source, as_ids


class ReadOptions(TypedDict, total=False):
    layer: str | None
    orientation: str | None
    duplicates: str
    decimal: str | None


def _table(path: Any, **options: Any) -> pd.DataFrame:
    separator = "," if ".csv" in os.fspath(path) else "\t"
    return pd.read_csv(path, sep=separator, index_col=0, float_precision="round_trip", **options)


def read(
    source: Any,
    samples: Any = None,
    *,
    cache: files.Location | None = None,
    layer: str | None = None,
    orientation: str | None = None,
    duplicates: str = "keep",
    decimal: str | None = None,
) -> Dataset:
    if not isinstance(source, Dataset):
        frame = source if isinstance(source, pd.DataFrame) else _table(source)
        labels = Labels(as_ids(frame.index), as_ids(frame.columns))
        store = _store(frame.to_numpy(), labels, cache)
        source = Dataset(store, pd.Index(labels.genes), pd.DataFrame(index=labels.samples))
    if samples is None:
        return source
    sheet = (
        pd.DataFrame(samples)
        if isinstance(samples, pd.DataFrame | pd.Series)
        else _table(samples, dtype=str)
    )
    if "sample" in sheet:
        sheet = sheet.set_index("sample")
    return replace(
        source, samples=sheet.set_axis(as_ids(sheet.index)).reindex(source.samples.index)
    )


def _store(values: np.ndarray, labels: Labels, cache: Any) -> Any:
    dtype = np.float32 if values.dtype == np.float32 else np.float64
    source = Source(labels, lambda writer: writer.write_genes([values], values.shape[1], dtype))
    cache = cache if isinstance(cache, Cache) else Cache.at(cache)
    return converted(cache, values, "The matrix", lambda: source).store


def store_values(values: np.ndarray, like: Dataset, cache: Any) -> Dataset:
    return replace(
        like, store=_store(values, Labels(list(like.genes), list(like.samples.index)), cache)
    )
