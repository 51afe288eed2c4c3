"""Tables of text: TSV, CSV and their kin, streamed into the store."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import check_size
from ooc_diffcorr.matrix.store_writer import StoreWriter
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.columns import Columns, filled, find_columns, find_header
from ooc_diffcorr.readers.numbers import NumberStyle
from ooc_diffcorr.readers.source import Labels, Source
from ooc_diffcorr.readers.text import Line

_SLAB_CHARACTERS = 8_000_000
# Rows of sums that counting programs and spreadsheets add. They would distort library sizes.
SUMMARY_ROW = re.compile(
    r"(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?totals?:?)"
)


def open_table(
    url: str, lines: Iterator[Line], style: NumberStyle | None, separator: str | None = None
) -> Source:
    """A table whose layout has to be found from its first lines."""
    head, lines = text.peek(lines)
    for mark in "\t,;":
        check_size(0, max(line.count(mark) for _, line in head) - 1, url)
    separator = separator or text.find_separator(head)
    head, lines = text.peek(text.records(lines, separator, url))
    rows = [(number, text.split(line, separator)) for number, line in head]
    if max(len(cells) for _, cells in rows) < 2:
        raise UserError(f"{url} has one column. Give a matrix of genes by samples, as TSV or CSV.")
    header = find_header(rows, url)
    body = [row for row in rows[header + 1 :] if not row[1][0].startswith("#")]
    if not any(filled(cells) > 1 for _, cells in body):
        raise UserError(f"{url} has a header but no data rows. Download or export it again.")
    columns = find_columns(rows[header], body, url)
    return Body(url, separator, columns).source(islice(lines, header + 1, None), style)


class Body:
    """The data rows of a table whose columns are known."""

    def __init__(self, url: str, separator: str, columns: Columns) -> None:
        self._url, self._separator, self._columns = url, separator, columns
        self._labels = Labels([], [columns.names[at] for at in columns.samples])
        self._labels.skipped = columns.skipped
        # Rows need no cutting into cells if the samples are simply the last columns.
        self._first = len(columns.names) - len(columns.samples)
        self._simple = columns.samples == list(range(self._first, len(columns.names)))
        last = max([columns.gene, *columns.samples])
        self._unnamed = [at for at in range(last + 1, len(columns.names)) if not columns.names[at]]

    def source(self, lines: Iterator[Line], style: NumberStyle | None) -> Source:
        def write(writer: StoreWriter) -> None:
            writer.write_genes(self._slabs(lines, style), len(self._labels.samples), np.float64)

        return Source(self._labels, write)

    def _slabs(self, lines: Iterator[Line], style: NumberStyle | None) -> Iterator[np.ndarray]:
        samples = self._labels.samples
        while batch := self._batch(lines):
            numbers, rows = zip(*batch, strict=True)
            cells = "\n".join([*rows, ""])
            if style is None:
                first = cells.split("\n", 20_000)[:-1]
                style = NumberStyle.of([c.strip() for c in first], self._separator, self._url)

            def place(at: int, numbers: tuple[int, ...] = numbers) -> str:
                row, column = divmod(at, len(samples))
                return f"{self._url}, line {numbers[row]}, column {samples[column]!r}"

            yield style.parse(cells, len(rows) * len(samples), place).reshape(len(rows), -1)

    def _batch(self, lines: Iterator[Line]) -> list[Line]:
        """The next rows' line numbers and numeric cells. Their ids go to the labels."""
        batch, size, genes = [], 0, self._labels.genes
        for number, line in lines:
            row = self._cut_quickly(line) or self._cut(number, line)
            if row is None:
                continue
            gene, cells = row
            if not gene:
                raise UserError(
                    f"{self._url}, line {number}: the gene id is missing. "
                    "Give the row an id, or delete it."
                )
            if SUMMARY_ROW.fullmatch(gene):
                self._labels.summary_rows.append(gene)
                continue
            genes.append(gene)
            batch.append((number, cells))
            size += len(cells) + 100
            if size > _SLAB_CHARACTERS:
                break
        return batch

    def _cut_quickly(self, line: str) -> tuple[str, str] | None:
        separator = self._separator
        if not self._simple or line.startswith("#"):
            return None
        if '"' in line:
            start, _, rest = line.rpartition('"' + separator)
            leading = text.split(start + '"', separator)
        else:
            *leading, rest = line.split(separator, self._first)
        if len(leading) != self._first or '"' in rest:
            return None
        if rest.count(separator) != len(self._columns.samples) - 1:
            return None
        if separator == " " and ("  " in line or line != line.strip()):
            return None
        return leading[self._columns.gene].strip(), rest.replace(separator, "\n")

    def _cut(self, number: int, line: str) -> tuple[str, str] | None:
        cells, width = text.split(line, self._separator), len(self._columns.names)
        if line.startswith("#") and (len(cells) != width or filled(cells) < 2):
            return None
        extra = filled(cells[width:]) or (
            len(cells) >= width and any(cells[at] for at in self._unnamed)
        )
        if len(cells) < width or extra:
            raise UserError(
                f"{self._url}, line {number} ({cells[0][:40]!r}) has {len(cells)} cells, which do "
                f"not fit the header's {width - len(self._unnamed)}. Correct or delete the line; "
                "if the file is truncated, download it again."
            )
        return cells[self._columns.gene], "\n".join(cells[at] for at in self._columns.samples)
