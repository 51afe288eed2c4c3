"""The transforms. Each is one record here, and one name in `options.values`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


def _unchanged(values: np.ndarray) -> None:
    pass


def _log2(values: np.ndarray) -> None:
    # Adding 1 after any scaling keeps a zero at zero, whatever its library's size.
    np.log2(np.add(values, 1, out=values), out=values)


@dataclass(frozen=True)
class Transform:
    name: str
    apply: Callable[[np.ndarray], None]  # in place, to genes x samples
    note: str = ""  # for the summary
    per_million: bool = False  # whether each sample is first scaled to a sum of a million
    takes_negatives: bool = False


NONE = Transform("none", _unchanged, takes_negatives=True)
LOG2 = Transform("log2", _log2, "Values were transformed to log2(value + 1).")
LOG_CPM = Transform(
    "log-cpm",
    _log2,
    "Values were taken as counts, and transformed to log2(counts per million + 1).",
    per_million=True,
)
TRANSFORMS = {transform.name: transform for transform in (NONE, LOG2, LOG_CPM)}
