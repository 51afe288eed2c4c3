"""What only starts at thousands of genes: joined bands, larger observed blocks, shared panels."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.analysis.context import open_analysis
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.pairs.panels import RecentPanels
from ooc_diffcorr.pairs.plan import make_plan
from ooc_diffcorr.pairs.scope import Scope
from tests import plain


def top_strengths(matrix, sheet, count):
    return np.sort(plain.fisher_d(matrix.to_numpy(), plain.codes(sheet)))[::-1][:count]


@pytest.mark.parametrize("listed", [slice(None), slice(300, None, 2)])
def test_a_change_in_any_stored_band_reaches_the_result(listed):
    matrix, sheet = plain.dataset(1100, (20, 20), flipped=0)
    run = {"samples": sheet, "null": "normal", "genes": matrix.index[listed]}
    odc.rank_pairs(matrix, "class", **run)
    for gene in (400, 700, 1090):
        matrix.iloc[gene] = matrix.iloc[350] * np.repeat([-1, 1], 20) + matrix.iloc[gene] / 9
        found = odc.rank_pairs(matrix, "class", **run).top(200)["statistic"].abs()
        np.testing.assert_allclose(found, top_strengths(matrix[listed], sheet, 200), rtol=1e-9)


@pytest.mark.filterwarnings("ignore:2 permutations")
def test_larger_observed_blocks_give_the_same_table_and_serve_both_nulls():
    matrix, sheet = plain.dataset(8300, (14, 16), flipped=2)
    matrix.iloc[[5, 4096]] = 1.0
    run = {"samples": sheet, "permutations": 2, "fdr": 0.01, "workers": 2, "memory": "4GB"}
    run["method"] = "pearson"  # as under the normal null
    normal = odc.rank_pairs(matrix, "class", **run | {"null": "normal", "fdr": 1e-4})
    found = odc.rank_pairs(matrix, "class", **run)
    assert normal.summary["blocks_reused"] == 0
    assert found.summary["blocks_reused"] == 6  # of 4,096 genes a side
    usual = odc.rank_pairs(matrix, "class", block_size=2048, cache="usual", **run)
    assert usual.summary["blocks_computed"] >= 30
    assert found.summary["n_pairs"] == usual.summary["n_pairs"] == 8298 * 8297 // 2
    pd.testing.assert_frame_equal(found.top(1000), usual.top(1000), rtol=1e-4)


def test_panels_are_shared_up_to_their_limit_and_never_sent():
    matrix, sheet = plain.dataset(48)
    options = Options.of("class", {"samples": sheet, "block_size": 16, "method": "pearson"})
    with open_analysis(matrix, options) as analysis:
        plan = make_plan(analysis, Scope.of(analysis), permuted=True)
    job, recent = plan.job, RecentPanels(2)
    within_first, first_second, first_third = plan.blocks[:3]
    first, second = recent.of(job.within, first_second)
    assert all(side is first for side in recent.of(job.within, within_first))
    assert pickle.loads(pickle.dumps(recent)).of(job.within, within_first)[0] is not first
    recent.of(job.within, first_third)
    again = recent.of(job.within, first_second)
    assert again[0] is first and again[1] is not second
    assert recent.of(job.exchangeable, within_first)[0] is not first


@pytest.mark.filterwarnings("ignore:2 permutations")
def test_other_permuted_blocks_get_their_own_table():
    matrix, sheet = plain.dataset(8300, (70, 70), flipped=0)
    run = {"samples": sheet, "permutations": 2, "fdr": 0.01, "workers": 2, "memory": "4GB"}
    for block_size in (None, 4096):
        odc.rank_pairs(matrix, "class", block_size=block_size, **run)
    assert len(list(Path(".ooc-diffcorr/pairs-tables").rglob("*.parquet"))) == 2
