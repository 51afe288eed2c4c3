"""Gene lists, pair lists, partners and modules."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ooc_diffcorr as odc
from tests import plain

FIRST, SECOND = ["g17", "g2", "g9", "g25"], ["g9", "g0", "g2", "g28", "g11"]
LISTED = [("g7", "g0"), ("g1", "g29"), ("g0", "g7"), ("g5", "g6"), ("g3", "g3"), ("g3", "absent")]
QUESTIONS = {
    "list": ({"genes": FIRST}, [(a, b) for a in FIRST for b in FIRST]),
    "sets": ({"genes": FIRST, "against": SECOND}, [(a, b) for a in FIRST for b in SECOND]),
    "all": ({"genes": FIRST, "against": "all"}, [(a, f"g{n}") for a in FIRST for n in range(30)]),
    "pairs": ({"pairs": LISTED}, LISTED),
}


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize(
    ("block_size", "method"), [(None, "pearson"), (4, "pearson"), (8, "spearman")]
)
def test_only_the_pairs_asked_for_are_tested_and_adjusted(question, block_size, method):
    matrix, sheet = plain.dataset(gaps=0.03)
    focus, pairs = QUESTIONS[question]
    wanted, everything = set(map(frozenset, pairs)), plain.all_pairs(matrix, sheet, method=method)
    asked = [frozenset(pair) in wanted for pair in everything[["gene_a", "gene_b"]].to_numpy()]
    expected = everything.loc[asked, "gene_a":"pvalue"].reset_index(drop=True)
    result = odc.rank_pairs(
        matrix, "class", samples=sheet, block_size=block_size, method=method, **focus
    )
    found = result.top(1000)
    plain.assert_same_pairs(found, expected)
    np.testing.assert_allclose(found["qvalue"], stats.false_discovery_control(expected["pvalue"]))
    assert result.distribution["permuted"].sum() == pytest.approx(len(expected))


def test_a_list_of_all_pairs_has_the_fdr_of_the_plain_run():
    matrix, sheet = plain.dataset(12)
    everything = plain.all_pairs(matrix, sheet, null="permutation")
    pairs = list(zip(everything["gene_b"], everything["gene_a"], strict=True))
    pd.testing.assert_frame_equal(
        plain.all_pairs(matrix, sheet, null="permutation", pairs=pairs), everything
    )


def test_unknown_ids():
    matrix, sheet = plain.dataset()
    result = odc.rank_pairs(matrix, "class", samples=sheet, genes=[*FIRST, "TP53"])
    assert "1 of the 5 ids of --genes are not in the matrix: 'TP53'" in str(result)
    with pytest.raises(odc.UserError, match=r"'TP53'.*'g0'"):
        odc.rank_pairs(matrix, "class", samples=sheet, genes=["TP53"])


def test_partners_of_a_saved_result_keep_their_qvalues():
    matrix, sheet = plain.dataset()
    result = odc.rank_pairs(matrix, "class", samples=sheet)
    result.write("out[1]")
    saved, table = odc.read_result("out[1]"), result.top(1000)
    partners, own = (
        saved.partners("g7"),
        table[(table["gene_a"] == "g7") | (table["gene_b"] == "g7")],
    )
    assert set(partners["partner"]) == set(matrix.index) - {"g7"}
    assert partners["qvalue"].tolist() == own["qvalue"].tolist()
    assert saved.table.compute()["fdr"].tolist() == table["fdr"].tolist()
    pd.testing.assert_frame_equal(
        saved.values, result.values, check_column_type=False, check_index_type=False
    )


def test_modules():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], 80)
    values = rng.normal(size=(40, 160))
    values[:8] += 3 * rng.normal(size=160) * (labels == 0)
    values[8:14] += 3 * rng.normal(size=160) * (labels == 1)
    matrix, sheet = plain.frames(values, labels)
    modules = odc.rank_pairs(matrix, "class", samples=sheet, fdr=0.01, method="pearson").modules()
    first, second = (modules[modules["module"] == number] for number in (1, 2))
    assert (set(first["gene"]), set(second["gene"])) == (
        set(matrix.index[:8]),
        set(matrix.index[8:14]),
    )
    inside = np.corrcoef(values[:8, :80])[np.triu_indices(8, 1)]
    assert first["mean_r_A"].iloc[0] == pytest.approx(inside.mean())
    quiet = plain.frames(values[14:], labels)
    assert odc.rank_pairs(quiet[0], "class", samples=quiet[1], fdr=0.01).modules().empty
