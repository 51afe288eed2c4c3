"""From a file to numbered lines, and from lines to cells."""

import csv
import io
import lzma
import posixpath
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any

import chardet

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.readers.source import as_text

Line = tuple[int, str]

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SNIFF_BYTES = 1 << 20
_HEAD_CHARACTERS = 1 << 20
_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_BLANK = ' \t,;"\xa0\x1a'


def is_workbook(url: str) -> bool:
    return url.lower().endswith(_WORKBOOKS)


@contextmanager
def open_binary(url: str) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if its name says that it is compressed."""
    fs, path = files.filesystem(url)
    try:
        with fs.open(path, "rb", compression="infer") as stream:
            yield stream
    except FileNotFoundError:
        raise UserError(f"There is no file {url}. Check the path.") from None
    except IsADirectoryError:
        raise UserError(f"{url} is a folder. Give a file.") from None


def read_lines(url: str, sheet: str | None = None, decimal: str = ".") -> Iterator[Line]:
    """The lines that hold something, with their numbers. A workbook reads as tab-separated."""
    lines = _workbook_lines(url, sheet, decimal) if is_workbook(url) else _text_lines(url)
    empty = True
    for number, line in enumerate(lines, 1):
        if line[0] not in _BLANK + "\n" or line.strip(_BLANK + "\n"):
            empty = False
            yield number, line.removesuffix("\n")
    if empty:
        raise UserError(f"{url} is empty. Download or export it again.")


def _text_lines(url: str) -> Iterator[str]:
    try:
        with open_binary(url) as stream:
            encoding = chardet.detect(
                stream.read(_SNIFF_BYTES),
                max_bytes=_SNIFF_BYTES,
                include_encodings=_ENCODINGS,
                no_match_encoding="utf-8",
            )["encoding"]
        if encoding is None:
            raise UserError(
                f"{url} is not text, and its name does not end in .gz, .xlsx, .parquet or .h5ad. "
                "Give it its usual ending, or export it as TSV."
            )
        # Beyond a start in plain ASCII, only UTF-8 can be read without a silent mistake.
        encoding = "utf-8" if encoding == "ascii" else encoding
        with open_binary(url) as stream, io.TextIOWrapper(stream, encoding) as lines:
            yield from lines
    except UnicodeError as error:
        raise UserError(f"{url} is not valid text ({error}). Save it as UTF-8.") from error
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None):
            raise
        raise UserError(
            f"{url} is truncated or not compressed as its name says ({error}). Download it again."
        ) from error


def _workbook_lines(url: str, sheet: str | None, decimal: str) -> Iterator[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open_binary(url) as stream:
            book = CalamineWorkbook.from_filelike(stream)
        names = book.sheet_names
        if sheet is not None and sheet not in names:
            raise UserError(f"{url} has no sheet {sheet!r}. Choose `layer` from {names}.")
        chosen = [sheet] if sheet else names
        sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in chosen)
        filled = [found for found in sheets if found.height]
        # A sheet of notes has one column or one row.
        filled = [found for found in filled if min(found.height, found.width) > 1] or filled[:1]
    except CalamineError as error:
        raise UserError(f"{url} is not a whole workbook ({error}). Save it again.") from error
    if len(filled) > 1:
        raise UserError(
            f"{url} has several sheets: {[found.name for found in filled]}. "
            "Choose the matrix with `layer`; save a sample sheet in a file of its own."
        )
    for row in _sheet_rows(filled[0]) if filled else ():
        cells = [as_text(c).replace(".", decimal) if type(c) is float else as_text(c) for c in row]
        line = io.StringIO()
        csv.writer(line, delimiter="\t", lineterminator="\n").writerow(cells)
        yield line.getvalue()


def _sheet_rows(sheet: Any) -> list[list[Any]]:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    # A class merged down a column applies to each of its rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def peek(lines: Iterator[Line], count: int = 200) -> tuple[list[Line], Iterator[Line]]:
    """The first lines, fewer if they are long, and an iterator that still has them all."""
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line[1])
        if len(head) >= count or (size > _HEAD_CHARACTERS and len(head) >= 8):
            break
    return head, chain(head, lines)


def find_separator(head: list[Line]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    body = [line for _, line in head if not line.startswith("#")]
    scores = {}
    # Commas and spaces also turn up inside cells, so they need more agreement than tabs do.
    for separator, weight in (("\t", 2), (";", 1), (",", 1), ("|", 0.9), (" ", 0.45)):
        widths = Counter(len(split(line, separator)) for line in body if separator in line)
        del widths[1]
        scores[separator] = weight * max(widths.values(), default=0)
    return max(scores, key=scores.__getitem__)


def split(line: str, separator: str) -> list[str]:
    """A line's cells, without quotes or surrounding spaces."""
    if '"' not in line:
        cells = line.split() if separator == " " and "\t" not in line else line.split(separator)
    else:
        try:
            cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
        except csv.Error:  # a cell too long for the csv module
            cells = [cell.strip('"') for cell in line.split(separator)]
    return [cell.strip() for cell in cells]


def records(lines: Iterator[Line], separator: str, url: str) -> Iterator[Line]:
    """The same lines, joined where a quoted cell has a line break in it."""
    for number, line in lines:
        if '"' in line and line.count('"') % 2 and not line.startswith("#"):
            line = _joined(line, lines, separator, f"{url}, line {number}")
        yield number, line


def _joined(first: str, lines: Iterator[Line], separator: str, place: str) -> str:
    taken = []

    def take() -> Iterator[str]:
        for line in chain([first], (line for _, line in lines)):
            taken.append(line)
            yield line

    try:
        next(csv.reader(take(), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        if len(taken) > 1 or (split(first + separator, separator)[-1] and separator != " "):
            raise UserError(
                f"{place}: a quote is opened and never closed. Close it or remove it; "
                "if the file is truncated, download it again."
            ) from None
    return " ".join(taken)


def stem(path: str) -> str:
    """A file's name without its folder and its usual endings."""
    name = posixpath.basename(path.replace("\\", "/"))
    endings = {"gz", "txt", "tsv", "csv", "tab", "count", "counts", "htseq", "bam", "sam", "cel"}
    while "." in name and name.rpartition(".")[2].lower() in endings:
        name = name.rpartition(".")[0]
    return name
