"""The Broad Institute's GCT 1.2 and 1.3 matrices, and CLS class files."""

import re
from collections.abc import Iterator
from itertools import islice

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import MAX_SAMPLES, check_size
from ooc_diffcorr.matrix.store_writer import StoreWriter
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.columns import Columns
from ooc_diffcorr.readers.delimited import Body
from ooc_diffcorr.readers.names import is_row_numbers, is_varied
from ooc_diffcorr.readers.numbers import NumberStyle
from ooc_diffcorr.readers.source import GENES_IN_ROWS, Source, label_or_gap
from ooc_diffcorr.readers.text import Line


def is_gct(head: list[Line]) -> bool:
    return re.fullmatch(r"#1\.[23][\s,;]*", head[0][1]) is not None


def open_gct(url: str, lines: Iterator[Line], style: NumberStyle | None) -> Source:
    top = list(islice(lines, 3))
    sizes = re.findall(r"[^\s,;]+", top[1][1]) if len(top) > 1 else []
    if len(sizes) not in (2, 4) or not all(re.fullmatch(r"[0-9]{1,18}", size) for size in sizes):
        raise UserError(f"{url}: line 2 of a GCT file must give its rows and columns. Correct it.")
    n_genes, n_samples, n_annotations, n_fields = [*map(int, sizes), 1, 0][:4]
    check_size(n_genes, n_samples, url)
    separator = text.find_separator(top[2:])
    names = text.split(top[2][1].rstrip(separator), separator) if len(top) > 2 else []
    first = 1 + n_annotations
    if len(names) != first + n_samples:
        raise UserError(
            f"{url}: line 2 promises {n_samples} samples, but the header names "
            f"{max(0, len(names) - first)}. Correct line 2, or download the file again."
        )
    table = {}
    for number, line in islice(lines, min(n_fields, 100_000)):
        fields = text.split(line, separator)
        if len(fields) < len(names):
            raise UserError(f"{url}, line {number} has too few fields. Download the file again.")
        # -666 is this format's mark for a gap.
        table[fields[0]] = [
            None if c == "-666" else label_or_gap(c) for c in fields[first : len(names)]
        ]
    head, lines = text.peek(lines)
    gene = _id_column([text.split(line, separator)[:first] for _, line in head])
    rows = Body(url, separator, Columns(names, gene, list(range(first, len(names)))))
    body = rows.source(lines, style)
    if gene:
        body.labels.notes.append(
            f"The ids only number the rows, so {names[gene]!r} names the genes."
        )
    body.labels.table, body.labels.lies = table, GENES_IN_ROWS

    def write(writer: StoreWriter) -> None:
        body.write(writer)
        found = len(body.labels.genes) + len(body.labels.summary_rows) + rows.blanks.n_skipped
        if found != n_genes:
            raise UserError(
                f"{url}: line 2 promises {n_genes:,} rows, but there are {found:,}. "
                "Correct line 2; if the file is truncated, download it again."
            )

    return Source(body.labels, write)


def _id_column(rows: list[list[str]]) -> int:
    """The first, unless it only numbers the rows and some annotation tells them apart."""
    ids, *annotation = list(zip(*rows, strict=False)) or [()]
    if len(ids) < 3 or not is_row_numbers(ids):
        return 0
    return next((at for at, column in enumerate(annotation, 1) if is_varied(column)), 0)


def read_cls(url: str) -> list[str]:
    """The class of each sample, in the order of the matrix's columns."""
    lines = [line.strip() for _, line in text.read_whole(url, "a CLS file", MAX_SAMPLES)]
    sizes = re.fullmatch(r"([0-9]{1,9})\s+([0-9]{1,9})\s+1", lines[0])
    if sizes is None or len(lines) < 3 or not lines[1].startswith("#"):
        raise UserError(
            f"{url} is not a CLS file of classes. It needs three lines, such as "
            "'4 2 1', '# tumour normal' and '0 0 1 1'."
        )
    names, labels = lines[1][1:].split(), " ".join(lines[2:]).split()
    seen = list(dict.fromkeys(labels))
    if len(labels) != int(sizes[1]) or not len(names) == len(seen) == int(sizes[2]):
        raise UserError(
            f"{url} promises {sizes[1]} samples in {sizes[2]} classes, but has {len(labels)} "
            f"labels of {len(seen)} kinds and {len(names)} class names. Correct it."
        )
    if set(seen) == set(names):
        return labels
    # GSEA gives out the names in order of appearance; GenePattern reads numbers as positions.
    if all(label.isdigit() for label in seen) and seen != sorted(seen, key=float):
        raise UserError(
            f"{url}: the labels first appear as {' '.join(seen)}, so programs disagree on which "
            f"is {names[0]!r}. Write the class names themselves on line 3."
        )
    if set(map(str.casefold, seen)) & set(map(str.casefold, names)):
        return labels
    return [names[seen.index(label)] for label in labels]
