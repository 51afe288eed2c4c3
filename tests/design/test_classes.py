"""Classes, transforms and filters."""

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from tests import plain


@pytest.mark.parametrize(
    ("labels", "keywords", "message"),
    [
        ("AAAAABBBBB", {"by": "kind"}, r"no column 'kind'.*'class'"),
        ("AAAAABBBBB", {"groups": ["A", "C"]}, r"no class 'C'.*'A', 'B'"),
        ("AAAAABBBBB", {"groups": ["A", "A"]}, "twice"),
        ("AAAAABBBBB", {"groups": "A"}, "needs two classes"),
        ("AAAAAAAAAA", {}, "needs two classes"),
        ("AAAAAAABBB", {}, "'B' has only 3"),
        ("AAAAaBBBBB", {}, "differ only in case"),
        ("AAAAaBBBBB", {"groups": ["A", "B"]}, "differ only in case"),
        ("AAAAABBBBB", {"fdr": 0}, "`fdr` must be above 0"),
        ("AAAAABBBBB", {"permutations": 0}, "`permutations` must be at least 1"),
        ("AAAAABBBBB", {"method": "kendall"}, "pearson, spearman, bicor"),
        ("AAAAABBBBB", {"transform": "log2"}, "transform='none'"),
    ],
)
def test_refusals(labels, keywords, message):
    matrix, sheet = plain.dataset(sizes=(5, 5))
    sheet["class"] = list(labels)
    with pytest.raises(odc.UserError, match=message):
        odc.rank_pairs(matrix - 5, **{"by": "class", "samples": sheet} | keywords)


def test_spaces_do_not_make_a_class_and_named_cases_do():
    matrix, sheet = plain.dataset()
    expected = plain.all_pairs(matrix, sheet)
    spaced = sheet.assign(
        **{"class": [f" {name}" if i % 2 else f"{name} " for i, name in enumerate(sheet["class"])]}
    )
    pd.testing.assert_frame_equal(plain.all_pairs(matrix, spaced), expected)
    genotypes = plain.all_pairs(matrix, sheet.replace({"A": "AA", "B": "aa"}), groups=["AA", "aa"])
    assert genotypes["r_aa"].tolist() == expected["r_B"].tolist()


def test_samples_without_a_class_are_left_out_and_counted():
    matrix, sheet = plain.dataset(sizes=(12, 15, 4))
    sheet.loc["s0", "class"] = None
    result = odc.rank_pairs(
        odc.read(matrix), "class", samples=sheet.drop("s1"), groups=["A", "B"], null="normal"
    )
    assert (
        result.summary["classes"] == {"A": 10, "B": 15} and result.summary["n_dropped_samples"] == 6
    )
    assert all(
        words in str(result)
        for words in (
            "1 of 31 samples with no class",
            "1 of 31 samples with no row",
            "4 of 31 samples with another",
        )
    )
    expected = plain.pair_table(matrix.to_numpy()[:, 2:27], np.repeat([0, 1], [10, 15]))
    plain.assert_same_pairs(result.top(999), expected)


def test_counts_get_log_cpm_and_a_filter():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], 12)
    counts = rng.poisson(rng.uniform(50, 900, (15, 1)) * rng.uniform(1, 8, 24))
    counts[-1] = np.isin(np.arange(24), [0, 1, 20])
    matrix, sheet = plain.frames(counts, labels)
    result = odc.rank_pairs(
        odc.read(matrix), "class", samples=sheet, method="pearson", transform="log-cpm"
    )
    expected = plain.pair_table(np.log2(1 + 1e6 * counts / counts.sum(axis=0))[:-1], labels)
    plain.assert_same_pairs(result.top(999), expected)
    assert "counts per million" in str(result) and "1 of 15 genes with low expression" in str(
        result
    )
    for transform, values in [("none", 1.0 * counts), ("log2", np.log2(counts + 1))]:
        plain.assert_same_pairs(
            plain.all_pairs(matrix, sheet, transform=transform), plain.pair_table(values, labels)
        )
    plain.assert_same_pairs(plain.all_pairs(matrix.assign(score=-0.5), sheet), expected)
    with pytest.raises(odc.UserError, match="no counts at all in 's3'"):
        plain.all_pairs(matrix.assign(s3=0), sheet)


def test_names_stay_with_their_genes_after_filters():
    matrix, sheet = plain.dataset(12)
    matrix.iloc[1] *= 0.01
    matrix.iloc[4, ::3] = np.nan
    found = plain.all_pairs(matrix, sheet, min_variance=0.1, max_missing=0.2, block_size=5)
    expected = plain.pair_table(matrix.to_numpy(), plain.codes(sheet))
    kept = ~expected[["gene_a", "gene_b"]].isin(["g1", "g4"]).any(axis=1)
    plain.assert_same_pairs(found, expected[kept].reset_index(drop=True))
