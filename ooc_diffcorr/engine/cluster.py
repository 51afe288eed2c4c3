"""Running graphs on a `distributed` cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import distributed

from ooc_diffcorr.engine.memory import Budget, local_budget
from ooc_diffcorr.engine.runner import Graph, Key


@dataclass
class Cluster:
    client: distributed.Client
    budget: Budget

    def compute(
        self, graph: Graph, result: Key, steps: list[Key], done: Callable[[int], Any]
    ) -> Any:
        return self.client.get(graph, result)


def active_client() -> distributed.Client | None:
    try:
        return distributed.default_client()
    except ValueError:
        return None


@contextmanager
def connect(
    cluster: Any, workers: int | None, memory: int | None, needed: Sequence[str]
) -> Iterator[Cluster]:
    with ExitStack() as stack:
        if not isinstance(cluster, distributed.Client):
            cluster = stack.enter_context(distributed.Client(cluster, set_as_default=False))
        yield Cluster(cluster, local_budget(memory, sum(cluster.nthreads().values())))
