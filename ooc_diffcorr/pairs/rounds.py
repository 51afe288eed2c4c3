"""How many permutations the pairs get: rounds that go on only while the answer is in doubt."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ooc_diffcorr.pairs.null import Null
from ooc_diffcorr.pairs.plan import Plan
from ooc_diffcorr.pairs.reducer import Evidence
from ooc_diffcorr.pairs.settings import PairSettings

# Rounds end at these numbers of permutations, so that one run's rounds serve the next.
_STOPS = (1, 3, 10, 25, 50, 100, 200, 400, 800, 1600, 3200)
# In terms of a product. One permutation of 20,000 genes x 200 samples is 4e10.
_FIRST_WORK = 4e10  # too little to be worth a look at the answer
_MOST_WORK = 8e11  # beyond the usual permutations, to steady a long list
_SHARE_OF_A_ROUND = 0.25  # of its fixed cost, that the first spends on permutations

_LONG_LIST = 500  # pairs, from which the count is worth more than the usual permutations
_WIDTH = 0.16  # of the count's range, as a share of the count, at which it is settled
# A range can be trusted from this many labellings, and permuted pairs expected at the cut-off.
_LEAST_LABELLINGS, _LEAST_EXPECTED = 200, 12
# The usual number is what a lone pair needs. A list of ten is as sure after this share of it.
_SHORT_LIST, _SHORT_SHARE = 10, 0.8
_CHANCE_OF_A_FINDING = 0.1  # that a pair just at the level is given up on


@dataclass(frozen=True)
class Schedule:
    """Numbers of permutations of all pairs."""

    first: int
    usual: int
    most: int
    n_patches: int = 1

    @classmethod
    def of(cls, plan: Plan, settings: PairSettings) -> "Schedule":
        usual = settings.permutations or 0
        if not settings.adaptive:
            return cls(usual, usual, usual)
        # Each round multiplies all samples once. With units, permutations are cheap beside that.
        overhead = plan.n_pairs * plan.job.statistic.n_samples
        first = min(_stop_below(_FIRST_WORK / plan.work), usual)
        first = max(first, _stop_below(_SHARE_OF_A_ROUND * overhead / plan.work))
        most = max(_stop_below((_MOST_WORK - overhead) / plan.work), usual, first)
        return cls(first, usual, most, plan.job.grid.n_patches(plan.permuted_blocks))

    def next_stop(self, evidence: Evidence) -> int:
        """Where the next round ends. If the answer is settled, that is where the last one did."""
        made = evidence.n_permutations
        if made < self.first or made >= self.most:
            return max(made, self.first)
        wanted = self._wanted(evidence)
        if made < self.usual and not evidence.perfect_pairs_are_settled:
            return self.usual
        if wanted <= made:
            return made
        short = round(_SHORT_SHARE * self.usual)
        return min(stop for stop in (*_STOPS, short, self.usual, self.most) if stop >= wanted)

    def _wanted(self, evidence: Evidence) -> float:
        """About how many permutations would settle the answer."""
        made, count = evidence.n_permutations, evidence.n_significant
        least, most = evidence.n_significant_range
        if most >= _LONG_LIST:  # a wide range is itself unsure, so do not leap by it
            limit = min(self.most, max(4 * made, self.usual))
        else:
            limit = round(_SHORT_SHARE * self.usual) if count >= _SHORT_LIST else self.usual
        if count == 0:
            hopeless = evidence.is_hopeless(_CHANCE_OF_A_FINDING, max(made, self.usual))
            return made if hopeless else min(limit, self._after(made))
        steady = made * ((most - least) / (_WIDTH * count)) ** 2
        trusted = _LEAST_LABELLINGS / self.n_patches, _LEAST_EXPECTED / (evidence.level * count)
        return min(limit, max(steady, *trusted))

    def _after(self, made: int) -> int:
        """While nothing is significant: a few short rounds, and then all."""
        return made + 1 if made < _STOPS[2] else max(self.usual, made + 1)


def _stop_below(count: float) -> int:
    return max((stop for stop in _STOPS if stop <= count), default=1)


def in_rounds(
    evidence: Evidence, schedule: Schedule, permute: Callable[[int, int], Null | None]
) -> Evidence:
    """Add rounds until the answer is settled, or until `permute(start, stop)` gives nothing."""
    while (stop := schedule.next_stop(evidence)) > evidence.n_permutations:
        if (null := permute(evidence.n_permutations, stop)) is None:
            break
        evidence = replace(evidence, null=evidence.null + null, n_permutations=stop)
    return evidence
