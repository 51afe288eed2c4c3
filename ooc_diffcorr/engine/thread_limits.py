"""Holding BLAS and OpenMP to one thread, since our threads times theirs would crowd the cores.

Libraries differ. OpenBLAS has one setting for the whole process, and MKL and OpenMP have one for
each calling thread. So a limit is set both ways.
"""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_native_thread() -> Iterator[None]:
    """For the calling thread. Any number of threads may enter and leave, in any order."""
    pools = _pools_among(len(sys.modules))  # only an import can bring another library
    with _PROCESS_WIDE.held(pools), pools.limit(limits=1):
        yield


@lru_cache(maxsize=1)
def _pools_among(n_modules: int) -> ThreadpoolController:
    """The native libraries' thread pools. Finding them takes as long as a small job."""
    return ThreadpoolController()


class _ProcessWideLimit:
    """The first thread in sets it, and the last one out restores what was there before."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limited: ThreadpoolController | None = None
        self._limits = ExitStack()
        # threadpoolctl lets only the thread that set a limit lift it, so one thread does both.
        self._keeper = ThreadPoolExecutor(1)

    @contextmanager
    def held(self, pools: ThreadpoolController) -> Iterator[None]:
        with self._lock:
            if pools is not self._limited:
                self._keeper.submit(self._set, pools).result()
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._lift()

    def _set(self, pools: ThreadpoolController) -> None:
        self._limits.enter_context(pools.limit(limits=1))
        self._limited = pools

    def _lift(self) -> None:
        self._limited = None
        self._keeper.submit(self._limits.close).result()
        # An idle thread would not survive a fork, and the child would wait for it for ever.
        self._keeper.shutdown()
        self._keeper = ThreadPoolExecutor(1)


_PROCESS_WIDE = _ProcessWideLimit()
