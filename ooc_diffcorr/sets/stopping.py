"""Permuting the labels until every set's answer is settled."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ooc_diffcorr.analysis.rounds import permute_until_settled
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.sets.permuting import SetJob
from ooc_diffcorr.stats.exceedances import Exceedances, stopping_count

_MANY_SETS = 1000
_FINE = 999  # permutations: few sets can afford finer p-values than their significance needs
_SEEDS_A_STAGE = 2**64


@dataclass(frozen=True)
class Schedule:
    """When a set stops being permuted."""

    n_sets: int
    fdr: float
    most: int  # permutations
    exhaustive: bool

    @property
    def stop_at(self) -> int | None:
        """A set stops once this many permutations have reached it (Besag and Clifford)."""
        least = 25 if self.n_sets <= _MANY_SETS else 10
        return stopping_count(self.most, self.n_sets, 0, self.exhaustive, least)

    def enough(self, n_left: int, share: float = 1) -> int:
        """After this many permutations, `n_left` sets that have not stopped are significant.

        They would be so even if every further permutation reached them. Stopping here therefore
        gives the findings of the whole run, and keeps its FDR.
        """
        if self.stop_at is None or self.exhaustive:
            return self.most
        needed = math.ceil(share * self.stop_at * self.n_sets / (self.fdr * n_left))
        return min(max(needed, _FINE if self.n_sets <= _MANY_SETS else 0), self.most)

    def enough_if_unreached(self, n_unreached: int) -> int:
        """For the sets that no permutation has reached, a third will do.

        One of them would go on to fail with a chance of (2/3)^stop_at, under 2%. That adds at most
        a 200th to the error rate.
        """
        return self.enough(n_unreached, 1 / 3) if n_unreached else self.most


@dataclass(frozen=True)
class Outcome:
    pvalues: np.ndarray
    n_reached: np.ndarray
    n_permutations: np.ndarray


def permute(job: SetJob, schedule: Schedule, runner: Runner) -> Outcome:
    """In stages, whose ends depend on the counts alone. Each has random labellings of its own."""
    everyone = np.arange(len(job.sets))
    tally = Exceedances(job.shape, everyone, 0, schedule.stop_at, schedule.exhaustive)
    done, scheme, sure = 0, job.permutations, everyone[:0]
    while len(tally.active):
        unreached = tally.active[tally.counts[tally.active, 0] == 0]
        end = schedule.enough(len(tally.active) + len(sure))
        look = schedule.enough_if_unreached(len(unreached))
        if done >= end:
            break
        if done >= look:
            tally.running[unreached], sure = False, unreached
            continue
        tally.n_permutations = min(max(min(end, look), done + done // 4), schedule.most) - done
        permute_until_settled(replace(job, permutations=scheme), tally, runner)
        done += tally.n_permutations
        scheme = replace(scheme, seed=scheme.seed + _SEEDS_A_STAGE)
    pvalues = tally.pvalues()[:, 0]
    # A set that went on longer had been reached, so it must not come out as the surer one.
    floor = pvalues[sure].max(initial=0)
    return Outcome(np.maximum(pvalues, floor), tally.counts[:, 0], tally.seen[:, 0])
