"""Looking things up in the sample table."""

import re
from difflib import get_close_matches

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError, listing

# In a table's `attrs`: for each column that was left out because the sheet gave a sample several
# values in it, one such sample.
CONFLICTS = "conflicts"

# How TCGA, the GDC, cBioPortal and the NCBI spell "no value". A bare "unknown" or "-" is not
# among them, since it is also a cell type or a negative test.
_PORTAL_GAP = re.compile(
    r"\[(not [a-z ]+|unknown|discrepancy|pending)\]|'?--|missing(: .*)?|restricted access"
    r"|not[ _](available|applicable|reported|collected|provided|evaluated|allowed to collect)",
    re.I,
)
_WHOLE = re.compile(r"(-?\d+)[.,]0+")
_COMMA_NUMBER = r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?"
_MAYBE_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"


def is_portal_gap(label: str) -> bool:
    return _PORTAL_GAP.fullmatch(label) is not None


def require_column(samples: pd.DataFrame, name: str, keyword: str) -> pd.Series:
    """The column of this name, or the only one that has it in another case."""
    if samples.columns.empty:
        raise UserError(
            f"The input carries no sample table, so `{keyword}={name!r}` cannot be looked up. "
            "Give a sample sheet with `samples`."
        )
    if isinstance(name, str) and name in samples.columns:
        return samples[name]
    alike = [column for column in samples.columns if _folded(column) == _folded(name)]
    if isinstance(name, str) and len(alike) == 1:
        return samples[alike[0]]
    for column, sample in samples.attrs.get(CONFLICTS, {}).items():
        if _folded(column) == _folded(name):
            raise UserError(
                f"The sample sheet repeats the sample {sample!r} with different values of "
                f"{column!r}. Give its rows the same value, or keep one row."
            )
    given = repr(name) if isinstance(name, str) else f"of type {type(name).__name__}"
    nearest = get_close_matches(str(name), [str(column) for column in samples.columns], 1)
    hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
    raise UserError(
        f"The sample table has no column {given} for `{keyword}`. "
        f"{hint}Choose from: {listing(samples.columns, 20)}."
    )


def _folded(name: object) -> str:
    return " ".join(str(name).casefold().split())


def as_text(column: pd.Series) -> pd.Series:
    """Labels as text with single inner spaces; blanks become missing, and 1.0 becomes "1"."""
    codes, values = pd.factorize(column)
    whole = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
    labels = _spelled_alike([" ".join(str(value).split()) for value in whole])
    names = [None if not label or is_portal_gap(label) else label for label in labels]
    # A gap has the code -1, which picks the None at the end.
    return pd.Series(np.array([*names, None], object)[codes], index=column.index, dtype=object)


def _spelled_alike(labels: list[str]) -> list[str]:
    """`1` and `1.0` get the shorter spelling. `01` and `1`, or `1.1` and `1.10`, stay apart."""
    numbers = [found[1] if (found := _WHOLE.fullmatch(label)) else label for label in labels]
    shortest: dict[str, str] = {}
    for number, label in zip(numbers, labels, strict=True):
        shortest[number] = min(shortest.get(number, label), label, key=len)
    return [shortest[number] for number in numbers]


def as_numbers(column: pd.Series) -> np.ndarray:
    """Labels as float64, with decimal points or commas; NaN for gaps and for all else."""
    text = as_text(column)
    filled = text.dropna()
    commas = filled[filled.str.contains(",", regex=False)]
    # If every comma could also separate thousands, nothing tells 1,234 from 1234.
    is_decimal = not commas.str.fullmatch(_MAYBE_THOUSANDS).all()
    if is_decimal and filled.str.fullmatch(_COMMA_NUMBER).all():
        text = text.str.replace(",", ".")
    return np.asarray(pd.to_numeric(text, errors="coerce"), float)
