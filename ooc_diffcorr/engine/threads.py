"""Running graphs on threads of this process."""

import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import ParamSpec, TypeVar

from dask.local import get_async

from ooc_diffcorr.engine.buffer import Buffer, using
from ooc_diffcorr.engine.memory import Budget
from ooc_diffcorr.engine.runner import Counted, Done, Graph, Key
from ooc_diffcorr.engine.thread_limits import one_native_thread

_Arguments = ParamSpec("_Arguments")
_Value = TypeVar("_Value")


class _Pool(ThreadPoolExecutor):
    """Python gives Ctrl-C to the main thread alone. This pool can pass it on to its tasks."""

    def __init__(self, threads: int, buffer: Buffer | None) -> None:
        super().__init__(threads)
        self._buffer = buffer
        self._busy: set[int] = set()
        self._busy_lock = threading.Lock()
        self._failure: Exception | None = None

    def submit(
        self,
        function: Callable[_Arguments, _Value],
        /,
        *args: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> Future[_Value]:
        return super().submit(self._tracked, partial(function, *args, **keywords))

    def _tracked(self, call: Callable[[], _Value]) -> _Value:
        if self._failure is not None:  # the run is lost, and must not wait for another task
            raise self._failure
        with one_native_thread(), using(self._buffer):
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
    buffer: Buffer | None = None

    def compute(self, graph: Graph, result: Key, tasks: list[Key], done: Done) -> Counted:
        watched, pool = set(tasks), _Pool(self.budget.slots, self.buffer)
        # Dask's five hooks: start, start_state, pretask, posttask and finish.
        hooks = (None, None, None, lambda key, *_: done(1) if key in watched else None, None)
        try:
            # With a task waiting for each thread, none idles while the scheduler wakes up.
            return get_async(pool.submit, 2 * self.budget.slots, graph, result, callbacks=[hooks])
        except KeyboardInterrupt:
            pool.interrupt()
            raise
        except Exception:
            pool.shutdown(cancel_futures=True)  # running tasks still save their results
            raise
        finally:
            pool.shutdown(wait=False)
