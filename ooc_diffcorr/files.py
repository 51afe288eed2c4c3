"""Local paths and fsspec URLs, handled alike."""

import lzma
import os
import re
import secrets
import shutil
import socket
import sys
import time
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

import psutil
import xxhash
from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from ooc_diffcorr.errors import UserError

Location = str | os.PathLike[str]
PARTIAL_SUFFIX = ".partial"
PARTIAL = re.compile(
    r"\.(?P<name>.+)\.(?P<machine>[0-9a-f]{8})(?P<pid>[0-9a-f]{8})[0-9a-f]{16}\.partial"
)
UNPACKING_ERRORS = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_ABANDONED_AFTER = 24 * 3600  # seconds, for a writer on another machine
_EXTRAS = {"s3": "s3", "gs": "gcs", "gcs": "gcs", "http": "http", "https": "http"}
_SILENT_SECONDS = 300  # after which a web server is given up
_FILE_SCHEME = re.compile(r"^file://(/(?=[A-Za-z]:/))?")  # also file:///C:/data
_LOCAL = LocalFileSystem()


def absolute(location: Location) -> str:
    """The form of a location that means the same in every process."""
    text = _FILE_SCHEME.sub("", os.fspath(location))
    if not is_local(text):
        return text if "?" in text else text.rstrip("/")
    # Path.expanduser would drop the dot of ./~name, and fail if ~name is no user.
    return Path(os.path.expanduser(text)).absolute().as_posix()  # noqa: PTH111


def split(url: str) -> tuple[str, str]:
    """A location's folder and its name."""
    if is_local(url):
        path = PurePath(url)
        return path.parent.as_posix(), path.name
    start, inner, end = _around_path(url)
    folder, _, name = inner.rstrip("/").rpartition("/")
    return start + folder + end, name


def join(folder: str, name: str) -> str:
    """The opposite of `split`. `name` may go through subfolders."""
    if is_local(folder):
        return PurePath(folder, name).as_posix()
    start, inner, end = _around_path(folder)
    return start + (f"{inner.rstrip('/')}/{name}" if inner else name) + end


def _around_path(url: str) -> tuple[str, str, str]:
    """A path may be followed by a query on the web, or by its archive as in zip://a::b.zip."""
    scheme, slashes, rest = url.partition("://")
    inner, mark, end = rest.partition("?" if is_web(url) else "::")
    return scheme + slashes, inner, mark + end


def has_ending(url: str, *endings: str) -> bool:
    return split(url)[1].lower().endswith(endings)


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def is_local(url: str) -> bool:
    return "://" not in url


def filesystem(url: str) -> tuple[AbstractFileSystem, str]:
    """The file system of a URL and the path on it. Credentials come from the environment."""
    if is_local(url):
        return _LOCAL, url
    try:
        if is_web(url):
            return _web(is_signed="?" in url), url
        # A cached listing would hide what another worker has just written.
        options: dict[str, object] = {"use_listings_cache": False}
        if url.startswith(("s3://", "s3a://")):
            # Otherwise s3fs asks for a file's size before each read, and lists if it is missing.
            options["max_concurrency"] = 1
        return url_to_fs(url, **options)
    except (ImportError, ValueError) as error:
        extra = _EXTRAS.get(url.partition("://")[0])
        remedy = f'In the project folder, run: pip install ".[{extra}]"' if extra else "Check it."
        raise UserError(f"Cannot open {url}: {error}. {remedy}") from error


def _web(is_signed: bool) -> AbstractFileSystem:
    from aiohttp import ClientTimeout
    from fsspec.implementations.http import HTTPFileSystem

    # By default a download may take five minutes in all, however well it is going.
    timeout = ClientTimeout(sock_connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS)
    # A signature holds only for the exact spelling of its address.
    return HTTPFileSystem(encoded=is_signed, client_kwargs={"timeout": timeout})


@contextmanager
def web_errors(url: str) -> Iterator[None]:
    """Explains a refusal or a lost connection. The original is dropped: it may show a secret."""
    try:
        yield
    except Exception as error:
        aiohttp = sys.modules.get("aiohttp") if is_web(url) else None
        if aiohttp is None or not isinstance(error, (aiohttp.ClientError, TimeoutError)):
            raise
        status = getattr(error, "status", None)
        if status in (401, 403):
            cause = f"the server refused it ({status}). Check the password, or renew the link"
        elif status:
            cause = f"the server answered {status}. Check the address, or try again later"
        else:
            cause = f"the connection failed ({type(error).__name__}). Check the address and network"
        raise UserError(f"Cannot read {url} because {cause}.") from None


def download(url: str, target: IO[bytes]) -> None:
    """In one request, which is all that a signed address may allow."""
    fs, path = filesystem(url)
    try:
        with web_errors(url):
            fs.get_file(path, target)
    except FileNotFoundError:
        raise UserError(f"There is no file {url} on the server (404). Check the address.") from None


def names_in(folder: str) -> list[str]:
    fs, path = filesystem(folder)
    return sorted(PurePosixPath(found).name for found in fs.ls(path, detail=False))


def names_under(folder: str) -> list[str]:
    """The files in a folder and below it, relative to it and with forward slashes."""
    fs, path = filesystem(folder)
    if is_local(folder):
        path = Path(path).resolve().as_posix()
    return sorted(PurePosixPath(found).relative_to(path).as_posix() for found in fs.find(path))


def partial_name(url: str) -> str:
    """A unique hidden name beside `url`, for something still being written. It names its writer."""
    folder, name = split(url)
    writer = f"{_machine()}{os.getpid():08x}{secrets.token_hex(8)}"
    return join(folder, f".{name}.{writer}{PARTIAL_SUFFIX}")


@cache
def _machine() -> str:
    """Names the processes whose ids mean the same as ours. Containers may share a host name."""
    namespace = Path("/proc/self/ns/pid")
    number = namespace.stat().st_ino if namespace.exists() else 0
    return xxhash.xxh32_hexdigest(f"{socket.gethostname()} {number}".encode())


def is_abandoned(partial: re.Match[str], last_change: float) -> bool:
    """Whether the writer of something with a `PARTIAL` name is gone."""
    if partial["machine"] == _machine():
        return not psutil.pid_exists(int(partial["pid"], 16))
    return time.time() - last_change > _ABANDONED_AFTER


def remove_leftovers(folder: str, names: Collection[str]) -> None:
    """Remove what killed runs left in a folder while they were writing these names."""
    fs, path = filesystem(folder)
    with suppress(OSError):  # tidying up is never worth failing for
        for found in fs.ls(path, detail=False):
            partial = PARTIAL.fullmatch(PurePosixPath(found).name)
            if not partial or partial["name"] not in names:
                continue
            info = fs.info(found)
            if is_abandoned(partial, last_change(fs, info)):
                if info["type"] == "directory" and is_local(folder):
                    shutil.rmtree(found)
                else:
                    fs.rm_file(found)


def last_change(fs: AbstractFileSystem, info: dict[str, Any]) -> float:
    """When a listed file was written. File systems differ in how their listings say it."""
    moment = info.get("mtime") or info.get("LastModified") or fs.modified(info["name"])
    return moment.timestamp() if isinstance(moment, datetime) else float(moment)


@contextmanager
def atomic_writer(url: str) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all."""
    folder, name = split(url)
    remove_leftovers(folder, [name])
    with _whole_file(url) as stream:
        yield stream


@contextmanager
def _whole_file(url: str) -> Iterator[IO[bytes]]:
    fs, path = filesystem(url)
    partial = partial_name(path)
    if is_local(url):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    try:
        with _open(fs, partial, "wb") as stream:
            yield stream
        move(fs, partial, path)
    except BaseException:
        with suppress(OSError):
            fs.rm_file(partial)
        raise


def _open(fs: AbstractFileSystem, path: str, mode: str) -> IO[bytes]:
    # For a small local file, fsspec's wrapping takes longer than the reading or writing.
    return open(path, mode) if fs is _LOCAL else fs.open(path, mode)  # noqa: PTH123


def move(fs: AbstractFileSystem, source: str, target: str) -> None:
    """Move one file. Unlike `fs.mv`, this never reads brackets in a name as a pattern."""
    if "local" in fs.protocol:
        Path(source).replace(target)
    else:
        fs.cp_file(source, target)
        fs.rm_file(source)


def read_bytes(
    fs: AbstractFileSystem, path: str, start: int | None = None, end: int | None = None
) -> bytes:
    """A file, or a range of it. An object store sends that in one request."""
    if fs is _LOCAL and start is None and end is None:
        return Path(path).read_bytes()
    with web_errors(path):
        content = bytes(fs.cat_file(path, start=start, end=end))
    # A simple web server ignores the range.
    return content[start:end] if end is not None and len(content) > end - (start or 0) else content


def write_bytes(url: str, *parts: bytes | memoryview) -> None:
    """Write a whole file atomically. An object store does that in one request."""
    if is_local(url):
        with _whole_file(url) as stream:  # small and many: not worth a search for leftovers
            stream.writelines(parts)
    else:
        fs, path = filesystem(url)
        fs.pipe_file(path, b"".join(parts))


def file_digest(url: str) -> str:
    fs, path = filesystem(url)
    digest = xxhash.xxh3_128()
    with web_errors(url), _open(fs, path, "rb") as stream:
        while part := stream.read(1 << 20):
            digest.update(part)
    return digest.hexdigest()
