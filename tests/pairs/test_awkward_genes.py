"""Genes and options that have given other tools' users wrong answers."""

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from tests import plain


def with_rows(matrix, **rows):
    """The matrix with these genes in front, so that every other gene changes position."""
    extra = pd.DataFrame({name: pd.Series(row, matrix.columns) for name, row in rows.items()}).T
    return pd.concat([extra, matrix])


@pytest.mark.parametrize("null", ["normal", "permutation"])
def test_constant_genes_change_nothing(null):
    matrix, sheet = plain.dataset(50)
    in_a = (sheet["class"] == "A").to_numpy()
    awkward = with_rows(
        matrix,
        zero=0.0,
        level=5.3,
        off=matrix.iloc[0] * in_a,
        stuck=matrix.iloc[1].where(in_a, 5.3),
        empty=np.nan,
    )
    result = odc.rank_pairs(awkward, "class", samples=sheet, null=null, top=10**6)
    pd.testing.assert_frame_equal(result.top(10**6), plain.all_pairs(matrix, sheet, null=null))
    assert result.summary["dropped_genes"] == {
        "no variation within a class": 4,
        "fewer than 4 values in a class": 1,
    }
    assert "Left out 4 of 55 genes" in str(result)


def test_duplicated_and_negated_genes_change_no_other_statistic():
    matrix, sheet = plain.dataset()
    found = plain.all_pairs(with_rows(matrix, copy=matrix.iloc[0], minus=-matrix.iloc[1]), sheet)
    others = found[found["gene_a"].isin(matrix.index)].reset_index(drop=True)
    plain.assert_same_pairs(others, plain.pair_table(matrix.to_numpy(), plain.codes(sheet)))
    by_pair = found.set_index(["gene_a", "gene_b"])
    assert by_pair.loc[("copy", "g0"), ["r_A", "r_B", "statistic"]].tolist() == pytest.approx(
        [1, 1, 0]
    )
    assert by_pair.loc[("minus", "g1"), ["r_A", "r_B", "statistic"]].tolist() == pytest.approx(
        [-1, -1, 0]
    )
    assert by_pair.index.get_loc(("g0", "g9")) == by_pair.index.get_loc(("copy", "g9")) + 1


@pytest.mark.parametrize("null", ["normal", "permutation"])
def test_r_of_one_and_minus_one(null):
    matrix, sheet = plain.dataset(flipped=0)
    mirror = matrix.iloc[0] * np.where(sheet["class"] == "A", 1, -1)
    best = plain.all_pairs(
        with_rows(matrix, mirror=mirror), sheet, null=null, method="pearson"
    ).iloc[0]
    assert (best["gene_a"], best["gene_b"], best["pattern"], best["significant"]) == (
        "mirror",
        "g0",
        "+/-",
        True,
    )
    assert best["statistic"] == pytest.approx(2 * np.arctanh(0.9999) / np.sqrt(1 / 9 + 1 / 12))


def test_pairs_with_three_shared_samples_or_none_that_vary():
    matrix, sheet = plain.dataset(8)
    matrix.iloc[0, :5] = matrix.iloc[1, 8:12] = np.nan
    matrix.iloc[2, 5:12] = 5.3  # varies only where g0 has gaps
    result = odc.rank_pairs(matrix, "class", samples=sheet, method="pearson")
    assert (result.summary["n_pairs"], result.summary["n_untestable_pairs"]) == (26, 2)
    plain.assert_same_pairs(result.top(99), plain.pair_table(matrix.to_numpy(), plain.codes(sheet)))


def test_an_outlier_does_not_drown_the_other_class():
    matrix, sheet = plain.dataset(30, flipped=0)
    matrix.iloc[:, 0] *= 1e4
    values = plain.centred_by_class(matrix.to_numpy(), plain.codes(sheet))
    null = np.concatenate([plain.fisher_d(values, row) for row in plain.labellings(sheet, 50)])
    counted = odc.rank_pairs(
        matrix, "class", samples=sheet, center="mean", method="pearson", transform="none"
    ).distribution
    for cut in (0.5, 2, 6, 10):
        assert 50 * counted["permuted"][counted["lower"] >= cut].sum() == pytest.approx(
            (null >= cut).sum(), abs=2
        )


def test_top_does_not_change_the_adjustment():
    matrix, sheet = plain.dataset(80, flipped=0)
    short, full = (
        plain.all_pairs(matrix, sheet, null="permutation", top=top) for top in (20, 10**6)
    )
    assert len(short) == 20
    pd.testing.assert_frame_equal(short, full[:20], rtol=5e-3)


def test_sheet_order_is_irrelevant_and_inputs_are_untouched():
    matrix, sheet = plain.dataset(gaps=0.02)
    before = matrix.copy()
    first = plain.all_pairs(matrix, sheet, null="permutation", cache="one")
    second = plain.all_pairs(
        matrix, sheet.sample(frac=1, random_state=1), null="permutation", cache="two"
    )
    pd.testing.assert_frame_equal(first, second)
    pd.testing.assert_frame_equal(matrix, before)


def test_group_order_sets_the_sign():
    matrix, sheet = plain.dataset()
    forward, backward = (
        plain.all_pairs(matrix, sheet, groups=list(order)) for order in ("AB", "BA")
    )
    np.testing.assert_allclose(forward["statistic"], -backward["statistic"])
    np.testing.assert_allclose(forward["r_A"], backward["r_A"])


def test_two_genes():
    matrix, sheet = plain.dataset(2, flipped=1)
    (row,) = plain.all_pairs(matrix, sheet).itertuples()
    assert row.qvalue == row.pvalue < 1


def test_one_permutation():
    matrix, sheet = plain.dataset(12, flipped=1)
    with pytest.warns(odc.DesignWarning, match="Use at least 20,"):
        table = plain.all_pairs(matrix, sheet, null="permutation", permutations=1)
    assert (table["fdr"] >= 1 / 66).all() and (table["fdr"] <= 1).all()


def test_nothing_to_test():
    matrix, sheet = plain.dataset(3)
    matrix.iloc[1:] = 1.5
    with pytest.raises(odc.UserError, match="2 with no variation"):
        plain.all_pairs(matrix, sheet)


@pytest.mark.parametrize("listed", [False, True])
def test_perfect_correlations_of_floored_genes_are_no_evidence(listed):
    rng, labels = np.random.default_rng(2), np.repeat([0, 1], [24, 6])
    values, floor = rng.normal(size=(60, 30)), rng.normal(size=30)
    values[:5, 24:] = floor[24:]  # all on their arrays' floors in the small class
    values[5:12] = np.where(rng.random((7, 30)) < 0.25, values[5:12], floor)
    values[:12, 24:] *= rng.uniform(1, 1.5, (12, 1))
    matrix, sheet = plain.frames(values, labels)
    pairs = [(a, b) for a in matrix.index for b in matrix.index] if listed else None
    result = odc.rank_pairs(matrix, "class", samples=sheet, pairs=pairs, method="pearson")
    perfect = (result.top(1000)["r_B"] > 0.9999).sum()
    assert result.summary["n_perfect_by_chance"] == perfect >= 10
    assert result.summary["n_significant"] == 0


def test_a_perfect_correlation_that_chance_never_nears_counts():
    matrix, sheet = plain.frames(
        np.random.default_rng(0).normal(size=(30, 60)), np.repeat([0, 1], 30)
    )
    matrix.iloc[1, :30] = matrix.iloc[0, :30]
    assert odc.rank_pairs(matrix, "class", samples=sheet).top(1)["significant"].item()


def test_a_correlation_of_exactly_zero_has_no_sign():
    matrix, sheet = plain.dataset(60, (8, 9))
    table = plain.all_pairs(matrix, sheet, method="spearman")
    signs = []
    for name in "AB":  # doubled and centred ranks are whole numbers, so their products are exact
        ranks = matrix.loc[:, sheet["class"] == name].rank(axis=1)
        whole = (2 * ranks - ranks.shape[1] - 1).astype(int)
        first, second = (whole.loc[table[side]].to_numpy() for side in ("gene_a", "gene_b"))
        signs.append(np.sign((first * second).sum(axis=1)))
    assert (signs[0] * signs[1] == 0).sum() > 20
    assert table["sign_reversed"].tolist() == (signs[0] * signs[1] < 0).tolist()
