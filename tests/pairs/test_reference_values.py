"""The pair test on DLBCL, against values from R's qvalue."""

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.stats.multiple_testing import spline_weights


def dlbcl(shared, name="dlbcl_alizadeh", **keywords):
    samples = shared / "data/dlbcl_alizadeh.samples.tsv"
    source = shared / f"data/{name}.tsv.gz"
    return odc.rank_pairs(
        source, "class", samples=samples, groups=["germinal", "activated"], **keywords
    )


@pytest.mark.parametrize(
    ("name", "pi0", "significant", "reversed_"),
    [("dlbcl_alizadeh", 0.895870, 460, 454), ("dlbcl_alizadeh_knn10", 0.898095, 533, 521)],
)
def test_published_form(shared, name, pi0, significant, reversed_):
    result = dlbcl(shared, name, null="normal")
    assert result.summary["n_pairs"] == 8_102_325
    assert result.summary["pi0"] == pytest.approx(pi0, abs=1e-4)
    assert (result.summary["n_significant"], result.summary["n_reversed"]) == (
        significant,
        reversed_,
    )
    found, expected = (
        result.table.compute(),
        pd.read_csv(shared / f"expected/{name}.pairs.tsv", sep="\t"),
    )
    exact = expected.columns.drop("qvalue")
    pd.testing.assert_frame_equal(
        found[exact], expected[exact], rtol=1e-6, atol=0, check_dtype=False
    )
    np.testing.assert_allclose(
        found["qvalue"][:significant], expected["qvalue"][:significant], rtol=1e-4
    )


def test_permuting_finds_nothing_and_says_why(shared):
    result = dlbcl(shared, "dlbcl_alizadeh_knn10", method="pearson")
    summary = result.summary
    assert (summary["n_significant"], summary["n_qvalue_significant"]) == (0, 533)
    assert 0.2 < summary["n_qvalue_shuffled"] / 533 < 0.45
    assert "No pair is significant" in str(result) and "passes 533" in str(result)


def test_imputation_gives_the_papers_hubs(shared):
    hubs = dlbcl(shared, null="normal", impute="knn").hubs(10)
    numbers = [3943, 3294, 1212, 3942, 507, 19, 1251, 3384, 1472, 3872]
    assert set(hubs["gene"]) == {f"GENE{number}X" for number in numbers}


def test_spline_is_that_of_r(shared):
    # R stops its search for 3 degrees of freedom a little short.
    expected = np.loadtxt(shared / "expected/qvalue_pi0_weights.txt")
    np.testing.assert_allclose(spline_weights(), expected, atol=1e-4)
