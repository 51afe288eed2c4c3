"""Downloads from the page, and the page on paper."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from ooc_diffcorr.analysis.tables import SavedTable
from tests.report.browsing import page_of
from tests.report.study import CLASSES


def download(page, button):
    with page.expect_download() as started:
        button.click()
    started.value.save_as(name := started.value.suggested_filename)
    return name


def read_tsv(name):
    return pd.read_csv(name, sep="\t", dtype={"gene": str, "gene_a": str, "gene_b": str})


def printed(page):
    if shutil.which("pdftotext") is None:
        pytest.skip("pdftotext is not on PATH")
    page.pdf(path="report.pdf", format="A4")
    command = ["pdftotext", "-layout", "report.pdf", "-"]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def test_a_table_comes_with_every_column_and_no_formula(page, run):
    name = download(page, page.locator("#pairs [data-file]"))
    table, top = read_tsv(name), run.pairs.top(200)
    assert name == "pairs-top200.tsv" and set(top) <= set(table)
    assert table["gene_b"].tolist() == top["gene_b"].replace("=A1", "'=A1").tolist()
    np.testing.assert_allclose(table["qvalue"], top["qvalue"])


def test_the_significant_genes_come_by_one_click(page, run):
    table = read_tsv(download(page, page.get_by_text("Download the significant genes")))
    table = table.replace("'=A1", "=A1").set_index("gene")
    ends = run.pairs.significant()[["gene_a", "gene_b"]].stack().value_counts()
    assert table["n_significant_pairs"].dropna().to_dict() == ends.to_dict()
    assert set(table.index) == {*ends.index, *run.genes.table.query("significant")["gene"]}


@pytest.mark.parametrize("holder", [".caption", "[data-name=heatmaps-2]"])
def test_figures_and_the_scatter_plot_come_as_svg_and_png(page, holder):
    svg, png = (
        download(page, page.locator(f"#pairs {holder}").get_by_text(form, exact=True))
        for form in ("SVG", "PNG")
    )
    assert CLASSES[1] in set(ElementTree.parse(svg).getroot().itertext())
    pixels = imread(png)
    right_half = pixels[:, pixels.shape[1] // 2 :, :3]
    assert pixels.shape[1] > 1200 and (np.ptp(right_half, axis=2) > 0.3).mean() > 0.005


def test_paper_has_every_significant_row_and_column_and_says_what_it_lacks(visit, run):
    table = run.pairs.top(780).assign(significant=lambda rows: rows.index < 198)
    table.to_parquet("pairs.parquet")
    run.pairs.listed = SavedTable.at("pairs.parquet")
    text = printed(visit(page_of(run.pairs)))
    whole_rows = re.findall(r"^\f? *(\d+) .*\d +yes$", text, re.MULTILINE)
    assert whole_rows == [str(rank) for rank in range(1, 199)]
    assert "Printed here: 198 of the 780 rows in pairs.parquet." in text
    assert text.count("Gene B") >= 3  # the heading is on every page of the table
    assert "seed=0" in text  # folded away on the screen


def test_paper_has_every_panel_and_whole_names_and_tells_of_a_search(visit, crowded):
    page = visit(crowded / "report.html")
    assert len(re.findall(r"r = -?\d\.\d\d, n = 1\d", printed(page))) == 14
    page.fill("#pair-table-search", "_39")
    assert re.search(r"\d+ of 200 rows contain “_39”", printed(page))
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 800})  # A4 within its margins
    cut = "[...document.querySelectorAll('html, td')].filter(x => x.scrollWidth > x.clientWidth)"
    assert page.evaluate(f"{cut}.length") == 0
