"""Lists of genes and of gene pairs, from files or from Python."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.columns import is_row_numbers
from ooc_diffcorr.readers.source import as_text


def read_gene_list(genes: files.Location | Iterable[Any]) -> list[str]:
    """Distinct ids, in order: a file's first column, or all cells of its only line."""
    if isinstance(genes, str | os.PathLike):
        rows = [cells for _, cells in _rows(genes)]
        ids = rows[0] if len(rows) == 1 else [cells[0] for cells in rows]
    else:
        items = np.asarray(genes, object)[:, 0] if hasattr(genes, "columns") else genes
        ids = [as_text(gene) for gene in items]
    return list(dict.fromkeys(gene for gene in ids if gene))


def read_pair_list(pairs: files.Location | Iterable[Any]) -> list[tuple[str, str]]:
    """Distinct pairs, in order, from the first two columns."""
    if isinstance(pairs, str | os.PathLike):
        rows = _rows(pairs)
        first = next((at for at, (_, cells) in enumerate(rows) if len(cells) > 1), 0)
        placed = [(f"{pairs}, line {number}", cells) for number, cells in rows[first:]]
    else:
        items = np.asarray(pairs, object) if hasattr(pairs, "columns") else pairs
        placed = [(f"Pair {at}", _cells(item)) for at, item in enumerate(items, 1)]
    for place, cells in placed:
        if len(cells) < 2 or not all(cells[:2]):
            raise UserError(f"{place} does not have two gene ids. Give two ids for each pair.")
    return list(dict.fromkeys((cells[0], cells[1]) for _, cells in placed))


def _cells(item: Any) -> list[str]:
    is_row = isinstance(item, Iterable) and not isinstance(item, str)
    return [as_text(cell) for cell in item] if is_row else []


def _rows(location: files.Location) -> list[tuple[int, list[str]]]:
    url = files.absolute(location)
    lines = [line for line in text.read_lines(url) if not line[1].startswith("#")]
    separator = "\t" if text.is_workbook(url) else text.find_separator(lines[:200])
    if separator == " " and sum(" " in line.strip() for _, line in lines) <= len(lines) / 2:
        separator = "\t"  # one column, in which a few ids have spaces
    rows = [(number, text.split(line, separator)) for number, line in lines]
    body = [cells[0] for _, cells in rows[1:]]
    # R and pandas write row numbers first, under a blank or absent name.
    if body and is_row_numbers(body) and (not rows[0][1][0] or len(rows[0][1]) < len(rows[1][1])):
        return [(number, cells[1:] or [""]) for number, cells in rows[1:]]
    return rows
