"""How kernels are compiled."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import xxhash
from llvmlite.binding import newpassmanagers
from numba.core import event

# Everything but the assumption that no value is NaN, which is how kernels mark "untestable".
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz"}

# numba notices edits to a kernel's own file only. Kernels also depend on these, so a digest of
# them goes into the name that they are cached under.
_SHARED_FILES = (
    "stats/associations.py",
    "stats/compiled.py",
    "stats/histogram.py",
    "stats/intrinsics.py",
    "pairs/strengths.py",
)
_SHARED_CODE = xxhash.xxh32_hexdigest(
    b"".join((Path(__file__).parents[1] / name).read_bytes() for name in _SHARED_FILES)
)

_log = logging.getLogger("ooc_diffcorr")


def compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile with numba, without the GIL, and keep the result on disk where that is possible."""
    function.__qualname__ += f"_{_SHARED_CODE}"
    options |= {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable
        return numba.njit(**options)(function)


def lean(function: Callable[..., Any]) -> Callable[..., Any]:
    """`compiled`, for code that runs on every row and allocates nothing.

    Its slices are not reference-counted, which would cost as much as a pass over a row. So only
    lean code may call one that returns arrays: other code would release them once too often.
    """
    return compiled(function, _nrt=False)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """`lean`, for a step of an inner loop, which is only vectorised if it holds no calls."""
    return compiled(function, _nrt=False, forceinline=True)


@cache
def _announce() -> None:
    _log.info("Compiling kernels for this machine. Later runs skip this step.")


class _Announcer(event.Listener):
    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("ooc_diffcorr"):
            _announce()

    def on_end(self, ended: event.Event) -> None:
        pass


def _free_optimisers() -> None:
    """llvmlite 0.50 never frees its optimisers, which keeps 140 MB after a first compile.

    Its two classes list their bases in the wrong order, and inherit a `_dispose` that does nothing.
    """
    if base := getattr(newpassmanagers, "NewPassManager", None):
        newpassmanagers.ModulePassManager._dispose = base._dispose
        newpassmanagers.FunctionPassManager._dispose = base._dispose


event.register("numba:compile", _Announcer())
_free_optimisers()
