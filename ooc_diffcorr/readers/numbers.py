"""Text fields to correctly rounded float64, with nothing guessed."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ooc_diffcorr.errors import UserError

GAPS = frozenset(
    ["", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "None"]
)

_PLAIN = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)", re.I | re.A)
# Wider than what is accepted: `5%` or `<0.1` is a faulty number, and no reason to skip a column.
_NUMBER_LIKE = re.compile(
    r"[-+\u2212<>($€]?\s?([.,]?\d[\d.,'\u2019\s]*(e[-+]?\d+)?|inf|infinity)\s?[%)*€-]?", re.I
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d( [\d:.]+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_OTHER = {".": ",", ",": "."}
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([{mark}]\d*)?")
    for mark, other in _OTHER.items()
}
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}(['\u2019\s]\d{3})+([.,]\d*)?")


def looks_numeric(field: str) -> bool:
    return _NUMBER_LIKE.fullmatch(field) is not None


@dataclass(frozen=True)
class NumberStyle:
    decimal: str = "."
    grouped: bool = False  # the other mark is known to separate thousands

    @classmethod
    def of(cls, fields: list[str], separator: str, url: str) -> "NumberStyle":
        """The style of a file with these numeric fields at its start."""
        marked = [
            field for field in fields if ("." in field or "," in field) and looks_numeric(field)
        ]
        telling = [field for field in marked if not _EITHER.fullmatch(field)]
        if telling:
            commas = sum(_decimal_mark(field) == "," for field in telling)
            mark = "," if commas > len(telling) / 2 else "."
            return cls(
                mark, any(_OTHER[mark] in c and _GROUPED[mark].fullmatch(c) for c in telling)
            )
        # Only numbers such as 1.234: decimals, unless the file looks like grouped counts.
        hundreds = any(len(field) == 3 and field.isdigit() for field in fields)
        for field in marked:
            if "," in field or separator == ";" or hundreds:
                raise UserError(
                    f"{url}: {field!r} could have a decimal mark or a thousands separator. "
                    "Say which mark is the decimal one, with `decimal='.'` or `decimal=','`"
                )
        return cls()

    def parse(self, text: str, count: int, place: Callable[[int], str]) -> np.ndarray:
        """The `count` numbers in `text`, one a line. `place` names a field for a message."""
        values = self._parse_plain(text)
        if values is not None and len(values) == count:
            return values
        fields = text.split("\n")
        return np.fromiter((self._parse_field(fields[at], at, place) for at in range(count)), float)

    def _parse_plain(self, text: str) -> np.ndarray | None:
        # As one long column, a table parses equally fast whatever its width.
        import pyarrow as pa
        from pyarrow import csv

        try:
            table = csv.read_csv(
                pa.BufferReader(text.encode()),
                csv.ReadOptions(column_names=["value"]),
                csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types={"value": pa.float64()},
                    null_values=list(GAPS),
                    decimal_point=self.decimal,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return np.asarray(table["value"].to_numpy())

    def _parse_field(self, field: str, at: int, place: Callable[[int], str]) -> float:
        field = field.strip()
        if field in GAPS:
            return np.nan
        text, other = field.replace("\u2212", "-"), _OTHER[self.decimal]
        if _SPACED.fullmatch(text):
            text = re.sub(r"['\u2019\s]", "", text)
        elif self.grouped and _GROUPED[self.decimal].fullmatch(text):
            text = text.replace(other, "")
        if other not in text and _PLAIN.fullmatch(plain := text.replace(",", ".")):
            return float(plain)
        remedy = "Correct it, write NA for a gap, or give a sample sheet that omits the column"
        if _DATE.fullmatch(field):
            remedy = "If a spreadsheet shows it as a date, type it again with the format General"
        elif other in text and looks_numeric(text):
            remedy = (
                f"The decimal mark was taken to be {self.decimal!r}: write all numbers alike, "
                "or name the mark with `decimal`"
            )
        raise UserError(f"{place(at)}: {field[:60]!r} is not a number. {remedy}.")


def _decimal_mark(field: str) -> str:
    last = "," if field.rfind(",") > field.rfind(".") else "."
    return last if field.count(last) == 1 else _OTHER[last]
