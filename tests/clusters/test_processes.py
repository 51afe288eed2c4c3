"""A real scheduler and two worker processes."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import distributed
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.engine.backends import open_backend
from ooc_diffcorr.engine.runner import Runner
from tests import cluster_tasks as tasks
from tests.disturbed import MATRIX, analyse, arguments, assert_same, cli, entries, wait_until


def run(cluster, function, job, items):
    with open_backend(cluster, None, None, [str(Path("cache").absolute())]) as backend:
        return Runner(backend).map("", function, job, items)


@pytest.mark.parametrize("kind", ["pairs", "genes"])
def test_processes_give_the_answer_of_threads(cluster, kind):
    found, expected = analyse(kind, cluster=cluster), analyse(kind, cache="other")
    assert_same(found, expected)
    assert found.summary["blocks_computed"] > 1
    assert cluster.status.name == "running"
    assert not entries("probes")


def test_an_active_client_is_used_and_left_as_it_was(cluster):
    with distributed.Client(cluster) as client:
        client.run(tasks.use_blas_threads, 2)
        theirs, before = client.submit(sum, [1, 2]), client.run(tasks.blas_threads)
        assert min(before.values()) == 2
        with open_backend(None, 5, None, []) as backend:
            assert backend.client is client
            assert Runner(backend).map("", tasks.blas_threads, None, range(6)) == [1] * 6
        assert client.run(tasks.blas_threads) == before
        assert distributed.Client.current() is client
        assert theirs.result() == 3
        wait_until(lambda: list(cluster.scheduler.tasks) == [theirs.key])


def test_openmp_has_one_thread_in_a_workers_tasks(in_process):
    tasks.openmp_threads()
    assert run(in_process(1), tasks.openmp_threads, None, range(2)) == [1, 1]


def test_an_address_and_a_scheduler_file(in_process):
    cluster = in_process(1, scheduler_kwargs={"scheduler_file": "scheduler.json"})
    address = cluster.scheduler_address
    for way in (address, address.removeprefix("tcp://"), "scheduler.json", Path("scheduler.json")):
        assert run(way, tasks.item_itself, None, [3, 4]) == [3, 4]
    assert len(cluster.scheduler.workers) == 1


@pytest.mark.parametrize(("memory", "expected"), [(None, 1.4e9), (10**9, 1e9), (10**10, 1.4e9)])
def test_the_budget_comes_from_the_workers(client, memory, expected):
    with open_backend(client, None, memory, []) as backend:
        budget = backend.budget
    assert (budget.threads, budget.slots, budget.fixed) == (1, 2, True)
    assert budget.memory == pytest.approx(expected)


def test_progress_counts_each_task_once_while_results_are_let_go(client):
    counts = []
    with open_backend(client, None, None, []) as backend:
        most_held = Runner(backend).run(tasks.results_held, None, range(150), counts.append, max)
    assert sum(counts) == 150
    assert counts.count(1) > 100
    assert most_held < 40


def test_the_job_is_not_sent_with_each_task(client, tmp_path):
    run(client, tasks.item_itself, tasks.Counting(tmp_path / "log"), range(100))
    assert 1 <= len((tmp_path / "log").read_text()) <= 8


def test_as_few_tasks_as_workers_still_run_side_by_side(client, tmp_path):
    assert len(set(run(client, tasks.meet, tmp_path, [0, 1]))) == 2


def test_a_damaged_store_is_the_same_one_message_as_on_threads(cluster):
    odc.convert(MATRIX, "data.zarr")
    Path("data.zarr/values/c/0/0").unlink()
    kind, _, *rest = arguments("pairs")
    here = cli(kind, "data.zarr", *rest)
    there = cli(kind, "data.zarr", *rest, "--cluster", cluster.scheduler_address)
    assert there.exit_code == here.exit_code == 2
    assert there.stderr == here.stderr
    assert "values/c/0/0 is missing" in there.stderr


def test_another_version_is_refused_before_any_work(client):
    odd = next(iter(client.nthreads()))
    client.run(tasks.set_version, "0.0.1", workers=[odd])
    try:
        with pytest.raises(odc.UserError, match=f"{odd} has ooc-diffcorr 0.0.1"):
            analyse("pairs", cluster=client)
    finally:
        client.run(tasks.set_version, odc.__version__)
    assert not entries("prepared")


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs /proc")
def test_a_path_that_means_another_folder_on_the_workers(client, tmp_path):
    """/proc/self/cwd differs from process to process, as /tmp does from node to node."""
    odc.convert(MATRIX, "data.zarr")
    (tmp_path / "elsewhere").mkdir()
    before = client.run(os.getcwd)
    client.run(os.chdir, tmp_path / "elsewhere")
    try:
        with pytest.raises(odc.UserError, match="cannot share the cache /proc/self/cwd/cache"):
            analyse("pairs", "data.zarr", cluster=client, cache="/proc/self/cwd/cache")
        with pytest.raises(odc.UserError, match=r"cannot read the store /proc/self/cwd/data\.zarr"):
            analyse("pairs", "/proc/self/cwd/data.zarr", cluster=client)
    finally:
        client.run(os.chdir, next(iter(before.values())))
    assert not entries("prepared") + entries("prepared", "cache")


def test_a_worker_killed_mid_run(client):
    victim = next(iter(client.run(os.getpid).values()))
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(analyse, "pairs", cluster=client, permutations=200)
        wait_until(lambda: entries("pairs-permuted") or running.done())
        os.kill(victim, signal.SIGKILL)
        assert not running.done()
        assert_same(running.result(), analyse("pairs", cache="other", permutations=200))
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()


def test_a_task_that_kills_its_workers_is_a_message(cluster, client, monkeypatch):
    monkeypatch.setattr(cluster.scheduler, "allowed_failures", 0)
    with pytest.raises(odc.UserError, match="run out of memory"):
        run(client, tasks.die, None, [0])
