import matplotlib
import pytest
from matplotlib import pyplot

import ooc_diffcorr as odc
from tests.report.study import QUICK, SETS, study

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


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")
