"""Choosing where tasks run: on threads or on a cluster."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from dask.system import CPU_COUNT

from ooc_diffcorr import files
from ooc_diffcorr.engine.buffer import BUFFER_BYTES, Buffer, using
from ooc_diffcorr.engine.memory import local_budget
from ooc_diffcorr.engine.runner import Backend
from ooc_diffcorr.engine.thread_limits import one_native_thread
from ooc_diffcorr.engine.threads import Threads

if TYPE_CHECKING:
    from ooc_diffcorr.engine.cluster_start import ClusterLike


@contextmanager
def open_backend(
    cluster: "ClusterLike | None", workers: int | None, memory: int | None, needed: Sequence[str]
) -> Iterator[Backend]:
    """The given cluster, else the active `distributed.Client`, else threads.

    `needed` lists the stores that every worker must read, and the caches that it must share.
    """
    # `distributed` takes long to import, so threads do without it.
    if cluster is None and "distributed" in sys.modules:
        from ooc_diffcorr.engine.cluster import active_client

        cluster = active_client()
    buffer = None if all(map(files.is_local, needed)) else Buffer()
    with ExitStack() as stack:
        stack.enter_context(one_native_thread())
        backend: Backend
        if cluster is None:
            backend = Threads(local_budget(memory, workers or CPU_COUNT), buffer)
        else:
            from ooc_diffcorr.engine.cluster import connect

            backend = stack.enter_context(connect(cluster, workers, memory, needed, buffer))
        if buffer:
            backend.budget = replace(backend.budget, buffer=BUFFER_BYTES)
            stack.enter_context(using(stack.enter_context(closing(buffer))))
        yield backend
        if buffer:
            buffer.flush()
