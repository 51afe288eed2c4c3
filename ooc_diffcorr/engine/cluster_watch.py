"""Waiting for a cluster, and giving up with a message where Dask would wait for ever."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import TypedDict

import dask
import distributed
from dask.utils import format_time, parse_timedelta
from distributed.comm import CommClosedError

from ooc_diffcorr.engine.cluster_start import Connection
from ooc_diffcorr.engine.runner import Counted, Key
from ooc_diffcorr.errors import UserError

_LOOK_EVERY = 1.0  # seconds
_log = logging.getLogger("ooc_diffcorr")


def _setting(name: str, default: str) -> float:
    return float(parse_timedelta(dask.config.get(f"ooc-diffcorr.{name}", default)))


class WorkerInfo(TypedDict):
    """Part of what the scheduler knows of a worker."""

    nthreads: int
    memory_limit: int | None
    status: str


@dataclass
class Watch:
    """Waits for a future, and meanwhile looks at the workers."""

    connection: Connection
    # The keys of finished tasks. None only wakes the reader.
    events: SimpleQueue[Key | None] = field(default_factory=SimpleQueue)
    empty_since: float | None = None
    paused_since: dict[str, float] = field(default_factory=dict)

    def workers(self) -> dict[str, WorkerInfo]:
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


@contextmanager
def expecting_scheduler(client: distributed.Client) -> Iterator[None]:
    """Each of Dask's calls fails in a way of its own when the scheduler is gone."""
    try:
        yield
    except Exception as error:
        is_lost = client.status != "running" or isinstance(error, CancelledError | CommClosedError)
        if not is_lost or isinstance(error, UserError):
            raise
        raise UserError(
            "The Dask scheduler went away or cancelled the work. Run the same command "
            "again: finished work is kept."
        ) from error
