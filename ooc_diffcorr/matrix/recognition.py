"""What a matrix's values are, judged from a sample of them.

Every rule rests on a share or a quantile, so that no single value, gene or sample decides.
docs/values.md lists the rules.
"""

import math
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from ooc_diffcorr.matrix.store import Store
from ooc_diffcorr.stats import rows

Kind = Literal["counts", "normalised counts", "intensities", "proportions", "log"]

_SAMPLES, _RUNS = 256, 4
_GENES, _GENES_IF_WIDE = 4096, 1024
_BASES = (2.0, math.e, 10.0)
_STRAY = 0.02  # the share of values that may be anything
_HIGHEST_LOG = 40
_LEAST_INTENSITY = 1000  # counts have values below this; whole intensities hardly any
_LEAST_DETECTABLE = 100  # if no value lies between 0 and this, a zero was not measured
_NEAR = 0.1  # to a whole number, after rounding and a logarithm have blurred it


@dataclass(frozen=True)
class Nature:
    kind: Kind
    log_base: float = 0.0  # for counts that are given as log(1 + value) in this base
    zeros_are_gaps: bool = False
    has_floor: bool = False  # whether genes are often at their lowest value: "not detected"
    offset: float = 1.0  # the size below which linear values are noise

    @property
    def is_plain_counts(self) -> bool:
        return self.kind == "counts" and not self.log_base


def sample_values(store: Store, columns: np.ndarray) -> np.ndarray:
    """Evenly spread genes and samples, in runs, so that few chunks are read."""
    columns = np.sort(columns)
    if len(columns) > _SAMPLES:
        starts = np.linspace(0, len(columns) - _SAMPLES // _RUNS, _RUNS).astype(int)
        columns = columns[(starts[:, None] + np.arange(_SAMPLES // _RUNS)).ravel()]
    most = _GENES if store.n_samples <= store.chunk_width else _GENES_IF_WIDE
    genes = np.arange(store.n_genes)
    step = -(-store.n_genes // most)
    return store.read(genes[genes // store.band_size % step == 0], columns).astype(np.float64)


def nature_of(values: np.ndarray, said: str = "auto") -> Nature:
    """The nature of these genes x samples. The user may have `said` which kind they are."""
    seen = np.sort(values[~np.isnan(values)])  # once, for all the quantiles
    positive = seen[seen > 0]
    if not positive.size:
        return Nature("log")
    negatives, zeros = np.mean(seen < 0), np.mean(seen == 0)
    at_lowest = np.count_nonzero(values == np.fmin.reduce(values, axis=1)[:, None], axis=1)
    has_floor = bool(at_lowest[at_lowest > 2].sum() > 0.05 * seen.size)
    lowest = _quantile(positive, 0.01)
    if said == "auto" and negatives <= _STRAY and (counts := _as_counts(values, positive, zeros)):
        return Nature(*counts, has_floor=has_floor, offset=_offset(seen))
    kind: Kind = "log"
    if said != "auto":
        kind = cast(Kind, said)
    elif np.mean((seen >= 0) & (seen <= 1)) >= 1 - _STRAY:
        kind = "proportions"
    elif negatives < 0.4 and _is_linear(values, positive, negatives + zeros):
        kind = "intensities"
    detectable = math.log2(_LEAST_DETECTABLE) if kind == "log" else _LEAST_DETECTABLE
    gaps = bool(kind != "counts" and zeros and negatives <= _STRAY and lowest > detectable)
    return Nature(kind, 0.0, gaps, has_floor and not gaps, _offset(positive if gaps else seen))


def _offset(values: np.ndarray) -> float:
    """Well below the values if all are positive; else among the small ones, or the negative."""
    positive = values[values > 0]
    size = _quantile(positive, 0.01) / 4
    if np.mean(values <= 0) > _STRAY:
        size = max(_quantile(positive, 0.25), -_quantile(values, 0.05))
    return float(2.0 ** round(math.log2(size)))  # so that it hardly depends on the sample


def undo_log(values: np.ndarray, base: float) -> np.ndarray:
    """In place, x from log(1 + x). A base of 0 means that there was no logarithm."""
    if base:
        np.minimum(values, _HIGHEST_LOG, out=values)  # a stray value must not overflow
        np.expm1(np.multiply(values, math.log(base), out=values), out=values)
    return values


def _quantile(ascending: np.ndarray, share: float) -> float:
    """Never the smallest or the largest of several values."""
    inwards = math.ceil if share < 0.5 else math.floor
    return float(ascending[inwards(share * (len(ascending) - 1))])


def _as_counts(values: np.ndarray, positive: np.ndarray, zeros: float) -> tuple[Kind, float] | None:
    lowest = _quantile(positive, 0.01)
    # A floor is often a whole number, whatever lies above it.
    above = positive[positive > lowest] if np.mean(positive > lowest) > _STRAY else positive
    bases = _BASES if _quantile(positive, 0.9) < _HIGHEST_LOG else ()
    small = above[above <= max(_quantile(above, 0.25), 4)]
    for base in bases:
        undone = undo_log(small.copy(), base)
        if base**lowest < _LEAST_INTENSITY and _misses(undone) < min(0.4, _misses(small) / 2):
            return "counts", base
    if np.mean(above == np.round(above)) >= 0.25 and lowest < _LEAST_INTENSITY:
        return "counts", 0.0
    if zeros <= _STRAY:
        return None
    for base in (0.0, *bases):
        if _are_multiples(undo_log(values.copy(), base)):
            return "normalised counts", base
    # Estimated counts start near 1, where TPM and FPKM go on down to 0.
    start_near_one = 0.4 <= _quantile(positive, 0.05) <= 5
    if start_near_one and _quantile(positive, 0.99) > 8 * np.median(positive):
        return "counts", 0.0
    return None


def _misses(values: np.ndarray) -> float:
    """The share that is not near 1, 2, 3 or another count."""
    return float(np.mean(np.abs(values - np.maximum(np.round(values), 1)) > _NEAR))


def _are_multiples(values: np.ndarray) -> bool:
    """Whether each sample's small values are whole multiples of its smallest."""
    ratios = values / np.where(values > 0, values, np.inf).min(axis=0)
    small = ratios[(ratios > 1 + _NEAR) & (ratios < 10)]
    return small.size >= 30 and _misses(small) <= 0.1


def _is_linear(values: np.ndarray, positive: np.ndarray, not_positive: float) -> bool:
    """Logarithms stay small, and do not have a long upper tail."""
    levels = rows.median(np.where(values > 0, values, np.nan)[(values > 0).any(axis=1)])
    top = _quantile(np.sort(levels), 0.97)
    if top > _HIGHEST_LOG or top > max(16, 8 * np.median(levels)):
        return True
    low, middle, high = (_quantile(positive, share) for share in (0.01, 0.5, 0.99))
    return not_positive <= _STRAY and high > 10 * low and high - middle > 3 * (middle - low)
