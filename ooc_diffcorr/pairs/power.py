"""What a study that found nothing could have seen."""

import math

import numpy as np
from scipy import special

from ooc_diffcorr.pairs.reducer import Evidence
from ooc_diffcorr.stats.histogram import lower_edge

MODERATE = 0.5  # a change in r, from 0
_CHANCE = 0.8  # of seeing a change, for it to count as one that could have been seen


def power_of(evidence: Evidence, sizes: np.ndarray) -> dict[str, float | int]:
    """For a lone pair that changes between the two smallest classes."""
    statistic, margin = evidence.statistic, float(special.ndtri(_CHANCE))
    # With no others to share the FDR with, a pair must stand out from all that chance gives.
    in_theory = float(statistic.strength_at(evidence.level / evidence.n_pairs))
    shuffled = float(lower_edge(np.flatnonzero(evidence.permuted).max(initial=0)))
    weights = np.sort(statistic.weights(sizes[:, None])[:, 0])[:2]
    change = (max(in_theory, shuffled) + margin) * math.sqrt((1 / weights).sum())
    needed = 3 + 2 * statistic.variance * ((in_theory + margin) / math.atanh(MODERATE)) ** 2
    return {"detectable_r": math.tanh(change), "samples_needed": 10 * math.ceil(needed / 10)}
