"""Putting a finished store where the user asked for it, without harming what is there."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix import store_format as layout
from ooc_diffcorr.matrix.store import Store, read_record
from ooc_diffcorr.matrix.store_writer import write_labels


def check_target(url: str) -> None:
    """Only nothing, an empty folder or a store with no other file in it may be replaced."""
    if files.is_web(url):
        raise UserError(f"{url} cannot be written to. Give a folder, or a URL such as s3://...")
    fs, path = files.filesystem(url)
    if not fs.exists(path):
        return
    names = files.names_under(url)
    is_ours = read_record(url) is not None and all(map(layout.OWN_FILE.fullmatch, names))
    if not fs.isdir(path) or (names and not is_ours):
        raise UserError(
            f"{url} exists and holds something other than an ooc-diffcorr store. "
            "Choose another name, or remove it yourself."
        )


@contextmanager
def scratch_beside(url: str) -> Iterator[str]:
    """A local folder for work in progress, on the same disk as `url` if that is local."""
    if files.is_local(url):
        real = Path(url).resolve().as_posix()
        parent, name = files.split(real)
        files.remove_leftovers(parent, [name])
        folder = files.partial_name(real)
    else:
        folder = files.absolute(tempfile.mkdtemp())
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def save(store: Store, labels: dict[str, Any], scratch: str, target: str) -> Store:
    if not store.url.startswith(f"{scratch}/"):
        store.verify()
        _copy_arrays(store, f"{scratch}/copy")
        store = replace(store, url=f"{scratch}/copy")
    store = write_labels(store, labels)
    check_target(target)
    if files.is_local(target):
        _swap_in(Path(store.url), Path(target).resolve(), Path(scratch, "replaced"))
    else:
        _upload(store, labels, target)
    return replace(store, url=target)


def _swap_in(built: Path, target: Path, aside: Path) -> None:
    if target == Path.cwd().resolve():
        _swap_content(built, target, aside)
        return
    if target.exists():
        target.rename(aside)
    try:
        built.rename(target)
    except BaseException:
        if aside.exists():
            aside.rename(target)
        raise


def _swap_content(built: Path, target: Path, aside: Path) -> None:
    """Renaming the current folder would leave the user's shell in one that no longer exists."""
    aside.mkdir()
    # The record goes first and comes last, so that a mixture never looks whole.
    old = sorted(target.iterdir(), key=lambda part: part.name != layout.RECORD)
    new = sorted(built.iterdir(), key=lambda part: part.name == layout.RECORD)
    moves = [(part, aside / part.name) for part in old] + [
        (part, target / part.name) for part in new
    ]
    done = []
    try:
        for source, place in moves:
            shutil.move(source, place)
            done.append((source, place))
    except BaseException:
        for source, place in reversed(done):
            shutil.move(place, source)
        raise


def _upload(store: Store, labels: dict[str, Any], target: str) -> None:
    # An object store cannot rename. This record says "ours, unfinished" until it is replaced.
    unfinished = {layout.RECORD_KEY: {"format_version": layout.FORMAT_VERSION}}
    files.write_bytes(f"{target}/{layout.RECORD}", layout.group_document(unfinished))
    fs, path = files.filesystem(target)
    for name in set(files.names_under(target)) - set(files.names_under(store.url)):
        fs.rm_file(f"{path}/{name}")
    _copy_arrays(store, target)
    write_labels(replace(store, url=target), labels)


def _copy_arrays(store: Store, target: str) -> None:
    fs, path = files.filesystem(store.url)
    for name in store.array_files():
        files.write_bytes(f"{target}/{name}", files.read_bytes(fs, files.join(path, name)))
