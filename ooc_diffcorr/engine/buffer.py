"""Hiding an object store's latency from tasks, for the length of one run.

Entries just read or written stay in memory, several can be fetched at once, and writes go on
while tasks compute. A write that is lost with its process is only a missing entry, which every
task knows how to make again.
"""

import errno
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import islice
from typing import NamedTuple

from ooc_diffcorr import files

_KEPT_BYTES = 140_000_000
_MOVING_BYTES = 30_000_000  # on their way out; and, for one reader, on their way in
BUFFER_BYTES = _KEPT_BYTES + 2 * _MOVING_BYTES
_CONNECTIONS = 8
_LEAST_BYTES = 2000  # what an entry is counted as, for its name and our notes on it
# ESTALE: on NFS, another run replaced the file while it was being read.
_ABSENT = (errno.ENOTDIR, errno.ESTALE)


def read_file(url: str) -> bytes | None:
    """A file's content, or None if there is no such file."""
    try:
        return files.read_bytes(*files.filesystem(url))
    except OSError as error:
        if isinstance(error, FileNotFoundError) or error.errno in _ABSENT:
            return None
        raise


def remove_file(url: str) -> None:
    fs, path = files.filesystem(url)
    with suppress(FileNotFoundError):
        fs.rm_file(path)


def _size(content: bytes | None) -> int:
    return max(len(content or b""), _LEAST_BYTES)


class _Change(NamedTuple):
    content: bytes | None  # None removes the file
    sent: Future[None]


class Buffer:
    """Shared by the threads of one process. A failed write is raised by a later call."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._kept: dict[str, bytes] = {}  # from the least recently used
        self._kept_bytes = 0
        self._unsent: dict[str, _Change] = {}  # from the oldest
        self._replaced: set[str] = set()
        self._readers = ThreadPoolExecutor(_CONNECTIONS)
        self._writers = ThreadPoolExecutor(_CONNECTIONS)

    def read(self, url: str) -> bytes | None:
        with self._lock:
            if url in self._unsent:
                return self._unsent[url].content
            if url in self._kept:
                self._kept[url] = self._kept.pop(url)
                return self._kept[url]
        content = read_file(url)
        with self._lock:
            changed_meanwhile = url in self._kept or url in self._unsent
            if content is not None and not changed_meanwhile:
                self._keep(url, content)
        return content

    def read_all(self, urls: Iterable[str]) -> Iterator[bytes | None]:
        """Files of much the same size, in order. The size of each decides how many to ask for."""
        unasked = iter(urls)
        asked = deque(self._readers.submit(self.read, url) for url in islice(unasked, 1))
        while asked:
            content = asked.popleft().result()
            fitting = min(_MOVING_BYTES // _size(content), _CONNECTIONS)
            more = max(fitting - len(asked), 0 if asked else 1)
            asked.extend(self._readers.submit(self.read, url) for url in islice(unasked, more))
            yield content

    def has(self, url: str) -> bool:
        with self._lock:
            if url in self._unsent:
                return self._unsent[url].content is not None
        fs, path = files.filesystem(url)
        return bool(fs.exists(path))

    def write(self, url: str, content: bytes | None) -> None:
        """Start to write a file or, with None, to remove it. Waits only if much is unsent."""
        with self._lock:
            if url in self._kept and content is not None:
                self._replaced.add(url)
            self.forget([url])
            if content is not None:
                self._keep(url, content)
            earlier = self._unsent.pop(url, None)
            sent = self._writers.submit(_send, url, content, earlier.sent if earlier else None)
            self._unsent[url] = _Change(content, sent)
        self._send_all_but(_MOVING_BYTES)

    def flush(self) -> set[str]:
        """Finish all writes. Returns the files of which others may still hold an old copy."""
        self._send_all_but(0)
        with self._lock:
            replaced, self._replaced = self._replaced, set()
        return replaced

    def forget(self, urls: Iterable[str]) -> None:
        with self._lock:
            for url in urls:
                if url in self._kept:
                    self._kept_bytes -= _size(self._kept.pop(url))

    def close(self) -> None:
        """Let go of the memory and the threads, once the writes have ended, well or not."""
        self._readers.shutdown(wait=False, cancel_futures=True)
        self._writers.shutdown()
        with self._lock:
            self.forget(list(self._kept))
            self._unsent.clear()

    def _keep(self, url: str, content: bytes) -> None:
        if len(content) > _KEPT_BYTES // 2:
            return
        self._kept[url] = content
        self._kept_bytes += _size(content)
        while self._kept_bytes > _KEPT_BYTES:
            self.forget([next(iter(self._kept))])

    def _send_all_but(self, n_bytes: int) -> None:
        while True:
            with self._lock:
                for url in [url for url, change in self._unsent.items() if change.sent.done()]:
                    self._unsent.pop(url).sent.result()
                waiting = list(self._unsent.values())
            if sum(_size(change.content) for change in waiting) <= n_bytes:
                return
            wait([waiting[0].sent])


def _send(url: str, content: bytes | None, earlier: Future[None] | None) -> None:
    if earlier:  # changes to one file must arrive in order
        earlier.result()
    if content is None:
        remove_file(url)
    else:
        files.write_bytes(url, content)


_IN_USE: ContextVar[Buffer | None] = ContextVar("buffer", default=None)


def buffer_for(url: str) -> Buffer | None:
    """The calling thread's buffer, unless the system's own file cache does that job."""
    return None if files.is_local(url) else _IN_USE.get()


@contextmanager
def using(buffer: Buffer | None) -> Iterator[None]:
    """Have the calling thread's cache entries pass through a buffer."""
    before = _IN_USE.set(buffer)
    try:
        yield
    finally:
        _IN_USE.reset(before)
