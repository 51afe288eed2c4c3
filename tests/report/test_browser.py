"""The report's tables and plot, by mouse, by keyboard and on a phone."""

import numpy as np
import pytest

from tests.report.browsing import ROWS, column, on_screen, page_of
from tests.report.study import CLASSES, NAMES, study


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


def test_the_table_is_one_tab_stop_and_keeps_the_chosen_row_in_sight(page):
    page.locator("#pair-table th button").last.focus()
    page.keyboard.press("Tab")
    assert page.locator(f"{ROWS}:focus td").first.inner_text() == "1"
    for key, rank in [("End", 200), ("PageUp", 190), ("PageUp", 180), ("ArrowUp", 179)]:
        page.keyboard.press(key)
        chosen = page.locator(f"{ROWS}[aria-current]")
        assert chosen.locator("td").first.inner_text() == str(rank)
        assert on_screen(chosen.locator("td").first)
    page.keyboard.press("Tab")
    assert page.locator(f"{ROWS}:focus").count() == 0


def test_sorting_scrolls_to_the_top(page):
    page.locator(ROWS).last.click()
    page.click("#pair-table th:has-text('Gene A')")
    assert on_screen(page.locator(f"{ROWS} td").first)


def test_after_going_back_the_search_box_agrees_with_the_table(page):
    page.fill("#pair-table-search", "SEPT2")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("body.ready")
    assert (len(column(page, 1)) < 200) == bool(page.input_value("#pair-table-search"))


def test_gaps_sort_last_and_a_pvalue_of_zero_is_a_bound(visit, run):
    run.genes.table.loc[[0, 5], "de_pvalue"] = [np.nan, 0.0]
    page = visit(page_of(run.genes))
    heading = page.locator("#gene-table th:has-text('Level p')")
    number = heading.evaluate("heading => heading.cellIndex + 1")
    for place_of_zero in (0, -2):
        heading.click()
        shown = column(page, number, "#gene-table tbody tr")
        assert shown[-1] == "NA" and shown[place_of_zero] == "<1e-300"


@pytest.mark.parametrize("report", ["saved", "crowded"])
def test_on_a_phone_labels_are_legible_and_the_plot_is_beside_its_row(visit, request, report):
    page = visit(request.getfixturevalue(report) / "report.html", width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    scales = page.evaluate("[...document.images].map(image => image.width / image.naturalWidth)")
    assert 12 * min(scales) >= 8.5  # the smallest labels have 9 points, or 12 pixels
    page.locator(ROWS).nth(3).locator("td").first.click()
    assert on_screen(page.locator(f"{ROWS}[aria-current] td").first)
    label = page.locator("#scatter svg text").nth(1)
    assert on_screen(label) and label.bounding_box()["height"] >= 10


def test_of_many_classes_the_one_that_differs_is_named(visit, crowded):
    page = visit(crowded / "report.html")
    odd = page.locator("#scatter svg").first.get_attribute("aria-label").partition(":")[0]
    assert page.inner_text("h1") == "14 classes" and page.locator("#scatter svg").count() == 14
    assert column(page, 4)[:6] == [odd] * 6
    assert f"the class that differs most is {odd}" in page.inner_text(".lead")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
