"""The transforms. Each is one record here, and one name in `options.values`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


def _unchanged(values: np.ndarray, offset: float) -> None:
    pass


def _log2(values: np.ndarray, offset: float) -> None:
    # Adding 1 after any scaling keeps a zero at zero, whatever its library's size.
    np.log2(np.add(values, 1, out=values), out=values)


def _soft_log2(values: np.ndarray, offset: float) -> None:
    """log2 of values well above the offset. Near and below zero it stays finite and in order."""
    np.arcsinh(np.divide(values, offset, out=values), out=values)
    values /= np.log(2)
    values += np.log2(offset / 2)


def _soft_logit(values: np.ndarray, offset: float) -> None:
    rest = 1 - values
    _soft_log2(rest, offset)
    _soft_log2(values, offset)
    values -= rest


@dataclass(frozen=True)
class Transform:
    name: str
    function: Callable[[np.ndarray, float], None]  # in place, of genes x samples and the offset
    note: str = ""  # for the summary
    per_million: bool = False  # whether each sample is first scaled to a sum of a million
    takes_negatives: bool = False
    offset: float = 1.0

    def apply(self, values: np.ndarray) -> None:
        self.function(values, self.offset)


NONE = Transform("none", _unchanged, "Values were used as they are.", takes_negatives=True)
LOG2 = Transform("log2", _log2, "Values were transformed to log2(value + 1).")
LOG_CPM = Transform(
    "log-cpm",
    _log2,
    "Values were taken as counts, and transformed to log2(counts per million + 1).",
    per_million=True,
)
# Those that treat every matrix alike, and correct nothing.
TRANSFORMS = {transform.name: transform for transform in (NONE, LOG2, LOG_CPM)}

# What values of each kind get, unless they are counts.
FOR_KIND = {
    "log": Transform("log", _unchanged, "Values were taken to be on a log scale.", False, True),
    "intensities": Transform(
        "intensities",
        _soft_log2,
        "Values were taken as intensities on a linear scale, and transformed to log2.",
        takes_negatives=True,
    ),
    "proportions": Transform(
        "proportions",
        _soft_logit,
        "Values were taken as proportions, and transformed to log odds.",
        takes_negatives=True,
    ),
}
