"""Running graphs on a `distributed` cluster."""

import pkgutil
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle

import distributed
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task

from ooc_diffcorr.engine import cluster_worker
from ooc_diffcorr.engine.buffer import Buffer
from ooc_diffcorr.engine.cluster_start import ClusterLike, open_connection
from ooc_diffcorr.engine.cluster_watch import Watch, WorkerInfo, expecting_scheduler
from ooc_diffcorr.engine.cluster_worker import Requirements
from ooc_diffcorr.engine.memory import WORKER_SHARE, Budget, local_budget
from ooc_diffcorr.engine.runner import Counted, Done, Graph, Key
from ooc_diffcorr.errors import UserError

_VERSION = "ooc_diffcorr.version:__version__"


@dataclass
class Cluster:
    client: distributed.Client
    budget: Budget
    needs: Requirements
    watch: Watch
    buffer: Buffer | None  # the driver's

    def compute(self, graph: Graph, result: Key, tasks: list[Key], done: Done) -> Counted:
        if not (self.buffer and self.needs.buffered):
            return self._compute(graph, result, tasks, done)
        # Whatever was saved before a graph, here or on a worker, must be there for its tasks.
        self._forget(self.buffer, self.buffer.flush())
        outcome = self._compute(graph, result, tasks, done)
        self._forget(self.buffer, self._flush_workers())
        return outcome

    def _flush_workers(self) -> set[str]:
        """Returns the entries that they replaced. A worker that has just left is no matter."""
        answers = self.client.run(cluster_worker.flush_soon, self.needs.token, on_error="return")
        replaced: set[str] = set()
        for answer in answers.values():
            if isinstance(answer, cluster_worker.Flushed):
                if answer.failure:
                    raise answer.failure
                replaced |= answer.replaced
        return replaced

    def _forget(self, buffer: Buffer, urls: set[str]) -> None:
        if urls:
            buffer.forget(urls)
            self.client.run(cluster_worker.forget, self.needs.token, urls, on_error="ignore")

    def _compute(self, graph: Graph, result: Key, tasks: list[Key], done: Done) -> Counted:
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
    cluster: ClusterLike,
    workers: int | None,
    memory: int | None,
    needed: Sequence[str],
    buffer: Buffer | None,
) -> Iterator[Cluster]:
    """A backend with at least one worker, all of which have passed the checks."""
    with (
        cluster_worker.requirements(needed) as needs,
        open_connection(cluster, workers) as connection,
        expecting_scheduler(connection.client),
    ):
        client, watch = connection.client, Watch(connection)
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
            yield Cluster(client, budget, needs, watch, buffer)
        finally:
            anchor.release()
            if client.status == "running":
                client.unsubscribe_topic(needs.token)
                if needs.buffered:
                    client.run(cluster_worker.drop_buffer, needs.token, on_error="ignore")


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
    workers: list[WorkerInfo], allowed: list[int], expected: int, memory: int | None
) -> Budget:
    """Any task may land on any worker, so plan for the least memory and the most threads."""
    threads = [worker["nthreads"] for worker in workers]
    declared = [worker["memory_limit"] for worker in workers if worker["memory_limit"]]
    limits = [int(limit * WORKER_SHARE) for limit in (*declared, *allowed)]
    if memory or not declared:
        limits.append(local_budget(memory, 1).memory)
    slots = max(sum(threads), expected * max(threads))
    return Budget(min(limits), max(threads), slots, fixed=True)
