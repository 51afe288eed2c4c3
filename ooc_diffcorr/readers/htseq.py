"""A folder of HTSeq count files, one for each sample."""

import posixpath
import re
import tempfile

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.store_writer import StoreWriter
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.delimited import SUMMARY_ROW
from ooc_diffcorr.readers.numbers import NumberStyle
from ooc_diffcorr.readers.source import GENES_IN_ROWS, Labels, Source

_NAME = re.compile(r".*\.(txt|tsv|tab|counts?|htseq)(\.gz)?", re.I)
_ROW = re.compile(r"[^\t]+\t([^\t]*\t)?[0-9]+\s*")


def count_files(url: str, names: list[str]) -> list[str]:
    """The files that start with a gene and a count. A sample sheet may lie among them."""
    named = [name for name in names if _NAME.fullmatch(name)]
    return [name for name in named if _ROW.fullmatch(next(text.read_lines(f"{url}/{name}"))[1])]


def open_counts(url: str, names: list[str]) -> Source:
    first, summary_rows = _read_counts(f"{url}/{names[0]}")
    genes = first.index
    labels = Labels(genes.tolist(), [text.stem(name) for name in names], lies=GENES_IN_ROWS)
    labels.summary_rows = summary_rows

    def write(writer: StoreWriter) -> None:
        with tempfile.TemporaryFile() as spill:
            for name in names:
                counts = _read_counts(posixpath.join(url, name))[0]
                if len(differing := genes.symmetric_difference(counts.index)):
                    raise UserError(
                        f"{url}: {name} and {names[0]} differ in the genes {listing(differing)}. "
                        "Count all samples against one annotation, and check for a truncated file."
                    )
                spill.write(counts.reindex(genes).to_numpy().tobytes())
            spill.flush()
            matrix = np.memmap(spill, np.float64, "r", shape=(len(names), len(genes)))
            writer.write_samples(matrix, np.float64)

    return Source(labels, write)


def _read_counts(url: str) -> tuple[pd.Series, list[str]]:
    rows, summary_rows = {}, []
    for number, line in text.read_lines(url):
        gene, *rest = text.split(line, "\t")
        if SUMMARY_ROW.fullmatch(gene):
            summary_rows.append(gene)
        elif gene and gene not in rows and rest and rest[-1]:
            rows[gene] = (number, rest[-1])
        else:
            raise UserError(
                f"{url}, line {number} must hold a new gene id and its count. Correct the line; "
                "if the file is truncated, count the sample again."
            )
    if not rows:
        raise UserError(f"{url} has no genes. Count the sample again.")
    numbers, cells = zip(*rows.values(), strict=True)
    counts = NumberStyle().parse(
        "\n".join(cells), len(cells), lambda at: f"{url}, line {numbers[at]}"
    )
    return pd.Series(counts, list(rows)), summary_rows
