"""Short lists of genes, and ids that repeat."""

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from tests import plain

MATRIX, SHEET = plain.dataset()
REPEATED = MATRIX.rename(index={"g0": "TP53", "g9": "TP53"})


def test_a_lone_gene_needs_a_small_pvalue():
    found = [odc.rank_genes(MATRIX, "class", samples=SHEET, genes=[g]).table for g in MATRIX.index]
    table = pd.concat(found)
    assert 0 < table["significant"].sum() < len(table)
    assert table["significant"].equals(table["pvalue"] <= 0.05)


def test_each_row_of_a_repeated_id_joins_its_own_result():
    joined = odc.rank_genes(REPEATED, "class", samples=SHEET).join(REPEATED[[]])
    expected = odc.rank_genes(MATRIX, "class", samples=SHEET).table.set_index("gene")
    np.testing.assert_allclose(joined["diffcorr_statistic"], expected["statistic"][MATRIX.index])


def test_a_repeated_id_in_a_pair_list_stands_for_each_row():
    result = odc.rank_pairs(REPEATED, "class", samples=SHEET, pairs=[("TP53", "g20")])
    assert sorted(result.involving("g20")["gene_a"]) == ["TP53", "TP53.1"]


def test_gaps_are_filtered_before_they_are_filled():
    matrix = MATRIX.copy()
    matrix.iloc[0, ::3] = matrix.iloc[1, 2] = np.nan
    table = plain.all_pairs(matrix, SHEET, impute="knn", max_missing=0.1)
    assert set(table["gene_a"]) | set(table["gene_b"]) == set(MATRIX.index[1:])
    assert table["n_A"].eq(12).all()


def test_a_flag_used_as_a_keyword_gets_a_hint():
    with pytest.raises(TypeError, match="Did you mean 'covariates'"):
        odc.rank_pairs(MATRIX, "class", samples=SHEET, covariate="age")
