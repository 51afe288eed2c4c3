"""The real command, in a process of its own, is sent a signal at a chosen moment."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import ooc_diffcorr as odc
from tests.disturbed import (
    CONFIGS,
    MATRIX,
    arguments,
    assert_same,
    cli,
    command,
    contents,
    entries,
    leftovers,
    wait_until,
)

# The signal comes just before the nth finished file or folder would be moved into its place.
TRAP = """
import itertools, os, sys
count = itertools.count(1)
def trap(event, args):
    if event == "os.rename" and {place!r} in str(args[1]) and next(count) == {nth}:
        os.kill(os.getpid(), signal.{name})
sys.addaudithook(trap)
"""


def signalled(words, name, place, nth=1):
    with command(*words, prelude=TRAP.format(name=name, place=place, nth=nth)) as child:
        errors = child.communicate(timeout=120)[1]
    assert child.returncode == (-signal.SIGKILL if name == "SIGKILL" else 130), errors
    assert "Traceback" not in errors
    return errors


def rerun(kind):
    assert cli(*arguments(kind)).exit_code == 0
    return odc.read_result("out")


@pytest.mark.parametrize(("kind", "nth"), [("pairs", 9), ("genes", 3)])
def test_kill_9_among_the_blocks(undisturbed, kind, nth):
    signalled(arguments(kind), "SIGKILL", f"{kind}-permuted", nth)
    assert not Path("out").exists()
    assert "leftovers" in cli("cache").stdout
    again = rerun(kind)
    assert_same(again, undisturbed[kind])
    assert 0 < again.summary["blocks_computed"] < undisturbed[kind].summary["blocks_computed"]
    kept = entries()
    cli("cache", "--prune")
    assert not leftovers()
    assert entries() == kept


def test_kill_9_while_converting_into_the_cache(undisturbed):
    signalled(arguments("pairs"), "SIGKILL", ".partial/zarr.json")
    assert leftovers()
    assert not entries("stores")
    assert_same(rerun("pairs"), undisturbed["pairs"])
    assert not leftovers()


def test_kill_9_while_replacing_a_store():
    arguments("pairs")
    odc.convert(MATRIX + 1, "data.zarr")
    before = contents("data.zarr")
    signalled(["convert", "matrix.parquet", "data.zarr"], "SIGKILL", "labels/zarr.json")
    assert leftovers()
    assert contents("data.zarr") == before
    assert cli("convert", "matrix.parquet", "data.zarr").exit_code == 0
    assert not leftovers()


def test_kill_9_before_results_move_in_leaves_the_earlier_ones(undisturbed):
    cli(*arguments("genes", "--seed=1"))
    before = contents("out")
    signalled(arguments("genes"), "SIGKILL", "out/.ooc-diffcorr-files.json")
    assert leftovers()
    assert contents("out").items() > before.items()
    assert_same(rerun("genes"), undisturbed["genes"])
    assert not leftovers()


def test_kill_9_while_results_move_in_never_looks_whole(undisturbed):
    cli(*arguments("pairs", "--seed=1"))
    signalled(arguments("pairs"), "SIGKILL", "out/hubs.tsv")
    with pytest.raises(odc.UserError, match="no whole result"):
        odc.read_result("out")
    assert_same(rerun("pairs"), undisturbed["pairs"])
    assert not leftovers()


def test_ctrl_c_among_the_blocks(undisturbed):
    cli(*arguments("pairs", "--null=normal"))
    before = contents("out")
    assert "Stopped" in signalled(arguments("pairs"), "SIGINT", "pairs-permuted", 5)
    assert contents("out") == before
    assert not leftovers()
    assert_same(rerun("pairs"), undisturbed["pairs"])


def test_termination_while_results_move_in_finishes_the_move(undisturbed):
    cli(*arguments("pairs", "--seed=1"))
    signalled(arguments("pairs"), "SIGTERM", "out/hubs.tsv")
    assert_same(odc.read_result("out"), undisturbed["pairs"])
    assert not leftovers()


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_ctrl_c_closes_the_cluster_that_the_command_started(undisturbed):
    more = ["--cluster", str(CONFIGS / "local.yaml"), "--workers=1", "--permutations=100000"]
    with command(*arguments("pairs", *more)) as child:
        wait_until(lambda: entries("pairs-observed") or child.poll() is not None)
        workers = psutil.Process(child.pid).children(recursive=True)
        os.killpg(child.pid, signal.SIGINT)  # a terminal signals the whole group
        errors = child.communicate(timeout=60)[1]
        wait_until(lambda: all(map(is_gone, workers)), seconds=20)
    assert workers
    assert child.returncode == 130
    assert "Traceback" not in errors, errors
    assert not entries("probes")
    assert_same(rerun("pairs"), undisturbed["pairs"])
