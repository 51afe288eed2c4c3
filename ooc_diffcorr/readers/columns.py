"""Which row of a table is its header, and which columns hold ids, annotation and values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.readers.guide import Fields, Guide
from ooc_diffcorr.readers.names import (
    Row,
    filled,
    is_annotation_name,
    is_id_name,
    is_row_numbers,
    is_text,
    is_varied,
    is_word,
    may_name_ids,
    plain,
    usual_width,
)
from ooc_diffcorr.readers.numbers import looks_numeric
from ooc_diffcorr.readers.source import GENES_IN_ROWS

_MOST_HEADER_ROWS = 8


@dataclass(frozen=True)
class Columns:
    """Named as if genes were rows. A table that lies the other way is turned later."""

    names: list[str]  # one for each field of a data row
    gene: int
    samples: list[int]
    orientation: str = GENES_IN_ROWS  # for which they were chosen

    @property
    def skipped(self) -> list[str]:
        used = {self.gene, *self.samples}
        return [name for at, name in enumerate(self.names) if name and at not in used]

    @property
    def spare_ids(self) -> int | None:
        """The column that names a gene whose id is blank, such as Entrez ids beside symbols."""
        used = {self.gene, *self.samples}
        others = (at for at, name in enumerate(self.names) if plain(name) and at not in used)
        named = (at for at in others if may_name_ids(self.names[at]))
        return next(named, None) if self.orientation == GENES_IN_ROWS else None


def guess_header(rows: list[Row], url: str) -> int:
    """The first row that spans the table. Titles and comments come before it."""
    table = [row for row in rows if not row[1][0].startswith("#")]
    width = usual_width(table[len(table) // 2 :])
    spans = max((filled(fields) for _, fields in table if len(fields) == width), default=0)
    for at, (_, fields) in enumerate(rows):
        below = rows[at + 1][1] if at + 1 < len(rows) else []
        numbers_below = any(map(looks_numeric, below[1:]))
        if fields[0].startswith("#"):
            # Some programs comment out the header itself.
            data_below = numbers_below and not (
                is_id_name(below[0]) or count_subheads(rows[at + 1 :])
            )
            if len(fields) == width == len(below) and data_below:
                return at
            continue
        is_wide = filled(fields) > spans / 2 or (spans == 2 and not fields[0])
        # Ids differ from each other, where a row of units does not.
        header_below = bool(below and plain(below[0])) and is_id_name(below[0]) and is_varied(below)
        if header_below and not is_id_name(fields[0]):
            continue
        if is_wide and (numbers_below or filled(below) <= filled(fields)):
            return at
    raise UserError(f"{url} has no header. Put the sample ids in a row above the numbers.")


def count_subheads(body: list[Row]) -> int:
    """How many of the first rows have words, such as units or classes, where numbers belong."""
    top = [fields for _, fields in body[:_MOST_HEADER_ROWS]]
    numeric = max(
        ([at for at, f in enumerate(row) if at and looks_numeric(f)] for row in top), key=len
    )
    for count, row in enumerate(top):
        fields = [row[at] for at in numeric if at < len(row)]
        if sum(map(is_word, fields)) <= max(1, len(numeric) / 2) or any(map(looks_numeric, fields)):
            return count
    return 0


def find_columns(
    header: Row, body: list[Row], url: str, guide: Guide, whole: Callable[[list[int]], Fields]
) -> Columns:
    """Sort a table's columns: by the sheet's ids, or else by their names and their first rows.

    `whole` reads some columns to their end.
    """
    place = f"{url}, line {header[0]}"
    names, columns = _named_columns(header[1], body, place)
    used = [at for at, name in enumerate(names) if name or filled(columns[at])]
    used = _without_row_numbers(names, columns, used)
    words = {at for at in used if is_text(columns[at])}
    labels = {at: columns[at] for at in used if at in words or may_name_ids(names[at])}
    finding = guide.find(names, labels, lambda: whole(list(labels)))
    gene = finding.id_column
    if gene is None:
        unlisted = sorted(set(used) - set(finding.listed))
        gene = _id_column(names, columns, unlisted or used, place)
    numeric = [at for at in used if at not in words and not is_annotation_name(names[at])]
    samples = [at for at in guide.value_columns(finding, names, numeric) if at != gene]
    for at in samples:
        if not names[at]:
            raise UserError(f"{place}: column {at + 1} has numbers but no sample id. Name it.")
    is_data = not finding.listed and not any(is_word(names[at]) for at in samples)
    if samples and is_data and not may_name_ids(names[gene]):
        raise UserError(
            f"{place} looks like data. Add a header of sample ids above it; if these numbers are "
            "the sample ids, name the first column 'gene'."
        )
    return Columns(names, gene, samples, finding.orientation)


def _named_columns(
    names: list[str], body: list[Row], place: str
) -> tuple[list[str], list[tuple[str, ...]]]:
    """The first rows as columns, and one name for each."""
    width = usual_width(body)
    columns = list(zip(*(fields for _, fields in body if len(fields) == width), strict=True))
    while len(columns) > len(names) and not filled(columns[-1]):
        columns.pop()  # a separator ends every row
    if not filled(names[len(columns) :]):
        names = names[: len(columns)]
    if len(names) == len(columns) - 1 and not _has_lost_a_separator(names, columns):
        names = ["", *names]  # R leaves out the corner
    if len(names) != len(columns):
        raise UserError(
            f"{place}: the header has {len(names)} fields, but line {body[-1][0]} has "
            f"{len(body[-1][1])}. Give every column one name, and use one separator throughout."
        )
    return names, columns


def _has_lost_a_separator(names: list[str], columns: Sequence[Sequence[str]]) -> bool:
    """Whether a short header has its corner after all, so that its names would be shifted."""
    has_corner = bool(names) and plain(names[0]) in ("gene", "sample", "probe", "idref")
    return has_corner and not is_text(columns[1]) and not is_row_numbers(columns[0])


def _without_row_numbers(
    names: list[str], columns: Sequence[Sequence[str]], used: list[int]
) -> list[int]:
    if len(used) < 3 or plain(names[used[0]]) not in ("", "unnamed0"):
        return used
    name, fields = names[used[1]], columns[used[1]]
    ids_follow = is_text(fields) or (bool(name) and is_id_name(name))
    return used[1:] if ids_follow and is_row_numbers(columns[used[0]]) else used


def _id_column(
    names: list[str], columns: Sequence[Sequence[str]], choices: list[int], place: str
) -> int:
    """The first column, unless it only describes the genes and a later one is named as ids."""
    first = choices[0]
    name, fields = names[first], columns[first]
    if is_id_name(name) or (may_name_ids(name) and not filled(fields)):
        return first
    describes = is_annotation_name(name) or not (is_varied(fields) or may_name_ids(name))
    if is_text(fields) and not describes:
        return first
    for at in choices:
        if plain(names[at]) and is_id_name(names[at]):
            return at
    if not is_text(fields) and filled(fields) and not may_name_ids(name):
        raise UserError(
            f"{place}: the first column, {name!r}, holds numbers and may be a sample. "
            "Put the gene ids first, in a column named 'gene'."
        )
    return first
