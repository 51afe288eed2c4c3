"""Lists of genes, of gene pairs and of symbols, from files or from Python."""

import os
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.options.types import GeneList, Location, PairList
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.names import is_row_numbers
from ooc_diffcorr.readers.source import as_text

MAX_LINES = 20_000_000


def read_gene_list(genes: files.Location | Iterable[object]) -> list[str]:
    """Distinct ids, in order: a file's first column, or all fields of its only line."""
    if isinstance(genes, str | os.PathLike):
        rows = [fields for _, fields in _rows(genes)]
        ids = rows[0] if len(rows) == 1 else [fields[0] for fields in rows]
    else:
        is_table = hasattr(genes, "columns")
        ids = [as_text(item[0] if is_table else item) for item in _items(genes, "gene ids")]
    return list(dict.fromkeys(gene for gene in ids if gene))


def read_pair_list(pairs: files.Location | Iterable[object]) -> list[tuple[str, str]]:
    """Distinct pairs, in order, from the first two columns."""
    if isinstance(pairs, str | os.PathLike):
        rows = _rows(pairs)
        first = next((at for at, (_, fields) in enumerate(rows) if len(fields) > 1), 0)
        placed = [(f"{pairs}, line {number}", fields) for number, fields in rows[first:]]
    else:
        items = np.asarray(pairs, object) if hasattr(pairs, "columns") else pairs
        placed = [(f"Pair {at}", _fields(item)) for at, item in enumerate(items, 1)]
    for place, fields in placed:
        if len(fields) < 2 or not all(fields[:2]):
            raise UserError(f"{place} does not have two gene ids. Give two ids for each pair.")
    return list(dict.fromkeys((fields[0], fields[1]) for _, fields in placed))


def _fields(item: object) -> list[str]:
    if isinstance(item, str) or not isinstance(item, Iterable):
        return []
    return [as_text(field) for field in item]


def _rows(location: files.Location) -> list[tuple[int, list[str]]]:
    url = files.absolute(location)
    lines = [
        line for line in text.read_whole(url, "a list", MAX_LINES) if not line[1].startswith("#")
    ]
    separator = text.separator_of(url, lines[:200])
    if separator == " " and sum(" " in line.strip() for _, line in lines) <= len(lines) / 2:
        separator = "\t"  # one column, in which a few ids have spaces
    rows = [(number, text.split(line, separator)) for number, line in lines]
    body = [fields[0] for _, fields in rows[1:]]
    # R and pandas write row numbers first, under a blank or absent name.
    if body and is_row_numbers(body) and (not rows[0][1][0] or len(rows[0][1]) < len(rows[1][1])):
        return [(number, fields[1:] or [""]) for number, fields in rows[1:]]
    return rows
