"""Makes a Dask graph of tasks, has a backend run it, and reduces the results."""

import operator
import uuid
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Generic, NamedTuple, Protocol, TypeAlias, TypeVar, overload

from dask.task_spec import DataNode, Task, TaskRef
from tqdm import tqdm

from ooc_diffcorr.engine.memory import Budget
from ooc_diffcorr.engine.progress import progress_bar

FAN_IN = 8
Key = tuple[str, int]
Graph = dict[Key, Task | DataNode]
Done = Callable[[int], object]  # told how many more tasks have finished

Job = TypeVar("Job")
Item = TypeVar("Item")
Value = TypeVar("Value")


class Counted(NamedTuple, Generic[Value]):
    """What a task returns to have its work counted in the summary."""

    value: Value
    computed: int
    reused: int


TaskFunction: TypeAlias = Callable[[Job, Item], Counted[Value] | Value]


class Backend(Protocol):
    """Where graphs run."""

    budget: Budget

    def compute(self, graph: Graph, result: Key, tasks: list[Key], done: Done) -> Counted:
        """Compute `result`, calling `done(n)` whenever n more of the `tasks` have finished."""


@dataclass
class Work:
    """How many tasks' results were computed, and how many were found in the cache."""

    computed: int = 0
    reused: int = 0


@dataclass(frozen=True)
class Runner:
    """Calls `function(job, item)` for many items. The job is sent to each worker once.

    Tasks must be repeatable, and should keep what is dear in the cache. A function returns its
    value as it is, or in a `Counted`.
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

    def bar(self, label: str, total: float = 1.0) -> tqdm:
        return progress_bar(label, total, self.show_progress)

    @overload
    def map(
        self,
        label: str,
        function: Callable[[Job, Item], Counted[Value]],
        job: Job,
        items: Sequence[Item],
    ) -> list[Value]: ...
    @overload
    def map(
        self, label: str, function: Callable[[Job, Item], Value], job: Job, items: Sequence[Item]
    ) -> list[Value]: ...
    def map(
        self, label: str, function: TaskFunction[Job, Item, Value], job: Job, items: Sequence[Item]
    ) -> list[Value]:
        """Every item's result, in order."""
        if not items:
            return []
        listed: Callable[[Job, Item], Counted[list[Value]]] = partial(_listed, function)
        return self.reduce(label, listed, job, items)

    @overload
    def reduce(
        self,
        label: str,
        function: Callable[[Job, Item], Counted[Value]],
        job: Job,
        items: Sequence[Item],
        combine: Callable[[Value, Value], Value] = ...,
    ) -> Value: ...
    @overload
    def reduce(
        self,
        label: str,
        function: Callable[[Job, Item], Value],
        job: Job,
        items: Sequence[Item],
        combine: Callable[[Value, Value], Value] = ...,
    ) -> Value: ...
    def reduce(
        self,
        label: str,
        function: TaskFunction[Job, Item, Value],
        job: Job,
        items: Sequence[Item],
        combine: Callable[[Value, Value], Value] = operator.add,
    ) -> Value:
        """The items' results, combined in order through a tree."""
        with self.bar(label, len(items)) as bar:
            return self.run(partial(_call, function), job, items, bar.update, combine)

    @overload
    def run(
        self,
        function: Callable[[Job, Item], Counted[Value]],
        job: Job,
        items: Sequence[Item],
        done: Done,
        combine: Callable[[Value, Value], Value] = ...,
    ) -> Value: ...
    @overload
    def run(
        self,
        function: Callable[[Job, Item], Value],
        job: Job,
        items: Sequence[Item],
        done: Done,
        combine: Callable[[Value, Value], Value] = ...,
    ) -> Value: ...
    def run(
        self,
        function: TaskFunction[Job, Item, Value],
        job: Job,
        items: Sequence[Item],
        done: Done,
        combine: Callable[[Value, Value], Value] = operator.add,
    ) -> Value:
        """Like `reduce`, for a caller that keeps its own bar across several rounds."""
        outcome = self.backend.compute(*_graph(function, job, items, combine), done)
        self.work.computed += outcome.computed
        self.work.reused += outcome.reused
        return outcome.value


def _graph(
    function: TaskFunction[Job, Item, Value],
    job: Job,
    items: Sequence[Item],
    combine: Callable[[Value, Value], Value],
) -> tuple[Graph, Key, list[Key]]:
    token = uuid.uuid4().hex
    job_key = (f"job-{token}", 0)
    graph: Graph = {job_key: DataNode(job_key, job)}
    tasks = [(f"task-{token}", number) for number in range(len(items))]
    for key, item in zip(tasks, items, strict=True):
        graph[key] = Task(key, _call, function, TaskRef(job_key), item)
    level = tasks
    while len(level) > 1:
        above = []
        for start in range(0, len(level), FAN_IN):
            key = (f"combine-{token}", len(graph))
            graph[key] = Task(key, _merge, combine, *map(TaskRef, level[start : start + FAN_IN]))
            above.append(key)
        level = above
    return graph, level[0], tasks


def _call(function: TaskFunction[Job, Item, Value], job: Job, item: Item) -> Counted[Value]:
    outcome = function(job, item)
    return outcome if isinstance(outcome, Counted) else Counted(outcome, 0, 0)


def _listed(function: TaskFunction[Job, Item, Value], job: Job, item: Item) -> Counted[list[Value]]:
    value, computed, reused = _call(function, job, item)
    return Counted([value], computed, reused)


def _merge(combine: Callable[[Value, Value], Value], *outcomes: Counted[Value]) -> Counted[Value]:
    values, computed, reused = zip(*outcomes, strict=True)
    return Counted(reduce(combine, values), sum(computed), sum(reused))
