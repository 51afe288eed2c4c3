"""`read` and `convert`: any supported input and sample sheet, as a Dataset."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Unpack

import numpy as np

from ooc_diffcorr import files
from ooc_diffcorr.engine.cache import Cache
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.options.checks import checked
from ooc_diffcorr.options.describing import takes
from ooc_diffcorr.options.reading import ConvertOptions
from ooc_diffcorr.options.shared import CacheOption
from ooc_diffcorr.options.types import Location, MatrixSource, SheetSource
from ooc_diffcorr.readers import saving
from ooc_diffcorr.readers.arrays import matrix_digest, open_array
from ooc_diffcorr.readers.assembly import assemble, labels_of
from ooc_diffcorr.readers.conversions import Converter
from ooc_diffcorr.readers.source import as_table


class _ReadOptions(CacheOption, ConvertOptions, total=False):
    pass


@takes(_ReadOptions)
def read(
    source: MatrixSource, samples: SheetSource | None = None, **options: Unpack[_ReadOptions]
) -> Dataset:
    """Open an expression matrix, converting it into the cache the first time.

    `source` is a file, folder, URL or store; a DataFrame, AnnData, array or Dataset. `samples` is
    a sample sheet (path, DataFrame or Series), matched by id. It takes the place of any sample
    table that the source carries, and of a plain table only the columns that it lists are read.
    """
    chosen = checked(_ReadOptions, options)
    converter = Converter(Cache.at(chosen["cache"]), _name(source))
    with _memory_explained(converter.name):
        return assemble(source, samples, converter, chosen)


@takes(ConvertOptions)
def convert(
    source: MatrixSource,
    target: Location,
    samples: SheetSource | None = None,
    **options: Unpack[ConvertOptions],
) -> Dataset:
    """Save any input, with its sample table, as a store in the folder or at the URL `target`.

    `source` and `samples` are as in `read`. Samples that the sheet does not list are saved too,
    if they can be read, so that another sheet can be used later.
    """
    chosen, url = checked(ConvertOptions, options), files.absolute(target)
    saving.check_target(url)
    with saving.scratch_beside(url) as scratch, _memory_explained(_name(source)):
        converter = Converter(Cache.at(scratch), _name(source), reuse=False)
        data = assemble(source, samples, converter, chosen, keep_all=True)
        labels = replace(labels_of(data), table=as_table(data.samples))
        store = saving.save(data.store, vars(labels), scratch, url)
    return replace(data, store=store)


def store_values(values: np.ndarray, like: Dataset, cache: Location | None) -> Dataset:
    """A Dataset with the genes and samples of `like` and these values, genes x samples."""
    source = open_array(values, like.genes, like.samples.index)
    found = Converter(Cache.at(cache), "The matrix").convert_values(matrix_digest(values), source)
    return replace(like, store=found.store, sample_ids=like.samples.index)


@contextmanager
def _memory_explained(name: str) -> Iterator[None]:
    """An input within the limits may still be too much for a small machine."""
    try:
        yield
    except MemoryError:
        raise UserError(
            f"{name} and its sample sheet do not fit into memory. Sheets, workbooks and matrix.mtx "
            "are held whole: use a larger machine, or give the matrix as TSV, .h5 or .h5ad."
        ) from None


def _name(source: MatrixSource) -> str:
    """What messages call an input."""
    if isinstance(source, str | os.PathLike):
        return files.absolute(source)
    return f"The {type(source).__name__}"
