"""The report's tables, whose fields carry both what is shown and what is sorted by."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

MOST_ROWS = 300


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    form: str  # a number's format; "p"; "flag"; "text"; or "name" for text that is searched

    @property
    def is_text(self) -> bool:
        return self.form in ("name", "text", "flag")

    def show(self, value: Any) -> str:
        if pd.isna(value):
            return "" if self.is_text else "NA"
        if self.form == "flag":
            return "yes" if value else "no"
        if self.form == "p":
            return f"{value:.3f}" if value >= 0.001 else f"{value:.1e}" if value else "<1e-300"
        return str(value)[:300] if self.is_text else format(value, self.form)


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    frame: pd.DataFrame  # the rows that are shown
    n_rows: int  # in the file
    file: str

    def rows(self) -> list[tuple[bool, list[tuple[Column, Any]]]]:
        """For each row, whether it is only a candidate, and its fields."""
        return [
            (not row.get("significant", True), [(c, row[c.key]) for c in self.columns])
            for row in self.frame.to_dict("records")
        ]


def ranked(frame: pd.DataFrame, n_rows: int, file: str, *columns: Column) -> Table:
    """The first rows of a file, numbered, with those of the columns that they have."""
    present = [column for column in columns if column.key in frame]
    numbered = frame.assign(rank=range(1, len(frame) + 1))
    return Table([Column("rank", "#", "d"), *present], numbered, n_rows, file)
