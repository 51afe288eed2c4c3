"""What a worker does around each of our tasks.

This travels inside the tasks, not as a Dask plugin. So it covers workers that join late, and a
driver that is killed leaves nothing behind on a cluster that others use.
"""

import asyncio
import signal
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache

import distributed

from ooc_diffcorr import files, version
from ooc_diffcorr.engine.buffer import Buffer, using
from ooc_diffcorr.engine.cache import Cache
from ooc_diffcorr.engine.limits import memory_limit
from ooc_diffcorr.engine.runner import Counted, Key
from ooc_diffcorr.engine.thread_limits import one_native_thread
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store import read_record

_PROBES = "probes"
_MOST_BUFFERS = 2  # a driver that is killed cannot ask for its own to be dropped
_buffers: dict[str, Buffer] = {}  # by each run's token, from the oldest
_buffers_lock = threading.Lock()


@dataclass(frozen=True)
class Requirements:
    """What the driver has, and every worker must have too."""

    token: str  # names this run's probes, and the topic of its progress events
    version: str
    stores: tuple[tuple[str, str], ...]  # each location, and the checksum of its record
    caches: tuple[Cache, ...]

    @property
    def buffered(self) -> bool:
        return not all(files.is_local(cache.url) for cache in self.caches)


@contextmanager
def requirements(needed: Sequence[str]) -> Iterator[Requirements]:
    """Leaves a probe in each cache: the same path on another machine may be another folder."""
    token, checksums = uuid.uuid4().hex, {url: _checksum(url) for url in needed}
    stores = tuple((url, checksum) for url, checksum in checksums.items() if checksum)
    caches = tuple(Cache(url) for url, checksum in checksums.items() if not checksum)
    with ExitStack() as stack:
        for cache in caches:
            cache.save(_PROBES, token, {})
            stack.callback(cache.discard, _PROBES, token)
        yield Requirements(token, version.__version__, stores, caches)


def _checksum(url: str) -> str:
    return str((read_record(url) or {}).get("checksum", ""))


def wrong_version(who: str, found: str | None, wanted: str) -> UserError:
    has = f"has ooc-diffcorr {found}" if found else "cannot import ooc_diffcorr"
    return UserError(
        f"{who} {has}, but this is ooc-diffcorr {wanted}. Install the same version everywhere."
    )


async def check_soon(needs: Requirements, dask_worker: distributed.Worker) -> int:
    """Check a worker, and return its memory limit: Dask misses that of a queue's job."""
    # `Client.run` calls from the event loop, which a slow disk must not hold up.
    await asyncio.to_thread(_check, needs, dask_worker.address)
    return memory_limit()


@lru_cache(maxsize=64)
def _check(needs: Requirements, address: str) -> None:
    if version.__version__ != needs.version:
        raise wrong_version(f"Worker {address}", version.__version__, needs.version)
    for url, checksum in needs.stores:
        with _blaming(address, f"read the store {url}"):
            if _checksum(url) != checksum:
                raise FileNotFoundError("it finds nothing there, or another store")
    for cache in needs.caches:
        with _blaming(address, f"share the cache {cache.url}"):
            if cache.load(_PROBES, needs.token) is None:
                raise FileNotFoundError("it does not see what was just written there")
            cache.save(_PROBES, own := uuid.uuid4().hex, {})
            with suppress(OSError):
                cache.discard(_PROBES, own)


@contextmanager
def _blaming(address: str, action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # object stores have errors of their own
        raise UserError(
            f"Worker {address} cannot {action}: {error}. Put the store and `cache` on a disk "
            "that all workers share, or at a URL for which they have credentials."
        ) from error


def dask_setup(worker: distributed.Worker) -> None:
    """Preloaded by local workers. A terminal sends them Ctrl-C too, but the driver closes them."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def run_task(
    needs: Requirements, key: Key, function: Callable[..., Counted], *args: object
) -> Counted:
    worker = distributed.get_worker()
    _check(needs, worker.address)
    with one_native_thread(), using(_buffer(needs.token) if needs.buffered else None):
        outcome = function(*args)
    worker.log_event(needs.token, key)
    return outcome


def _buffer(token: str) -> Buffer:
    with _buffers_lock:
        if token not in _buffers:
            _buffers[token] = Buffer()
            if len(_buffers) > _MOST_BUFFERS:
                del _buffers[next(iter(_buffers))]
        return _buffers[token]


@dataclass(frozen=True)
class Flushed:
    replaced: set[str]
    failure: Exception | None  # not raised, or it could be taken for that of a lost worker


async def flush_soon(token: str) -> Flushed:
    buffer = _buffers.get(token)
    try:
        return Flushed(await asyncio.to_thread(buffer.flush) if buffer else set(), None)
    except Exception as error:  # object stores have errors of their own
        return Flushed(set(), error)


def forget(token: str, urls: set[str]) -> None:
    if buffer := _buffers.get(token):
        buffer.forget(urls)


def drop_buffer(token: str) -> None:
    """It is freed once its last tasks and writes have ended."""
    with _buffers_lock:
        _buffers.pop(token, None)
