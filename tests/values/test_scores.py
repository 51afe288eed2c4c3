"""The default method, against SciPy."""

import numpy as np
import pytest
from scipy import stats

import ooc_diffcorr as odc
from ooc_diffcorr.analysis.context import open_analysis
from ooc_diffcorr.analysis.influence import dominant_sample_notes
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.matrix.design import make_design
from ooc_diffcorr.stats.alignment import clearly_differs
from ooc_diffcorr.stats.normal_scores import class_scores, count_scores
from tests import plain


def normal_scores(row):
    ranks = stats.rankdata(row, nan_policy="omit")
    return np.clip(stats.norm.ppf((ranks - 0.5) / np.count_nonzero(~np.isnan(row))), -2.5, 2.5)


def plain_scores(values, labels):
    def differs(row):
        parts = [row[(labels == c) & ~np.isnan(row)] for c in (0, 1)]
        error = np.nanstd(row, ddof=1) * np.sqrt(1 / len(parts[0]) + 1 / len(parts[1]))
        return abs(parts[0].mean() - parts[1].mean()) > 3 * error

    scores = np.array([normal_scores(row) for row in values])
    for gene, distances in enumerate(np.abs(plain.centred_by_class(scores, labels))):
        if differs(scores[gene]) or differs(distances):
            for c in (0, 1):
                scores[gene, labels == c] = normal_scores(values[gene, labels == c])
    return scores


def design_of(labels, **columns):
    sheet = plain.frames(np.empty((0, len(labels))), labels, **columns)[1]
    return make_design(sheet, "class", unit="donor" if columns else None)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_the_table_is_pearsons_of_normal_scores(gaps):
    matrix, sheet = plain.dataset(15, (60, 45), gaps=gaps)
    matrix.iloc[5:8, 60:] += 4
    matrix.iloc[8:10, 60:] = 5 + 6 * (matrix.iloc[8:10, 60:] - 5)
    found = odc.rank_pairs(matrix, "class", samples=sheet, top=999, block_size=4).top(999)
    labels = plain.codes(sheet)
    plain.assert_same_pairs(
        found, plain.pair_table(plain_scores(matrix.to_numpy(), labels), labels)
    )


def test_any_rising_transform_gives_the_same_pairs():
    matrix, sheet = plain.dataset(15, (20, 20))
    tables = [
        odc.rank_pairs(values, "class", samples=sheet).top(50)
        for values in (matrix, 2**matrix, matrix**3, 1 / (1 + 2**-matrix))
    ]
    for table in tables[1:]:
        plain.assert_same_pairs(table, tables[0][["gene_a", "gene_b", "statistic", "fdr"]])


def test_a_gene_that_sinks_to_the_floor_is_tied_alike_in_both_classes():
    design = design_of(np.repeat([0, 1], [40, 80]))
    values = np.r_[np.arange(1.0, 41), np.zeros(60), np.arange(1.0, 21)][None]
    scores = class_scores(values, design.spans, design.permutations(0))[0]
    assert np.mean(scores[:40] == scores.min()) == np.mean(scores[40:] == scores.min()) == 0.75


def test_counts_become_pearson_residuals():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], 50)
    design, depths = design_of(labels), rng.lognormal(0, 0.4, 100)
    counts = 1.0 * rng.poisson(np.outer([0.3, 0.8, 40, 900], depths))
    means = np.outer(counts.sum(axis=1) / depths.sum(), depths)
    residuals = (counts - means) / np.sqrt(means + means**2 / 10)
    scores = count_scores(counts, depths, design.spans, design.permutations(0))
    np.testing.assert_allclose(scores[:2], np.clip(residuals[:2], -2, 2))
    np.testing.assert_allclose(scores[2:], plain_scores(residuals[2:], labels))


def test_a_few_donors_are_compared_by_the_t_test():
    donors = np.arange(80) // 10
    scheme = design_of(donors // 4, donor=donors).permutations(0)
    means = np.random.default_rng(0).normal(size=(200, 8)) + 3 * (np.arange(8) // 4)
    expected = stats.ttest_ind(means[:, :4], means[:, 4:], axis=1).pvalue < 2 * stats.norm.sf(3)
    assert 20 < expected.sum() < 180
    assert clearly_differs(means[:, donors], scheme).tolist() == expected.tolist()


def test_rare_genes_are_left_out_and_counted():
    matrix, sheet = plain.dataset(12, (40, 40))
    matrix.iloc[0] = np.where(np.arange(80) % 10, 1.5, matrix.iloc[0] + 9)
    summary = odc.rank_pairs(matrix, "class", samples=sheet).summary
    assert summary["dropped_genes"] == {"fewer than 20 values off their floor": 1}


def test_a_strong_covariate_leaves_no_trace_in_the_ranks():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], 150)
    age = rng.exponential(size=300) * np.where(labels, 3, 1)
    values = rng.normal(size=(40, 300)) + rng.normal(0, 2, (40, 1)) * age
    matrix, sheet = plain.frames(values, labels, age=age)
    assert odc.rank_pairs(matrix, "class", samples=sheet).summary["n_significant"] > 200
    result = odc.rank_pairs(matrix, "class", samples=sheet, covariates="age")
    assert result.summary["n_significant"] <= 1


@pytest.mark.parametrize(("method", "named"), [("pearson", True), ("robust", False)])
def test_a_wild_sample_is_resisted_or_named(method, named):
    values = np.random.default_rng(0).normal(size=(60, 48))
    values[:20, 30] += 40
    matrix, sheet = plain.frames(values, np.repeat([0, 1], 24))
    options = {"samples": sheet, "method": method}
    top = odc.rank_pairs(matrix, "class", **options).top(100)
    first, second = (matrix.index.get_indexer(top[side]) for side in ("gene_a", "gene_b"))
    assert (np.mean((first < 20) & (second < 20)) > 0.5) == named
    with open_analysis(matrix, Options.of("class", options)) as analysis:
        notes = dominant_sample_notes(analysis, first, second)
    assert ["'s30' dominates" in note for note in notes] == [True] * named


def test_ranks_that_agree_by_chance_in_a_small_class_are_no_finding():
    labels, alarms = np.repeat([0, 1], [8, 35]), 0
    for seed in range(4):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(500, 43)) + rng.choice([-5, 5], (500, 1)) * (labels == 0)
        matrix, sheet = plain.frames(values, labels)
        result = odc.rank_pairs(matrix, "class", samples=sheet, top=1)
        alarms += result.summary["n_significant"] > 0
        assert abs(result.top(1)["r_A"].item()) < 0.9999
    assert alarms <= 1
