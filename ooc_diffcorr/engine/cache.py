"""The content-keyed cache. An entry is a set of named arrays behind a checksum."""

import errno
import json
import math
import posixpath
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash

from ooc_diffcorr import files
from ooc_diffcorr.version import __version__

DEFAULT_CACHE = ".ooc-diffcorr"
Arrays = dict[str, np.ndarray]

# Raise this whenever the same inputs would give other numbers or another layout.
_LAYOUT = 3
_PREFIX = struct.Struct("<16sQ")  # checksum of the rest, length of the header
_ALIGNMENT = 8
# ESTALE: on NFS, another run replaced the entry while it was being read.
_ABSENT = (errno.ENOTDIR, errno.ESTALE)
_GITIGNORE = b"""# Written by ooc-diffcorr: this cache holds copies of expression data.
/.gitignore
/*/[0-9a-f][0-9a-f]/
"""


def content_key(*parts: object) -> str:
    """A digest of numeric arrays and JSON values. Pass all that the numbers depend on."""
    text = json.dumps([__version__, _LAYOUT, parts], default=_describe, sort_keys=True)
    return xxhash.xxh3_128_hexdigest(text.encode())


def _describe(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return [value.dtype.str, value.shape, xxhash.xxh3_128_hexdigest(_raw(value))]
    raise TypeError(f"a {type(value).__name__} cannot be part of a cache key")


def _raw(array: np.ndarray) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


@dataclass(frozen=True)
class Cache:
    """A folder or URL holding `KIND/KE/KEY.SUFFIX`. It is created on the first write."""

    url: str

    @classmethod
    def at(cls, location: files.Location | None) -> "Cache":
        return cls(files.absolute(DEFAULT_CACHE if location is None else location))

    def locate(self, kind: str, key: str, suffix: str = "odc") -> str:
        return f"{self.url}/{kind}/{key[:2]}/{key}.{suffix}"

    def reserve(self, kind: str, key: str, suffix: str) -> str:
        """Like `locate`, for a caller that is about to write something large there itself."""
        self._keep_out_of_git()
        url = self.locate(kind, key, suffix)
        files.remove_leftovers(posixpath.dirname(url), [posixpath.basename(url)])
        return url

    def _keep_out_of_git(self) -> None:
        """Only in a folder of our own making: the user's folders have their own rules."""
        if not files.is_local(self.url):
            return
        folder = Path(self.url)
        ours = folder.name == DEFAULT_CACHE or not folder.exists()
        if ours and not (folder / ".gitignore").exists():
            files.write_bytes(f"{self.url}/.gitignore", _GITIGNORE)

    def has(self, kind: str, key: str) -> bool:
        fs, path = files.filesystem(self.locate(kind, key))
        return bool(fs.exists(path))

    def load(self, kind: str, key: str) -> Arrays | None:
        """The entry's arrays, read-only; None if it is missing or damaged."""
        fs, path = files.filesystem(self.locate(kind, key))
        try:
            return _decode(files.read_bytes(fs, path), key)
        except OSError as error:
            if isinstance(error, FileNotFoundError) or error.errno in _ABSENT:
                return None
            raise

    def save(self, kind: str, key: str, arrays: Mapping[str, np.ndarray]) -> None:
        self._keep_out_of_git()
        files.write_bytes(self.locate(kind, key), *_encode(arrays, key))

    def fetch(self, kind: str, key: str, compute: Callable[[], Arrays]) -> tuple[Arrays, bool]:
        """Load an entry, or compute and save it. The flag says whether it was computed."""
        if (found := self.load(kind, key)) is not None:
            return found, False
        arrays = compute()
        self.save(kind, key, arrays)
        return arrays, True

    def discard(self, kind: str, key: str) -> None:
        fs, path = files.filesystem(self.locate(kind, key))
        with suppress(FileNotFoundError):
            fs.rm_file(path)


def _encode(arrays: Mapping[str, np.ndarray], key: str) -> list[bytes | memoryview]:
    layout = [[name, array.dtype.str, array.shape] for name, array in arrays.items()]
    header = json.dumps([key, layout]).encode()
    header += b" " * (-len(header) % _ALIGNMENT)
    parts: list[bytes | memoryview] = [header]
    for array in arrays.values():
        parts += [_raw(array), bytes(-array.nbytes % _ALIGNMENT)]
    checksum = xxhash.xxh3_128(seed=len(header))
    for part in parts:
        checksum.update(part)
    return [_PREFIX.pack(checksum.digest(), len(header)), *parts]


def _decode(content: bytes, key: str) -> Arrays | None:
    if len(content) < _PREFIX.size:
        return None
    checksum, offset = _PREFIX.unpack_from(content)
    body = memoryview(content)[_PREFIX.size :]
    if xxhash.xxh3_128_digest(body, seed=offset) != checksum:
        return None
    saved_key, layout = json.loads(bytes(body[:offset]))
    if saved_key != key:
        return None
    arrays = {}
    for name, dtype, shape in layout:
        array = np.frombuffer(body, dtype, math.prod(shape), offset).reshape(shape)
        offset += array.nbytes + -array.nbytes % _ALIGNMENT
        arrays[name] = array
    return arrays
