import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ooc_diffcorr as odc
from ooc_diffcorr.analysis import batches
from ooc_diffcorr.genes import plan
from ooc_diffcorr.genes.inputs import choose_partners
from ooc_diffcorr.genes.layout import Layout
from ooc_diffcorr.genes.tasks import GeneJob
from ooc_diffcorr.matrix.design import make_design
from tests import plain
from tests.genes.rescaled import rescaled_statistics

pytestmark = pytest.mark.filterwarnings("ignore::ooc_diffcorr.DesignWarning")


def run(matrix, sheet, **keywords):
    return odc.rank_genes(matrix, "class", samples=sheet, transform="none", **keywords)


def ranked(matrix, sheet, **keywords):
    return run(matrix, sheet, **keywords).table.set_index("gene").loc[matrix.index]


def panel_of(n_genes, count, seed=0):
    class Everyone:
        genes = np.arange(n_genes)

    return choose_partners(Everyone, count, seed)


def expected_of(values, labels, permuted, *statistic, **keywords):
    observed = rescaled_statistics(values, labels, *statistic, **keywords)
    null = np.array([rescaled_statistics(values, row, *statistic, **keywords) for row in permuted])
    noise = [(1 / (np.bincount(row) - 1)).sum() for row in [labels, *permuted]]
    ratios = noise[0] / np.array(noise[1:])[:, None]
    null *= np.maximum(ratios, np.sqrt(ratios))
    return observed, (1 + (null >= observed * (1 - 1e-9)).sum(axis=0)) / (1 + len(permuted))


def with_layout(monkeypatch, layout):
    def choose(analysis, *_):
        return layout, analysis.budget, 0

    monkeypatch.setattr(plan, "choose_layout", choose)


def cells(n_genes=24, gaps=0.0):
    """20 donors of about 15 cells each, in no order."""
    matrix, sheet = plain.dataset(n_genes, (140, 160), gaps=gaps)
    donors = np.random.default_rng(0).integers(0, 10, 300) + 10 * plain.codes(sheet)
    return matrix, sheet.assign(donor=[f"d{number}" for number in donors])


@settings(max_examples=16, deadline=None, derandomize=True, database=None)
@given(
    n_genes=st.integers(10, 24),
    sizes=st.tuples(st.integers(12, 20), st.integers(12, 20)),
    gaps=st.sampled_from([0, 0.01, 0.2]),
    score=st.sampled_from(["distance", "covariance"]),
    trim=st.sampled_from([0, 0.3, 0.5]),
    partners=st.integers(5, 24),
    block_size=st.integers(1, 25),
    workers=st.integers(1, 3),
    seed=st.integers(0, 999),
)
def test_any_partners_workers_and_gaps(n_genes, sizes, gaps, score, trim, seed, **more):
    matrix, sheet = plain.dataset(n_genes, sizes, seed, gaps)
    labels, partners = plain.codes(sheet), panel_of(n_genes, more["partners"])
    values, permuted = (
        plain.centred_by_class(matrix.to_numpy(), labels),
        plain.labellings(sheet, 40),
    )
    observed, pvalues = expected_of(
        values, labels, permuted, int(trim * len(partners)), score, partners
    )
    more |= {"permutations": 40, "early_stop": False, "center": "mean"}
    found = ranked(matrix, sheet, score=score, trim=trim, **more)
    np.testing.assert_allclose(found["statistic"], observed, rtol=1e-7)
    np.testing.assert_allclose(found["pvalue"], pvalues)


@pytest.mark.parametrize("gaps", [0, 0.05])
@pytest.mark.parametrize(
    "layout", [None, Layout(7, 64, by_unit=True), Layout(7, 64), Layout(32, 300)]
)
def test_units_give_the_answer_of_their_cells(layout, gaps, monkeypatch):
    if layout:
        with_layout(monkeypatch, layout)
    monkeypatch.setattr(batches, "_MOST_LABELS", 3000)
    matrix, sheet = cells(gaps=gaps)
    labels = plain.codes(sheet)
    permuted = make_design(sheet, "class", unit="donor").permutations(0).draw(0, 39)
    values, partners = plain.centred_by_class(matrix.to_numpy(), labels), panel_of(24, 16)
    observed, pvalues = expected_of(values, labels, permuted, 8, partners=partners)
    second = expected_of(values, labels, permuted, 8, partners=partners, own=False)[1]
    chosen = {"permutations": 39, "early_stop": False, "center": "mean", "partners": 16}
    found = ranked(matrix, sheet, unit="donor", **chosen)
    np.testing.assert_allclose(found["statistic"], observed, rtol=1e-7)
    np.testing.assert_allclose(found["pvalue"], pvalues)
    hits = found["significant"].to_numpy()
    assert hits.any() and found["correlation_pvalue"][~hits].isna().all()
    np.testing.assert_allclose(found["correlation_pvalue"][hits], second[hits])


@pytest.mark.parametrize("chosen", [{}, {"method": "pearson"}, {"score": "correlation"}])
def test_sums_by_unit_change_no_answer_and_are_not_taken_again(chosen, monkeypatch):
    matrix, sheet = cells()
    sheet["age"] = np.random.default_rng(1).normal(size=300)
    chosen = chosen | {"unit": "donor", "covariates": ["age"], "permutations": 400}
    first = run(matrix, sheet, block_size=9, **chosen)
    again = run(matrix, sheet, block_size=9, **chosen)
    assert first.summary["blocks_computed"] > 0 == again.summary["blocks_computed"]
    with_layout(monkeypatch, Layout(32, 300))
    pd.testing.assert_frame_equal(first.table, run(matrix, sheet, cache="b", **chosen).table)


@pytest.mark.parametrize("method", ["robust", "pearson"])
@pytest.mark.parametrize(
    ("score", "power"), [("distance", 1), ("covariance", 2), ("correlation", 0)]
)
def test_the_scale_of_the_values_changes_only_the_statistic(method, score, power):
    matrix, sheet = plain.dataset(30, (20, 24))
    chosen = {"method": method, "score": score, "permutations": 200}
    expected = ranked(matrix, sheet, **chosen)
    assert expected["significant"].any()
    for scale in (1e20, 1e-25):
        found = ranked(matrix * scale, sheet, **chosen)
        pd.testing.assert_series_equal(found["pvalue"], expected["pvalue"])
        np.testing.assert_allclose(found["statistic"], expected["statistic"] * scale**power)


def test_one_gene_on_a_wild_scale():
    matrix, sheet = plain.dataset(20)
    matrix.iloc[7] *= 1e22
    labels = plain.codes(sheet)
    values, permuted = (
        plain.centred_by_class(matrix.to_numpy(), labels),
        plain.labellings(sheet, 20),
    )
    pvalues = expected_of(values, labels, permuted, 10, "covariance")[1]
    chosen = {"permutations": 20, "early_stop": False, "center": "mean", "trim": 0.5}
    found = ranked(matrix, sheet, score="covariance", **chosen)
    np.testing.assert_allclose(found["pvalue"].drop("g7"), np.delete(pvalues, 7))


def test_changed_variances_are_named_and_leave_other_genes_alone():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], 80)
    values = 2 * rng.normal(size=160) + rng.normal(size=(100, 160))
    values[:30, 80:] *= 3
    values[30:35, 80:] = rng.permuted(values[30:35, 80:], axis=1)
    matrix, sheet = plain.frames(values, labels)
    result = run(matrix, sheet, permutations=1000)
    change = result.table.set_index("gene")["change"][matrix.index]
    assert (change[:30] == "variance").sum() >= 28 and (change[30:35] == "correlation").all()
    assert (change[35:] != "").sum() <= 2
    assert f"explains the finding: {(change == 'variance').sum()}." in str(result)


def test_clear_genes_stop_at_the_first_look_whatever_the_engine():
    matrix, sheet = plain.dataset(60, (30, 30), flipped=6)
    first = run(matrix, sheet, permutations=1000, partners=40)
    best = first.table.iloc[0]
    assert (best["n_permutations"], best["pvalue"]) == (250, 1 / 251)
    other = run(matrix, sheet, permutations=1000, partners=40, workers=3, block_size=7, cache="b")
    pd.testing.assert_frame_equal(first.table, other.table)
    assert (first.summary["n_partners"], first.summary["n_candidates"]) == (40, 60)
    assert run(matrix, sheet, permutations=1000, partners=40).summary["blocks_computed"] == 0


@pytest.mark.parametrize(
    ("chosen", "count"),
    [
        ({}, 1024),
        ({"partners": "all"}, 1100),
        ({"partners": "300"}, 300),
        ({"as_published": True}, 1100),
        ({"method": "pearson"}, 1100),
        ({"trim": 0}, 1100),
    ],
)
def test_who_gets_a_panel(chosen, count):
    matrix, sheet = plain.dataset(1100)
    assert run(matrix, sheet, permutations=1, genes=["g1"], **chosen).summary["n_partners"] == count


@pytest.mark.parametrize("partners", ["some", 1, 2.5, -3, True])
def test_bad_partners(partners):
    with pytest.raises(odc.UserError, match="partners='all'"):
        run(*plain.dataset(), partners=partners)


def test_reruns_permute_only_what_is_new(monkeypatch):
    data, asked, reaches = plain.dataset(64, (20, 22)), [], GeneJob.reaches

    def counting(job, subjects, labels):
        asked.append(len(subjects) * len(labels))
        return reaches(job, subjects, labels)

    run(*data, permutations=600)
    assert run(*data, permutations=600, pfer=0.5).summary["blocks_computed"] == 0
    monkeypatch.setattr(GeneJob, "reaches", counting)
    for number, change in enumerate([{"permutations": 1000}, {"permutations": 333, "pfer": 2}]):
        asked.clear()
        again, work = run(*data, **change), sum(asked)
        pd.testing.assert_frame_equal(again.table, run(*data, **change, cache=f"{number}").table)
        assert work < 0.5 * (sum(asked) - work)


def test_components_have_one_slope_for_both_classes():
    matrix, sheet = plain.dataset(20, (9, 15))
    labels = plain.codes(sheet)
    values = plain.centred_by_class(matrix.to_numpy(), labels)
    top = np.linalg.svd(values)[2][:2]
    left = values - values @ top.T @ top
    observed, pvalues = expected_of(left, labels, plain.labellings(sheet, 30), 10)
    found = ranked(matrix, sheet, components=2, center="mean", permutations=30, early_stop=False)
    np.testing.assert_allclose(found["statistic"], observed, rtol=1e-7)
    np.testing.assert_allclose(found["pvalue"], pvalues)


def test_components_that_explain_every_gene():
    with pytest.raises(odc.UserError, match="3 with no variation besides the components"):
        run(*plain.dataset(3, flipped=1), components=3)


def test_small_donors_in_one_class_are_no_finding():
    donors = np.repeat(np.arange(14), [40] * 7 + [4] * 7)
    values = np.random.default_rng(0).normal(size=(100, len(donors)))
    matrix, sheet = plain.frames(values, donors // 7, donor=donors)
    assert run(matrix, sheet, unit="donor", permutations=999).summary["n_significant"] <= 3
