"""Results for other programs: a workbook, and a network for Cytoscape."""

import math
import re
from typing import IO, Any

import networkx as nx
import pandas as pd
import xlsxwriter

from ooc_diffcorr import files
from ooc_diffcorr.analysis import folder
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.options.checks import check_count
from ooc_diffcorr.report.contents import Contents, part
from ooc_diffcorr.report.page import render

WORKBOOK_PAIRS = 100_000
_SHEET_ROWS = 1_048_575
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def write_report(result: Any, path: files.Location) -> None:
    """Save a result or a run as one HTML file that opens offline."""
    _write_one(path, report_writer(result))


def write_xlsx(result: Any, path: files.Location) -> None:
    """Save the tables of a result or a run as a workbook, in which ids stay text."""
    _write_one(path, workbook_writer(result))


def write_graphml(result: Any, path: files.Location, top: int | None = None) -> None:
    """Save the `top` pairs: by default the significant ones or, if none is, the candidates."""
    _write_one(path, network_writer(result, top))


def _write_one(path: files.Location, writer: folder.Writer) -> None:
    parent, name = files.split(files.absolute(path))
    folder.write_files(parent, {name: writer})


def report_writer(result: Any) -> folder.Writer:
    contents = Contents.of(result)
    return lambda stream: stream.write(render(contents).encode(errors="replace"))


def network_writer(result: Any, top: int | None = None) -> folder.Writer:
    check_count("top", top, 1)
    pairs = part(result, "pairs")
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


def workbook_writer(result: Any) -> folder.Writer:
    contents = Contents.of(result)

    def write(stream: IO[bytes]) -> None:
        with xlsxwriter.Workbook(stream, {"constant_memory": True}) as book:
            for name, table in _sheets(contents).items():
                _add_sheet(book, name, table)

    return write


def _sheets(contents: Contents) -> dict[str, pd.DataFrame]:
    lines = [line for found in contents.parts.values() for line in found.findings()]
    sheets: dict[str, pd.DataFrame] = {}
    if (pairs := contents.pairs) is not None:
        sheets |= {"pairs": pairs.top(WORKBOOK_PAIRS), "hubs": pairs.hubs()}
        if pairs.summary["parameters"]["modules"]:
            sheets["modules"] = pairs.modules()
        if (listed := pairs.summary["n_listed"]) > WORKBOOK_PAIRS:
            lines.append(f"The sheet has {WORKBOOK_PAIRS:,} of the {listed:,} in pairs.parquet.")
    if (genes := contents.genes) is not None:
        sheets["genes"] = genes.table
        if genes.trim_curve is not None:
            sheets["trim_curve"] = genes.trim_curve
    if (clustering := contents.clustering) is not None:
        sheets |= {"clustering": clustering.table, "assignments": clustering.assignments}
    if contents.enrichment is not None:
        sheets["enrichment"] = contents.enrichment.table
    return {"summary": pd.DataFrame({"findings": [*lines, *contents.remarks()]})} | sheets


def _add_sheet(book: Any, name: str, table: pd.DataFrame) -> None:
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
    for row, cells in enumerate(table.itertuples(index=False, name=None), 1):
        for at, cell in enumerate(cells):
            if isinstance(cell, str):
                _write_text(sheet, row, at, cell, text)
            elif not pd.isna(cell):
                sheet.write(row, at, cell if math.isfinite(cell) else str(cell))


def _write_text(sheet: Any, row: int, column: int, text: str, look: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this as markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], look)
    else:
        sheet.write_string(row, column, text, look)
