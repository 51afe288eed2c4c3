"""What every reader hands over: a way to write the values, and the labels that go with them."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ooc_diffcorr.matrix.sheet import is_portal_gap
from ooc_diffcorr.matrix.store_writer import StoreWriter

Cells = dict[str, list[str | None]]
GENES_IN_ROWS, SAMPLES_IN_ROWS = "genes-in-rows", "samples-in-rows"

# Not `None` or `null`, which are also a treatment and a genotype.
_NO_LABEL = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan"])


@dataclass
class Labels:
    """Ids as the input has them, which may repeat, and the sample table as text."""

    genes: list[str]
    samples: list[str]
    table: Cells = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # annotation columns
    summary_rows: list[str] = field(default_factory=list)
    lies: str | None = None  # the input's orientation, where its format fixes that
    symbols: list[str] | None = None  # the ids before repeats were made distinct


@dataclass
class Source:
    """An opened input. A streaming reader adds to `labels.genes` while it writes."""

    labels: Labels
    write: Callable[[StoreWriter], None]


def label_or_gap(cell: str) -> str | None:
    """Labels that look the same are the same, whatever their spaces and accents are made of."""
    label = " ".join(unicodedata.normalize("NFC", cell).replace("\0", " ").split())
    return None if label in _NO_LABEL or is_portal_gap(label) else label


def as_text(value: Any) -> str:
    """A cell as the user sees it: 7.0 is `7`, and a gap is empty."""
    if isinstance(value, str):
        return value.strip()
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def as_ids(values: Any) -> list[str]:
    return [value.strip() if type(value) is str else as_text(value) for value in values.tolist()]


def as_cells(table: pd.DataFrame) -> Cells:
    return {str(name): [text or None for text in as_ids(cells)] for name, cells in table.items()}
