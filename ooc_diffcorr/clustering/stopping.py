"""Ending the draws early, where each costs a pass over all pairs and the answer is plain."""

from itertools import pairwise

import numpy as np

# After this many draws, a class has no evidence if this many of them were as large as it is.
# The p-values that these stand for fall from look to look, which keeps every p-value valid.
LOOKS = {20: 5, 40: 7, 79: 9, 139: 10}
_ENOUGH_FOR_EVIDENCE = 79  # draws, if none was as large
_DRAWS_PER_RUN = 60  # after the last look


def runs(start: int, stop: int) -> list[range]:
    """These draws, cut at the same places in every job so that they can share cached ones."""
    cuts = [*LOOKS, *range(max(LOOKS) + _DRAWS_PER_RUN, stop, _DRAWS_PER_RUN)]
    edges = [start, *(cut for cut in cuts if start < cut < stop), stop]
    return [range(first, last) for first, last in pairwise(edges)]


def is_settled(n_as_large: np.ndarray, n_draws: int) -> bool:
    """Whether every class's answer is plain at this look, by the draws that reached each."""
    no_evidence = n_as_large >= LOOKS[n_draws]
    evidence = (n_as_large == 0) & (n_draws == _ENOUGH_FOR_EVIDENCE)
    return bool((no_evidence | evidence).all())
