"""A factor common to a sample's genes is no finding, and hides or makes none."""

import numpy as np
import pytest

import ooc_diffcorr as odc
from tests import plain

LABELS = np.repeat([0, 1], 60)


def logs(spreads, n_genes=60, module=0, seed=0):
    """The first `module` genes are correlated in the first class alone."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(n_genes, 120))
    noise[:module, :60] = 0.45 * noise[:module, :60] + 0.9 * rng.normal(size=60)
    return rng.normal(8, 1, (n_genes, 1)) + noise / 2 + rng.normal(0, np.array(spreads)[LABELS])


def significant(values, **options):
    matrix, sheet = plain.frames(values, LABELS)
    found = odc.rank_pairs(matrix, "class", samples=sheet, workers=1, **options).significant()
    return np.array([matrix.index.get_indexer(found[side]) for side in ("gene_a", "gene_b")])


@pytest.mark.parametrize("spreads", [(0.1, 0.8), (0.3, 0.5)])
def test_an_uneven_factor_makes_no_pairs(spreads):
    draws = [logs(spreads, 30, seed=seed) for seed in range(8)]
    assert sum(significant(values).size > 0 for values in draws) <= 2
    assert sum(significant(values, transform="none").size > 0 for values in draws) >= 4


@pytest.mark.parametrize("form", ["logs", "uneven logs", "counts"])
def test_a_module_does_not_leak_into_other_pairs(form):
    values = logs((0.1, 0.6) if form == "uneven logs" else (0.0, 0.0), module=15)
    if form == "counts":
        values = 1.0 * np.random.default_rng(0).poisson(2**values)
    true = (significant(values) < 15).all(axis=0)
    assert true.sum() > 80 and true.mean() > 0.85


def test_a_factor_that_is_alike_in_both_classes_stays():
    values = logs((0.6, 0.6))
    values[:3, 60:] = 16 - values[:3, 60:]
    true = (significant(values) < 3).sum(axis=0) == 1
    assert true.sum() > 0.9 * 3 * 57 and true.mean() > 0.85


@pytest.mark.parametrize("options", [{"as_published": True}, {"null": "normal"}])
def test_the_papers_form_takes_log_values_as_they_are(options):
    values = logs((0.1, 0.8), 25)
    matrix, sheet = plain.frames(values, LABELS)
    found = odc.rank_pairs(matrix, "class", samples=sheet, top=999, **options).top(999)
    plain.assert_same_pairs(found, plain.pair_table(values, LABELS))
