import shutil

import matplotlib
import pytest
from matplotlib import pyplot

import ooc_diffcorr as odc
from tests.report.browsing import FLAGS
from tests.report.study import QUICK, SETS, crowded_study, study

matplotlib.use("agg")


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """The folder of a whole run on awkward names. Its cache is gone."""
    folder = tmp_path_factory.mktemp("saved")
    values, samples = study()
    keywords = QUICK | {"trim_curve": True, "sets": SETS, "cache": folder / "cache"}
    odc.run(values, "class", samples=samples, **keywords).write(folder / "run")
    (folder / "cache").rename(folder / "gone")
    return folder / "run"


@pytest.fixture
def run(saved):
    return odc.read_result(saved)


@pytest.fixture(scope="session")
def crowded(tmp_path_factory):
    """The folder of a run of the pair test, with many classes and long names."""
    folder = tmp_path_factory.mktemp("crowded")
    values, samples = crowded_study()
    keywords = {"samples": samples, "cache": folder / "cache", "progress": False}
    pairs = odc.rank_pairs(values, "class", **keywords)
    odc.RunResult(pairs=pairs).write(folder / "run")
    return folder / "run"


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        started = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield started
        started.close()


@pytest.fixture
def visit(browser):
    """Opens a report. Whatever a test does, it must raise no error and ask for no other file."""
    context, trouble = browser.new_context(), []

    def open_page(path, width=1280):
        page, own = context.new_page(), (path.as_uri(), "data:", "blob:")
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith(own) or trouble.append(r.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body.ready")
        return page

    yield open_page
    context.close()
    assert trouble == []


@pytest.fixture
def page(visit, saved):
    return visit(saved / "report.html")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")
