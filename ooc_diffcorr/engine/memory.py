"""The memory budget, and choosing the largest layout that keeps to it."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from dask.utils import parse_bytes

from ooc_diffcorr.engine.limits import memory_limit
from ooc_diffcorr.errors import UserError

# What a process holds besides its data, from the peak of a first `run` on 48 genes:
#   310 MB  Python, NumPy, pandas, Arrow, Zarr, Dask and numba, once imported
#   310 MB  the kernels and what LLVM keeps after compiling them, and SciPy, scikit-learn and
#           Matplotlib for the tables and the report
#    30 MB  to spare, for the kernels of other methods
# Later runs compile nothing, but plan alike, since another layout would not find the first run's
# results in the cache. tests/engine/test_first_run.py checks the figure.
LIBRARIES = 650_000_000
# Dask starts spilling a worker's data at 70% of its limit, and pauses the worker at 80%.
WORKER_SHARE = 0.7
_LARGEST_DEFAULT = 8_000_000_000
_MOST_OF_A_LIMIT = 0.9  # a job's shell and the kernel's buffers count against its limit too

Layout = TypeVar("Layout")


@dataclass(frozen=True)
class Budget:
    memory: int  # bytes for one process, libraries included
    threads: int  # tasks that run at once in one process
    slots: int  # tasks that run at once in all processes
    fixed: bool = False  # a cluster's threads are not ours to turn down
    buffer: int = 0  # bytes that a process holds for an object store
    held: int = 0  # what the study itself takes: its sample table, design and covariates

    def needed(self, task: int, shared: int = 0) -> int:
        """The peak of a process whose tasks take `task` bytes each and `shared` between them."""
        return LIBRARIES + self.buffer + self.held + shared + self.threads * task


def local_budget(memory: int | None, threads: int) -> Budget:
    """By default, half of what this process may have, and at most 8 GB."""
    limit = memory_limit()
    half = min(limit // 2, _LARGEST_DEFAULT)
    # Half of a small limit would leave nothing beside the libraries.
    default = min(max(half, 2 * LIBRARIES), int(_MOST_OF_A_LIMIT * limit))
    return Budget(memory or default, threads, threads)


def parse_memory(memory: int | str | None) -> int | None:
    if memory is None:
        return None
    try:
        if (size := parse_bytes(memory)) > 1000:  # less is a number that lacks its unit
            return size
    except ValueError:
        pass
    raise UserError(f"`memory` {memory!r} is not a size. Write it like 2GB or 800MB.")


def fit(
    budget: Budget, layouts: Iterable[Layout], cost: Callable[[Layout], tuple[int, int]]
) -> tuple[Layout, Budget]:
    """The first layout that fits, and the budget with as many threads as then can run.

    `cost` gives the bytes of one task and the bytes that a process's tasks share.
    """
    costs = [(layout, cost(layout)) for layout in layouts]
    for threads in [budget.threads] if budget.fixed else range(budget.threads, 0, -1):
        trial = budget if budget.fixed else replace(budget, threads=threads, slots=threads)
        for layout, (task, shared) in costs:
            if trial.needed(task, shared) <= budget.memory:
                return layout, trial
    least = min(trial.needed(*sizes) for _, sizes in costs)
    remedy = "Use `memory='{}MB'` or more."
    if budget.fixed:
        remedy = "Give each worker, and any `memory`, {}MB or more."
        least = math.ceil(_rounded_up(least) / WORKER_SHARE)
    elif least > memory_limit():
        remedy = "This machine, container or job allows too little: run where {}MB or more is free."
    raise UserError(
        f"{budget.memory / 1e6:,.0f} MB of memory is too little for this job. "
        + remedy.format(_rounded_up(least) // 10**6)
    )


def _rounded_up(size: int) -> int:
    """To a whole 10 MB."""
    return math.ceil(size / 10**7) * 10**7
