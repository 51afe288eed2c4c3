"""Results for other programs: a workbook, and a network for Cytoscape."""

import math
import re
from functools import partial
from typing import IO

import networkx as nx
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from ooc_diffcorr import files
from ooc_diffcorr.analysis import folder
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.options.checks import check_count
from ooc_diffcorr.pairs.result import PairResult
from ooc_diffcorr.report.contents import Contents, Results, part
from ooc_diffcorr.report.overview import render_overview
from ooc_diffcorr.report.page import render
from ooc_diffcorr.report.sections import section_of

_SHEET_ROWS = 1_048_575
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def write_report(result: Results, path: files.Location) -> None:
    """Save a result or a run as one HTML file that opens offline."""
    _write_one(path, report_writer(result))


def write_xlsx(result: Results, path: files.Location) -> None:
    """Save the tables of a result or a run as a workbook, in which ids stay text."""
    _write_one(path, workbook_writer(result))


def write_graphml(result: Results, path: files.Location, top: int | None = None) -> None:
    """Save the `top` pairs: by default the significant ones or, if none is, the candidates."""
    _write_one(path, network_writer(result, top))


def _write_one(path: files.Location, writer: folder.Writer) -> None:
    parent, name = files.split(files.absolute(path))
    folder.write_files(parent, {name: writer})


def report_writer(result: Results) -> folder.Writer:
    contents = Contents.of(result)
    return lambda stream: stream.write(render(contents).encode(errors="replace"))


def overview_writer(
    column: str, table: pd.DataFrame, parts: dict[str, Contents], notes: list[str]
) -> folder.Writer:
    """One page across the levels of `column`: a row of `table` each, and `parts` if analysed."""
    page = partial(render_overview, column, table, parts, notes)
    return lambda stream: stream.write(page().encode(errors="replace"))


def network_writer(result: Results, top: int | None = None) -> folder.Writer:
    check_count("top", top, 1)
    pairs = part(result, PairResult)
    if top is None and not pairs.summary["n_significant"]:
        top = pairs.summary["parameters"]["top"]

    def write(stream: IO[bytes]) -> None:
        graph, counts = pairs.to_networkx(top), pairs.hubs().set_index("gene")
        if unfit := [name for name in [*graph, *pairs.classes] if _NOT_XML.search(name)]:
            raise UserError(
                f"GraphML cannot hold the control character in {unfit[0]!r}. Rename it."
            )
        nodes = counts.reindex(list(graph), fill_value=0).assign(name=list(graph))
        nx.set_node_attributes(graph, nodes.to_dict("index"))
        for *_, columns in graph.edges(data=True):
            for name in [name for name, value in columns.items() if value != value]:
                del columns[name]  # GraphML has no "nan": a missing value is left out
        nx.write_graphml(graph, stream)

    return write


def workbook_writer(result: Results) -> folder.Writer:
    contents = Contents.of(result)

    def write(stream: IO[bytes]) -> None:
        with Workbook(stream, {"constant_memory": True}) as book:
            for name, table in _sheets(contents).items():
                _add_sheet(book, name, table)

    return write


def _sheets(contents: Contents) -> dict[str, pd.DataFrame]:
    lines = [line for found in contents.parts.values() for line in found.findings()]
    sheets: dict[str, pd.DataFrame] = {}
    for kind, found in contents.parts.items():
        sheets |= section_of(kind).sheets(found)
        for table in section_of(kind).tables(found).values():
            if kind in sheets and len(sheets[kind]) < table.n_rows:
                shown = f"{len(sheets[kind]):,} of the {table.n_rows:,} rows"
                lines.append(f"The {kind} sheet has {shown} in {table.file}.")
    return {
        "summary": pd.DataFrame({"findings": [*contents.doubts(), *lines, *contents.remarks()]})
    } | sheets


def _add_sheet(book: Workbook, name: str, table: pd.DataFrame) -> None:
    if len(table) > _SHEET_ROWS:
        raise UserError(f"The {name} table is too long for a sheet. Use its Parquet file.")
    sheet = book.add_worksheet(name)
    # With the text format, an id such as SEPT2 survives being edited too.
    text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for at, title in enumerate(table.columns):
        width = 130 if name == "summary" else max(14, len(title) + 2)
        sheet.set_column(at, at, width)
        _write_text(sheet, 0, at, title, bold)
    for row, fields in enumerate(table.itertuples(index=False, name=None), 1):
        for at, field in enumerate(fields):
            if isinstance(field, str):
                _write_text(sheet, row, at, field, text)
            elif not pd.isna(field):
                sheet.write(row, at, field if math.isfinite(field) else str(field))


def _write_text(sheet: Worksheet, row: int, column: int, text: str, look: Format) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this as markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], look)
    else:
        sheet.write_string(row, column, text, look)
