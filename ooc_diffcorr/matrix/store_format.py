"""The bytes of a store: a Zarr v3 group, as docs/store-format.md describes it.

Chunks are read and written here, not through `zarr`, which answers a lost chunk with the fill
value and cannot tell two chunks that changed places.
"""

import json
import re
from typing import Any

import google_crc32c
import numpy as np
import xxhash

from ooc_diffcorr.errors import UserError

FORMAT_VERSION = 1
MAX_GENES = 1_000_000
MAX_SAMPLES = 5_000_000

RECORD = "zarr.json"
RECORD_KEY = "ooc_diffcorr"
LABELS = "labels/zarr.json"
CHECKSUMS = "checksums/c.0.0"
LIBRARY_SIZES = "library_sizes/c.0"
OWN_FILE = re.compile(r"zarr\.json|(values|checksums|library_sizes|labels)/(zarr\.json|c[./\d]+)")

_MAX_BAND = 512
_MAX_BAND_BYTES = 32_000_000
_MAX_WIDTH = 4096
_ZSTD_LEVEL = 1


def check_size(n_genes: int, n_samples: int, name: str) -> None:
    for count, limit, what in (
        (n_genes, MAX_GENES, "features"),
        (n_samples, MAX_SAMPLES, "samples"),
    ):
        if count > limit:
            raise UserError(
                f"{name} has at least {count:,} {what}; the limit is {limit:,}. "
                f"Keep fewer {what}, or check that the header is right."
            )


def band_size(n_samples: int) -> int:
    size = _MAX_BAND
    while size > 1 and size * n_samples * 8 > _MAX_BAND_BYTES:
        size //= 2
    return size


def chunk_width(n_samples: int) -> int:
    """Samples per chunk, spread evenly so that the last chunk is not mostly padding."""
    return -(-n_samples // -(-n_samples // _MAX_WIDTH))


def chunk_name(band: int, column: int) -> str:
    return f"values/c/{band}/{column}"


def checksum(content: Any) -> int:
    return xxhash.xxh3_64_intdigest(content)


def band_digest(checksums: np.ndarray, n_rows: int, n_samples: int) -> str:
    # The shape tells padding from real gaps.
    shape = np.array([n_rows, n_samples], "<u8")
    return xxhash.xxh3_128_hexdigest(shape.tobytes() + checksums.astype("<u8").tobytes())


def encode(chunk: np.ndarray, compressed: bool) -> tuple[Any, bytes]:
    """A contiguous chunk's payload and the CRC-32C that follows it on disk."""
    payload = chunk.reshape(-1).view(np.uint8)
    if compressed:
        from numcodecs import Zstd

        payload = np.frombuffer(Zstd(_ZSTD_LEVEL).encode(payload), np.uint8)
    return payload.data, _crc(payload)


def decode(content: bytes, compressed: bool) -> np.ndarray | None:
    """A chunk's bytes, or None if they fail their CRC-32C."""
    payload = np.frombuffer(content, np.uint8)[:-4]
    if not payload.size or _crc(payload) != content[-4:]:
        return None
    if not compressed:
        return payload
    from numcodecs import Zstd

    try:
        return np.frombuffer(Zstd().decode(payload), np.uint8)
    except RuntimeError:
        return None


def _crc(payload: np.ndarray) -> bytes:
    return int(google_crc32c.value(payload)).to_bytes(4, "little")


def group_document(attributes: dict[str, Any]) -> bytes:
    return json.dumps({"zarr_format": 3, "node_type": "group", "attributes": attributes}).encode()


def array_document(
    shape: tuple[int, ...], chunks: tuple[int, ...], dtype: str, compressed: bool | None = None
) -> bytes:
    """An array's metadata. Without `compressed` it is one of the small, plain side arrays."""
    codecs: list[dict[str, Any]] = [{"name": "bytes", "configuration": {"endian": "little"}}]
    if compressed:
        codecs.append({"name": "zstd", "configuration": {"level": _ZSTD_LEVEL, "checksum": False}})
    if compressed is not None:
        codecs.append({"name": "crc32c"})
    separator = "." if compressed is None else "/"
    document = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": shape,
        "data_type": dtype,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunks}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": separator}},
        "fill_value": "NaN" if dtype.startswith("float") else 0,
        "codecs": codecs,
    }
    return json.dumps(document).encode()


def record_checksum(record: dict[str, Any]) -> str:
    fields = {name: value for name, value in record.items() if name != "checksum"}
    return xxhash.xxh3_128_hexdigest(json.dumps(fields, sort_keys=True).encode())
