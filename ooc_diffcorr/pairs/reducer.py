"""From merged histograms to false discovery rates, and to how deep the table must go."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ooc_diffcorr.pairs.null import Null, add_histograms, padded
from ooc_diffcorr.pairs.statistic import FLOAT32_MARGIN, Statistic
from ooc_diffcorr.stats.histogram import bin_of, lower_edge
from ooc_diffcorr.stats.multiple_testing import storey_pi0

# Unless q-values decide significance, a longer list than this is counted from the grid.
_MOST_PAIRS_FOR_EXACT_Q = 200_000
_NEAR = 0.75
_OUTSIDE_RANGE = 0.025  # on each side


def with_margin(own: int) -> int:
    """The lowest bin in which float32 may have counted a pair that belongs in this one."""
    return max(int(bin_of(lower_edge(own) - FLOAT32_MARGIN)), 1)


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
    null: Null = field(default_factory=Null)
    n_permutations: int = 0  # 0 under the normal null
    level: float = 0.0  # the FDR at which pairs are significant

    @property
    def permuted(self) -> np.ndarray:
        return self.null.histogram

    def _at_least(self, histogram: np.ndarray) -> np.ndarray:
        counts = padded(histogram, self.statistic.n_bins)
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
        rates = self._rates(self.null_tail, self.n_permutations)
        return np.minimum(np.minimum.accumulate(rates), 1)

    def _rates(self, null_tail: np.ndarray, n_permutations: int) -> np.ndarray:
        """FDR(t), had `n_permutations` found as many pairs in each as `null_tail` says ours did."""
        false = np.maximum(null_tail, self.n_permutations * self.coincidences)
        false = false * (n_permutations / self.n_permutations)
        with np.errstate(divide="ignore"):
            return (1 + false) / (n_permutations * self.real_tail)

    def _count(self, rates: np.ndarray) -> int:
        return int(self.real_tail[rates <= self.level].max(initial=0))

    @cached_property
    def n_significant(self) -> int:
        """By the permutations, as the grid counts them."""
        return self._count(self.fdr)

    def is_hopeless(self, probability: float, n_permutations: int) -> bool:
        """Whether `n_permutations` would find nothing, even were V(t) at this lower bound."""
        least = self.null.extended_bound(self.null_tail, probability)
        return self._count(self._rates(least, n_permutations)) == 0

    @cached_property
    def n_significant_range(self) -> tuple[int, int]:
        """The counts at both ends of a 95% confidence interval for V(t)."""
        ends = (
            self.null.bound(self.null_tail, end) for end in (1 - _OUTSIDE_RANGE, _OUTSIDE_RANGE)
        )
        least, most = (self._count(self._rates(end, self.n_permutations)) for end in ends)
        return least, most

    @property
    def perfect_pairs_are_settled(self) -> bool:
        """Whether all count as false already, so that no further permutation could add one."""
        return bool(self.coincidences[0] == self.observed.perfect[1:].sum())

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
        ends = list(self.n_significant_range) if self.n_permutations else None
        return {"n_permutations": self.n_permutations, "n_significant_range": ends}

    def distribution(self) -> dict[str, np.ndarray]:
        """The occupied bins, with the mean count of one permutation."""
        size = max(len(self.observed.histogram), len(self.permuted))
        observed, permuted = padded(self.observed.histogram, size), padded(self.permuted, size)
        bins = 1 + np.flatnonzero((observed + permuted)[1:])
        return {
            "lower": lower_edge(bins),
            "upper": lower_edge(bins + 1),
            "observed": observed[bins],
            "permuted": permuted[bins] / (self.n_permutations or np.nan),
        }
