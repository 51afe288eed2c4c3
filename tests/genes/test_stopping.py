import math
from itertools import product

import numpy as np
import pytest

from ooc_diffcorr.stats.exceedances import Exceedances, looks_for


@pytest.mark.parametrize("stop_at", [3, 5, None])
@pytest.mark.parametrize("looks", [(), (3, 6, 9), (5,)])
@pytest.mark.parametrize("step", [1, 5, 12])
def test_pvalues_are_exact_over_every_possible_run(stop_at, looks, step):
    reached = np.array(list(product([False, True], repeat=12)))
    # For a null subject each total is as likely as any other, and so is each order of it.
    chances = np.array([1 / 13 / math.comb(12, total) for total in reached.sum(axis=1)])
    tally = Exceedances((len(reached), 1), np.arange(len(reached)), 12, stop_at, False, looks)
    for start in range(0, 12, step):
        bits = reached[tally.active, None, start : start + step]
        tally.add(tally.active, np.packbits(bits, axis=2), bits.shape[2])
    pvalues = tally.pvalues()[:, 0]
    assert tally.seen[0, 0] == (looks[0] if looks else 12)
    for pvalue in np.unique(pvalues):
        assert chances[pvalues <= pvalue + 1e-12].sum() == pytest.approx(pvalue)


def test_looks_need_permutations_to_spare():
    assert looks_for(200_000, 1 / 20_000, False) == (50_000, 100_000, 150_000)
    assert looks_for(100_000, 1 / 20_000, False) == looks_for(200_000, 1 / 20_000, True) == ()
