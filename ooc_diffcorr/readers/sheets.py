"""Sample sheets: finding the column of ids, and the table around it."""

import os
import posixpath
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.columns import Row, filled, is_id_name, is_row_numbers, usual_width
from ooc_diffcorr.readers.gct import read_cls
from ooc_diffcorr.readers.source import as_ids, label_or_gap


@dataclass(frozen=True)
class Sheet:
    """`columns` has every column of `table` as text. Any of them may be the ids."""

    name: str
    table: pd.DataFrame
    columns: list[list[str]]
    positional: bool = False

    def is_row_numbers(self, at: int) -> bool:
        unnamed = str(self.table.columns[at]) in ("", "Unnamed: 0")
        return unnamed and is_row_numbers(self.columns[at])


def open_sheet(samples: Any) -> "Sheet | Grid":
    if isinstance(samples, pd.Series):
        samples = samples.to_frame("class" if samples.name is None else samples.name)
    if isinstance(samples, pd.DataFrame):
        names = ["" if name is None else str(name) for name in samples.index.names]
        table = samples.reset_index(allow_duplicates=True)
        table.columns = pd.Index([*names, *map(str, samples.columns)])
        return Sheet("The sample table", table, [as_ids(cells) for _, cells in table.items()])
    if not isinstance(samples, str | os.PathLike):
        raise UserError(
            f"`samples` is a {type(samples).__name__}. Samples are matched by id, so give a path, "
            "or a DataFrame or Series that has the sample ids."
        )
    url = files.absolute(samples)
    if posixpath.splitext(url)[1].lower() == ".cls":
        return Sheet(url, pd.DataFrame({"class": read_cls(url)}), [], positional=True)
    head, lines = text.peek(text.read_lines(url))
    separator = "\t" if text.is_workbook(url) else text.find_separator(head)
    records = text.records(lines, separator, url)
    return Grid(url, [(number, text.split(line, separator)) for number, line in records])


@dataclass(frozen=True)
class Grid:
    """A sheet's rows. Which is the header only shows once the sample ids are known."""

    name: str
    rows: list[Row]

    @property
    def columns(self) -> list[list[str]]:
        width = usual_width(self.rows)
        rows = [cells for _, cells in self.rows]
        return [[cells[at] for cells in rows if at < len(cells)] for at in range(width)]

    def sheet(self, known: list[list[bool]]) -> Sheet:
        """`known` tells for each cell whether it is an id of the matrix."""
        hits = Counter(at for row in known for at, found in enumerate(row) if found)
        column = hits.most_common(1)[0][0] if hits else 0
        first = next((at for at, row in enumerate(known) if any(row[column : column + 1])), 1)
        body = [row for row in self.rows[first:] if not _is_comment(row)]
        width = usual_width(body)
        header = self._header(first, column, width)
        if header is None:
            names = ["sample", "class"] if (width, column) == (2, 0) else [""] * width
        else:
            names = self.rows[header][1]
            body = [row for row in self.rows[header + 1 :] if not _is_comment(row)]
            if len(names) == width - 1 and any(filled(cells[width - 1 :]) for _, cells in body):
                names = ["", *names]  # R leaves out the corner
        last = max((at for at, name in enumerate(names) if name), default=-1)
        width = max(last + 1, min(width, len(names)))
        rows = [self._fitted(row, width) for row in body]
        columns = [[cells[at] for cells in rows] for at in range(width)]
        table = pd.DataFrame(
            {at: list(map(label_or_gap, cells)) for at, cells in enumerate(columns)}, dtype=object
        )
        return Sheet(self.name, table.set_axis(names[:width], axis=1), columns)

    def _header(self, first: int, column: int, width: int) -> int | None:
        """Above the first known id there may be titles, and rows for samples that we lack."""
        above = [cells for _, cells in self.rows[:first]]
        spans = filled(self.rows[first][1]) if first < len(self.rows) else width
        for at in reversed(range(len(above))):
            cells = above[at]
            if filled(cells) >= spans > 1 and column < len(cells) and is_id_name(cells[column]):
                return at
        for at, cells in enumerate(above):
            full = filled(cells) > max(1, spans / 2) or (len(cells) == width and not cells[column])
            if full and not cells[0].startswith("#"):
                short = at > 0 and width == 2 and len(above[at - 1]) == 1
                return at - 1 if short and self._is_sample_like(at, first) else at
        return len(above) - 1 if above and not above[-1][0].startswith("# ") else None

    def _is_sample_like(self, at: int, first: int) -> bool:
        """Whether row `at` ends in a class that the known samples have too."""
        return any(cells[-1] == self.rows[at][1][-1] for _, cells in self.rows[first:])

    def _fitted(self, row: Row, width: int) -> list[str]:
        number, cells = row
        if filled(cells[width:]) or 1 < len(cells) < width:
            raise UserError(
                f"{self.name}, line {number} ({cells[0][:40]!r}) has {len(cells)} cells, but the "
                f"header has {width}. Correct it, and quote any cell that has a separator."
            )
        return cells[:width] + [""] * (width - len(cells))


def _is_comment(row: Row) -> bool:
    return row[1][0].startswith("# ") or (row[1][0].startswith("#") and filled(row[1]) == 1)


def other_columns(sheet: Sheet, id_column: int | None) -> pd.DataFrame:
    """The table without its ids, its row numbers and its empty, unnamed columns."""
    names = list(sheet.table.columns)
    kept = [
        at
        for at, name in enumerate(names)
        if at != id_column
        and (name or (filled(sheet.columns[at]) and not sheet.is_row_numbers(at)))
    ]
    names = [names[at] or f"column_{at + 1}" for at in kept]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"{sheet.name} has several columns named {listing(repeated)}. Rename them.")
    return sheet.table.iloc[:, kept].set_axis(names, axis=1)
