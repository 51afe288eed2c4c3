"""From merged histograms to false discovery rates, and to how deep the table must go."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ooc_diffcorr.pairs.statistic import FLOAT32_MARGIN, Statistic
from ooc_diffcorr.stats.histogram import bin_of, lower_edge
from ooc_diffcorr.stats.multiple_testing import storey_pi0

# Unless q-values decide significance, a longer list than this is counted from the grid.
_MOST_PAIRS_FOR_EXACT_Q = 200_000
_NEAR = 0.75


def with_margin(own: int) -> int:
    """The lowest bin in which float32 may have counted a pair that belongs in this one."""
    return max(int(bin_of(lower_edge(own) - FLOAT32_MARGIN)), 1)


def add_histograms(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    size = max(len(a), len(b))
    return _padded(a, size) + _padded(b, size)


def _padded(histogram: np.ndarray, size: int) -> np.ndarray:
    out = np.zeros(size, np.int64)
    out[: len(histogram)] = histogram
    return out


@dataclass(frozen=True)
class Counts:
    """The observed pairs of some blocks."""

    histogram: np.ndarray
    perfect: np.ndarray  # those of them with r = ±1 in some classes but not all
    large_pvalues: np.ndarray

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            add_histograms(self.histogram, other.histogram),
            add_histograms(self.perfect, other.perfect),
            self.large_pvalues + other.large_pvalues,
        )


@dataclass(frozen=True)
class Evidence:
    """All pairs' statistics on the grid, observed and under `n_permutations` relabellings."""

    statistic: Statistic
    observed: Counts
    permuted: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    n_permutations: int = 0  # 0 under the normal null
    level: float = 0.0  # the FDR at which pairs are significant

    def _at_least(self, histogram: np.ndarray) -> np.ndarray:
        counts = _padded(histogram, self.statistic.n_bins)
        counts[0] = 0
        return np.cumsum(counts[::-1])[::-1]

    @cached_property
    def real_tail(self) -> np.ndarray:
        """R(t): the observed pairs in each bin or above it."""
        return self._at_least(self.observed.histogram)

    @cached_property
    def null_tail(self) -> np.ndarray:
        """V(t), summed over permutations."""
        return self._at_least(self.permuted)

    @property
    def n_pairs(self) -> int:
        return int(self.real_tail[0])

    @cached_property
    def pi0(self) -> float:
        return storey_pi0(self.observed.large_pvalues, self.n_pairs)

    @cached_property
    def fdr(self) -> np.ndarray:
        """The permutation FDR of a pair in each bin."""
        if not self.n_permutations:
            return np.full(self.statistic.n_bins, np.nan)
        false = np.maximum(self.null_tail, self.n_permutations * self.coincidences)
        with np.errstate(divide="ignore"):
            rates = (1 + false) / (self.n_permutations * self.real_tail)
        return np.minimum(np.minimum.accumulate(rates), 1)

    @cached_property
    def coincidences(self) -> np.ndarray:
        """The perfect correlations, in each bin or above it, that are taken to be false.

        Floored or sparse genes correlate perfectly by chance, and any change of level or scale
        between classes hides much of that from the permutations. So where they come near to
        such a pair's strength at all, the pair is no evidence.
        """
        near = bin_of(_NEAR * lower_edge(np.arange(len(self.observed.perfect))))
        return self._at_least(self.observed.perfect * (self.null_tail[near] > 0))

    def _grid_q(self, step: int) -> np.ndarray:
        """π0·M·p/rank of each occupied bin's last pair, were it `step` bins above its edge."""
        bins = np.arange(len(self.observed.histogram))
        pvalues = self.statistic.pvalue(lower_edge(bins + step))
        return self.pi0 * self.n_pairs * pvalues / np.maximum(self.real_tail[bins], 1)

    def q_beyond(self, depth: int) -> float:
        """The bound that the unlisted pairs, below this bin, put on listed q-values."""
        return float(self._grid_q(0)[: depth + 1].min(initial=1))

    def _first(self, passes: np.ndarray) -> int:
        """The lowest bin that passes; the one past the grid if none does."""
        return max(int(passes.argmax()), 1) if passes.any() else self.statistic.n_bins

    @cached_property
    def grid_q_cut(self) -> int:
        return self._first(self._grid_q(0) <= self.level)

    @cached_property
    def _q_depth(self) -> int:
        """No pair below this bin can have a significant q-value."""
        return self._first(self._grid_q(2) <= self.level)

    @property
    def q_is_exact(self) -> bool:
        longest = self.real_tail[self._q_depth :].max(initial=0)
        return not self.n_permutations or longest <= _MOST_PAIRS_FOR_EXACT_Q

    def depth(self, top: int) -> int:
        """The bin from which pairs are evaluated exactly: all significant ones, and the top."""
        cuts = [self._first(self.fdr <= self.level)]
        if self.q_is_exact:
            cuts.append(self._q_depth)
        return min(with_margin(min(cuts)), self.top_depth(top))

    def top_depth(self, top: int) -> int:
        """The bin from which the `top` strongest pairs are sure to be found."""
        return with_margin(int(np.count_nonzero(self.real_tail >= top)) - 1)

    def ranges(self, depth: int, rows: int) -> np.ndarray:
        """The descending lowest bins of ranges that hold about `rows` pairs each."""
        part = (self.real_tail[depth:] - 1) // rows
        starts = depth + 1 + np.flatnonzero((np.diff(part) != 0) & (part[1:] >= 0))
        return np.concatenate([starts[::-1], [depth]])

    def figures(self) -> dict[str, object]:
        """What the summary says of the permutations."""
        return {"n_permutations": self.n_permutations}

    def distribution(self) -> dict[str, np.ndarray]:
        """The occupied bins, with the mean count of one permutation."""
        size = max(len(self.observed.histogram), len(self.permuted))
        observed, permuted = _padded(self.observed.histogram, size), _padded(self.permuted, size)
        bins = 1 + np.flatnonzero((observed + permuted)[1:])
        return {
            "lower": lower_edge(bins),
            "upper": lower_edge(bins + 1),
            "observed": observed[bins],
            "permuted": permuted[bins] / (self.n_permutations or np.nan),
        }
