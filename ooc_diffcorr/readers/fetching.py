"""Getting an input into a form that can be read twice, and noticing if it changes meanwhile."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError

_MOST_MEMBERS = 2_000_000
# What file systems tell of a file that changes with its content. `created` is the ctime.
_MARKS = ("size", "ino", "mtime", "created", "ETag", "LastModified", "generation")


@contextmanager
def rereadable(url: str) -> Iterator[str]:
    """`url` itself, or a temporary copy of a pipe or of a file on the web."""
    is_pipe = files.is_local(url) and (Path(url).is_fifo() or Path(url).is_char_device())
    if not (is_pipe or files.is_web(url)):
        yield url
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = files.join(folder, files.split(url)[1] or "download")
        with Path(copy).open("wb") as target:
            if is_pipe:
                with Path(url).open("rb") as pipe:
                    shutil.copyfileobj(pipe, target)
            else:
                files.download(url, target)
        with _called(copy, url):
            yield copy


def members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The files in an archive, without those that macOS adds."""
    return [
        member
        for member in archive.infolist()
        if not member.is_dir()
        and not member.filename.startswith("__MACOSX/")
        and not member.filename.endswith(".DS_Store")
    ]


@contextmanager
def open_zip(url: str) -> Iterator[zipfile.ZipFile]:
    fs, path = files.filesystem(url)
    try:
        with fs.open(path, "rb") as stream, zipfile.ZipFile(stream) as archive:
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise UserError(f"{url} has a password. Unpack it first.")
            yield archive
    except files.UNPACKING_ERRORS as error:
        raise UserError(
            f"{url} is truncated or not a zip archive ({error}). Download or pack it again."
        ) from error
    except NotImplementedError as error:
        raise UserError(f"{url} cannot be unpacked here ({error}). Unpack it first.") from error


@contextmanager
def unpacked(url: str) -> Iterator[str]:
    """A temporary folder with the content of a zip archive."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with open_zip(url) as archive:
            wanted = members(archive)
            size = sum(member.file_size for member in wanted)
            if size > shutil.disk_usage(folder).free or len(wanted) > _MOST_MEMBERS:
                raise UserError(
                    f"{url} unpacks to {size / 1e9:,.1f} GB in {len(wanted):,} files, which is too "
                    f"much for {folder.parent}. Unpack it elsewhere, and give that folder."
                )
            archive.extractall(folder, wanted)
        while len(inside := list(folder.iterdir())) == 1 and inside[0].is_dir():
            folder = inside[0]
        with _called(folder.as_posix(), url):
            yield folder.as_posix()


@contextmanager
def _called(temporary: str, name: str) -> Iterator[None]:
    """Errors speak of what the user gave, not of our copy."""
    try:
        yield
    except UserError as error:
        raise type(error)(str(error).replace(temporary, name)) from None


class Watch:
    """An input's files, from before they are first read.

    A conversion is filed under the digest of its input, so it must not outlast a change to it.
    """

    def __init__(self, urls: list[str], digests: bool) -> None:
        self._urls = urls
        self._marks = [_marks(url) for url in urls]
        self.digests = [files.file_digest(url) for url in urls] if digests else []

    def has_changed(self) -> bool:
        if [_marks(url) for url in self._urls] != self._marks:
            return True
        # A local clock may be too coarse to show a change, and a local file is cheap to read.
        pairs = zip(self._urls, self.digests, strict=False)
        return any(files.is_local(url) and files.file_digest(url) != was for url, was in pairs)


def _marks(url: str) -> list[object]:
    fs, path = files.filesystem(url)
    info = fs.info(str(Path(path).resolve()) if files.is_local(url) else path)
    return [info.get(mark) for mark in _MARKS]
