"""From an input and its sample sheet to a Dataset: convert, turn, and match by id."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.options.types import MatrixSource, SheetSource
from ooc_diffcorr.readers import formats, matching, objects, repeats
from ooc_diffcorr.readers.annotated import Layer
from ooc_diffcorr.readers.conversions import Conversion, Converter
from ooc_diffcorr.readers.formats import Request
from ooc_diffcorr.readers.guide import Guide
from ooc_diffcorr.readers.sheets import Grid, Sheet, open_sheet
from ooc_diffcorr.readers.source import GENES_IN_ROWS, SAMPLES_IN_ROWS, Labels

Reading = Mapping[str, Any]  # a value for each of ConvertOptions


def assemble(
    source: MatrixSource,
    samples: SheetSource | None,
    converter: Converter,
    reading: Reading,
    keep_all: bool = False,
) -> Dataset:
    """With `keep_all`, a table's unlisted samples are kept too, if they can be read."""
    sheet = None if samples is None else open_sheet(samples)
    guide = Guide(orientation=reading["orientation"])
    if sheet is not None:
        ids = Guide.possible_ids(list(zip(sheet.names, sheet.columns, strict=False)))
        guide = replace(guide, id_sets=ids, column_names=frozenset(sheet.names))
    with _located(source) as place:
        job = _Job(place, sheet, converter, reading)
        if keep_all and sheet is not None and objects.may_be_table(place):
            try:
                return job.dataset(replace(guide, keep_unlisted=True))
            except UserError:
                pass  # if the fault is in a listed column, it is about to be found again
        return job.dataset(guide)


@contextmanager
def _located(source: MatrixSource) -> Iterator[MatrixSource]:
    if isinstance(source, str | os.PathLike):
        with formats.located(files.absolute(source)) as url:
            yield url
    else:
        yield source


@dataclass(frozen=True)
class _Job:
    source: MatrixSource
    sheet: Sheet | Grid | None
    converter: Converter
    reading: Reading

    def dataset(self, guide: Guide) -> Dataset:
        first, turn = self._convert(guide)
        skipped = first.labels.skipped
        found = self.converter.transposed(first) if turn else first
        repeats.check_ids(found.labels, self.converter.name)
        found = repeats.without_repeats(found, self.reading["duplicates"], self.converter)
        if isinstance(self.source, Dataset) and self.sheet is None and found is first:
            return _aligned(self.source)
        labels = found.labels
        notes = ["The input was transposed, to put genes in rows."] if turn else []
        if skipped and guide.id_sets and labels.lies is None:
            count = f"({len(skipped):,}): {listing(skipped)}"
            notes.append(f"Columns that the sample sheet does not list were ignored {count}.")
        elif skipped:
            notes.append(f"Annotation columns were skipped: {listing(skipped)}.")
        if labels.summary_rows:
            notes.append(f"Summary rows were skipped: {listing(labels.summary_rows)}.")
        notes += [*labels.notes, *repeats.date_notes(labels.genes)]
        if self.sheet is None:
            table, unlisted = self._own_table(labels, turn)
        else:
            table, unlisted, added = matching.match(self.sheet, labels, self.converter.name)
            notes = [note for note in notes if not note.startswith(matching.NOTE)] + added
        return Dataset(
            found.store,
            pd.Index(labels.genes, name="gene"),
            _tidied(table, labels.samples),
            tuple(dict.fromkeys(notes)),
            None if labels.symbols is None else pd.Index(labels.symbols, name="symbol"),
            unlisted_ids=tuple(unlisted),
        )

    def _convert(self, guide: Guide) -> tuple[Conversion, bool]:
        """The input as it lies, and whether it has to be turned."""
        found, wanted = self._open(guide), self.reading["orientation"]
        lies = found.labels.lies
        if wanted is not None:
            return found, wanted != (lies or GENES_IN_ROWS)
        if lies is not None or self.sheet is None or self.reading["sample_ids"] is not None:
            return found, False
        turn = matching.samples_are_rows(self.sheet, found.labels, self.converter.name)
        wanted = SAMPLES_IN_ROWS if turn else GENES_IN_ROWS
        if found.assumed not in (None, wanted):  # the columns were chosen from the first rows only
            found = self._open(replace(guide, orientation=wanted))
        return found, turn

    def _open(self, guide: Guide) -> Conversion:
        source, reading = self.source, self.reading
        converter = replace(self.converter, orientation=guide.orientation)
        request = Request(
            Layer(reading["layer"], reading["prefer_counts"]), reading["decimal"], guide
        )
        has_ids = reading["gene_ids"] is not None or reading["sample_ids"] is not None
        if has_ids and not objects.is_array(source):
            raise UserError(
                f"{converter.name} has its own ids. Leave out `gene_ids` and `sample_ids`."
            )
        if isinstance(source, Dataset):
            request.refuse_layer(converter.name)
            return Conversion(source.store, labels_of(source))
        if isinstance(source, str):
            return formats.from_location(source, converter, request)
        ids = reading["gene_ids"], reading["sample_ids"]
        rows, columns = ids[::-1] if reading["orientation"] == SAMPLES_IN_ROWS else ids
        return objects.from_memory(source, converter, request, rows, columns)

    def _own_table(self, labels: Labels, turned: bool) -> tuple[pd.DataFrame, list[str]]:
        """The sample table that the input carries, and the samples that its sheet had lacked."""
        source = self.source
        if isinstance(source, Dataset) and not turned:
            return source.aligned_samples(), list(source.sample_ids[source.unlisted()])
        if objects.is_anndata(source) and not turned:
            return source.obs, []
        table = pd.DataFrame(labels.table, labels.samples, dtype=object)
        # A store keeps only the note, and an empty row for each such sample.
        if any(note.startswith(matching.UNLISTED) for note in labels.notes):
            return table, list(table.index[table.isna().all(axis=1)])
        return table, []


def labels_of(data: Dataset) -> Labels:
    symbols = None if data.original_ids is None else data.original_ids.tolist()
    genes, samples = data.genes.tolist(), data.sample_ids.tolist()
    return Labels(genes, samples, notes=list(data.notes), lies=GENES_IN_ROWS, symbols=symbols)


def _aligned(data: Dataset) -> Dataset:
    """The same data, with a sample table that may be used by position."""
    table = data.aligned_samples()
    if table is data.samples:
        return data
    return replace(data, samples=table, unlisted_ids=tuple(data.sample_ids[data.unlisted()]))


def _tidied(table: pd.DataFrame, samples: list[str]) -> pd.DataFrame:
    """A copy indexed by sample id, with NaN for every gap in a column of text."""
    columns = {}
    for at, (_, column) in enumerate(table.items()):
        if column.dtype == object:
            fields = column.to_numpy(copy=True)
            fields[pd.isna(fields)] = np.nan
            columns[at] = pd.Series(fields, dtype=object)
        else:
            columns[at] = column.reset_index(drop=True)
    # Built anew: replacing one column takes time for all of them.
    tidy = pd.DataFrame(columns, range(len(samples)))
    tidy.columns, tidy.index = table.columns, pd.Index(samples, name="sample")
    tidy.attrs = table.attrs
    return tidy
