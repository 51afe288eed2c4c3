"""Writing a set of files into a user's folder: all or nothing, and never over a stranger's file.

A hidden ledger holds the digests of what was written, so that a file which someone else wrote
or edited is recognised. The last file of a set marks it as whole.
"""

import io
import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import IO

import xxhash

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError

LEDGER = ".ooc-diffcorr-files.json"
Writer = Callable[[IO[bytes]], object]


@dataclass(frozen=True)
class Change:
    """The files to write into one folder, and the names of those to remove if they are ours."""

    url: str
    writers: Mapping[str, Writer]
    outdated: Collection[str] = ()


def text(content: str) -> Writer:
    return lambda target: target.write(content.encode())


def check_writable(folder: files.Location, names: Collection[str]) -> None:
    """Refuse, before any work, a folder in which these files would replace someone else's."""
    url = files.absolute(folder)
    fs, path = files.filesystem(url)
    if fs.isfile(path):
        raise UserError(f"{url} is a file, but results go into a folder. Choose another name.")
    ledger = _ledger(url)
    for name in names:
        if fs.lexists(f"{path}/{name}") and not _is_ours(url, name, ledger):
            raise UserError(
                f"{url}/{name} was not written by ooc-diffcorr, or has been edited since, and "
                "would be overwritten. Move it away, or choose another output folder."
            )


def write_files(
    folder: files.Location, writers: Mapping[str, Writer], outdated: Collection[str] = ()
) -> None:
    """Write the files, and remove any of `outdated` that are our own."""
    apply([Change(files.absolute(folder), writers, outdated)])


def apply(changes: Sequence[Change]) -> None:
    """Change several folders together. A folder comes after those that it vouches for.

    Nothing that is there is touched until every new file is complete.
    """
    staged = [_Staged(change) for change in changes]
    try:
        for one in staged:
            one.write()
        with ExitStack() as locks:
            for url in sorted({change.url for change in changes}):
                locks.enter_context(_alone_in(url))
            _commit(staged)
    except BaseException:
        for one in staged:
            one.abandon()
        raise


def _commit(staged: list["_Staged"]) -> None:
    for one in staged:
        one.enter_in_ledger()
    try:
        _move_in(staged)
    except KeyboardInterrupt:
        _move_in(staged)  # the earlier set is no longer whole, so finish this one
        raise
    for one in staged:
        one.settle_ledger()


def _move_in(staged: list["_Staged"]) -> None:
    for one in reversed(staged):
        one.remove_old()
    for one in staged:
        one.move_new()


class _Staged:
    """A change whose files are written under hidden names."""

    def __init__(self, change: Change) -> None:
        self._change, self._url = change, change.url
        self._fs, self._path = files.filesystem(change.url)
        self._hidden = {name: files.split(files.partial_name(name))[1] for name in change.writers}
        self._stale: list[str] = []
        self._ledger: dict[str, list[str]] = {}  # as it will be afterwards

    def write(self) -> None:
        check_writable(self._url, ())
        if files.is_local(self._url):
            self._fs.makedirs(self._path, exist_ok=True)
        files.remove_leftovers(self._url, [*self._hidden, *self._change.outdated, LEDGER])
        for name, write in self._change.writers.items():
            with self._fs.open(f"{self._path}/{self._hidden[name]}", "wb") as stream:
                write(stream)

    def abandon(self) -> None:
        for hidden in self._hidden.values():
            with suppress(OSError):
                self._fs.rm_file(f"{self._path}/{hidden}")

    def enter_in_ledger(self) -> None:
        url, hidden = self._url, self._hidden
        check_writable(url, hidden)  # as late as can be, since writing may have taken long
        old = _ledger(url)
        outdated = [name for name in self._change.outdated if name not in hidden]
        self._stale = [name for name in outdated if _is_ours(url, name, old)]
        new = {name: [files.file_digest(f"{url}/{hidden[name]}")] for name in hidden}
        self._ledger = {name: old[name] for name in old if name not in self._stale} | new
        # Until the moves are done, either version of a file may be the one that is there.
        _save_ledger(url, old | {name: old.get(name, []) + new[name] for name in new})

    def remove_old(self) -> None:
        marker = self._waiting()[-1:] if len(self._hidden) > 1 else []
        for name in [*marker, *self._stale]:
            with suppress(FileNotFoundError):
                self._fs.rm_file(f"{self._path}/{name}")

    def move_new(self) -> None:
        for name in self._waiting():
            files.move(self._fs, f"{self._path}/{self._hidden[name]}", f"{self._path}/{name}")

    def settle_ledger(self) -> None:
        _save_ledger(self._url, self._ledger)

    def _waiting(self) -> list[str]:
        hidden = self._hidden
        return [name for name in hidden if self._fs.exists(f"{self._path}/{hidden[name]}")]


@contextmanager
def _alone_in(url: str) -> Iterator[None]:
    """Keep two runs from mixing their files, wherever the file system has locks."""
    with ExitStack() as stack:
        if files.is_local(url) and os.name == "posix":
            import fcntl

            with suppress(OSError):
                handle = os.open(url, os.O_RDONLY)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield


def _ledger(url: str) -> dict[str, list[str]]:
    fs, path = files.filesystem(url)
    try:
        return dict(json.loads(fs.cat_file(f"{path}/{LEDGER}")))
    except (FileNotFoundError, NotADirectoryError, TypeError, ValueError):
        return {}


def _save_ledger(url: str, ledger: dict[str, list[str]]) -> None:
    files.write_bytes(f"{url}/{LEDGER}", json.dumps(ledger, indent=1).encode())


def _is_ours(url: str, name: str, ledger: dict[str, list[str]]) -> bool:
    fs, path = files.filesystem(url)
    if name not in ledger or not fs.isfile(f"{path}/{name}"):
        return False
    return files.file_digest(f"{url}/{name}") in ledger[name]


def digest_of(write: Writer) -> str:
    """What `files.file_digest` will give for a small file, once it is written."""
    content = io.BytesIO()
    write(content)
    return xxhash.xxh3_128_hexdigest(content.getvalue())
