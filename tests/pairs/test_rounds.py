"""Permutations for each patch, and in rounds. Patches are shrunk, so that small data has many."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ooc_diffcorr as odc
from ooc_diffcorr.matrix.design import make_design
from ooc_diffcorr.pairs import patches, rounds
from ooc_diffcorr.pairs.null import Null
from ooc_diffcorr.stats.histogram import lower_edge
from tests import plain

SIDE = 16


@pytest.fixture(autouse=True)
def like_a_genome(monkeypatch):
    monkeypatch.setattr(patches, "_SMALL_SIDE", SIDE)
    monkeypatch.setattr(rounds, "_FIRST_WORK", 0)
    monkeypatch.setattr(rounds, "_MOST_WORK", 0)
    monkeypatch.setattr(rounds, "_LEAST_LABELLINGS", 40)


def run(matrix, sheet, **keywords):
    keywords = {"method": "pearson", "center": "mean", "workers": 1} | keywords
    return odc.rank_pairs(matrix, "class", samples=sheet, **keywords)


@pytest.mark.filterwarnings("ignore:4 permutations")
@pytest.mark.parametrize(("gaps", "block_size"), [(0, None), (0, 7), (0.05, 24)])
def test_each_patch_counts_its_own_series_whatever_the_blocks(gaps, block_size):
    matrix, sheet = plain.dataset(40, (20, 26), gaps=gaps)
    values = plain.centred_by_class(matrix.to_numpy(), plain.codes(sheet))
    scheme, (first, second) = make_design(sheet, "class").permutations(3), np.triu_indices(40, 1)
    null = [
        plain.fisher_d(values, labels)[(first // SIDE == row) & (second // SIDE == column)]
        for row, column in combinations_with_replacement(range(3), 2)
        for labels in scheme.draw_series(column * (column + 1) // 2 + row, 0, 4)
    ]
    counted = run(matrix, sheet, permutations=4, seed=3, block_size=block_size).distribution
    for cut in (0, 0.5, 1, 2, 3):
        found = 4 * counted["permuted"][counted["lower"] >= cut].sum()
        assert found == pytest.approx((np.concatenate(null) >= cut).sum(), abs=1)


def test_a_series_can_be_entered_anywhere_and_keeps_to_the_strata():
    sheet = plain.dataset(2, (12, 12))[1].assign(batch=np.arange(24) % 3)
    scheme = make_design(sheet, "class", strata="batch").permutations(1)
    whole = scheme.draw_series(5, 0, 9)
    assert (scheme.draw_series(5, 4, 9) == whole[4:]).all()
    assert len(np.unique(np.concatenate([whole, scheme.draw_series(6, 0, 9)]), axis=0)) == 18
    assert (whole.reshape(9, 8, 3).sum(axis=1) == 4).all()


@pytest.mark.parametrize("flipped", [0, 20])
def test_a_plain_answer_ends_early_and_a_rerun_computes_nothing(flipped):
    data = plain.dataset(150, (60, 60), flipped=flipped)
    assert "from" in str(run(*data, dry_run=True)).splitlines()[-1]
    early, full = run(*data), run(*data, permutations=50)
    assert early.summary["n_permutations"] <= 10 and full.summary["n_permutations"] == 50
    least, most = early.summary["n_significant_range"]
    assert least <= full.summary["n_significant"] <= most and (least > 2000) == bool(flipped)
    assert run(*data).summary["blocks_computed"] == 0
    plan = run(*data, dry_run=True)
    assert plan.share_cached == 1 and plan.most_seconds is None
    other = run(*data, block_size=50, workers=2, cache="other")
    assert other.summary["n_permutations"] == early.summary["n_permutations"]
    pd.testing.assert_frame_equal(other.top(10**6), early.top(10**6), rtol=1e-2)


def test_a_lone_pair_gets_all_the_usual_permutations():
    values = np.random.default_rng(0).normal(size=(40, 80))
    values[1] += np.repeat([2, -2], 40) * values[0]
    summary = run(*plain.frames(values, np.repeat([0, 1], 40))).summary
    assert (summary["n_significant"], summary["n_permutations"]) == (1, 50)


@pytest.mark.parametrize("sd", [0.7, 1, 1.4])
def test_the_extended_bound_stays_below_the_true_tail_and_near_a_normal_one(sd):
    edges = lower_edge(np.arange(1, 8000))
    expected = 1e8 * 2 * stats.norm.sf(edges / sd)
    counts = np.random.default_rng(0).poisson(-np.diff(expected) / 32, (32, len(edges) - 1))
    null = Null.of(np.pad(counts, [(0, 0), (1, 0)]), 0)
    tail = np.cumsum(np.pad(counts.sum(axis=0), (1, 0))[::-1])[::-1]
    far = np.count_nonzero(expected > 0.05)
    assert (0.05 * (sd <= 1)) < null.extended_bound(tail, 0.1)[far] / expected[far - 1] < 1.5


@pytest.mark.parametrize("clump", [1, 30])
def test_bounds_cover_the_expected_count_of_pairs_that_come_in_clumps(clump):
    rng, n_covered = np.random.default_rng(clump), 0
    for _ in range(200):
        histograms = np.zeros((64, 130), np.uint32)
        histograms[:, 129] = clump * rng.poisson(0.25, 64)
        histograms[:, 1] = 10_000 - histograms[:, 129]
        null = Null.of(histograms, 7)
        tail = np.cumsum(null.histogram[::-1])[::-1]
        least, most = (null.bound(tail, end)[-1] for end in (0.025, 0.975))
        n_covered += least <= 16 * clump <= most < 50 * clump
    assert n_covered >= 185
