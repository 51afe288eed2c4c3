"""Depth and a gene's level are no findings in counts."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ooc_diffcorr as odc
from ooc_diffcorr.analysis.context import open_analysis
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.stats.counting import thin
from tests import plain


def cells(chances, n_genes=60, seed=0):
    """Co-expressed genes, alike in every cell but for the chance that a count is seen."""
    rng, n = np.random.default_rng(seed), np.shape(chances)[-1]
    biology = 0.45 * rng.normal(size=(n_genes, 2)) @ rng.normal(size=(2, n))
    means = rng.lognormal(0.3, 0.7, (n_genes, 1)) * np.exp(biology + rng.normal(0, 0.3, n))
    return 1.0 * rng.poisson(means * chances)


def analysed(matrix, sheet, **options):
    with open_analysis(matrix, Options.of("class", {"samples": sheet} | options)) as analysis:
        counts = analysis.expression.read_linear(np.arange(len(matrix)))
        columns = matrix.columns[analysis.design.columns]
        return pd.DataFrame(counts, matrix.index, columns), analysis.values


@pytest.mark.parametrize(("count", "chance"), [(1, 0.3), (7, 0.5), (2000, 0.002), (400, 0.6)])
def test_thinning_is_binomial_and_independent_between_genes(count, chance):
    n, keys = 20_000, np.arange(20_000, dtype=np.uint64) * np.uint64(7919)
    counts = np.full((2, n), float(count))
    thin(counts, np.full(n, chance), np.ones((2, 1)), np.zeros(n, np.int8), keys[:2], keys)
    steps = np.arange(count + 1)
    found = np.searchsorted(np.sort(counts[0]), steps, "right") / n
    assert np.abs(found - stats.binom.cdf(steps, count, chance)).max() < 0.015
    assert abs(np.corrcoef(counts)[0, 1]) < 0.03


@pytest.mark.parametrize("what", ["depth", "levels"])
@pytest.mark.parametrize("normalised", [False, True])
def test_fewer_counts_in_one_class_make_no_pairs(what, normalised):
    labels = np.repeat([0, 1], 1500)
    lowered = np.arange(60)[:, None] < (60 if what == "depth" else 18)
    counts = cells(np.where(lowered & (labels == 1), 0.3, 1))
    values = np.log1p(counts / counts.sum(axis=0) * 1e4) if normalised else counts
    matrix, sheet = plain.frames(values, labels)
    summary = odc.rank_pairs(matrix, "class", samples=sheet).summary
    assert summary["n_significant"] <= 1
    assert any("detection rates differ" in doubt for doubt in summary["doubts"]) == normalised
    as_it_is = odc.rank_pairs(matrix, "class", samples=sheet, transform="none", method="pearson")
    assert as_it_is.summary["n_significant"] > 4


def test_a_real_change_survives_thinning():
    labels = np.repeat([0, 1], 600)
    counts = cells(np.where(labels, 0.5, 1))
    counts[:5, 600:] = np.random.default_rng(0).permuted(counts[:5, 600:], axis=1)
    matrix, sheet = plain.frames(counts, labels)
    found = odc.rank_pairs(matrix, "class", samples=sheet).significant()
    true = found[["gene_a", "gene_b"]].isin(matrix.index[:5]).any(axis=1)
    assert true.sum() > 20 and true.mean() > 0.85


def test_three_classes_end_alike_and_the_loss_is_told():
    labels = np.repeat([0, 1, 2], 400)
    matrix, sheet = plain.frames(cells(np.array([1, 0.4, 0.7])[labels]), labels)
    thinned, values = analysed(matrix, sheet)
    totals = thinned.sum().groupby(labels).mean()
    assert totals.max() / totals.min() < 1.05 and (thinned <= matrix).all(axis=None)
    lost = matrix.to_numpy().sum() - thinned.to_numpy().sum()
    assert values.treatment.counts_given_up == pytest.approx(
        lost / matrix.to_numpy().sum(), abs=1e-6
    )
    assert f"gave up {lost:,.0f} of" in values.notes[1]


def test_a_batchs_depth_is_not_taken_for_the_classs():
    labels, batch = np.repeat([0, 1], 600), np.r_[np.arange(600) < 450, np.arange(600) < 150]
    matrix, sheet = plain.frames(cells(np.where(batch, 3, 1)), labels, batch=batch)
    assert analysed(matrix, sheet)[1].treatment.counts_given_up > 0.2
    assert analysed(matrix, sheet, strata="batch")[1].treatment.counts_given_up < 0.03


def test_the_draws_depend_on_neither_order_nor_workers_nor_blocks():
    labels = np.repeat([0, 1], 100)
    matrix, sheet = plain.frames(cells(np.where(labels, 0.5, 1), 700), labels)
    first = analysed(matrix, sheet, workers=1, cache="a")[0]
    mixed = matrix.iloc[::-1, ::-1]
    assert first.equals(analysed(mixed, sheet, workers=2, cache="b")[0].reindex_like(first))
    tables = [
        odc.rank_pairs(matrix[:90], "class", samples=sheet, block_size=size, cache=f"c{size}").top(
            50
        )
        for size in (16, 128)
    ]
    pd.testing.assert_frame_equal(*tables)


def test_fractions_and_logarithms_give_the_same_pairs_as_the_counts():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], 100)
    counts = cells(np.where(labels, 5, 10))
    blurred = counts + (counts > 0) * (rng.random(counts.shape) < 0.4) * rng.uniform(
        -0.4, 0.4, counts.shape
    )
    tables = []
    for values in (counts, blurred, np.log2(counts + 1).round(3)):
        matrix, sheet = plain.frames(values, labels)
        tables.append(odc.rank_pairs(matrix, "class", samples=sheet).top(100))
    for table in tables[1:]:
        pd.testing.assert_frame_equal(table, tables[0])


def test_scaled_cells_get_matching_detection_rates_and_a_doubt():
    labels = np.repeat([0, 1], 500)
    counts = cells(np.where(labels, 0.3, 0.6), 80)
    scaled = stats.zscore(np.log1p(counts / counts.sum(axis=0) * 1e4), axis=1)
    matrix, sheet = plain.frames(scaled, labels)
    with open_analysis(matrix, Options.of("class", {"samples": sheet})) as analysis:
        values = analysis.expression.read(np.arange(80))
        assert "detection rates differ" in analysis.doubts[0]
    detected = values > values.min(axis=1, keepdims=True)
    assert abs(detected[:, :500].mean() - detected[:, 500:].mean()) < 0.005
    corrected, as_it_is = (
        odc.rank_pairs(matrix, "class", samples=sheet, transform=name).summary["n_significant"]
        for name in ("auto", "none")
    )
    assert corrected < as_it_is / 10
