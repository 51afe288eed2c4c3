"""The page across the levels of `within`."""

from io import BytesIO
from pathlib import Path

import pandas as pd

from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.report.exports import overview_writer
from tests.report.browsing import column
from tests.report.study import CLASSES
from tests.report.test_page import words


def overview(run):
    """Two levels that were analysed, one of them in doubt, and one that was skipped."""
    run.genes.summary["doubts"] = ["The classes differ in <batch>."]
    table = pd.DataFrame(
        {
            "<type>": ["<T> cells", "B cells", "=rare"],
            **{f"n_{name}": [30, 30, 2] for name in CLASSES},
            "n_pairs": pd.array([1234, None, None], "Int64"),
            "clustering_pvalue": [0.0, None, None],
            "folder": ["T_cells", "B_cells", ""],
            "note": ["", "", "Too few samples."],
        }
    )
    parts = {"<T> cells": Contents.of(run.pairs), "B cells": Contents.of(run.genes)}
    stream = BytesIO()
    overview_writer("<type>", table, parts, ["One level was skipped."])(stream)
    return stream.getvalue().decode()


def test_it_holds_the_table_the_doubts_and_each_levels_findings(run):
    text = words(overview(run).replace("<td", " <td"))
    assert text.index("B cells: The classes differ in <batch>.") < text.index("What was found")
    assert "<T> cells 30 30 1,234 <1e-300 T_cells" in text
    assert "=rare 2 2 NA NA Too few samples." in text
    assert "One level was skipped." in text
    assert run.pairs.findings()[0] in text and run.genes.findings()[0] in text


def test_its_table_can_be_searched_and_fits_a_phone(visit, run):
    Path("overview.html").write_text(overview(run), encoding="utf-8")
    page = visit(Path("overview.html").absolute(), width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.fill("#overview-table-search", "b cells")
    assert column(page, 1, "tbody tr") == ["B cells"]
