"""Runs tasks as a Dask graph, on threads or on a cluster, and reduces their results."""

import ctypes
import operator
import sys
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple, Protocol

from dask.local import get_async
from dask.system import CPU_COUNT
from dask.task_spec import DataNode, Task, TaskRef
from threadpoolctl import ThreadpoolController

from ooc_diffcorr.engine.memory import Budget, local_budget
from ooc_diffcorr.engine.progress import progress_bar

FAN_IN = 8
Key = tuple[str, int]
Graph = dict[Any, Any]


class Counted(NamedTuple):
    """What a task returns to have its blocks counted in the summary."""

    value: Any
    computed: int
    reused: int


class Backend(Protocol):
    """Where graphs run."""

    budget: Budget

    def compute(
        self, graph: Graph, result: Key, steps: list[Key], done: Callable[[int], Any]
    ) -> Any:
        """Compute `result`, calling `done(n)` whenever n more of the `steps` have finished."""


class _Pool(ThreadPoolExecutor):
    """Python gives Ctrl-C to the main thread alone. This pool can pass it on to its tasks."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._busy: set[int] = set()
        self._busy_lock = threading.Lock()
        self._failure: Exception | None = None

    def submit(self, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Future:
        return super().submit(self._tracked, partial(function, *args, **keywords))

    def _tracked(self, call: Callable[[], Any]) -> Any:
        if self._failure is not None:  # the run is lost, and must not wait for another task
            raise self._failure
        self._busy.add(threading.get_ident())
        try:
            return call()
        except Exception as error:
            self._failure = error
            raise
        finally:
            with self._busy_lock:
                self._busy.discard(threading.get_ident())

    def interrupt(self) -> None:
        """Each running task stops when its current call into native code returns."""
        self.shutdown(wait=False, cancel_futures=True)
        with self._busy_lock:
            for thread in list(self._busy):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt)
                )


@dataclass
class Threads:
    budget: Budget

    def compute(
        self, graph: Graph, result: Key, steps: list[Key], done: Callable[[int], Any]
    ) -> Any:
        watched, pool = set(steps), _Pool(self.budget.slots)
        # Dask's five hooks: start, start_state, pretask, posttask and finish.
        hooks = (None, None, None, lambda key, *_: done(1) if key in watched else None, None)
        try:
            # With a task waiting for each thread, none idles while the scheduler wakes up.
            return get_async(pool.submit, 2 * self.budget.slots, graph, result, callbacks=[hooks])
        except KeyboardInterrupt:
            pool.interrupt()
            raise
        except Exception:
            pool.shutdown(cancel_futures=True)  # running tasks still save their blocks
            raise
        finally:
            pool.shutdown(wait=False)


@dataclass
class Work:
    """How many tasks' results were computed, and how many were found in the cache."""

    computed: int = 0
    reused: int = 0


@dataclass(frozen=True)
class Runner:
    """Calls `function(job, item)` for many items. The job is sent to each worker once.

    Tasks must be repeatable, and should keep what is dear in the cache.
    """

    backend: Backend
    show_progress: bool = True
    work: Work = field(default_factory=Work)

    @property
    def budget(self) -> Budget:
        return self.backend.budget

    def within(self, budget: Budget) -> "Runner":
        """A runner that keeps to a plan's budget, and adds to the same count of work."""
        backend = copy(self.backend)
        backend.budget = budget
        return replace(self, backend=backend)

    def bar(self, label: str, total: float = 1.0) -> Any:
        return progress_bar(label, total, self.show_progress)

    def map(self, label: str, function: Callable[..., Any], job: Any, items: Sequence[Any]) -> list:
        """Every item's result, in order."""
        if not items:
            return []
        return self.reduce(label, partial(_listed, function), job, items)

    def reduce(
        self,
        label: str,
        function: Callable[..., Any],
        job: Any,
        items: Sequence[Any],
        combine: Callable[[Any, Any], Any] = operator.add,
    ) -> Any:
        """The items' results, combined in order through a tree."""
        with self.bar(label, len(items)) as bar:
            return self.run(function, job, items, bar.update, combine)

    def run(
        self,
        function: Callable[..., Any],
        job: Any,
        items: Sequence[Any],
        done: Callable[[int], Any],
        combine: Callable[[Any, Any], Any] = operator.add,
    ) -> Any:
        """Like `reduce`, for a caller that keeps its own bar across several rounds."""
        graph, result, steps = _graph(function, job, items, combine)
        outcome: Counted = self.backend.compute(graph, result, steps, done)
        self.work.computed += outcome.computed
        self.work.reused += outcome.reused
        return outcome.value


def _graph(
    function: Callable[..., Any], job: Any, items: Sequence[Any], combine: Callable[..., Any]
) -> tuple[Graph, Key, list[Key]]:
    token = uuid.uuid4().hex
    graph: Graph = {f"job-{token}": DataNode(f"job-{token}", job)}
    steps = [(f"block-{token}", number) for number in range(len(items))]
    for key, item in zip(steps, items, strict=True):
        graph[key] = Task(key, _call, function, TaskRef(f"job-{token}"), item)
    level = steps
    while len(level) > 1:
        above = []
        for start in range(0, len(level), FAN_IN):
            key = (f"combine-{token}", len(graph))
            graph[key] = Task(key, _merge, combine, *map(TaskRef, level[start : start + FAN_IN]))
            above.append(key)
        level = above
    return graph, level[0], steps


def _call(function: Callable[..., Any], job: Any, item: Any) -> Counted:
    outcome = function(job, item)
    return outcome if isinstance(outcome, Counted) else Counted(outcome, 0, 0)


def _listed(function: Callable[..., Any], job: Any, item: Any) -> Counted:
    outcome = _call(function, job, item)
    return outcome._replace(value=[outcome.value])


def _merge(combine: Callable[..., Any], *outcomes: Counted) -> Counted:
    values, computed, reused = zip(*outcomes, strict=True)
    return Counted(reduce(combine, values), sum(computed), sum(reused))


def thread_pools() -> ThreadpoolController:
    """The native libraries' thread pools. Finding them takes as long as a small job."""
    return _pools_among(len(sys.modules))  # only an import can bring another


@lru_cache(maxsize=1)
def _pools_among(n_modules: int) -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def open_backend(
    cluster: Any, workers: int | None, memory: int | None, needed: Sequence[str]
) -> Iterator[Backend]:
    """The given cluster, else the active `distributed.Client`, else threads.

    `needed` lists the stores that every worker must read, and the caches that it must share.
    """
    if cluster is None and "distributed" in sys.modules:
        from ooc_diffcorr.engine.cluster import active_client

        cluster = active_client()
    # Dask's threads times BLAS's threads would oversubscribe the cores.
    with thread_pools().limit(limits=1):
        if cluster is None:
            yield Threads(local_budget(memory, workers or CPU_COUNT))
        else:
            from ooc_diffcorr.engine.cluster import connect

            with connect(cluster, workers, memory, needed) as backend:
                yield backend
