"""One matrix from a column of values for each sample."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.store_format import MAX_GENES, check_size
from ooc_diffcorr.matrix.store_writer import StoreWriter
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.names import SUMMARY_ROW
from ooc_diffcorr.readers.numbers import NumberStyle
from ooc_diffcorr.readers.source import Labels
from ooc_diffcorr.readers.text import Line


@dataclass(frozen=True)
class SampleColumn:
    sample: str
    origin: str  # what messages call it
    genes: list[str]
    values: np.ndarray
    summary_rows: list[str]

    @classmethod
    def read(
        cls, sample: str, url: str, lines: Iterable[Line], separator: str, width: int, column: int
    ) -> "SampleColumn":
        """From rows of `width` fields that start with the gene."""
        genes, fields, numbers, summary_rows = [], [], [], []
        for number, line in lines:
            is_plain = '"' not in line and separator != " "
            row = line.split(separator) if is_plain else text.split(line, separator)
            gene = row[0].strip()
            if SUMMARY_ROW.fullmatch(gene):
                summary_rows.append(gene)
            elif gene and len(row) >= width and not any(row[width:]):
                genes.append(gene)
                fields.append(row[column])
                numbers.append(number)
            else:
                raise UserError(
                    f"{url}, line {number} must hold a gene id and have {width} fields. Correct "
                    "the line; if the file is truncated, download or count it again."
                )
            if len(genes) > MAX_GENES:
                check_size(len(genes), 0, url)
        if not genes:
            raise UserError(f"{url} has no genes for {sample!r}. Download or count it again.")
        values = NumberStyle().parse(
            "\n".join([*fields, ""]), len(fields), lambda at: f"{url}, line {numbers[at]}"
        )
        return cls(sample, url, genes, values, summary_rows)


def write_merged(
    writer: StoreWriter, columns: Iterable[SampleColumn], labels: Labels, remedy: str
) -> None:
    """Write the columns, and put their ids into `labels`. They wait on disk, not in memory."""
    with tempfile.TemporaryFile() as spill:
        for column in columns:
            if not labels.samples:
                first, labels.genes, labels.summary_rows = column, column.genes, column.summary_rows
            labels.samples.append(column.sample)
            spill.write(_in_order_of(first, column, remedy).tobytes())
        spill.flush()
        shape = len(labels.samples), len(labels.genes)
        matrix = (
            np.memmap(spill, np.float64, "r", shape=shape) if labels.samples else np.empty(shape)
        )
        writer.write_samples(matrix, np.float64)


def _in_order_of(first: SampleColumn, column: SampleColumn, remedy: str) -> np.ndarray:
    if column.genes == first.genes:
        return column.values
    wanted, found = pd.Index(first.genes), pd.Index(column.genes)
    differing = [
        *wanted.symmetric_difference(found),
        *wanted[wanted.duplicated()],
        *found[found.duplicated()],
    ]
    if differing:
        raise UserError(
            f"{column.origin} ({column.sample!r}) and the first sample ({first.sample!r}) differ "
            f"in the genes {listing(differing)}. {remedy}."
        )
    return np.asarray(column.values[found.get_indexer(wanted)])
