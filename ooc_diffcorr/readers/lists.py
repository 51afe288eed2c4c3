"""Lists of genes, of gene pairs and of symbols, from files or from Python."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.options.types import GeneList, Location, PairList
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.names import is_id_name, is_row_numbers
from ooc_diffcorr.readers.numbers import GAPS
from ooc_diffcorr.readers.source import as_text

MAX_LINES = 20_000_000


def read_gene_list(genes: GeneList) -> list[str]:
    """Distinct ids, in order: a file's first column, or all fields of its only line."""
    if isinstance(genes, str | os.PathLike):
        rows = [fields for _, fields in _rows(genes)]
        ids = rows[0] if len(rows) == 1 else [fields[0] for fields in rows]
    else:
        is_table = hasattr(genes, "columns")
        ids = [as_text(item[0] if is_table else item) for item in _items(genes, "gene ids")]
    return list(dict.fromkeys(gene for gene in ids if gene))


def read_pair_list(pairs: PairList) -> list[tuple[str, str]]:
    """Distinct pairs, in order, from the first two columns."""
    if isinstance(pairs, str | os.PathLike):
        rows = _rows(pairs)
        first = next((at for at, (_, fields) in enumerate(rows) if len(fields) > 1), 0)
        placed = [(f"{pairs}, line {number}", fields) for number, fields in rows[first:]]
    else:
        items = enumerate(_items(pairs, "pairs of gene ids"), 1)
        placed = [(f"Pair {at}", _fields(item)) for at, item in items]
    for place, fields in placed:
        if len(fields) < 2 or not all(fields[:2]):
            raise UserError(f"{place} does not have two gene ids. Give two ids for each pair.")
    return list(dict.fromkeys((fields[0], fields[1]) for _, fields in placed))


def read_symbols(
    source: Location | Mapping[Any, Any] | pd.Series | pd.DataFrame,
) -> dict[str, str]:
    """Each id's symbol, from the first two columns. Of several symbols, the first counts."""
    if isinstance(source, str | os.PathLike):
        rows = [fields for _, fields in _rows(source)]
        rows = rows[1:] if rows and is_id_name(rows[0][0]) else rows
    else:
        if isinstance(source, pd.DataFrame) and source.shape[1] == 1:
            source = source.iloc[:, 0]  # its index has the ids
        is_keyed = isinstance(source, Mapping | pd.Series)
        rows = list(map(_fields, source.items() if is_keyed else _items(source, "ids and symbols")))
    symbols: dict[str, str] = {}
    for gene, listed in (fields[:2] for fields in rows if len(fields) > 1):
        symbol = listed.partition("///")[0].strip()
        if gene and symbol not in GAPS and symbol != "---":  # Affymetrix's mark for none
            symbols.setdefault(gene, symbol)
    if not symbols:
        raise UserError("`symbols` has no symbol. Give two columns: the matrix's ids, and symbols.")
    return symbols


def _items(given: object, what: str) -> Iterable[Any]:
    """The items of a collection, or the rows of a table."""
    if hasattr(given, "columns"):
        return np.asarray(given, object)
    if not isinstance(given, Iterable):
        raise UserError(f"Expected {what}, but got {given!r:.60}. Give a file or a list.")
    return given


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
