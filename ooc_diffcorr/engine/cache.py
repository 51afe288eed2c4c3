"""The content-keyed cache. An entry is a set of named arrays behind a checksum."""

import json
import math
import posixpath
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash

from ooc_diffcorr import files
from ooc_diffcorr.engine.buffer import buffer_for, read_file, remove_file
from ooc_diffcorr.version import __version__

DEFAULT_CACHE = ".ooc-diffcorr"
Arrays = dict[str, np.ndarray]

# Raise this whenever the same inputs would give other numbers or another layout.
_LAYOUT = 4
_PREFIX = struct.Struct("<16sQ")  # checksum of the rest, length of the header
_ALIGNMENT = 8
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
        url = self.locate(kind, key)
        if buffer := buffer_for(url):
            return buffer.has(url)
        fs, path = files.filesystem(url)
        return bool(fs.exists(path))

    def load(self, kind: str, key: str) -> Arrays | None:
        """The entry's arrays, read-only; None if it is missing or damaged."""
        url = self.locate(kind, key)
        buffer = buffer_for(url)
        return _decode(buffer.read(url) if buffer else read_file(url), key)

    def load_all(self, kind: str, keys: Sequence[str]) -> Iterator[Arrays | None]:
        """`load` for each key in turn. An object store is asked for several at once."""
        urls = [self.locate(kind, key) for key in keys]
        buffer = buffer_for(self.url)
        return map(_decode, buffer.read_all(urls) if buffer else map(read_file, urls), keys)

    def save(self, kind: str, key: str, arrays: Mapping[str, np.ndarray]) -> None:
        self._keep_out_of_git()
        url, parts = self.locate(kind, key), _encode(arrays, key)
        if buffer := buffer_for(url):
            buffer.write(url, b"".join(parts))
        else:
            files.write_bytes(url, *parts)

    def fetch(self, kind: str, key: str, compute: Callable[[], Arrays]) -> tuple[Arrays, bool]:
        """Load an entry, or compute and save it. The flag says whether it was computed."""
        if (found := self.load(kind, key)) is not None:
            return found, False
        arrays = compute()
        self.save(kind, key, arrays)
        return arrays, True

    def discard(self, kind: str, key: str) -> None:
        url = self.locate(kind, key)
        if buffer := buffer_for(url):
            buffer.write(url, None)
        else:
            remove_file(url)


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


def _decode(content: bytes | None, key: str) -> Arrays | None:
    if content is None or len(content) < _PREFIX.size:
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
