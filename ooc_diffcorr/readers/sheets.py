"""Sample sheets: finding the column of ids, and the table around it."""

import os
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.store_format import MAX_SAMPLES
from ooc_diffcorr.options.types import SheetSource
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.gct import read_cls
from ooc_diffcorr.readers.ids import IdFinder
from ooc_diffcorr.readers.names import Row, filled, is_id_name, is_row_numbers, usual_width
from ooc_diffcorr.readers.source import as_ids, label_or_gap

MAX_FIELDS = 50_000_000


@dataclass(frozen=True)
class Sheet:
    """`columns` has every column of `table` as text. Any of them may be the ids."""

    name: str
    table: pd.DataFrame
    columns: list[list[str]]
    positional: bool = False

    @cached_property
    def names(self) -> list[str]:
        return list(self.table.columns)

    def is_row_numbers(self, at: int) -> bool:
        return self.names[at] in ("", "Unnamed: 0") and is_row_numbers(self.columns[at])


def open_sheet(samples: SheetSource) -> "Sheet | Grid":
    if isinstance(samples, pd.Series):
        samples = samples.to_frame("class" if samples.name is None else samples.name)
    if isinstance(samples, pd.DataFrame):
        names = ["" if name is None else str(name) for name in samples.index.names]
        table = samples.reset_index(allow_duplicates=True)
        table.columns = pd.Index([*names, *map(str, samples.columns)])
        return Sheet("The sample table", table, [as_ids(fields) for _, fields in table.items()])
    if not isinstance(samples, str | os.PathLike):
        raise UserError(
            f"`samples` is a {type(samples).__name__}. Samples are matched by id, so give a path, "
            "or a DataFrame or Series that has the sample ids."
        )
    url = files.absolute(samples)
    if files.has_ending(url, ".cls"):
        return Sheet(url, pd.DataFrame({"class": read_cls(url)}), [], positional=True)
    # A few lines may go to titles and the header.
    lines = text.read_whole(url, "a sample sheet", MAX_SAMPLES + 100, MAX_FIELDS)
    separator = text.separator_of(url, text.peek(iter(lines))[0])
    records = text.records(iter(lines), separator, url)
    return Grid(url, [(number, text.split(line, separator)) for number, line in records])


@dataclass(frozen=True)
class Grid:
    """A sheet's rows. Which is the header only shows once the sample ids are known."""

    name: str
    rows: list[Row]

    @cached_property
    def _width(self) -> int:
        return usual_width(self.rows)

    @cached_property
    def columns(self) -> list[list[str]]:
        """With the header and any titles still in them."""
        columns: list[list[str]] = [[] for _ in range(self._width)]
        for _, fields in self.rows:
            for column, field in zip(columns, fields, strict=False):
                column.append(field)
        return columns

    @property
    def names(self) -> list[str]:
        """The likely names of `columns`: the first row that spans them."""
        spanning = (
            row[1] for row in self.rows if len(row[1]) >= self._width and not _is_comment(row)
        )
        return next(spanning, [""] * self._width)[: self._width]

    def sheet(self, finder: IdFinder) -> Sheet:
        column = int(np.argmax(finder.counts(self.columns)))
        fields = [row[column] if column < len(row) else "" for _, row in self.rows]
        first = next((at for at, found in enumerate(finder.find(fields)) if found >= 0), 1)
        body = [row for row in self.rows[first:] if not _is_comment(row)]
        width = usual_width(body)
        header = self._header(first, column, width)
        if header is None:
            names = ["sample", "class"] if (width, column) == (2, 0) else [""] * width
        else:
            names = self.rows[header][1]
            body = [row for row in self.rows[header + 1 :] if not _is_comment(row)]
            if len(names) == width - 1 and any(filled(fields[width - 1 :]) for _, fields in body):
                names = ["", *names]  # R leaves out the corner
        last = max((at for at, name in enumerate(names) if name), default=-1)
        width = max(last + 1, min(width, len(names)))
        if len(body) * width > MAX_FIELDS:
            raise UserError(f"{self.name} has over {MAX_FIELDS:,} fields. Keep fewer columns.")
        grid = np.array([self._fitted(row, width) for row in body], object).reshape(
            len(body), width
        )
        codes, distinct = pd.factorize(grid.ravel())
        labels = np.array([label_or_gap(field) for field in distinct], object)[codes]
        table = pd.DataFrame(labels.reshape(grid.shape), columns=names[:width], dtype=object)
        return Sheet(self.name, table, grid.T.tolist())

    def _header(self, first: int, column: int, width: int) -> int | None:
        """Above the first known id there may be titles, and rows for samples that we lack."""
        above = [fields for _, fields in self.rows[:first]]
        spans = filled(self.rows[first][1]) if first < len(self.rows) else width
        for at in reversed(range(len(above))):
            fields = above[at]
            if filled(fields) >= spans > 1 and column < len(fields) and is_id_name(fields[column]):
                return at
        for at, fields in enumerate(above):
            has_corner = len(fields) == width > column and not fields[column]
            if (filled(fields) > max(1, spans / 2) or has_corner) and not fields[0].startswith("#"):
                short = at > 0 and width == 2 and len(above[at - 1]) == 1
                return at - 1 if short and self._is_sample_like(at, first) else at
        return len(above) - 1 if above and not above[-1][0].startswith("# ") else None

    def _is_sample_like(self, at: int, first: int) -> bool:
        """Whether row `at` ends in a class that the known samples have too."""
        return any(fields[-1] == self.rows[at][1][-1] for _, fields in self.rows[first:])

    def _fitted(self, row: Row, width: int) -> list[str]:
        number, fields = row
        if filled(fields[width:]) or 1 < len(fields) < width:
            raise UserError(
                f"{self.name}, line {number} ({fields[0][:40]!r}) has {len(fields)} fields, but "
                f"the header has {width}. Correct it, and quote any field that has a separator."
            )
        return fields[:width] + [""] * (width - len(fields))


def _is_comment(row: Row) -> bool:
    return row[1][0].startswith("# ") or (row[1][0].startswith("#") and filled(row[1]) == 1)


def other_columns(sheet: Sheet, id_column: int) -> pd.DataFrame:
    """The table without its ids, its row numbers and its empty, unnamed columns."""
    kept = [
        at
        for at, name in enumerate(sheet.names)
        if at != id_column
        and (name or (filled(sheet.columns[at]) and not sheet.is_row_numbers(at)))
    ]
    names = [sheet.names[at] or f"column_{at + 1}" for at in kept]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"{sheet.name} has several columns named {listing(repeated)}. Rename them.")
    return sheet.table.iloc[:, kept].set_axis(names, axis=1)
