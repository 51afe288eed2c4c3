"""Workers that come late, never come or stop working."""

import logging
import re
import socket
from pathlib import Path

import dask
import pytest
from distributed.core import Status

import ooc_diffcorr as odc
from ooc_diffcorr.engine import cluster_watch
from ooc_diffcorr.engine.backends import open_backend
from ooc_diffcorr.engine.runner import Runner
from tests import cluster_tasks as tasks
from tests.disturbed import analyse, arguments, command, entries, process, wait_until


@pytest.fixture(autouse=True)
def _look_often(monkeypatch):
    monkeypatch.setattr(cluster_watch, "_LOOK_EVERY", 0.05)


def test_no_worker_comes(in_process, caplog):
    cluster = in_process(0)
    with (
        caplog.at_level(logging.INFO, "ooc_diffcorr"),
        dask.config.set({"ooc-diffcorr.wait": "200ms"}),
        pytest.raises(odc.UserError, match="has had no worker"),
    ):
        analyse("pairs", cluster=cluster)
    assert caplog.text.count("Waiting up to") == 1


def test_an_adaptive_cluster_starts_from_no_workers(in_process):
    cluster = in_process(0)
    cluster.adapt(minimum=0, maximum=1, interval="50ms")
    with open_backend(cluster, None, None, []) as backend:
        assert Runner(backend).map("", tasks.item_itself, None, range(3)) == [0, 1, 2]


def test_a_worker_that_joins_later_is_checked_too(in_process):
    cluster = in_process(1)
    with open_backend(cluster, None, None, [str(Path("cache").absolute())]) as backend:
        runner = Runner(backend)
        Path("cache").rename("out-of-sight")
        assert runner.map("", tasks.item_itself, None, [1]) == [1]
        first = set(backend.client.nthreads())
        cluster.scale(2)
        (late,) = wait_until(lambda: set(backend.client.nthreads()) - first)
        with pytest.raises(odc.UserError, match=f"{late} cannot share the cache"):
            runner.map("", tasks.item_itself, None, range(4))


def test_a_worker_that_stays_paused(in_process):
    with dask.config.set({"distributed.worker.memory.pause": False, "ooc-diffcorr.pause": "200ms"}):
        cluster = in_process(1)
        cluster.loop.add_callback(setattr, cluster.workers[0], "status", Status.paused)
        wait_until(lambda: not cluster.scheduler.running)
        with pytest.raises(odc.UserError, match="stayed paused"):
            analyse("pairs", cluster=cluster)


def test_too_little_memory_names_a_limit_that_does(in_process):
    never = {f"distributed.worker.memory.{step}": False for step in ("pause", "spill", "target")}
    with dask.config.set(never):  # these workers share this process, and all its memory
        with pytest.raises(odc.UserError, match="Give each worker") as refusal:
            analyse("pairs", cluster=in_process(1, memory_limit="300MB"))
        enough = re.search(r"(\d+MB) or more", str(refusal.value))[1]
        assert analyse("pairs", cluster=in_process(1, memory_limit=enough), dry_run=True).n_tasks


def test_a_scheduler_that_goes_away(in_process):
    cluster = in_process(1)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "200ms"}),
        pytest.raises(odc.UserError, match="scheduler went away"),
        open_backend(cluster.scheduler_address, None, None, []) as backend,
    ):
        Runner(backend).run(tasks.item_itself, None, range(500), lambda _: cluster.close())


def test_a_scheduler_that_goes_away_between_two_graphs(in_process):
    cluster = in_process(1)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "200ms"}),
        pytest.raises(odc.UserError, match="scheduler went away"),
        open_backend(cluster.scheduler_address, None, None, []) as backend,
    ):
        cluster.close()
        wait_until(lambda: backend.client.status != "running")
        Runner(backend).map("", tasks.item_itself, None, range(3))


def test_a_scheduler_that_is_killed_leaves_one_line():
    local = ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--scheduler-file=found.json"]
    with (
        process("-m", "dask", "scheduler", "--port=0", *local) as scheduler,
        process("-m", "dask", "worker", "--no-nanny", "--nthreads=1", *local),
    ):
        wait_until(lambda: Path("found.json").exists())
        with command(*arguments("pairs", "--cluster=found.json", "--permutations=5000")) as child:
            wait_until(lambda: entries("pairs-permuted") or child.poll() is not None)
            scheduler.kill()
            printed = child.communicate(timeout=120)[1]
    assert child.returncode == 2
    *before, last = printed.splitlines()
    assert last.startswith("Error: The Dask scheduler went away")
    assert not [line for line in before if "Traceback" in line or "distributed" in line]


def test_an_address_where_nothing_listens():
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(odc.UserError, match="Cannot reach the Dask scheduler"):
            analyse("pairs", cluster=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    assert not entries("probes")
