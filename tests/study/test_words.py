"""What a pair result says matches its numbers."""

import numpy as np
import pytest

import ooc_diffcorr as odc
from tests import plain


def couples(rng, n_couples, n, first, second):
    """Genes 2i and 2i + 1 correlate by `first` in class A and by `second` in B."""
    rho = np.repeat([first, second], n)
    x, noise = rng.normal(size=(2, n_couples, 2 * n))
    values = np.stack([x, rho * x + np.sqrt(1 - rho**2) * noise], axis=1).reshape(-1, 2 * n)
    return plain.frames(values, np.repeat([0, 1], n))


def test_a_reversal_needs_both_signs_to_be_clear():
    matrix, sheet = couples(np.random.default_rng(0), 30, 80, -0.15, 0.8)
    found = odc.rank_pairs(matrix, "class", samples=sheet)
    rows = found.significant()
    clear = rows["pattern"].isin(["+/-", "-/+"])
    assert found.summary["n_reversed"] == clear.sum() == rows["sign_reversed"].sum()
    assert 0 < clear.sum() < (rows["r_A"] * rows["r_B"] < 0).sum()


def test_only_genes_that_stand_out_are_hubs():
    matrix, sheet = plain.dataset(80, (40, 40), flipped=3)
    assert set(odc.rank_pairs(matrix, "class", samples=sheet).hub_genes) == {"g0", "g1", "g2"}
    rng = np.random.default_rng(0)
    everywhere = (
        rng.normal(size=(80, 80))
        + rng.choice([-1.5, 1.5], (80, 1)) * np.r_[rng.normal(size=40), np.zeros(40)]
    )
    found = odc.rank_pairs(matrix * 0 + everywhere, "class", samples=sheet)
    assert len(found.hubs()) == 80 and found.hub_genes.empty and "No gene is a hub" in repr(found)
    members = found.modules()
    assert (members["mean_r_A"].abs() < members["mean_abs_change"]).all()
    assert (members["share_strongest_A"] > 0.95).all() and "strongest in A" in repr(found)


@pytest.mark.parametrize("method", ["pearson", "robust"])
def test_the_interval_covers_the_true_change(method):
    matrix, sheet = couples(np.random.default_rng(1), 1000, 40, 0.7, 0.4)
    listed = matrix.index.to_numpy().reshape(-1, 2)
    rows = odc.rank_pairs(matrix, "class", samples=sheet, pairs=listed, method=method).top(1000)
    np.testing.assert_allclose(rows["change"], rows["r_A"] - rows["r_B"])
    assert 0.925 < ((rows["change_low"] < 0.3) & (rows["change_high"] > 0.3)).mean() < 0.98


def test_what_an_empty_result_could_have_seen_is_seen():
    def found(n, change, seed):
        rng = np.random.default_rng(seed)
        matrix, sheet = couples(rng, 20, n, 0, 0)
        matrix.iloc[:2] = couples(rng, 1, n, 0, change)[0].to_numpy()
        return odc.rank_pairs(matrix, "class", samples=sheet, workers=1)

    empty = found(30, 0, 0)
    power = empty.summary["power"]
    assert f"about {power['samples_needed']} samples" in repr(empty)
    for n, change in ((30, power["detectable_r"]), (power["samples_needed"], 0.5)):
        seen = [found(n, change, seed).summary["n_significant"] > 0 for seed in range(25)]
        assert 0.55 <= np.mean(seen) <= 0.96
