"""A first run compiles every kernel, and must keep to the budget while it does."""

import re
import sys

import pytest

from ooc_diffcorr.engine.memory import LIBRARIES
from tests.disturbed import MATRIX, SHEET, command

PRINT_STATUS = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_first_run_keeps_to_a_small_budget(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    MATRIX.to_parquet("matrix.parquet")
    SHEET.to_csv("samples.csv", index_label="sample")
    budget = LIBRARIES + 50_000_000
    words = ["run", "matrix.parquet", "--samples=samples.csv", "--by=class", "-o", "out"]
    with command(*words, f"--memory={budget}", "--workers=1", prelude=PRINT_STATUS) as child:
        printed, errors = child.communicate(timeout=900)
    assert child.returncode == 0, errors
    assert "Compiling" in errors
    assert int(re.search(r"VmHWM:\s+(\d+) kB", printed)[1]) * 1024 <= budget
