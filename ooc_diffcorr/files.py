"""Local paths and fsspec URLs, handled alike."""

import os
import posixpath
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import xxhash
from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs

from ooc_diffcorr.errors import UserError

Location = str | os.PathLike[str]
PARTIAL_SUFFIX = ".partial"
_EXTRAS = {"s3": "s3", "gs": "gcs", "gcs": "gcs"}


def absolute(location: Location) -> str:
    """The form of a location that means the same in every process."""
    text = os.fspath(location).removeprefix("file://")
    return str(Path(text).expanduser().absolute()) if is_local(text) else text.rstrip("/")


def is_local(url: str) -> bool:
    return "://" not in url


def filesystem(url: str) -> tuple[AbstractFileSystem, str]:
    """The file system of a URL and the path on it. Credentials come from the environment."""
    if is_local(url):
        from fsspec.implementations.local import LocalFileSystem

        return LocalFileSystem(), url
    try:
        # A cached listing would hide what another worker has just written.
        return url_to_fs(url, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        extra = _EXTRAS.get(url.partition("://")[0])
        remedy = f'In the project folder, run: pip install ".[{extra}]"' if extra else "Check it."
        raise UserError(f"Cannot open {url}: {error}. {remedy}") from error


def partial_name(url: str) -> str:
    """A unique hidden name beside `url`, for something still being written."""
    folder, name = posixpath.split(url)
    return posixpath.join(folder, f".{name}.{uuid.uuid4().hex}{PARTIAL_SUFFIX}")


@contextmanager
def atomic_writer(url: str) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all."""
    fs, path = filesystem(url)
    partial = partial_name(path)
    if is_local(url):
        fs.makedirs(posixpath.dirname(path), exist_ok=True)
    try:
        with fs.open(partial, "wb") as stream:
            yield stream
        move(fs, partial, path)
    except BaseException:
        with suppress(OSError):
            fs.rm_file(partial)
        raise


def move(fs: AbstractFileSystem, source: str, target: str) -> None:
    """Move one file. Unlike `fs.mv`, this never reads brackets in a name as a pattern."""
    if "local" in fs.protocol:
        Path(source).replace(target)
    else:
        fs.cp_file(source, target)
        fs.rm_file(source)


def write_bytes(url: str, content: bytes) -> None:
    """Write a whole file atomically. An object store does that in one request."""
    if is_local(url):
        with atomic_writer(url) as stream:
            stream.write(content)
    else:
        fs, path = filesystem(url)
        fs.pipe_file(path, content)


def file_digest(url: str) -> str:
    fs, path = filesystem(url)
    digest = xxhash.xxh3_128()
    with fs.open(path, "rb") as stream:
        while part := stream.read(1 << 20):
            digest.update(part)
    return digest.hexdigest()
