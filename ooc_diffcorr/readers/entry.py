"""`read` and `convert`: any supported input and sample sheet, as a Dataset."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.engine.cache import Cache
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.readers import formats, ids, matching, saving
from ooc_diffcorr.readers.annotated import Layer
from ooc_diffcorr.readers.arrays import matrix_digest, open_array
from ooc_diffcorr.readers.conversions import Conversion, Converter
from ooc_diffcorr.readers.sheets import open_sheet
from ooc_diffcorr.readers.source import GENES_IN_ROWS, SAMPLES_IN_ROWS, Labels, as_cells

_CHOICES = {
    "orientation": (None, GENES_IN_ROWS, SAMPLES_IN_ROWS),
    "duplicates": ids.DUPLICATES,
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
    return _read(source, samples, Converter(_cache(cache), formats.name_of(source)), options)


def convert(
    source: Any, target: files.Location, samples: Any = None, **options: Unpack[ReadOptions]
) -> Dataset:
    """Save any input, with its sample table, as a store. Keywords are those of `read`."""
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"convert() has no keyword {listing(sorted(unknown))}")
    url = files.absolute(target)
    saving.check_target(url)
    with saving.scratch_beside(url) as scratch:
        converter = Converter(Cache.at(scratch), formats.name_of(source), reuse=False)
        data = _read(source, samples, converter, options)
        labels = replace(_labels_of(data), table=as_cells(data.aligned_samples()))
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


def _read(source: Any, samples: Any, converter: Converter, options: ReadOptions) -> Dataset:
    for keyword, choices in _CHOICES.items():
        if (value := options.get(keyword, choices[0])) not in choices:
            raise UserError(f"{keyword} cannot be {value!r}. Choose from {choices}.")
    orientation, duplicates = options.get("orientation"), options.get("duplicates", "keep")
    converter = replace(converter, orientation=orientation)
    sheet = None if samples is None else open_sheet(samples)
    found = first = _open(source, converter, options)
    if orientation is not None:
        turn = orientation != (found.labels.lies or GENES_IN_ROWS)
    else:
        undecided = found.labels.lies is None and options.get("sample_ids") is None
        turn = (
            undecided
            and sheet is not None
            and matching.samples_are_rows(sheet, found.labels, converter.name)
        )
    if turn:
        found = converter.transposed(found)
    ids.check_ids(found.labels, converter.name)
    found = ids.without_repeats(found, duplicates, converter)
    if isinstance(source, Dataset) and sheet is None and found is first:
        return _aligned(source)
    labels, notes = found.labels, _notes(found.labels, turn)
    if sheet is not None:
        table, unlisted, added = matching.match(sheet, labels, converter.name)
        notes = [note for note in notes if not note.startswith(matching.NOTE)] + added
    elif not turn and (isinstance(source, Dataset) or formats.is_anndata(source)):
        table = source.aligned_samples() if isinstance(source, Dataset) else source.obs
    else:
        table = pd.DataFrame(labels.table, labels.samples, dtype=object)
    if sheet is None:
        unlisted = _unlisted_earlier(source, table, notes)
    return Dataset(
        found.store,
        pd.Index(labels.genes, name="gene"),
        _tidied(table, labels.samples),
        tuple(dict.fromkeys(notes)),
        None if labels.symbols is None else pd.Index(labels.symbols, name="symbol"),
        unlisted_ids=tuple(unlisted),
    )


def _aligned(data: Dataset) -> Dataset:
    """The same data, with a sample table that may be used by position."""
    table = data.aligned_samples()
    if table is data.samples:
        return data
    return replace(data, samples=table, unlisted_ids=tuple(data.sample_ids[data.unlisted()]))


def _unlisted_earlier(source: Any, table: pd.DataFrame, notes: list[str]) -> list[str]:
    if isinstance(source, Dataset):
        return list(source.sample_ids[source.unlisted()])
    # A store keeps only the note, and an empty row for each such sample.
    if any(note.startswith(matching.UNLISTED) for note in notes):
        return list(table.index[table.isna().all(axis=1)])
    return []


def _open(source: Any, converter: Converter, options: ReadOptions) -> Conversion:
    layer = Layer(options.get("layer"), options.get("prefer_counts", True))
    given = (options.get("gene_ids"), options.get("sample_ids"))
    if any(part is not None for part in given) and not formats.is_array(source):
        raise UserError(f"{converter.name} has its own ids. Leave out gene_ids and sample_ids.")
    if isinstance(source, Dataset):
        formats.refuse_layer(layer.name, converter.name)
        return Conversion(source.store, _labels_of(source))
    if isinstance(source, str | os.PathLike):
        url = files.absolute(source)
        return formats.from_location(url, converter, layer, options.get("decimal"))
    rows, columns = given[::-1] if converter.orientation == SAMPLES_IN_ROWS else given
    return formats.from_memory(source, converter, layer, rows, columns)


def _labels_of(data: Dataset) -> Labels:
    symbols = None if data.original_ids is None else data.original_ids.tolist()
    genes, samples = data.genes.tolist(), data.sample_ids.tolist()
    return Labels(genes, samples, notes=list(data.notes), lies=GENES_IN_ROWS, symbols=symbols)


def _notes(labels: Labels, turned: bool) -> list[str]:
    notes = ["The input was transposed, to put genes in rows."] if turned else []
    if labels.skipped:
        notes.append(f"Annotation columns were skipped: {listing(labels.skipped)}.")
    if labels.summary_rows:
        notes.append(f"Summary rows were skipped: {listing(labels.summary_rows)}.")
    return [*notes, *labels.notes, *ids.date_notes(labels.genes)]


def _tidied(table: pd.DataFrame, samples: list[str]) -> pd.DataFrame:
    """A copy indexed by sample id, with NaN for every gap in a column of text."""
    table = table.copy()
    table.index = pd.Index(samples, name="sample")
    for at in np.flatnonzero(table.dtypes == np.dtype(object)):
        cells = table.iloc[:, at].to_numpy(copy=True)
        cells[pd.isna(cells)] = np.nan
        table.isetitem(at, cells)
    return table
