"""Tables of text: TSV, CSV and their kin, streamed into the store."""

from collections.abc import Callable, Iterator
from itertools import islice
from operator import itemgetter

import numpy as np

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import check_size
from ooc_diffcorr.matrix.store_writer import StoreWriter
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.columns import Columns, count_subheads, find_columns, guess_header
from ooc_diffcorr.readers.guide import Fields, Guide
from ooc_diffcorr.readers.names import SUMMARY_ROW, filled
from ooc_diffcorr.readers.numbers import NumberStyle
from ooc_diffcorr.readers.source import Blanks, Labels, Source
from ooc_diffcorr.readers.text import Line

_PIECE_CHARACTERS = 8_000_000


def open_table(
    url: str,
    lines: Iterator[Line],
    reread: Callable[[], Iterator[Line]],
    style: NumberStyle | None,
    guide: Guide,
) -> Source:
    """A table whose layout has to be found from its first lines."""
    head, lines = text.peek(lines)
    for mark in "\t,;":
        check_size(0, max(line.count(mark) for _, line in head) - 1, url)
    separator = text.separator_of(url, head)
    head, lines = text.peek(text.records(lines, separator, url))
    rows = [(number, text.split(line, separator)) for number, line in head]
    if max(len(fields) for _, fields in rows) < 2:
        raise UserError(f"{url} has one column. Give a matrix of genes by samples, as TSV or CSV.")
    header = guide.header(rows)
    if header is None:
        header = guess_header(rows, url)
    body = [row for row in rows[header + 1 :] if not row[1][0].startswith("#")]
    if not any(filled(fields) > 1 for _, fields in body):
        raise UserError(f"{url} has a header but no data rows. Download or export it again.")
    subheads = [number for number, _ in body[: count_subheads(body)]]
    start = header + 1 if not subheads else [number for number, _ in rows].index(subheads[-1]) + 1

    def whole(positions: list[int]) -> Fields:
        records = islice(text.records(reread(), separator, url), start, None)
        return _columns_of(records, separator, positions)

    columns = find_columns(rows[header], body[len(subheads) :], url, guide, whole)
    source = Body(url, separator, columns).source(islice(lines, start, None), style)
    source.choice = [header, start, columns.gene, columns.spare_ids, columns.samples]
    source.assumed = columns.orientation
    for number in subheads:
        source.labels.notes.append(f"Line {number} was skipped as a further row of the header.")
    return source


def _columns_of(lines: Iterator[Line], separator: str, positions: list[int]) -> Fields:
    columns: dict[int, list[str]] = {at: [] for at in positions}
    last = max(positions)
    for _, line in lines:
        is_plain = '"' not in line and separator != " "
        fields = line.split(separator, last + 1) if is_plain else text.split(line, separator)
        for at in positions if len(fields) > last else ():
            columns[at].append(fields[at].strip())
        check_size(0, len(columns[last]), "The table")
    return columns


class Body:
    """The data rows of a table whose columns are known."""

    def __init__(self, url: str, separator: str, columns: Columns) -> None:
        self._url, self._separator, self._columns = url, separator, columns
        self._labels = Labels([], [columns.names[at] for at in columns.samples])
        self._labels.skipped = columns.skipped
        self._spare = columns.spare_ids
        self.blanks = Blanks(None if self._spare is None else columns.names[self._spare])
        # Rows need no cutting into fields if the samples are simply the last columns.
        self._first = len(columns.names) - len(columns.samples)
        self._simple = columns.samples == list(range(self._first, len(columns.names)))
        self._pick = itemgetter(columns.gene, *columns.samples)
        last = max([columns.gene, *columns.samples])
        self._unnamed = [at for at in range(last + 1, len(columns.names)) if not columns.names[at]]

    def source(self, lines: Iterator[Line], style: NumberStyle | None) -> Source:
        def write(writer: StoreWriter) -> None:
            writer.write_genes(self._pieces(lines, style), len(self._labels.samples), np.float64)
            self._labels.notes += self.blanks.notes()

        return Source(self._labels, write)

    def _pieces(self, lines: Iterator[Line], style: NumberStyle | None) -> Iterator[np.ndarray]:
        samples = self._labels.samples
        while batch := self._batch(lines):
            numbers, rows = zip(*batch, strict=True)
            fields = "\n".join([*rows, ""])
            if style is None:
                first = fields.split("\n", 20_000)[:-1]
                style = NumberStyle.of([f.strip() for f in first], self._separator, self._url)

            def place(at: int, numbers: tuple[int, ...] = numbers) -> str:
                row, column = divmod(at, len(samples))
                return f"{self._url}, line {numbers[row]}, column {samples[column]!r}"

            yield style.parse(fields, len(rows) * len(samples), place).reshape(len(rows), -1)

    def _batch(self, lines: Iterator[Line]) -> list[Line]:
        """The next rows' line numbers and numeric fields. Their ids go to the labels."""
        batch, size, genes = [], 0, self._labels.genes
        for number, line in lines:
            row = self._cut_quickly(line) or self._cut(number, line)
            if row is None:
                continue
            gene, fields = row
            if not gene and not (gene := self._spare_id(line)):
                continue
            if SUMMARY_ROW.fullmatch(gene):
                self._labels.summary_rows.append(gene)
                continue
            genes.append(gene)
            batch.append((number, fields))
            size += len(fields) + 100
            if size > _PIECE_CHARACTERS:
                break
        return batch

    def _spare_id(self, line: str) -> str:
        spare = "" if self._spare is None else text.split(line, self._separator)[self._spare]
        return self.blanks.fill(spare)

    def _cut_quickly(self, line: str) -> tuple[str, str] | None:
        """A row's id and its numeric fields, one a line; None if it needs a closer look."""
        separator = self._separator
        if line.startswith("#") or (separator == " " and ("  " in line or line != line.strip())):
            return None
        if not self._simple:
            fields = [] if '"' in line or self._unnamed else line.split(separator)
            if len(fields) != len(self._columns.names):
                return None
            gene, *numbers = self._pick(fields)
            return gene.strip(), "\n".join(numbers)
        if '"' in line:
            start, _, rest = line.rpartition('"' + separator)
            leading = text.split(start + '"', separator)
        else:
            *leading, rest = line.split(separator, self._first)
        if len(leading) != self._first or '"' in rest:
            return None
        if rest.count(separator) != len(self._columns.samples) - 1:
            return None
        return leading[self._columns.gene].strip(), rest.replace(separator, "\n")

    def _cut(self, number: int, line: str) -> tuple[str, str] | None:
        fields, width = text.split(line, self._separator), len(self._columns.names)
        if line.startswith("#") and (len(fields) != width or filled(fields) < 2):
            return None
        extra = filled(fields[width:]) or (
            len(fields) >= width and any(fields[at] for at in self._unnamed)
        )
        if len(fields) < width or extra:
            raise UserError(
                f"{self._url}, line {number} ({fields[0][:40]!r}) has {len(fields)} fields, which "
                f"do not fit the header's {width - len(self._unnamed)}. Correct or delete the "
                "line; if the file is truncated, download it again."
            )
        gene, *numbers = self._pick(fields)
        return gene, "\n".join(numbers)
