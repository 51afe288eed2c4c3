"""A first run compiles every kernel, and must keep to the budget while it does."""

import re
import sys

import pytest

from ooc_diffcorr.engine.memory import LIBRARIES
from tests.disturbed import MATRIX, SHEET, cli, command

PRINT_STATUS = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
RUN = ["run", "matrix.parquet", "--samples=samples.csv", "--by=class", "-o", "out", "--workers=1"]


def least_budget():
    """Each step of a run may ask for more than the one before."""
    budget = LIBRARIES
    while (trial := cli(*RUN, f"--memory={budget}", "--cache=trial")).exit_code:
        asked = int(re.search(r"--memory (\d+)MB or more", trial.stderr)[1]) * 10**6
        assert asked > budget
        budget = asked
    return budget


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_first_run_keeps_to_the_least_budget_that_it_takes(tmp_path, monkeypatch):
    MATRIX.to_parquet("matrix.parquet")
    SHEET.to_csv("samples.csv", index_label="sample")
    budget = least_budget()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    with command(*RUN, f"--memory={budget}", prelude=PRINT_STATUS) as child:
        printed, errors = child.communicate(timeout=900)
    assert child.returncode == 0, errors
    assert "Compiling" in errors
    assert int(re.search(r"VmHWM:\s+(\d+) kB", printed)[1]) * 1024 <= budget
