from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import ooc_diffcorr as odc
from ooc_diffcorr.genes.sources import FromSamples
from ooc_diffcorr.genes.statistic import Comparison, Statistic
from ooc_diffcorr.stats.panel import Panel
from tests import plain
from tests.genes.rescaled import rescaled_statistics

pytestmark = pytest.mark.filterwarnings("ignore::ooc_diffcorr.DesignWarning")


RELEASED = {"method": "pearson", "transform": "none"}


def ranked(matrix, sheet, **keywords):
    keywords = RELEASED | keywords
    table = odc.rank_genes(matrix, "class", samples=sheet, **keywords).table.set_index("gene")
    return table.loc[matrix.index.intersection(table.index, sort=False)]


def exceedances(values, labels, permuted, *statistic):
    observed = plain.gene_statistics(values, labels, *statistic)
    null = np.array([plain.gene_statistics(values, row, *statistic) for row in permuted])
    return observed, null >= observed * (1 - 1e-9) - 1e-9


@pytest.mark.parametrize("form", [RELEASED, {"as_published": True}])
@pytest.mark.parametrize(("trim", "column"), [(0, "trim_0"), (0.5, "trim_half")])
def test_leukemia_statistics(shared, trim, column, form):
    expected = pd.read_csv(shared / "expected/leukemia500.genes.tsv", sep="\t", index_col=0)[column]
    source, samples = (shared / f"data/leukemia500.{end}" for end in ("tsv.gz", "samples.tsv"))
    result = odc.rank_genes(source, "class", samples=samples, trim=trim, permutations=500, **form)
    found = result.table.set_index("gene")["statistic"]
    np.testing.assert_allclose(found[expected.index], expected, rtol=1e-6)


@settings(max_examples=24, deadline=None, derandomize=True, database=None)
@given(
    n_genes=st.integers(6, 20),
    sizes=st.tuples(st.integers(12, 20), st.integers(12, 20)),
    gaps=st.sampled_from([0, 0.01, 0.2]),
    score=st.sampled_from(["distance", "correlation", "covariance"]),
    trim=st.sampled_from([0, 0.3, 0.5]),
    block_size=st.integers(1, 25),
    workers=st.integers(1, 3),
    seed=st.integers(0, 999),
)
def test_any_panels_workers_and_gaps(n_genes, sizes, gaps, score, trim, seed, **engine):
    matrix, sheet = plain.dataset(n_genes, sizes, seed, gaps)
    labels = plain.codes(sheet)
    values = plain.centred_by_class(matrix.to_numpy(), labels)
    observed, reached = exceedances(
        values, labels, plain.labellings(sheet, 40), int(trim * n_genes), score
    )
    found = ranked(
        matrix,
        sheet,
        score=score,
        trim=trim,
        permutations=40,
        early_stop=False,
        center="mean",
        **engine,
    )
    np.testing.assert_allclose(found["statistic"], observed, rtol=1e-7)
    np.testing.assert_allclose(found["pvalue"], (1 + reached.sum(axis=0)) / 41)
    np.testing.assert_allclose(found["pfer"], found["pvalue"] * n_genes)
    np.testing.assert_allclose(found["fdr"], stats.false_discovery_control(found["pvalue"]))


@pytest.mark.parametrize(
    ("score", "trim"), [("distance", 0.5), ("correlation", 0), ("covariance", 0.25)]
)
def test_subgroups(score, trim):
    matrix, sheet = plain.dataset(16, (20, 18))
    labels = plain.codes(sheet)
    values = plain.centred_by_class(matrix.to_numpy(), labels)
    observed, reached = exceedances(
        values, labels, plain.labellings(sheet, 24), int(trim * 16), score, 3
    )
    found = ranked(
        matrix, sheet, score=score, trim=trim, subgroups=3, permutations=24, center="mean"
    )
    np.testing.assert_allclose(found["statistic"], observed, rtol=1e-7)
    np.testing.assert_allclose(found["pvalue"], (1 + reached.sum(axis=0)) / 25)


@pytest.mark.parametrize("kind", ["near copies", "two tight clusters", "wild scales", "ties"])
@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("rescaled", ["none", "partners"])
def test_float32_never_decides_wrongly(kind, streamed, rescaled):
    rng, (_, sheet) = np.random.default_rng(5), plain.dataset(sizes=(14, 17))
    noise = rng.normal(size=(150, 31))
    values = {
        "near copies": noise[0] + 1e-4 * noise,
        "two tight clusters": noise[np.arange(150) % 2] + 1e-3 * noise,
        "wild scales": noise * 10 ** rng.uniform(-3, 3, (150, 1)),
        "ties": np.tile(1.0 * (noise[:15] > 0.8), (10, 1)),
    }[kind]
    labels, permuted = plain.codes(sheet).astype(np.int8), plain.labellings(sheet, 12)
    if rescaled == "none":
        observed, expected = exceedances(values, labels, permuted, 50)
    else:
        observed = rescaled_statistics(values, labels, 50)
        null = np.array([rescaled_statistics(values, row, 50) for row in permuted])
        expected = null >= observed * (1 - 1e-9) - 1e-9
    panel = Panel.of(values)
    panel.slabs = [slice(0, 10), slice(10, 31)] if streamed else panel.slabs
    genes = Comparison(FromSamples(panel, panel), values.std(axis=1, ddof=1), np.arange(150))
    statistic = Statistic("distance", (50,), rescaled=rescaled)
    found = statistic.reaches(genes, np.arange(150), permuted, observed[:, None])
    np.testing.assert_array_equal(found[:, :, 0], expected)


@pytest.mark.parametrize("sizes", [(4, 4), (5, 4)])
def test_tiny_classes_are_enumerated(sizes):
    matrix, sheet = plain.dataset(10, sizes)
    labels, n = plain.codes(sheet), sum(sizes)
    splits = [np.isin(np.arange(n), chosen) * 1 for chosen in combinations(range(n), sizes[1])]
    _, reached = exceedances(plain.centred_by_class(matrix.to_numpy(), labels), labels, splits, 5)
    found = ranked(matrix, sheet, center="mean")
    np.testing.assert_allclose(found["pvalue"], reached.mean(axis=0))
    assert (found["n_permutations"] == len(splits)).all()


@pytest.mark.parametrize("seed", range(4))
def test_early_stopping_selects_the_genes_of_the_full_run(seed):
    matrix, sheet = plain.dataset(60, (20, 24), seed, flipped=6)
    run = {"permutations": 1500, "pfer": [1, 3][seed % 2], "seed": seed}
    early, full = (
        ranked(matrix, sheet, **run, cache="a"),
        ranked(matrix, sheet, **run, early_stop=False, cache="b"),
    )
    hits = full["significant"]
    assert hits.any() and early["significant"].tolist() == hits.tolist()
    assert early["pvalue"][hits].tolist() == full["pvalue"][hits].tolist()
    assert early["n_permutations"].sum() < 0.5 * full["n_permutations"].sum()


def test_a_gene_stops_at_its_25th_exceedance():
    matrix, sheet = plain.dataset(12, flipped=0)
    labels = plain.codes(sheet)
    values = plain.centred_by_class(matrix.to_numpy(), labels)
    totals = np.cumsum(exceedances(values, labels, plain.labellings(sheet, 200), 6)[1], axis=0)
    stopped, at = totals[-1] >= 25, 1 + (totals >= 25).argmax(axis=0)
    found = ranked(matrix, sheet, permutations=200, center="mean")
    assert found["n_permutations"].tolist() == np.where(stopped, at, 200).tolist()
    np.testing.assert_allclose(found["pvalue"], np.where(stopped, 25 / at, (1 + totals[-1]) / 201))


def test_trim_curve_equals_separate_runs():
    matrix, sheet = plain.dataset(40, (25, 25), flipped=5)
    result = odc.rank_genes(
        matrix, "class", samples=sheet, permutations=400, trim_curve=True, **RELEASED
    )
    curve = result.trim_curve.set_index("n_trimmed")["n_significant"]
    assert curve.index.tolist() == list(range(0, 40, 2)) and curve[0] > curve[20] > 0
    for k in (0, 4, 20, 38):
        assert curve[k] == ranked(matrix, sheet, permutations=400, trim=k / 40)["significant"].sum()


def test_constant_genes_change_no_other_row():
    matrix, sheet = plain.dataset()
    padded = pd.concat(
        [pd.DataFrame([[0.0], [5.3]] * np.ones(27), ["zero", "level"], matrix.columns), matrix]
    )
    pd.testing.assert_frame_equal(
        ranked(padded, sheet, permutations=99), ranked(matrix, sheet, permutations=99)
    )


def test_duplicate_rows_and_a_gene_that_is_off_in_one_class():
    matrix, sheet = plain.dataset(10)
    matrix.iloc[1:4] = matrix.iloc[0].to_numpy()
    matrix.iloc[9, :12] = 0
    expected = plain.gene_statistics(matrix.to_numpy(), plain.codes(sheet), 2)
    np.testing.assert_allclose(
        ranked(matrix, sheet, trim=0.2, permutations=9)["statistic"], expected, rtol=1e-7
    )


def test_a_gene_list_is_adjusted_over_itself():
    matrix, sheet = plain.dataset()
    run = {"permutations": 99, "early_stop": False}
    few, everyone = (
        ranked(matrix, sheet, genes=["g20", "g1"], **run, cache="a"),
        ranked(matrix, sheet, **run),
    )
    assert few["pfer"].tolist() == (2 * everyone["pvalue"][["g1", "g20"]]).tolist()


def test_companions_equal_scipy():
    matrix, sheet = plain.dataset(12, (15, 19), gaps=0.1)
    matrix = matrix.round(1) + np.outer(np.arange(12) < 3, 9 * plain.codes(sheet))
    found = ranked(matrix, sheet, permutations=9)
    for gene, row in matrix.iterrows():
        a, b = (row[sheet["class"] == name].dropna() for name in "AB")
        expected = [
            a.mean() - b.mean(),
            stats.mannwhitneyu(a, b, method="asymptotic").pvalue,
            a.var() / b.var(),
            stats.levene(a, b).pvalue,
        ]
        names = ["mean_difference", "de_pvalue", "variance_ratio", "variance_pvalue"]
        assert found.loc[gene, names].tolist() == pytest.approx(expected)


def test_too_few_permutations_are_said_up_front():
    matrix, sheet = plain.dataset(50)
    with pytest.warns(odc.DesignWarning, match="Use at least 50"):
        assert set(ranked(matrix, sheet, permutations=1)["pvalue"]) == {0.5, 1}
    with pytest.warns(odc.DesignWarning, match="only 35 distinct splits"):
        ranked(*plain.dataset(50, (4, 4)))


def test_refusals():
    with pytest.raises(odc.UserError, match="Choose two with `groups`"):
        ranked(*plain.dataset(sizes=(5, 5, 5)))
    with pytest.raises(odc.UserError, match="score='correlation'"):
        ranked(*plain.dataset(), method="spearman", score="distance")
    with pytest.raises(odc.UserError, match="smaller trim"):
        ranked(*plain.dataset(), trim=1)


def test_later_trims_of_subgroups_still_leave_out_untestable_pairs():
    matrix, sheet = plain.dataset(n_genes=20, sizes=(10, 10), gaps=0.25)
    panel, labels = Panel.of(matrix.to_numpy()), plain.codes(sheet).astype(np.int8)

    genes = Comparison(FromSamples(panel, panel), np.ones(20), np.arange(20))

    def values(*trims):
        return Statistic("distance", trims, 2).values(genes, np.arange(20), labels)

    np.testing.assert_allclose(values(10, 0, 5), np.hstack([values(10), values(0), values(5)]))
