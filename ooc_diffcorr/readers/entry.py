"""`read` and `convert`: any supported input and sample sheet, as a Dataset."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np

from ooc_diffcorr import files
from ooc_diffcorr.engine.cache import Cache
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.readers import repeats, saving
from ooc_diffcorr.readers.arrays import matrix_digest, open_array
from ooc_diffcorr.readers.assembly import Reading, assemble, labels_of
from ooc_diffcorr.readers.conversions import Converter
from ooc_diffcorr.readers.source import GENES_IN_ROWS, SAMPLES_IN_ROWS, as_table

_CHOICES = {
    "orientation": (None, GENES_IN_ROWS, SAMPLES_IN_ROWS),
    "duplicates": repeats.DUPLICATES,
    "decimal": (None, ".", ","),
}


class ReadOptions(TypedDict, total=False):
    """The keywords of `read` other than `samples` and `cache`."""

    layer: str | None
    orientation: str | None
    duplicates: str
    decimal: str | None
    gene_ids: Iterable[Any] | None
    sample_ids: Iterable[Any] | None
    prefer_counts: bool


def read(
    source: Any,
    samples: Any = None,
    *,
    cache: files.Location | Cache | None = None,
    layer: str | None = None,
    orientation: str | None = None,
    duplicates: str = "keep",
    decimal: str | None = None,
    gene_ids: Iterable[Any] | None = None,
    sample_ids: Iterable[Any] | None = None,
    prefer_counts: bool = True,
) -> Dataset:
    """Open an expression matrix, converting it into the cache the first time.

    Args:
        source: A file, folder, URL or store; a DataFrame, AnnData, array or Dataset.
        samples: A sample sheet (path, DataFrame or Series), matched by id. It takes the place of
            any sample table that the source carries.
        cache: The folder or URL for conversions; by default `./.ooc-diffcorr`.
        layer: The AnnData layer (`"raw"` for `raw.X`), or the sheet of a workbook.
        orientation: `"genes-in-rows"` or `"samples-in-rows"`; by default found from `samples`.
        duplicates: `"keep"` repeated gene ids, or collapse by `"mean"`, `"sum"` or `"max-mean"`.
        decimal: A text file's decimal mark, where its numbers leave that open.
        gene_ids: The ids of a bare array's genes.
        sample_ids: The ids of a bare array's samples.
        prefer_counts: Without `layer`, read an AnnData's counts if its `X` is normalised.
    """
    options = ReadOptions(
        layer=layer,
        orientation=orientation,
        duplicates=duplicates,
        decimal=decimal,
        gene_ids=gene_ids,
        sample_ids=sample_ids,
        prefer_counts=prefer_counts,
    )
    return assemble(source, samples, Converter(_cache(cache), _name(source)), _checked(options))


def convert(
    source: Any, target: files.Location, samples: Any = None, **options: Unpack[ReadOptions]
) -> Dataset:
    """Save any input, with its sample table, as a store. Keywords are those of `read`."""
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"convert() has no keyword {listing(sorted(unknown))}")
    url = files.absolute(target)
    saving.check_target(url)
    with saving.scratch_beside(url) as scratch:
        converter = Converter(Cache.at(scratch), _name(source), reuse=False)
        data = assemble(source, samples, converter, _checked(options), keep_all=True)
        labels = replace(labels_of(data), table=as_table(data.aligned_samples()))
        store = saving.save(data.store, vars(labels), scratch, url)
    return replace(data, store=store)


def store_values(
    values: np.ndarray, like: Dataset, cache: files.Location | Cache | None
) -> Dataset:
    """A Dataset with the genes and samples of `like` and these values, genes x samples."""
    source = open_array(values, like.genes, like.samples.index)
    found = Converter(_cache(cache), "The matrix").convert_values(matrix_digest(values), source)
    return replace(like, store=found.store, sample_ids=like.samples.index)


def _cache(cache: files.Location | Cache | None) -> Cache:
    return cache if isinstance(cache, Cache) else Cache.at(cache)


def _name(source: object) -> str:
    """What messages call an input."""
    if isinstance(source, str | os.PathLike):
        return files.absolute(source)
    return f"The {type(source).__name__}"


def _checked(options: ReadOptions) -> Reading:
    for keyword, choices in _CHOICES.items():
        if (value := options.get(keyword, choices[0])) not in choices:
            raise UserError(f"`{keyword}` cannot be {value!r}. Choose from {choices}.")
    return Reading(**options)
