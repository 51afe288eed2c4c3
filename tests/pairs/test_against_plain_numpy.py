import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import ooc_diffcorr as odc
from ooc_diffcorr.pairs import scanning
from ooc_diffcorr.pairs.statistic import statistic_for
from ooc_diffcorr.stats.multiple_testing import spline_weights
from ooc_diffcorr.stats.panel import Panel
from tests import plain


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(
    n_genes=st.integers(6, 24),
    sizes=st.lists(st.integers(7, 20), min_size=2, max_size=4),
    gaps=st.sampled_from([0, 0.01, 0.3]),
    block_size=st.integers(3, 30),
    workers=st.integers(1, 3),
    seed=st.integers(0, 999),
)
def test_any_blocks_workers_and_gaps(n_genes, sizes, gaps, block_size, workers, seed):
    matrix, sheet = plain.dataset(n_genes, sizes, seed, gaps)
    expected = plain.pair_table(matrix.to_numpy(), plain.codes(sheet))
    found = plain.all_pairs(matrix, sheet, block_size=block_size, workers=workers)
    plain.assert_same_pairs(found, expected)
    np.testing.assert_allclose(found["qvalue"], stats.false_discovery_control(expected["pvalue"]))


@pytest.mark.parametrize(("gaps", "block_size"), [(0, None), (0, 16), (0.1, 25)])
def test_permutation_fdr(gaps, block_size):
    matrix, sheet = plain.dataset(60, (20, 26), gaps=gaps)
    values = plain.centred_by_class(matrix.to_numpy(), plain.codes(sheet))
    observed = np.sort(plain.fisher_d(values, plain.codes(sheet)))
    null = np.sort(
        np.concatenate([plain.fisher_d(values, row) for row in plain.labellings(sheet, 50)])
    )
    grid = np.concatenate(
        [np.arange(0, 4, 1 / 1024), np.arange(4, 12, 1 / 512), np.arange(12, 28, 1 / 256)]
    )
    grid = grid[grid <= observed[-1]]
    rates = (1 + len(null) - np.searchsorted(null, grid)) / (
        50 * (len(observed) - np.searchsorted(observed, grid))
    )
    expected = np.minimum.accumulate(np.minimum(rates, 1))[
        np.searchsorted(grid, observed[::-1], "right") - 1
    ]
    found = plain.all_pairs(
        matrix, sheet, null="permutation", center="mean", method="pearson", block_size=block_size
    )
    np.testing.assert_allclose(found["fdr"], expected, rtol=2e-3)
    assert found["significant"].tolist() == (expected <= 0.05).tolist()
    assert 0 < found["significant"].sum() < len(found)


@pytest.mark.parametrize("block_size", [None, 32])
def test_storey_over_all_pairs_whatever_is_listed(block_size):
    matrix, sheet = plain.dataset(150, (25, 25), flipped=12)
    pvalues = np.sort(2 * stats.norm.sf(plain.fisher_d(matrix.to_numpy(), plain.codes(sheet))))
    result = odc.rank_pairs(
        matrix, "class", samples=sheet, null="normal", top=20, block_size=block_size
    )
    lambdas = np.arange(1, 20) / 20
    shares = [(pvalues >= value).mean() / (1 - value) for value in lambdas]
    pi0 = min(spline_weights() @ shares, 1)
    qvalues = pi0 * stats.false_discovery_control(pvalues)
    assert result.summary["pi0"] == pytest.approx(pi0)
    assert result.summary["n_significant"] == (qvalues <= 0.05).sum() > 500
    np.testing.assert_allclose(result.table.compute()["qvalue"], qvalues[qvalues <= 0.05])


@pytest.mark.parametrize("gaps", [0, 0.05])
@pytest.mark.parametrize("n_left", [3, 500])
def test_streamed_samples_equal_resident_ones(gaps, n_left):
    matrix, sheet = plain.dataset(500, (30, 41), gaps=gaps)
    values, labels = (
        plain.centred_by_class(matrix.to_numpy(), plain.codes(sheet)),
        plain.labellings(sheet, 3),
    )
    slabs, statistic, tails = (
        [slice(0, 20), slice(20, 64), slice(64, 71)],
        statistic_for((0, 0), 71),
        [],
    )
    for streamed in (False, True):
        right = Panel.of(values)
        right.slabs = slabs if streamed else right.slabs
        left = right if n_left == len(right) else right.take(np.arange(n_left))
        tails.append(np.cumsum(scanning.scan_permuted(left, right, labels, statistic).sum(axis=0)))
    assert tails[0][-1] == 3 * (500 * 499 // 2 if n_left == 500 else 1500)
    np.testing.assert_allclose(*tails, atol=4)  # a pair may lie on the edge of a bin


def test_patterns_and_hubs():
    matrix, sheet = plain.dataset(25, (14, 18), gaps=0.05)
    result = odc.rank_pairs(matrix, "class", samples=sheet, null="normal")
    table = result.top(1000)
    for row in table.itertuples():
        signs = []
        for name in "AB":
            both = matrix.loc[[row.gene_a, row.gene_b], sheet["class"] == name].dropna(axis=1)
            test = stats.pearsonr(*both.to_numpy())
            signs.append("0" if test.pvalue > 0.05 else "+" if test.statistic > 0 else "-")
        assert (row.pattern, row.sign_reversed) == ("/".join(signs), row.r_A * row.r_B < 0)
    hubs = result.hubs().set_index("gene")
    for column, rows in [
        ("n_pairs", table["significant"]),
        ("n_reversed", table["significant"] & table["sign_reversed"]),
    ]:
        counts = pd.concat([table["gene_a"][rows], table["gene_b"][rows]]).value_counts()
        assert hubs[column][hubs[column] > 0].to_dict() == counts.to_dict()
    assert hubs["n_pairs"].is_monotonic_decreasing


def test_top_pair_pvalues():
    matrix, sheet = plain.dataset(10, (8, 9), flipped=1)
    values = plain.centred_by_class(matrix.to_numpy(), plain.codes(sheet))
    result = odc.rank_pairs(
        matrix,
        "class",
        samples=sheet,
        top=5,
        pair_permutations=600,
        center="mean",
        method="pearson",
    )
    for row in result.top(5).itertuples():
        two = values[[int(row.gene_a[1:]), int(row.gene_b[1:])]]
        null = np.array([plain.fisher_d(two, labels)[0] for labels in plain.labellings(sheet, 600)])
        assert row.permutation_pvalue == (1 + (null >= abs(row.statistic) - 1e-9).sum()) / 601
