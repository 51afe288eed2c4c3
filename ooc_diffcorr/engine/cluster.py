"""Running graphs on a `distributed` cluster."""

import logging
import pkgutil
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import cycle
from queue import Empty, SimpleQueue
from typing import TypedDict

import dask
import distributed
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task
from dask.utils import format_time, parse_timedelta

from ooc_diffcorr.engine import cluster_worker
from ooc_diffcorr.engine.cluster_start import ClusterLike, Connection, open_connection
from ooc_diffcorr.engine.cluster_worker import Requirements
from ooc_diffcorr.engine.memory import WORKER_SHARE, Budget, local_budget
from ooc_diffcorr.engine.runner import Counted, Done, Graph, Key
from ooc_diffcorr.errors import UserError

_LOOK_EVERY = 1.0  # seconds
_VERSION = "ooc_diffcorr.version:__version__"
_log = logging.getLogger("ooc_diffcorr")


def _setting(name: str, default: str) -> float:
    return float(parse_timedelta(dask.config.get(f"ooc-diffcorr.{name}", default)))


class _Worker(TypedDict):
    """Part of what the scheduler knows of a worker."""

    nthreads: int
    memory_limit: int | None
    status: str


@dataclass
class _Watch:
    """Waits for a future, and raises where Dask would wait for ever."""

    connection: Connection
    # The keys of finished tasks. None only wakes the reader.
    events: SimpleQueue[Key | None] = field(default_factory=SimpleQueue)
    empty_since: float | None = None
    paused_since: dict[str, float] = field(default_factory=dict)

    def workers(self) -> dict[str, _Worker]:
        info = self.connection.client.scheduler_info(n_workers=-1)
        return dict(info.get("workers", {})) if info else {}

    def result(self, future: distributed.Future, heard: Callable[[Key], None]) -> Counted:
        """The future's result. Meanwhile `heard` gets each finished task, in this thread."""
        future.add_done_callback(lambda _: self.events.put(None))
        self.empty_since, self.paused_since, looked = None, {}, time.monotonic()
        try:
            while not future.done():
                with suppress(Empty):
                    if key := self.events.get(timeout=_LOOK_EVERY):
                        heard(key)
                if time.monotonic() - looked >= _LOOK_EVERY and not future.done():
                    self._look()
                    looked = time.monotonic()
            return future.result()
        except distributed.KilledWorker as error:
            raise UserError(
                "One task was running on several workers in turn when they died. They may have "
                "run out of memory, or lack ooc-diffcorr: see their logs. Give each more memory, "
                "or lower `memory`, and run the same command again: finished work is kept."
            ) from error
        except CancelledError as error:
            raise UserError(
                "The Dask scheduler went away or cancelled the work. Run the same command "
                "again: finished work is kept."
            ) from error

    def _look(self) -> None:
        self.connection.replace_lost_jobs()
        workers, now = self.workers(), time.monotonic()
        if workers:
            self.empty_since = None
        else:
            self._wait_for_workers(now)
        paused = [name for name, worker in workers.items() if worker.get("status") == "paused"]
        self.paused_since = {name: self.paused_since.get(name, now) for name in paused}
        for name, since in self.paused_since.items():
            if now - since > _setting("pause", "2m"):
                raise UserError(
                    f"Worker {name} is nearly out of memory, and has stayed paused for "
                    f"{format_time(now - since)}. Give each worker more memory, or lower "
                    "`memory`, and run the same command again: finished work is kept."
                )

    def _wait_for_workers(self, now: float) -> None:
        file = self.connection.file
        limit = file.wait if file and file.wait is not None else _setting("wait", "10m")
        if self.empty_since is None:
            self.empty_since = now
            _log.info(f"Waiting up to {format_time(limit)} for the cluster's workers.")
        elif now - self.empty_since > limit:
            longer = f"raise wait in {file.path}" if file else "set DASK_OOC_DIFFCORR__WAIT=2h"
            raise UserError(
                f"The cluster has had no worker for {format_time(limit)}. Check the queue and "
                f"the workers' logs, or {longer}. Finished work is kept."
            )


@dataclass
class Cluster:
    client: distributed.Client
    budget: Budget
    needs: Requirements
    watch: _Watch

    def compute(self, graph: Graph, result: Key, tasks: list[Key], done: Done) -> Counted:
        # Only the result has a future, so Dask frees each task's value once it is combined.
        waiting = set(tasks)

        def heard(key: Key) -> None:
            if key in waiting:  # a lost worker's tasks run twice
                waiting.remove(key)
                done(1)

        # Given a plain dict, Dask would first hash the job and every task.
        layer = MaterializedLayer(
            graph | self._guarded(graph, tasks), self._placement(graph, tasks)
        )
        layers = HighLevelGraph({result[0]: layer}, {result[0]: set()})
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # of many tasks, not of data
            future = self.client.get(layers, result, sync=False)
        try:
            outcome = self.watch.result(future, heard)
        finally:
            future.release()  # which also stops whatever has not run yet
        done(len(waiting))  # the result can overtake the last events
        return outcome

    def _guarded(self, graph: Graph, tasks: list[Key]) -> Graph:
        guarded: Graph = {}
        for key in tasks:
            task = graph[key]
            assert isinstance(task, Task)
            guarded[key] = Task(
                key, cluster_worker.run_task, self.needs, key, task.func, *task.args
            )
        return guarded

    def _placement(self, graph: Graph, tasks: list[Key]) -> dict[str, object]:
        """With few tasks for its threads, Dask would pile them all on the worker with the job."""
        threads = self.client.nthreads()
        seats = sorted((seat, name) for name, count in threads.items() for seat in range(count))
        if len(tasks) > 2 * len(seats):
            return {}
        homes = {key: [seats[0][1]] for key in graph}
        homes |= {key: [name] for key, (_, name) in zip(tasks, cycle(seats))}
        return {"workers": homes.get, "allow_other_workers": True}


def active_client() -> distributed.Client | None:
    try:
        return distributed.Client.current()
    except ValueError:
        return None


@contextmanager
def connect(
    cluster: ClusterLike, workers: int | None, memory: int | None, needed: Sequence[str]
) -> Iterator[Cluster]:
    """A backend with at least one worker, all of which have passed the checks."""
    with (
        cluster_worker.requirements(needed) as needs,
        open_connection(cluster, workers) as connection,
    ):
        client, watch = connection.client, _Watch(connection)
        # A task makes an adaptive cluster start a worker, and its result makes it keep one.
        anchor = client.submit(int, pure=False)
        client.subscribe_topic(needs.token, lambda event: watch.events.put(tuple(event[1])))
        try:
            while not (present := watch.workers()):
                anchor.release()
                watch.result(anchor := client.submit(int, pure=False), lambda _: None)
            _check_versions(client, needs)
            limits = _check_workers(client, needs)
            expected = connection.file.most_workers if connection.file else 0
            budget = _budget(list(present.values()), limits, expected, memory)
            yield Cluster(client, budget, needs, watch)
        finally:
            anchor.release()
            if client.status == "running":
                client.unsubscribe_topic(needs.token)


def _check_versions(client: distributed.Client, needs: Requirements) -> None:
    # Asked through the standard library, since our own functions may not exist there.
    versions = client.run(pkgutil.resolve_name, _VERSION, on_error="return")
    found = {f"Worker {address}": version for address, version in versions.items()}
    try:
        found["The scheduler"] = client.run_on_scheduler(pkgutil.resolve_name, _VERSION)
    except ImportError as error:
        found["The scheduler"] = error
    for who, version in found.items():
        # Any other error is from a worker that has just left, which is no reason to stop.
        if isinstance(version, str | ImportError) and version != needs.version:
            known = version if isinstance(version, str) else None
            raise cluster_worker.wrong_version(who, known, needs.version)


def _check_workers(client: distributed.Client, needs: Requirements) -> list[int]:
    """Raises for a worker that cannot do our tasks. Returns the memory that the systems allow."""
    outcomes = client.run(cluster_worker.check_soon, needs, on_error="return").values()
    for outcome in outcomes:
        if isinstance(outcome, UserError):
            raise outcome
    return [outcome for outcome in outcomes if isinstance(outcome, int)]


def _budget(
    workers: list[_Worker], allowed: list[int], expected: int, memory: int | None
) -> Budget:
    """Any task may land on any worker, so plan for the least memory and the most threads."""
    threads = [worker["nthreads"] for worker in workers]
    declared = [worker["memory_limit"] for worker in workers if worker["memory_limit"]]
    limits = [int(limit * WORKER_SHARE) for limit in (*declared, *allowed)]
    if memory or not declared:
        limits.append(local_budget(memory, 1).memory)
    slots = max(sum(threads), expected * max(threads))
    return Budget(min(limits), max(threads), slots, fixed=True)
