"""What a job would take, for `--dry-run`."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from dask.utils import format_time

from ooc_diffcorr.engine.memory import Budget

# Reading, gathering and the pass after the product, as samples' worth of product for each pair.
OVERHEAD_IN_SAMPLES = 100


@dataclass(frozen=True, repr=False)
class Estimate:
    """The plan of a job that has not been run. Sizes are in bytes."""

    job: str
    n_tasks: int
    memory: int
    budget: Budget
    disk: int
    share_cached: float
    seconds: float
    most_seconds: float | None = None  # if the data decide when to stop; `seconds` is the least

    @classmethod
    def total(cls, job: str, parts: Sequence["Estimate"]) -> "Estimate":
        """Of jobs that run one after another."""
        most = sum(part.most_seconds or part.seconds for part in parts)
        return cls(
            job,
            sum(part.n_tasks for part in parts),
            max(part.memory for part in parts),
            parts[0].budget,
            sum(part.disk for part in parts),
            sum(part.share_cached for part in parts) / len(parts),
            sum(part.seconds for part in parts),
            most if any(part.most_seconds for part in parts) else None,
        )

    def __repr__(self) -> str:
        time_taken = f"about {format_time(self.seconds)}"
        if self.most_seconds is not None:
            time_taken = f"from {format_time(self.seconds)} to {format_time(self.most_seconds)}"
        return "\n".join(
            [
                f"Plan for {self.job}",
                f"  Tasks:  {self.n_tasks:,}, {self.budget.slots:,} at a time",
                f"  Memory: up to {_size(self.memory)} a process, of {_size(self.budget.memory)}",
                f"  Disk:   about {_size(self.disk)} more in the cache, plus the result",
                f"  Cached: {self.share_cached:.0%} of the work",
                f"  Time:   {time_taken}, at this machine's speed",
            ]
        )


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def seconds_for(n_pairs: float, n_samples: float, slots: int) -> float:
    """The time for products over `n_samples` for this many pairs, from a short trial product."""
    operand = np.ones((256, 512), np.float32)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        operand.T @ operand.copy()
        times.append(time.perf_counter() - start)
    per_term = min(times) / (operand.size * operand.shape[1])
    return n_pairs * (1.2 * n_samples + OVERHEAD_IN_SAMPLES) * per_term / slots
