"""An Excel sheet as lines of tab-separated text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import IO, TYPE_CHECKING

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.readers.source import as_text

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

Rows = list[list[int | float | str | date | time | timedelta]]

ENDINGS = (".xlsx", ".xlsm", ".xls")
# A sheet is held as one rectangle from A1 to its last row and column, at 32 bytes a field.
MAX_FIELDS = 50_000_000
_MAX_UNPACKED_BYTES = 4_000_000_000
_SMALL_FIELDS = 5_000_000  # up to here it does not matter how empty the rectangle is
_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_DATES = (date, time, timedelta)
_YEAR_1930 = 10_959  # in Excel's count of days; nobody types an earlier date


def is_workbook(url: str) -> bool:
    return files.has_ending(url, *ENDINGS)


def sheet_lines(
    stream: IO[bytes], url: str, name: str | None, decimal: str, is_matrix: bool
) -> Iterator[str]:
    """The named sheet, or the only one that holds a table."""
    from python_calamine import CalamineError

    content = stream.read()
    is_zip = zipfile.is_zipfile(io.BytesIO(content))
    try:
        if is_zip:
            _check_size(content, url)
        sheet = _load(content, url, name)
        if sheet is None:
            return
        rows = _rows(sheet)
        if is_matrix and is_zip and (dated := _dated_fields(rows)):
            bare = _load(_without_styles(content), url, sheet.name) or sheet
            _restore_numbers(rows, _rows(bare), dated)
    except (CalamineError, NotImplementedError, *files.UNPACKING_ERRORS) as error:
        raise UserError(f"{url} is not a whole workbook ({error}). Save it again.") from error
    for row in rows:
        fields = [as_text(f).replace(".", decimal) if type(f) is float else as_text(f) for f in row]
        line = io.StringIO()
        csv.writer(line, delimiter="\t", lineterminator="\n").writerow(fields)
        yield line.getvalue()


def _load(content: bytes, url: str, name: str | None) -> "CalamineSheet | None":
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = book.sheet_names
    if name is not None and name not in names:
        raise UserError(f"{url} has no sheet {name!r}. Choose `layer` from {names}.")
    chosen = [name] if name else names
    sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in chosen)
    filled = [found for found in sheets if found.height]
    # A sheet of notes has one column or one row.
    filled = [found for found in filled if min(found.height, found.width) > 1] or filled[:1]
    if len(filled) > 1:
        raise UserError(
            f"{url} has several sheets: {[found.name for found in filled]}. "
            "Choose the matrix with `layer`; save a sample sheet in a file of its own."
        )
    return filled[0] if filled else None


def _rows(sheet: "CalamineSheet") -> Rows:
    rows: Rows = sheet.to_python(skip_empty_area=False)
    # A class merged down a column applies to each of its rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _dated_fields(rows: Rows) -> dict[int, list[int]]:
    """For each column, the rows in which it has a date or a time."""
    dated: dict[int, list[int]] = {}
    for at, row in enumerate(rows):
        if set(map(type, row)) - {float, str}:
            for column in (c for c, field in enumerate(row) if isinstance(field, _DATES)):
                dated.setdefault(column, []).append(at)
    return dated


def _restore_numbers(rows: Rows, bare: Rows, dated: dict[int, list[int]]) -> None:
    """Give back their numbers to the fields that only have the format of a date.

    A recent date may be a real one, or what Excel made of 1.5 or SEPT2. It counts as a number
    only among whole numbers.
    """
    has_numbers = [float in map(type, row) for row in rows]
    for column, places in dated.items():
        fields = [row[column] for row in rows]
        numbers = [field for field in fields if isinstance(field, float)]
        n_words = sum(isinstance(field, str) and field != "" for field in fields)
        if n_words > len(numbers) + len(places):
            continue
        is_counts = len(numbers) > len(places) and all(map(float.is_integer, numbers))
        for at in places:
            number = bare[at][column]
            if isinstance(number, float) and (
                number < _YEAR_1930 or (is_counts and has_numbers[at])
            ):
                rows[at][column] = number


def _without_styles(content: bytes) -> bytes:
    """The same workbook with no formats, since the library has no way to ignore them."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for name in old.namelist():
            if not name.lower().endswith("/styles.xml"):
                new.writestr(name, old.read(name))
    return result.getvalue()


def _check_size(content: bytes, url: str) -> None:
    """The library would end the whole process if it could not get its memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        if sum(part.file_size for part in book.infolist()) > _MAX_UNPACKED_BYTES:
            raise UserError(
                f"{url} unpacks to more than the limit of {_MAX_UNPACKED_BYTES / 1e9:.0f} GB. "
                "Save the matrix as TSV."
            )
        for name in book.namelist():
            if re.search(r"worksheets/[^/]+\.xml$", name):
                with book.open(name) as part:
                    _check_sheet(part, url)


def _check_sheet(part: IO[bytes], url: str) -> None:
    block = part.read(1 << 16)
    stated = _DIMENSION.search(block)
    if stated and _column_number(stated[1]) * int(stated[2]) <= _SMALL_FIELDS:
        return
    # The stated size also takes in fields that only have a format, and those cost nothing.
    n_filled, height, letters = 0, 0, {b"A"}
    while block:
        whole, _, rest = block.rpartition(b"</")
        if found := _FILLED.findall(whole):
            n_filled, height = n_filled + len(found), max(height, int(found[-1][1]))
            letters.update(column for column, _ in found)
        more = part.read(1 << 22)
        block = rest[-1000:] + more if more and n_filled <= MAX_FIELDS else b""
    last = max(letters, key=_column_number)
    size = height * _column_number(last)
    if size > MAX_FIELDS or size > max(_SMALL_FIELDS, 20 * n_filled):
        raise UserError(
            f"{url} has a sheet that reaches to row {height:,} and column {last.decode()}, with "
            f"{n_filled:,} fields filled. The limit is {MAX_FIELDS:,} fields, or "
            f"{_SMALL_FIELDS:,} if most are empty. Delete any stray field, or save it as TSV."
        )


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
