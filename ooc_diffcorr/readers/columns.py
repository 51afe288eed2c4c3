"""Which row of a table is its header, and which columns hold ids, annotation and samples."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.readers.numbers import GAPS, looks_numeric

Row = tuple[int, list[str]]

# Columns that describe a gene, though they may hold numbers.
_ANNOTATION = re.compile(
    r"(gene|transcript|exon|effective|eff)?(chr|chrom|chromosome(name)?|seqnames?|start|end|stop"
    r"|(start|end)position|strand|length|width|gccontent|description|symbol|biotype)"
    r"|(entrez|ncbi)(gene)?(id)?|geneid|gweight|gorder|basemean|log2foldchange|logfc|pvalue|padj"
)
_ID = re.compile(
    r"((gene|probe|probeset|feature|transcript|entrez|entrezgene|ensembl|sample|cell|row|patient"
    r"|subject)s?)?((id|name|symbol)s?)?|idref|barcode|index|unnamed0|yorf|uid"
)


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def is_id_name(name: str) -> bool:
    """Whether a header cell is blank or the usual name of a column of ids."""
    return _ID.fullmatch(plain(name)) is not None


def is_annotation_name(name: str) -> bool:
    return _ANNOTATION.fullmatch(plain(name)) is not None


def is_text(cells: Sequence[str]) -> bool:
    """Whether a column holds words rather than numbers with a few faults."""
    filled = [cell for cell in cells if cell not in GAPS]
    return sum(map(looks_numeric, filled)) < len(filled) / 4


def is_row_numbers(cells: Sequence[str]) -> bool:
    first = int(cells[0]) if cells and cells[0] in ("0", "1") else None
    return first is not None and all(cell == str(at) for at, cell in enumerate(cells, first))


def filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(cells) for _, cells in rows if filled(cells) > 1)
    return max(widths, key=widths.__getitem__, default=1)


def find_header(rows: list[Row], url: str) -> int:
    """The first row that spans the table. Titles and comments come before it."""
    table = [row for row in rows if not row[1][0].startswith("#")]
    width = usual_width(table[len(table) // 2 :])
    spans = max((filled(cells) for _, cells in table if len(cells) == width), default=0)
    for at, (_, cells) in enumerate(rows):
        below = rows[at + 1][1] if at + 1 < len(rows) else []
        numbers_below = any(map(looks_numeric, below[1:]))
        if cells[0].startswith("#"):
            # Some programs comment out the header itself.
            if len(cells) == width == len(below) and numbers_below and not _is_header(below):
                return at
            continue
        is_wide = filled(cells) > spans / 2 or (spans == 2 and not cells[0])
        header_below = bool(below) and is_id_name(below[0]) and bool(plain(below[0]))
        if header_below and not is_id_name(cells[0]):
            continue
        if is_wide and (numbers_below or filled(below) <= filled(cells)):
            return at
    raise UserError(f"{url} has no header. Put the sample ids in a row above the numbers.")


def _is_header(cells: list[str]) -> bool:
    return is_id_name(cells[0]) or not all(c in GAPS or looks_numeric(c) for c in cells[1:])


@dataclass(frozen=True)
class Columns:
    names: list[str]  # one for each cell of a data row
    gene: int
    samples: list[int]

    @property
    def skipped(self) -> list[str]:
        used = {self.gene, *self.samples}
        return [name for at, name in enumerate(self.names) if name and at not in used]


def find_columns(header: Row, body: list[Row], url: str) -> Columns:
    """Sort the columns of a plain table by their names and their first rows."""
    number, names = header
    place = f"{url}, line {number}"
    width = usual_width(body)
    rows = [cells for _, cells in body if len(cells) == width]
    columns = list(zip(*rows, strict=True))
    while columns and len(columns) > len(names) and not filled(columns[-1]):
        columns.pop()  # a separator ends every row
    names = _trimmed(names, len(columns))
    if len(names) == len(columns) - 1:
        names = ["", *names]  # R leaves out the corner
    if len(names) != len(columns):
        raise UserError(
            f"{place}: the header has {len(names)} cells, but line {body[-1][0]} has "
            f"{len(body[-1][1])}. Give every column one name, and use one separator throughout."
        )
    used = [at for at, name in enumerate(names) if name or filled(columns[at])]
    if len(used) > 2 and not names[used[0]] and is_row_numbers(columns[used[0]]):
        used = used[1:] if _holds_ids(names[used[1]], columns[used[1]]) else used
    gene = _gene_column(names, columns, used, place)
    samples = [
        at
        for at in used
        if at != gene and not is_annotation_name(names[at]) and not is_text(columns[at])
    ]
    for at in samples:
        if not names[at]:
            raise UserError(f"{place}: column {at + 1} has numbers but no sample id. Name it.")
    numeric = all(names[at] in GAPS or looks_numeric(names[at]) for at in samples)
    if samples and numeric and not _may_name_ids(names[gene]):
        raise UserError(
            f"{place} looks like data. Add a header of sample ids above it; if these numbers are "
            "the sample ids, name the first column 'gene'."
        )
    return Columns(names, gene, samples)


def _trimmed(names: list[str], width: int) -> list[str]:
    return names[:width] if not filled(names[width:]) else names


def _holds_ids(name: str, cells: Sequence[str]) -> bool:
    return is_text(cells) or (bool(name) and is_id_name(name))


def _gene_column(
    names: list[str], columns: list[tuple[str, ...]], used: list[int], place: str
) -> int:
    first = used[0]
    if is_id_name(names[first]) or is_text(columns[first]):
        return first
    for at in used:
        if names[at] and is_id_name(names[at]):
            return at
    if not _may_name_ids(names[first]):
        raise UserError(
            f"{place}: the first column, {names[first]!r}, holds numbers and may be a sample. "
            "Put the gene ids first, in a column named 'gene'."
        )
    return first


def _may_name_ids(name: str) -> bool:
    return is_id_name(name) or plain(name).endswith(("id", "ids", "name", "symbol", "accession"))
