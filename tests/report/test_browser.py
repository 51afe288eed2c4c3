"""The report, driven in headless Chromium."""

import shutil

import numpy as np
import pytest

from tests.report.study import CLASSES, NAMES, study

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
ROWS = "#pair-table tbody tr"


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        started = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield started
        started.close()


@pytest.fixture
def page(browser, saved):
    """The open report. Whatever a test does, it must raise no error and ask for no other file."""
    page, trouble, url = browser.new_page(), [], (saved / "report.html").as_uri()
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith((url, "data:")) or trouble.append(r.url))
    page.goto(url)
    page.wait_for_selector("body.ready")
    yield page
    page.close()
    assert trouble == []


def column(page, number, rows=ROWS):
    return page.locator(f"{rows}:not([hidden]) td:nth-child({number})").all_text_contents()


def test_figures_load_names_stay_text_and_nothing_overflows(page):
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 10 and all(widths)
    assert page.inner_text("h1") == " vs ".join(CLASSES)
    assert set(NAMES) <= set(column(page, 2, "#gene-table tbody tr"))
    assert page.locator("script").count() == 3
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_sorting_goes_by_value_in_both_directions(page, run):
    by_q = run.pairs.top(200)["qvalue"]
    assert by_q.min() < 1e-10 and by_q.max() > 0.5  # as text, these would sort wrongly
    for ascending in (True, False):
        page.click('#pair-table th:has-text("q (theory)")')
        shown = by_q[[int(rank) - 1 for rank in column(page, 1)]]
        assert shown.tolist() == sorted(by_q, reverse=not ascending)
    page.click("#pair-table th:has-text('Gene B')")
    numbered = [int(name[1:]) for name in column(page, 3) if name.startswith("G")]
    assert numbered == sorted(numbered)


def test_search_keeps_the_rows_of_a_gene(page, run):
    top = run.pairs.top(200)
    expected = top.index[(top[["gene_a", "gene_b"]] == "SEPT2").any(axis=1)] + 1
    page.fill("#pair-table-search", "sept2")
    assert column(page, 1) == [str(rank) for rank in expected]
    assert page.locator(f"{ROWS}:visible").count() == len(expected)
    page.fill("#pair-table-search", "")
    assert len(column(page, 1)) == 200


def test_choosing_a_row_plots_that_pair_also_after_sorting(page, run):
    top, (values, samples) = run.pairs.top(200), study()
    page.click("#pair-table th:has-text('Gene B')")
    with_gaps = top.index[(top[["gene_a", "gene_b"]] == NAMES[1]).any(axis=1)][0]
    page.locator(ROWS).nth(column(page, 1).index(str(with_gaps + 1))).click()
    names = top.loc[with_gaps, ["gene_a", "gene_b"]].tolist()
    assert page.inner_text("#scatter-title") == " and ".join(names)
    for name, panel in zip(CLASSES, page.locator("#scatter svg").all(), strict=True):
        drawn = panel.locator("circle").evaluate_all(
            "all => all.map(c => [c.cx.baseVal.value, -c.cy.baseVal.value])"
        )
        true = values.loc[names, samples["class"] == name].dropna(axis=1).to_numpy()
        assert len(drawn) == 29
        for axis in (0, 1):
            assert np.corrcoef(np.array(drawn)[:, axis], true[axis])[0, 1] > 0.99999
    before = page.inner_text("#scatter-title")
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#scatter-title") != before
    assert page.locator(f"{ROWS}[aria-current]").count() == 1
