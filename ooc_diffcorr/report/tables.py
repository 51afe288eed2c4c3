"""The report's tables, whose fields carry both what is shown and what is sorted by."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import pandas as pd

from ooc_diffcorr.report.words import pvalue

MOST_ROWS = 300
PRINTED_CANDIDATES = 25  # rows, however few are significant
_MOST_LETTERS = 300


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    # A number's format, "p", "flag" or "text". Two forms are searched: "gene" for an id, and
    # "name" for any other name, or for names with commas between them.
    form: str
    meaning: str = ""  # said below the table

    @property
    def is_text(self) -> bool:
        return self.form in ("gene", "name", "text", "flag")

    def show(self, value: Any) -> str:
        if pd.isna(value):
            return "" if self.is_text else "NA"
        if self.form == "flag":
            return "yes" if value else "no"
        if self.form == "p":
            return pvalue(value)
        if not self.is_text:
            return format(value, self.form)
        text = str(value)
        return text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}…"


@dataclass(frozen=True)
class Row:
    fields: list[tuple[Column, object, str]]  # with the value, and how it is shown
    is_candidate: bool
    is_printed: bool


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    frame: pd.DataFrame  # the rows that are shown, with all that their download holds
    n_rows: int  # in the file
    file: str
    labels: Mapping[str, str] = field(default_factory=dict)  # in place of genes' ids

    @property
    def download(self) -> str:
        """A name that does not pass for the whole table's, unless it is whole."""
        cut = f"-top{len(self.frame)}" if len(self.frame) < self.n_rows else ""
        return f"{PurePath(self.file).stem}{cut}.tsv"

    def rows(self) -> list[Row]:
        rows = []
        for number, record in enumerate(self.frame.to_dict("records")):
            significant = record.get("significant", True)
            fields = [self._field(column, record[column.key]) for column in self.columns]
            rows.append(Row(fields, not significant, significant or number < PRINTED_CANDIDATES))
        return rows

    def _field(self, column: Column, value: Any) -> tuple[Column, object, str]:
        shown = self.labels.get(value, value) if column.form == "gene" else value
        return column, value, column.show(shown)


def ranked(
    frame: pd.DataFrame,
    n_rows: int,
    file: str,
    *columns: Column,
    labels: Mapping[str, str] | None = None,
) -> Table:
    """The first rows of a file, numbered, with those of the columns that they have."""
    present = [column for column in columns if column.key in frame]
    numbered = frame.assign(rank=range(1, len(frame) + 1))
    return Table([Column("rank", "#", "d"), *present], numbered, n_rows, file, labels or {})
