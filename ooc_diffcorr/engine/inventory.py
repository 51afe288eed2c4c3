"""Listing and pruning a cache. Whatever the cache would not have named so is left alone."""

import os
import posixpath
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fsspec import AbstractFileSystem

from ooc_diffcorr import files
from ooc_diffcorr.engine.cache import Cache
from ooc_diffcorr.matrix import store_format

LEFTOVERS = "leftovers"
_KIND = re.compile(r"[a-z][a-z0-9-]*")
_SHARD = re.compile(r"[0-9a-f]{2}")
_ENTRY = re.compile(r"(?P<shard>[0-9a-f]{2})[0-9a-f]{30}\.(?P<suffix>odc|zarr|parquet)")
_ONLY_IN = {"zarr": "stores", "parquet": "pairs-tables"}  # other programs write these formats too

Info = dict[str, Any]  # one line of an fsspec listing


@dataclass(frozen=True)
class Entry:
    """One thing in the cache: a file, or the files of a store."""

    kind: str  # LEFTOVERS for what a killed run left half written
    paths: tuple[str, ...]
    size: int
    last_used: float


def entries(cache: Cache) -> list[Entry]:
    """All that is in the cache, except what a live run is still writing."""
    fs, root = files.filesystem(cache.url)
    found = []
    for kind in _folders(fs, root, _KIND):
        for shard in _folders(fs, f"{root}/{kind}", _SHARD):
            listed = _listing(fs, f"{root}/{kind}/{shard}")
            found += [entry for info in listed if (entry := _entry(fs, kind, shard, info))]
    return found


def prune(cache: Cache, older_than: float | None = None, to_size: int | None = None) -> list[Entry]:
    """Remove leftovers, entries unused for `older_than` seconds, then the stalest over `to_size`.

    Returns what was removed.
    """
    found = sorted(entries(cache), key=lambda entry: (entry.kind != LEFTOVERS, entry.last_used))
    size, now, removed = sum(entry.size for entry in found), time.time(), []
    for entry in found:
        is_old = older_than is not None and now - entry.last_used > older_than
        is_over = to_size is not None and (size > to_size or to_size == 0)
        if entry.kind == LEFTOVERS or is_old or is_over:
            _remove(cache, entry)
            size -= entry.size
            removed.append(entry)
    return removed


def _listing(fs: AbstractFileSystem, path: str) -> list[Info]:
    try:
        return [info for info in fs.ls(path, detail=True) if not info.get("islink")]
    except (FileNotFoundError, NotADirectoryError):
        return []


def _folders(fs: AbstractFileSystem, path: str, pattern: re.Pattern[str]) -> list[str]:
    names = [posixpath.basename(i["name"]) for i in _listing(fs, path) if i["type"] == "directory"]
    return [name for name in names if pattern.fullmatch(name)]


def _entry(fs: AbstractFileSystem, kind: str, shard: str, info: Info) -> Entry | None:
    name = posixpath.basename(info["name"])
    partial = files.PARTIAL.fullmatch(name)
    named = _ENTRY.fullmatch(partial["name"] if partial else name)
    if not named or named["shard"] != shard or _ONLY_IN.get(named["suffix"], kind) != kind:
        return None
    if (info["type"] == "directory") != (named["suffix"] == "zarr"):
        return None
    parts = list(_store_files(fs, info["name"])) if named["suffix"] == "zarr" else [info]
    if not parts:
        return None
    last_used = max(_last_used(fs, part) for part in parts)
    if partial and not files.is_abandoned(partial, last_used):
        return None
    paths, size = tuple(part["name"] for part in parts), sum(part["size"] for part in parts)
    return Entry(LEFTOVERS if partial else kind, paths, size, last_used)


def _store_files(fs: AbstractFileSystem, store: str, folder: str = "") -> Iterator[Info]:
    """The completion record comes first, so that a half-removed store never looks whole."""
    for info in sorted(_listing(fs, f"{store}/{folder}"), key=lambda i: i["type"] == "directory"):
        name = posixpath.basename(info["name"])
        partial = files.PARTIAL.fullmatch(name)
        if info["type"] == "directory":
            yield from _store_files(fs, store, f"{folder}{name}/")
        elif store_format.OWN_FILE.fullmatch(folder + (partial["name"] if partial else name)):
            yield info


def _last_used(fs: AbstractFileSystem, info: Info) -> float:
    written = files.last_change(fs, info)
    if "local" in fs.protocol:
        with suppress(FileNotFoundError):
            return max(written, Path(info["name"]).stat().st_atime)
    return written


def _remove(cache: Cache, entry: Entry) -> None:
    fs, root = files.filesystem(cache.url)
    for path in entry.paths:
        with suppress(FileNotFoundError):
            fs.rm_file(path)
        if files.is_local(cache.url):
            with suppress(OSError):  # stops at the first folder that is not empty
                for folder in Path(os.path.relpath(path, root)).parents[:-1]:
                    Path(root, folder).rmdir()
