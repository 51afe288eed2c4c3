"""Genes at a floor correlate perfectly by chance, with or without covariates."""

import numpy as np
import pytest
import statsmodels.api as sm

import ooc_diffcorr as odc
from ooc_diffcorr.stats.residuals import clearly_explained, residuals
from tests import plain


@pytest.mark.parametrize("options", [{"covariates": "noise"}, {"components": 2}])
def test_adjusting_floored_genes_makes_no_pair_significant(options):
    alarms = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        values = np.maximum(rng.normal(size=(150, 36)), 1.0)
        matrix, sheet = plain.frames(values, np.repeat([0, 1], [25, 11]), noise=rng.normal(size=36))
        result = odc.rank_pairs(matrix, "class", samples=sheet, workers=1, **options)
        assert result.summary["n_perfect_by_chance"] > 0
        alarms += result.summary["n_significant"] > 0
    assert alarms <= 2


def test_a_clear_effect_is_one_that_passes_the_f_test():
    rng = np.random.default_rng(0)
    age, first = rng.normal(size=(30, 1)), np.arange(30) < 12
    values = rng.normal(size=(60, 30)) + np.linspace(0, 1.5, 60)[:, None] * age.T
    spans = [slice(0, 12), slice(12, 30)]
    after = np.hstack(
        [
            residuals(values[:, span], age[span]) * np.sqrt((n - 1) / (n - 2))
            for span, n in zip(spans, (12, 18), strict=True)
        ]
    )
    classes = np.column_stack([first, ~first]).astype(float)
    full = np.hstack([classes, classes * age])
    pvalues = np.array(
        [sm.OLS(y, full).fit().compare_f_test(sm.OLS(y, classes).fit())[1] for y in values]
    )
    found = clearly_explained(values, after, spans, np.array([1, 1]))
    assert 10 < found.sum() < 50
    assert found.tolist() == (pvalues < 0.0027).tolist()
