"""The commands of both tests, from files to files."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

import ooc_diffcorr as odc
from tests.disturbed import ROOT, analyse, arguments, assert_same, cli, process


@pytest.mark.parametrize("kind", ["pairs", "genes"])
def test_the_command_saves_and_says_what_the_function_finds(kind):
    outcome, expected = cli(*arguments(kind)), analyse(kind, cache="other")
    assert outcome.exit_code == 0
    assert repr(expected) in outcome.output
    assert f"start with {kind}.tsv" in outcome.output
    assert_same(odc.read_result("out"), expected)
    table = pd.read_csv(f"out/{kind}.tsv", sep="\t")
    assert table["significant"].sum() == expected.summary["n_significant"] > 0


@pytest.mark.parametrize("flag", ["--by=colour", "--fdr=2", "--memory=10MB", "--group=A"])
def test_a_mistake_is_one_line_and_writes_nothing(flag):
    outcome = cli(*arguments("pairs", flag))
    assert outcome.exit_code == 2
    assert outcome.output.startswith("Error: ") and outcome.output.count("\n") == 1
    assert not Path("out").exists()


def test_a_new_result_takes_away_the_old_report():
    cli(*arguments("pairs"))
    cli("report", "out", "--graphml")
    made = [Path("out/report.html"), Path("out/network.graphml")]
    assert all(path.exists() for path in made)
    cli(*arguments("pairs", "--fdr=0.1"))
    assert not any(path.exists() for path in made)


def test_the_saved_command_has_no_credentials(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["ooc-diffcorr", "pairs", "s3://me:SECRET@bucket/x.tsv"])
    cli(*arguments("pairs"))
    command = json.loads(Path("out/summary.json").read_text())["command"]
    assert "bucket/x.tsv" in command and "SECRET" not in command


def test_samples_that_the_sheet_lacks_are_mentioned_once():
    words = arguments("pairs")
    pd.read_csv("samples.csv")[:-1].to_csv("samples.csv", index=False)
    assert cli(*words).output.count("'s39'") == 1


def python(code, *words, **keywords):
    with process("-c", code, *words, **keywords) as child:
        output, errors = child.communicate(timeout=120)
    assert child.returncode == 0, errors
    return output + errors


def test_help_imports_no_heavy_library():
    code = (
        "import sys\nfrom ooc_diffcorr.cli.main import main\n"
        "main(['--help'], standalone_mode=False)\n"
        "print({'numpy', 'pandas', 'dask', 'numba', 'zarr'} & set(sys.modules))"
    )
    assert python(code).endswith("set()\n")


def test_with_no_writable_folder_it_compiles_and_says_so():
    # Files stand where the folders would be, which stops root as well.
    shutil.copytree(
        ROOT / "ooc_diffcorr", "ooc_diffcorr", ignore=shutil.ignore_patterns("__pycache__")
    )
    for package in Path("ooc_diffcorr").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    Path("home").touch()
    code = (
        "import os\nos.environ.update(HOME='home', XDG_CACHE_HOME='home')\n"
        "os.environ.pop('NUMBA_CACHE_DIR', None)\nfrom ooc_diffcorr.cli.main import main\nmain()"
    )
    said = python(code, *arguments("pairs", "--null=normal"))
    assert said.count("Compiling") == 1 and "Significant pairs" in said
    assert not list(Path().rglob("*.nbi"))
