"""Writing a set of files into a user's folder: all or nothing, and never over a stranger's file.

A hidden ledger holds the digests of what was written, so that a file which someone else wrote
or edited is recognised. The last file of a set marks it as whole.
"""

import json
import os
import posixpath
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError

LEDGER = ".ooc-diffcorr-files.json"
Writer = Callable[[IO[bytes]], Any]


def copy_of(url: str) -> Writer:
    def write(target: IO[bytes]) -> None:
        fs, path = files.filesystem(url)
        with fs.open(path, "rb") as source:
            shutil.copyfileobj(source, target, 1 << 22)

    return write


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
    url = files.absolute(folder)
    check_writable(url, ())
    fs, path = files.filesystem(url)
    if files.is_local(url):
        fs.makedirs(path, exist_ok=True)
    files.remove_leftovers(url, [*writers, *outdated, LEDGER])
    staged = {name: posixpath.basename(files.partial_name(name)) for name in writers}
    try:
        for name, write in writers.items():
            with fs.open(f"{path}/{staged[name]}", "wb") as stream:
                write(stream)
        with _alone_in(url):
            check_writable(url, writers)  # as late as can be, since writing may have taken long
            _commit(url, staged, outdated)
    except BaseException:
        for partial in staged.values():
            with suppress(OSError):
                fs.rm_file(f"{path}/{partial}")
        raise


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


def _commit(url: str, staged: dict[str, str], outdated: Collection[str]) -> None:
    ledger = _ledger(url)
    stale = [name for name in outdated if name not in staged and _is_ours(url, name, ledger)]
    new = {name: [files.file_digest(f"{url}/{partial}")] for name, partial in staged.items()}
    # Until the moves are done, either version of a file may be the one that is there.
    _save_ledger(url, ledger | {name: ledger.get(name, []) + new[name] for name in new})
    try:
        _move_in(url, staged, stale)
    except KeyboardInterrupt:
        _move_in(url, staged, stale)  # the earlier set is no longer whole, so finish this one
        raise
    _save_ledger(url, {name: ledger[name] for name in ledger if name not in stale} | new)


def _move_in(url: str, staged: dict[str, str], stale: list[str]) -> None:
    fs, path = files.filesystem(url)
    waiting = [name for name, partial in staged.items() if fs.exists(f"{path}/{partial}")]
    marker = waiting[-1:] if len(staged) > 1 else []
    for name in [*marker, *stale]:
        with suppress(FileNotFoundError):
            fs.rm_file(f"{path}/{name}")
    for name in waiting:
        files.move(fs, f"{path}/{staged[name]}", f"{path}/{name}")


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
