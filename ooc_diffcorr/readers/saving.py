"""Putting a finished store where the user asked for it, without harming what is there."""

import posixpath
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
    fs, path = files.filesystem(url)
    if not fs.exists(path):
        return
    names = _names(url)
    is_ours = read_record(url) is not None and all(map(layout.OWN_FILE.fullmatch, names))
    if not fs.isdir(path) or (names and not is_ours):
        raise UserError(
            f"{url} exists and holds something other than an ooc-diffcorr store. "
            "Choose another name, or remove it yourself."
        )


@contextmanager
def scratch_beside(url: str) -> Iterator[str]:
    """A local folder for work in progress, on the same disk as `url` if that is local."""
    local = files.is_local(url)
    folder = files.partial_name(str(Path(url).resolve())) if local else tempfile.mkdtemp()
    if local:
        files.remove_leftovers(str(Path(folder).parent), [Path(url).resolve().name])
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def save(store: Store, labels: dict[str, Any], scratch: str, target: str) -> Store:
    if not store.url.startswith(f"{scratch}/"):
        store.verify()
        _copy_arrays(store.url, f"{scratch}/copy")
        store = replace(store, url=f"{scratch}/copy")
    store = write_labels(store, labels)
    check_target(target)
    if files.is_local(target):
        _swap_in(Path(store.url), Path(target).resolve(), Path(scratch, "replaced"))
    else:
        _upload(store, labels, target)
    return replace(store, url=target)


def _swap_in(built: Path, target: Path, aside: Path) -> None:
    if target.exists():
        target.rename(aside)
    try:
        built.rename(target)
    except BaseException:
        if aside.exists():
            aside.rename(target)
        raise


def _upload(store: Store, labels: dict[str, Any], target: str) -> None:
    # An object store cannot rename. This record says "ours, unfinished" until it is replaced.
    unfinished = {layout.RECORD_KEY: {"format_version": layout.FORMAT_VERSION}}
    files.write_bytes(f"{target}/{layout.RECORD}", layout.group_document(unfinished))
    fs, path = files.filesystem(target)
    for name in set(_names(target)) - set(_names(store.url)):
        fs.rm_file(f"{path}/{name}")
    _copy_arrays(store.url, target)
    write_labels(replace(store, url=target), labels)


def _copy_arrays(source: str, target: str) -> None:
    fs, path = files.filesystem(source)
    for name in _names(source):
        if layout.OWN_FILE.fullmatch(name) and name not in (layout.RECORD, layout.LABELS):
            files.write_bytes(f"{target}/{name}", fs.cat_file(f"{path}/{name}"))


def _names(url: str) -> list[str]:
    fs, path = files.filesystem(url)
    path = str(Path(path).resolve()) if files.is_local(url) else path
    return [posixpath.relpath(name, path) for name in fs.find(path)]
