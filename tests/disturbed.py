"""A small job with many blocks, and the means to disturb it and compare its answer."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
from click.testing import CliRunner

import ooc_diffcorr as odc
from ooc_diffcorr.cli.main import main
from tests import plain

ROOT = Path(__file__).parents[1]
CONFIGS = ROOT / "cluster_configs"
MATRIX, SHEET = plain.dataset(n_genes=48, sizes=(20, 20))
_OWN = {"pairs": {"block_size": 8}, "genes": {"permutations": 600}}


def analyse(kind, data=MATRIX, **keywords):
    function = odc.rank_pairs if kind == "pairs" else odc.rank_genes
    return function(data, "class", samples=SHEET, **_OWN[kind] | keywords)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.top(10**6), expected.top(10**6), rtol=1e-12)
    assert found.summary["n_significant"] == expected.summary["n_significant"]


def arguments(kind, *more):
    """The command line of `analyse`, on files in the current folder."""
    if not Path("matrix.parquet").exists():
        MATRIX.to_parquet("matrix.parquet")
        SHEET.to_csv("samples.csv", index_label="sample")
    own = [f"--{name.replace('_', '-')}={value}" for name, value in _OWN[kind].items()]
    return [kind, "matrix.parquet", "--samples=samples.csv", "--by=class", "-o", "out", *own, *more]


def cli(*words):
    return CliRunner().invoke(main, list(words), catch_exceptions=False)


@contextmanager
def process(*command, **keywords):
    """A Python process in a group of its own, as a shell would start it."""
    child = subprocess.Popen(
        [sys.executable, *command],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **keywords,
    )
    try:
        yield child
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.communicate()


def command(*words, prelude=""):
    """The real command in a process of its own, after some code that sets a trap for it."""
    start = (
        "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"{prelude}\nfrom ooc_diffcorr.cli.main import main\nmain()"
    )
    return process("-c", start, *words)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)
    return outcome


def entries(kind="*", cache=".ooc-diffcorr"):
    return sorted(Path(cache).glob(f"{kind}/??/[!.]*"))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def leftovers():
    return list(Path().rglob("*.partial"))
