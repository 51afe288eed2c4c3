"""A folder with a file for each sample: HTSeq, featureCounts, STAR, GDC, RSEM, salmon, kallisto."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.store_writer import StoreWriter
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.guide import Guide
from ooc_diffcorr.readers.ids import stem
from ooc_diffcorr.readers.merging import SampleColumn, write_merged
from ooc_diffcorr.readers.names import is_annotation_name, is_id_name, is_text, is_word, plain
from ooc_diffcorr.readers.numbers import looks_numeric
from ooc_diffcorr.readers.source import GENES_IN_ROWS, Labels, Source
from ooc_diffcorr.readers.text import Line

_NAME = re.compile(r".*\.(txt|tsv|csv|tab|counts?|htseq|results|sf)(\.gz)?", re.I)
_GENE_LEVEL = {"quant.sf": "quant.genes.sf", ".isoforms.results": ".genes.results"}
# The column of counts of the GDC, RSEM, salmon and kallisto, and of others that name it.
_COUNTS = re.compile(r"unstranded|expectedcount|numreads|estcounts|(raw|read)?counts?")
_STAR = ["gene", "unstranded", "forward", "reverse"]
_REMEDY = "Count all samples against one annotation, and check for a truncated file"


def candidates(url: str, names: list[str]) -> list[str]:
    """The files in a folder and its subfolders that might be samples, by their names."""
    fs = files.filesystem(url)[0]
    found = []
    for name in names:
        inside = files.join(url, name)
        if _NAME.fullmatch(name):
            found.append(name)
        elif not files.is_web(url) and fs.isdir(files.filesystem(inside)[1]):
            inner = (part for part in files.names_in(inside) if not part.startswith("."))
            found += [f"{name}/{part}" for part in inner if _NAME.fullmatch(part)]
    present = set(found)
    return [name for name in found if not _has_gene_level(name, present)]


def _has_gene_level(name: str, present: set[str]) -> bool:
    return any(
        old in name and name.replace(old, new) in present for old, new in _GENE_LEVEL.items()
    )


def sheet_names_folders(names: list[str], guide: Guide) -> bool:
    """Whether the sheet knows the samples by their subfolders, rather than by their files."""
    folders, stems = [name.rpartition("/")[0] for name in names], list(map(stem, names))
    n_folders, n_stems = (len(guide.listed(sorted(set(ids)))) for ids in (folders, stems))
    return n_folders > n_stems


@dataclass(frozen=True)
class _File:
    url: str
    separator: str
    names: list[str]  # of its columns
    has_header: bool
    column: int  # of the counts
    first_genes: frozenset[str]

    @property
    def kind(self) -> str:
        """What files of one program have in common. Some name their column after the sample."""
        name = self.names[self.column]
        return name if len(self.names) > 3 and _COUNTS.fullmatch(plain(name)) else ""

    def read(self, sample: str, column: str | None) -> SampleColumn:
        if column is not None and column not in self.names[1:]:
            raise UserError(
                f"{self.url} has no column {column!r}. Choose `layer` from {self.names[1:]}."
            )
        at = self.column if column is None else self.names.index(column, 1)
        rows = islice(_lines(self.url), int(self.has_header), None)
        return SampleColumn.read(sample, self.url, rows, self.separator, len(self.names), at)


def _lines(url: str) -> Iterator[Line]:
    return (line for line in text.read_lines(url) if not line[1].startswith("#"))


def _recognise(url: str) -> _File | None:
    """The layout of a file of genes and their counts; None for any other table."""
    head = text.peek(_lines(url), 30)[0]
    separator = text.find_separator(head)
    rows = [text.split(line, separator) for _, line in head]
    if not rows or len(rows[0]) < 2:
        return None
    genes = frozenset(row[0] for row in rows)
    if rows[0][0] == "N_unmapped" and len(rows[0]) == len(_STAR):
        return _File(url, separator, _STAR, False, 1, genes)
    has_header = is_id_name(rows[0][0]) or not looks_numeric(rows[0][-1])
    names = rows[0] if has_header else [*[""] * (len(rows[0]) - 1), "count"]
    body = [row for row in rows[has_header:] if len(row) == len(names)]
    columns = list(zip(*body, strict=True))
    numeric = [
        at
        for at in range(1, len(columns))
        if any(map(looks_numeric, columns[at]))
        and not (is_text(columns[at]) or is_annotation_name(names[at]))
    ]
    named = [at for at in numeric if _COUNTS.fullmatch(plain(names[at]))]
    if not has_header and len(names) > 3 and len(numeric) > 1:
        return None  # such as STAR's table of junctions
    chosen = named or numeric
    return _File(url, separator, names, has_header, chosen[0], genes) if len(chosen) == 1 else None


def _sample_files(url: str, names: list[str]) -> dict[str, _File]:
    """The files of the commonest kind. Sample sheets and logs may lie among them."""
    found, failures = {}, {}
    for name in names:
        try:
            if (layout := _recognise(files.join(url, name))) is not None:
                found[name] = layout
        except UserError as error:
            failures[name] = error
    if not found:
        return {}
    kind = Counter(layout.kind for layout in found.values()).most_common(1)[0][0]
    found = {name: layout for name, layout in found.items() if layout.kind == kind}
    seen = Counter(
        gene for layout in found.values() for gene in filter(is_word, layout.first_genes)
    )
    usual = Counter(layout.names[0] for layout in found.values()).most_common(1)[0][0]

    def is_stranger(layout: _File) -> bool:
        shares_genes = any(seen[gene] > 1 for gene in layout.first_genes)
        is_apart = layout.names[0] != usual or len(found) == 1
        return layout.has_header and is_apart and not shares_genes

    found = {name: layout for name, layout in found.items() if not is_stranger(layout)}
    # An empty or damaged file that is named like the samples is one of them.
    endings = set(map(_ending, found))
    for name, failure in failures.items():
        if _ending(name) in endings:
            raise failure
    return found


def _ending(name: str) -> str:
    return name.rpartition("/")[2].removeprefix(stem(name))


def open_samples(url: str, names: list[str], by_folder: bool, column: str | None) -> Source:
    """`column` takes the place of the counts, as `TPM` or STAR's `reverse` may."""
    found = _sample_files(url, names)
    if not found:
        raise UserError(
            f"The folder {url} is not a store, AnnData or a 10x matrix, and has no files of counts "
            "for single samples. Give the path of the matrix file itself."
        )
    samples = list(map(stem, found))
    if by_folder or len(set(samples)) < len(samples) or "" in samples:
        samples = [name.rpartition("/")[0] or stem(name) for name in found]
    first = next(iter(found.values()))
    name = column or first.kind
    used = repr(name) if name else f"number {first.column + 1}"
    labels = Labels([], [], lies=GENES_IN_ROWS)
    labels.notes.append(
        f"Merged {len(found):,} files, one for each sample, by their column {used}."
    )
    if others := [name for name in names if name not in found]:
        labels.notes.append(f"Files that are not such counts were skipped: {listing(others)}.")

    def write(writer: StoreWriter) -> None:
        layouts = zip(samples, found.values(), strict=True)
        columns = (layout.read(sample, column) for sample, layout in layouts)
        write_merged(writer, columns, labels, _REMEDY)

    return Source(labels, write)
