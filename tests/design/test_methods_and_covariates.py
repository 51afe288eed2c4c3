import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import ooc_diffcorr as odc
from ooc_diffcorr.stats.methods import METHODS
from tests import plain


def spearman(x, y):
    return stats.spearmanr(x, y).statistic


def bicor(x, y):
    def scores(values):
        deviations = values - np.median(values)
        if (mad := np.median(np.abs(deviations))) == 0:
            return values - values.mean()
        u = deviations / (9 * mad)
        return deviations * (1 - u**2) ** 2 * (np.abs(u) < 1)

    a, b = scores(x), scores(y)
    return a @ b / np.sqrt((a @ a) * (b @ b))


@pytest.mark.parametrize("correlate", [spearman, bicor])
@pytest.mark.parametrize(("gaps", "block_size"), [(0, None), (0.004, 4), (0.2, 7)])
def test_robust_correlations_with_ties_and_gaps(correlate, gaps, block_size):
    matrix, sheet = plain.dataset(16, (13, 16), gaps=gaps)
    matrix = matrix.round(1)
    matrix.iloc[5] = matrix.iloc[5].clip(lower=matrix.iloc[5].quantile(0.7))  # its MAD is 0
    matrix.iloc[6, 2] = 500
    method = correlate.__name__
    expected = plain.pair_table(
        matrix.to_numpy(), plain.codes(sheet), correlate, METHODS[method].z_variance
    )
    found = plain.all_pairs(matrix, sheet, method=method, block_size=block_size, null="permutation")
    plain.assert_same_pairs(found, expected)
    np.testing.assert_allclose(found["qvalue"], stats.false_discovery_control(expected["pvalue"]))


def with_covariates(gaps=0.0):
    matrix, sheet = plain.dataset(10, (20, 24), gaps=gaps)
    rng = np.random.default_rng(1)
    sheet["age"], sheet["batch"] = rng.uniform(20, 80, 44).round(1), np.arange(44) % 3
    return matrix + 0.1 * sheet["age"] + sheet["batch"] ** 2, sheet


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_partial_correlations_equal_statsmodels(gaps):
    matrix, sheet = with_covariates(gaps)
    left = matrix * np.nan
    for gene in matrix.index:
        for _, part in sheet.assign(y=matrix.loc[gene]).groupby("class"):
            residuals = smf.ols("y ~ age + C(batch)", part).fit().resid
            left.loc[gene, residuals.index] = residuals
    found = plain.all_pairs(matrix, sheet.astype(str), covariates=["age", "factor(batch)"])
    plain.assert_same_pairs(found, plain.pair_table(left.to_numpy(), plain.codes(sheet), lost=3))


@pytest.mark.parametrize("sizes", [(15, 20), (600, 500)])
def test_components_equal_those_of_an_svd(sizes):
    matrix, sheet = plain.dataset(30, sizes)
    directions = np.linalg.svd(
        plain.centred_by_class(matrix.to_numpy(), plain.codes(sheet)), full_matrices=False
    )[2]
    expected = plain.all_pairs(
        matrix, sheet.assign(a=directions[0], b=directions[1]), covariates=["a", "b"]
    )
    plain.assert_same_pairs(plain.all_pairs(matrix, sheet, components=2), expected, 1e-6)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"covariates": "site"}, "'site' is confounded with the class"),
        ({"covariates": "dose"}, "'dose' is confounded with the class"),
        ({"covariates": ["age", "rest"]}, "Together.*confounded"),
        ({"covariates": "noted"}, "mixes numbers with 'unknown'"),
        ({"covariates": "weight"}, "no column 'weight' for `covariates`"),
        ({"components": 17}, "degrees of freedom"),
        ({"strata": "site"}, "confounded with the class"),
        ({"strata": "batch", "null": "normal"}, "null='permutation'"),
        ({"strata": "batch", "unit": "site"}, "several values of 'batch'"),
    ],
)
def test_refusals(keywords, message):
    matrix, sheet = with_covariates()
    sheet["site"], sheet["dose"] = (
        sheet["class"] + (sheet["batch"] > 0).astype(str),
        2.5 * plain.codes(sheet),
    )
    sheet["rest"], sheet["noted"] = (
        sheet["dose"] - sheet["age"],
        ["unknown", *sheet["age"].iloc[1:]],
    )
    with pytest.raises(odc.UserError, match=message):
        odc.rank_pairs(matrix, "class", samples=sheet, **keywords)


@pytest.mark.parametrize("method", ["pearson", "spearman", "bicor"])
def test_all_options_together_still_find_the_planted_genes(method):
    matrix, sheet = plain.dataset(40, (60, 60), gaps=0.02)
    sheet["age"], sheet["donor"], sheet["batch"] = (
        np.cos(np.arange(120)),
        np.arange(120) // 3,
        np.arange(120) // 3 % 2,
    )
    options = {
        "samples": sheet,
        "method": method,
        "covariates": "age",
        "unit": "donor",
        "strata": "batch",
    }
    planted = {"g0", "g1", "g2", "g3"}
    assert set(odc.rank_pairs(matrix, "class", **options).hubs(4)["gene"]) == planted
    assert (
        set(odc.rank_genes(matrix, "class", permutations=400, trim=0.5, **options).top(4)["gene"])
        == planted
    )
