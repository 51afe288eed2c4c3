"""`top_variable`, `symbols`, a second matrix, and replication."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from tests import plain
from tests.disturbed import cli

PLAIN = {"method": "pearson", "transform": "none"}


def test_top_variable_equals_a_trimmed_matrix():
    matrix, sheet = plain.dataset(40)
    best = matrix[matrix.var(axis=1).rank(ascending=False) <= 12]
    for rank in (odc.rank_pairs, odc.rank_genes):
        options = PLAIN | {"samples": sheet, "permutations": 100}
        found = rank(matrix, "class", top_variable=12, **options)
        pd.testing.assert_frame_equal(found.top(99), rank(best, "class", **options).top(99))
        assert set(found.left_out["gene"]) == set(matrix.index) - set(best.index)
        assert set(found.left_out["reason"]) == {"too little variation"}


def test_symbols_are_shown_and_meet_lists_whatever_the_version():
    matrix, sheet = plain.dataset(12)
    matrix.index = [f"ENSG{number:011}.{number % 3 + 1}" for number in range(12)]
    rows = [f"ENSG{number:011}.9\tS{min(number, 9)}" for number in range(11)]
    Path("symbols.tsv").write_text("\n".join(["id\tsymbol", *rows]))
    genes = ["S0", "S9", "ENSG00000000011"]
    found = odc.rank_pairs(matrix, "class", samples=sheet, symbols="symbols.tsv", genes=genes)
    assert found.tested["symbol"].tolist() == ["S0", "S9", "S9", matrix.index[11]]
    names, top = found.tested.set_index("gene")["symbol"], found.top()
    assert top["symbol_b"].tolist() == names[top["gene_b"]].tolist()
    assert "symbols for 11 of 12" in repr(found)
    with pytest.raises(odc.UserError, match="No id of `symbols`"):
        odc.rank_pairs(matrix, "class", samples=sheet, symbols={"x": "y"})


def test_a_second_matrix_is_matched_by_id():
    matrix, sheet = plain.dataset(16, (14, 15))
    second = matrix.iloc[10:, 2:].rename(index={"g10": "g0"})
    shuffled = second.sample(frac=1, axis=1, random_state=0).assign(stranger=1.5).T
    found = odc.rank_pairs(matrix[:10], "class", samples=sheet, other=shuffled, **PLAIN)
    expected = plain.pair_table(matrix.to_numpy()[:, 2:], plain.codes(sheet)[2:])
    across = expected["gene_a"].isin(matrix.index[:10]) & expected["gene_b"].isin(matrix.index[10:])
    expected = expected[across].replace({"g10": "g0 (second)"}).reset_index(drop=True)
    plain.assert_same_pairs(found.top(999), expected)
    assert "2 of 29 samples with no column in the second matrix" in repr(found)


def test_each_matrix_has_its_own_transform():
    logs, sheet = plain.dataset(10, (14, 15))
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.uniform(50, 900, (30, 1)) * rng.uniform(1, 8, 29))
    pd.DataFrame(counts, columns=logs.columns).add_prefix("c", axis=0).to_csv("counts.csv")
    logs.to_csv("logs.csv")
    sheet.to_csv("s.csv")
    words = ["logs.csv", "--with=counts.csv", "--samples=s.csv", "--by=class", "--null=normal"]
    assert "Second matrix: Values were taken as counts" in cli("pairs", *words, "-o", "out").output
    best = odc.read_result("out").top(1).iloc[0]
    cpm = np.log2(1 + 1e6 * counts / counts.sum(axis=0))[int(best["gene_b"][1:])]
    assert best["r_A"] == pytest.approx(plain.pearson(logs.loc[best["gene_a"]][:14], cpm[:14]))


def test_replication_counts_the_directions_that_hold():
    first, sheet = plain.dataset(30, (30, 30))
    earlier = odc.rank_pairs(first, "class", samples=sheet, **PLAIN)
    earlier.write("earlier")
    second, other = plain.dataset(30, (12, 12), seed=1, flipped=2)
    second = second.drop("g29").iloc[::-1]
    wanted = earlier.significant().query("gene_b != 'g29'")
    r = [second.loc[:, other["class"] == name].T.corr().stack() for name in "AB"]
    change = (r[0] - r[1]).loc[list(zip(wanted["gene_a"], wanted["gene_b"], strict=True))]
    same = int((change.to_numpy() * wanted["change"] > 0).sum())
    for pairs, groups in ((earlier, None), ("earlier", ["B", "A"])):
        found = odc.rank_pairs(second, "class", samples=other, pairs=pairs, groups=groups, **PLAIN)
        counted = found.summary["replication"]
        assert (counted["n_tested"], counted["n_same_direction"]) == (len(wanted), same)
        assert 0 < same < len(wanted) and "keep their direction" in repr(found)
    renamed = other.replace({"A": "ill", "B": "healthy"})
    with pytest.raises(odc.UserError, match="Say which is which"):
        odc.rank_pairs(second, "class", samples=renamed, pairs=earlier)
    found = odc.rank_pairs(
        second, "class", samples=renamed, pairs=earlier, groups=["ill", "healthy"], **PLAIN
    )
    assert found.summary["replication"]["n_same_direction"] == same
