"""A run of genes as the matrix products read it."""

import math
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike

# (samples, genes, dtype) -> an array of samples x genes, with NaN for gaps; C-ordered for products
Loader = Callable[[slice, np.ndarray, DTypeLike], np.ndarray]


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    length = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(length + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:length].view(dtype).reshape(shape)


@dataclass
class Panel:
    """Genes by slabs of samples. With one slab it stays in memory; with more it is streamed."""

    load: Loader
    genes: np.ndarray  # in the loader's numbering
    slabs: Sequence[slice]
    has_gaps: bool
    _kept: dict[Hashable, np.ndarray] = field(default_factory=dict, repr=False)
    _loading: threading.RLock = field(default_factory=threading.RLock, repr=False)

    @classmethod
    def of(cls, values: np.ndarray) -> "Panel":
        """A panel on an array of genes x samples."""

        def load(samples: slice, genes: np.ndarray, dtype: DTypeLike) -> np.ndarray:
            return np.ascontiguousarray(values[genes, samples].T, dtype=dtype)

        has_gaps = bool(np.isnan(values).any())
        return cls(load, np.arange(len(values)), [slice(0, values.shape[1])], has_gaps)

    def __len__(self) -> int:
        return len(self.genes)

    @property
    def streamed(self) -> bool:
        return len(self.slabs) > 1

    def take(self, positions: np.ndarray) -> "Panel":
        """Some of the genes, in ascending order of position."""
        if self.streamed:
            return Panel(self.load, self.genes[positions], self.slabs, self.has_gaps)

        def load(samples: slice, genes: np.ndarray, dtype: DTypeLike) -> np.ndarray:
            return self.values(samples, dtype).take(genes, axis=1)

        return Panel(load, positions, self.slabs, self.has_gaps)

    def part(self, run: range) -> "Panel":
        return self if len(run) == len(self) else self.take(np.arange(run.start, run.stop))

    def values(self, samples: slice, dtype: DTypeLike) -> np.ndarray:
        return self.operands(samples, dtype, masked=False)[0]

    def operands(self, samples: slice, dtype: DTypeLike, masked: bool) -> np.ndarray:
        """A stack of the values alone, or of values, squares and presence with 0 in the gaps."""
        if self.streamed:
            return self._stack(samples, dtype, masked)
        return self.kept((np.dtype(dtype), masked), lambda: self._stack(samples, dtype, masked))

    def kept(self, key: Hashable, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """An array that is made once, however many threads share the panel."""
        with self._loading:
            if key not in self._kept:
                self._kept[key] = compute()
            return self._kept[key]

    def _stack(self, samples: slice, dtype: DTypeLike, masked: bool) -> np.ndarray:
        if masked:
            return _mask(self.values(samples, dtype))
        return self.load(samples, self.genes, dtype)[None]


def _mask(values: np.ndarray) -> np.ndarray:
    stack, present = aligned((3, *values.shape), values.dtype), ~np.isnan(values)
    stack[0] = 0
    np.copyto(stack[0], values, where=present)
    np.square(stack[0], out=stack[1])
    stack[2] = present
    return stack
