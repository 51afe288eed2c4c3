"""What every reader hands over: a way to write the values, and the labels that go with them."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ooc_diffcorr.matrix.sheet import is_portal_gap
from ooc_diffcorr.matrix.store_writer import StoreWriter

Table = dict[str, list[str | None]]
GENES_IN_ROWS, SAMPLES_IN_ROWS = "genes-in-rows", "samples-in-rows"

# Not `None` or `null`, which are also a treatment and a genotype.
_NO_LABEL = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan"])


@dataclass
class Labels:
    """Ids as the input has them, which may repeat, and the sample table as text."""

    genes: list[str]
    samples: list[str]
    table: Table = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # columns that were not read
    summary_rows: list[str] = field(default_factory=list)
    lies: str | None = None  # the input's orientation, where its format fixes that
    symbols: list[str] | None = None  # the ids before repeats were made distinct


@dataclass
class Source:
    """An opened input. A streaming reader adds to `labels.genes` while it writes."""

    labels: Labels
    write: Callable[[StoreWriter], None]
    # For a plain table: the rows and columns that were chosen, and for which orientation.
    choice: list[object] = field(default_factory=list)
    assumed: str | None = None


@dataclass
class Blanks:
    """Counts the rows that have no id. Each is named from another column, or else skipped."""

    spare_column: str | None
    n_named: int = 0
    n_skipped: int = 0

    def fill(self, spare: str) -> str:
        """The row's id; empty if it is to be skipped."""
        if spare in _NO_LABEL:
            self.n_skipped += 1
            return ""
        self.n_named += 1
        return spare

    def notes(self) -> list[str]:
        notes = []
        if self.n_named:
            notes.append(f"Rows with no id were named by {self.spare_column!r} ({self.n_named:,}).")
        if self.n_skipped:
            notes.append(f"Rows with no id were skipped ({self.n_skipped:,}).")
        return notes


def label_or_gap(text: str) -> str | None:
    """Labels that look the same are the same, whatever their spaces and accents are made of."""
    label = " ".join(unicodedata.normalize("NFC", text).replace("\0", " ").split())
    return None if label in _NO_LABEL or is_portal_gap(label) else label


def as_text(value: object) -> str:
    """A field as the user sees it: 7.0 is `7`, and a gap is empty."""
    if isinstance(value, str):
        return value.strip()
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def as_ids(values: np.ndarray | pd.Index | pd.Series) -> list[str]:
    return [value.strip() if type(value) is str else as_text(value) for value in values.tolist()]


def as_table(table: pd.DataFrame) -> Table:
    return {str(name): [text or None for text in as_ids(fields)] for name, fields in table.items()}
