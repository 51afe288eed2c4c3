"""From a file to numbered lines, and from lines to fields."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import IO

import chardet

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import MAX_SAMPLES
from ooc_diffcorr.readers import fetching, workbooks
from ooc_diffcorr.readers.foreign import refuse_foreign

Line = tuple[int, str]

MAX_LINE = 25 * MAX_SAMPLES  # characters: every sample's number may have all its digits
MAX_WHOLE_BYTES = 1_000_000_000
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SNIFF_BYTES = 1 << 20
_HEAD_CHARACTERS = 1 << 20
_BLANK = ' \t,;"\xa0\x1a'


@contextmanager
def open_binary(url: str) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if its name says that it is compressed."""
    try:
        with fetching.rereadable(url) as place:
            fs, path = files.filesystem(place)
            is_zip = files.has_ending(place, ".zip")
            with _only_member(place) if is_zip else fs.open(path, compression="infer") as stream:
                yield stream
    except FileNotFoundError:
        raise UserError(f"There is no file {url}. Check the path.") from None
    except IsADirectoryError:
        raise UserError(f"{url} is a folder. Give a file.") from None
    except (OSError, *files.UNPACKING_ERRORS) as error:
        if getattr(error, "errno", None):
            raise
        raise UserError(
            f"{url} is truncated or not compressed as its name says ({error}). Download it again."
        ) from error


@contextmanager
def _only_member(url: str) -> Iterator[IO[bytes]]:
    with fetching.open_zip(url) as archive:
        if len(members := fetching.members(archive)) != 1:
            raise UserError(f"{url} holds {len(members):,} files. Unpack it, and give one.")
        with archive.open(members[0]) as stream:
            yield stream


def read_lines(
    url: str, sheet: str | None = None, decimal: str = ".", is_matrix: bool = False
) -> Iterator[Line]:
    """The lines that hold something, with their numbers. A workbook reads as tab-separated."""
    refuse_foreign(url)
    is_workbook, empty = workbooks.is_workbook(url), True
    lines = _workbook_lines(url, sheet, decimal, is_matrix) if is_workbook else _text_lines(url)
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_SAMPLES:
            _check_long_line(line, f"{url}, line {number}")
        if line[0] not in _BLANK + "\n" or line.strip(_BLANK + "\n"):
            empty = False
            yield number, line.removesuffix("\n")
    if empty:
        raise UserError(f"{url} is empty. Download or export it again.")


def _check_long_line(line: str, place: str) -> None:
    if len(line) > MAX_LINE or max(map(line.count, "\t,;| ")) > 2 * MAX_SAMPLES:
        raise UserError(
            f"{place} is too long: the limit is {MAX_SAMPLES:,} samples, in {MAX_LINE:,} "
            "characters. Check the file's line ends, or keep fewer samples."
        )


def read_whole(url: str, what: str, most_lines: int, most_fields: int | None = None) -> list[Line]:
    """All lines of a file that is held in memory. It is measured first, which takes none."""
    refuse_foreign(url)
    with fetching.rereadable(url) as place:
        if not workbooks.is_workbook(place):
            _check_whole(place, what, most_lines, most_fields or MAX_WHOLE_BYTES)
        return list(read_lines(place))


def _check_whole(url: str, what: str, most_lines: int, most_fields: int) -> None:
    size, seen = 0, Counter[bytes]()
    with open_binary(url) as stream:
        while piece := stream.read(1 << 22):
            size += len(piece)
            seen.update({mark: piece.count(mark) for mark in (b"\n", b"\r", b"\t", b",", b";")})
            n_lines = max(seen[b"\n"], seen[b"\r"])
            for count, limit, unit in (
                (n_lines, most_lines, "lines"),
                (n_lines + max(seen[b"\t"], seen[b","], seen[b";"]), most_fields, "fields"),
                (size, MAX_WHOLE_BYTES, "bytes"),
            ):
                if count > limit:
                    raise UserError(
                        f"{url} is too large for {what}: the limit is {limit:,} {unit}. "
                        "Check that it is the right file, or keep only what is needed."
                    )


def _text_lines(url: str) -> Iterator[str]:
    with fetching.rereadable(url) as place:
        with open_binary(place) as stream:
            encoding = chardet.detect(
                stream.read(_SNIFF_BYTES),
                max_bytes=_SNIFF_BYTES,
                include_encodings=_ENCODINGS,
                no_match_encoding="utf-8",
            )["encoding"]
        if encoding is None:
            raise UserError(
                f"{url} is not text. If it is compressed, a workbook, Parquet or HDF5, its name "
                "must end as usual, as in .gz or .xlsx. Otherwise export it as TSV."
            )
        # Beyond a start in plain ASCII, only UTF-8 can be read without a silent mistake.
        encoding = "utf-8" if encoding == "ascii" else encoding
        try:
            with open_binary(place) as stream, io.TextIOWrapper(stream, encoding) as lines:
                yield from iter(partial(lines.readline, MAX_LINE + 1), "")
        except UnicodeError as error:
            raise UserError(f"{url} is not valid text ({error}). Save it as UTF-8.") from error


def _workbook_lines(url: str, sheet: str | None, decimal: str, is_matrix: bool) -> Iterator[str]:
    with open_binary(url) as stream:
        yield from workbooks.sheet_lines(stream, url, sheet, decimal, is_matrix)


def peek(lines: Iterator[Line], count: int = 200) -> tuple[list[Line], Iterator[Line]]:
    """The first lines, fewer if they are long, and an iterator that still has them all."""
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line[1])
        if len(head) >= count or (size > _HEAD_CHARACTERS and len(head) >= 8):
            break
    return head, chain(head, lines)


def separator_of(url: str, head: list[Line]) -> str:
    return "\t" if workbooks.is_workbook(url) else find_separator(head)


def find_separator(head: list[Line]) -> str:
    """The separator that cuts the most lines into the same number of fields."""
    body = [line for _, line in head if not line.startswith("#")]
    scores = {}
    # Commas and spaces also turn up inside fields, so they need more agreement than tabs do.
    for separator, weight in (("\t", 2), (";", 1), (",", 1), ("|", 0.9), (" ", 0.45)):
        widths = Counter(len(split(line, separator)) for line in body if separator in line)
        del widths[1]
        scores[separator] = weight * max(widths.values(), default=0)
    return max(scores, key=scores.__getitem__)


def split(line: str, separator: str) -> list[str]:
    """A line's fields, without quotes or surrounding spaces."""
    if '"' not in line:
        fields = line.split() if separator == " " and "\t" not in line else line.split(separator)
    else:
        try:
            fields = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
        except csv.Error:  # a field too long for the csv module
            fields = [field.strip('"') for field in line.split(separator)]
    return [field.strip() for field in fields]


def records(lines: Iterator[Line], separator: str, url: str) -> Iterator[Line]:
    """The same lines, joined where a quoted field has a line break in it."""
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
