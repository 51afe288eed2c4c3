import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ooc_diffcorr as odc
from ooc_diffcorr.matrix.design import make_design
from tests import plain


def scheme(classes, **columns):
    sheet = pd.DataFrame({"class": list(classes)} | {name: list(v) for name, v in columns.items()})
    return make_design(sheet, "class", **{name: name for name in columns}).permutations(3)


def test_number_i_depends_only_on_the_seed_and_i():
    permutations = scheme("A" * 9 + "B" * 14)
    np.testing.assert_array_equal(permutations.draw(0, 200)[61:131], permutations.draw(61, 131))


@pytest.mark.parametrize(
    ("columns", "n_distinct"),
    [
        ({}, 70),
        ({"strata": "xxxyxyyy"}, 16),
        ({"strata": "12341234"}, 16),
        ({"unit": "11223344"}, 6),
        ({"unit": "11221122"}, 4),  # donors in both classes swap their own halves
        ({"unit": "11221134"}, 6),
    ],
)
def test_draws_are_uniform_over_the_allowed_splits(columns, n_distinct):
    permutations = scheme("AAAABBBB", **columns)
    exhaustive, count = permutations.at_most(100)
    splits = np.unique(exhaustive.draw(0, count), axis=0)
    drawn, counts = np.unique(permutations.draw(0, 4000), axis=0, return_counts=True)
    assert count == len(splits) == n_distinct
    np.testing.assert_array_equal(drawn, splits)
    assert stats.chisquare(counts).pvalue > 0.001
    for name, values in columns.items():
        for value in set(values):
            own, real = (
                labels[..., [v == value for v in values]]
                for labels in (splits, permutations.observed)
            )
            if name == "strata" or len(set(real)) > 1:
                assert (own.sum(axis=1) == real.sum()).all()
            else:
                assert (own == own[:, :1]).all()


def test_too_few_donors_are_said_up_front():
    matrix, sheet = plain.dataset(sizes=(30, 30))
    with pytest.warns(odc.DesignWarning, match="only 10 distinct splits"):
        odc.rank_pairs(
            matrix, "class", samples=sheet.assign(donor=np.arange(60) // 10), unit="donor"
        )
