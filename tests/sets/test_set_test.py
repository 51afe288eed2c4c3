"""The set test, from a matrix to its tables."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ooc_diffcorr as odc
from ooc_diffcorr.cli.main import main
from ooc_diffcorr.sets import layout
from ooc_diffcorr.sets.stopping import Schedule
from tests.sets.plain_sets import plain_change, plain_correlations

PLAIN = {"method": "pearson", "transform": "none"}
KINDS = ["loosened", "reversed", "hub", "steady", "noise"]
SETS = {kind: [f"g{20 * at + n}" for n in range(20)] for at, kind in enumerate(KINDS)}


def planted(size=40, n_genes=200, seed=0):
    """Four sets follow a factor each. In B one lets go, one half reverses, and g40 reverses."""
    rng = np.random.default_rng(seed)
    values, factors = rng.normal(size=(n_genes, 2 * size)), rng.normal(size=(4, 2 * size))
    loadings = np.full((80, 2 * size), 1.5)
    loadings[:20, size:] = 0
    loadings[20:27, size:] *= -1
    loadings[40, size:] *= -1
    values[:80] += loadings * np.repeat(factors, 20, axis=0)
    return values


def call(values, labels=None, sets=None, columns=None, function=odc.rank_sets, **options):
    labels = np.repeat(["A", "B"], values.shape[1] // 2) if labels is None else labels
    matrix = pd.DataFrame(values).add_prefix("g", axis=0).add_prefix("s", axis=1)
    sheet = pd.DataFrame({"class": labels, **(columns or {})}, matrix.columns)
    shared = {"samples": sheet, "workers": 1, "progress": False}
    return function(matrix, "class", sets=sets, **shared | options)


def rows(name):
    return [int(gene[1:]) for gene in SETS[name]]


def test_planted_sets_are_found_and_described():
    result = call(planted(size=80), sets=SETS)
    table = result.table.set_index("set")
    assert set(table.index[table["significant"]]) == {"loosened", "reversed", "hub"}
    assert table["change"][KINDS[:3]].tolist() == ["tighter in A", "rewired", "rewired"]
    assert table.loc["hub", "top_genes"].startswith("g40, ") and result.overall_pvalue < 0.01
    assert (table["competitive_pvalue"][KINDS[:2]] < 0.01).all()
    assert (table["competitive_pvalue"][KINDS[3:]] > 0.05).all()
    swapped = call(planted(size=80), sets=SETS, groups=["B", "A"]).table.set_index("set")
    assert swapped.loc["loosened", "change"] == "looser in B"


def test_a_set_that_loses_a_few_genes_is_looser_in_the_class_that_lost_them():
    rng, labels = np.random.default_rng(5), np.repeat(list("ABC"), 200)
    values = rng.normal(size=(20, 600)) + 2 * rng.normal(size=600)
    values[:4, labels == "B"] = 2.2 * rng.normal(size=(4, 200))
    (row,) = call(values, labels, {"set": SETS["loosened"]}).table.itertuples()
    assert row.change == "looser in B"
    assert sorted(row.top_genes.split(", ")[:4]) == ["g0", "g1", "g2", "g3"]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_tables_equal_a_plain_computation(n_classes):
    values, labels = planted(size=21), np.arange(42) ** 2 % 7 % n_classes
    labels[:6] = n_classes - 1
    result = call(values, labels, SETS, permutations=20, fdr=1, **PLAIN)
    for name, row in result.table.set_index("set").iterrows():
        own = values[rows(name)]
        assert row["statistic"] ** 2 == pytest.approx(plain_change(own, labels), rel=1e-6)
        r = plain_correlations(own[:, labels == 1])[np.triu_indices(20, 1)]
        assert row["strength_1"] == pytest.approx(np.sqrt(np.mean(r**2)), rel=1e-6)
        by_gene = [
            sum(plain_change(own[[i, j]], labels) for j in range(20) if j != i) for i in range(20)
        ]
        shares = result.members.query("set == @name").set_index("gene")["share"][SETS[name]]
        np.testing.assert_allclose(shares, by_gene / np.sum(by_gene), rtol=1e-5)
    overall = result.summary["overall_statistic"] ** 2
    assert overall == pytest.approx(plain_change(values, labels), rel=1e-5)


@pytest.mark.parametrize("repeats", [1, 3])
def test_with_few_samples_or_units_the_pvalues_are_exact(repeats):
    values, units = planted(size=5 * repeats), np.repeat(np.arange(10), repeats)
    options = {"columns": {"donor": units}, "unit": "donor", "center": "mean"} | PLAIN
    values = np.hstack([part - part.mean(axis=1, keepdims=True) for part in np.hsplit(values, 2)])
    result = call(values, sets=SETS, **options)
    splits = [np.isin(units, chosen) * 1 for chosen in combinations(range(10), 5)]
    for name, pvalue in zip(result.table["set"], result.table["pvalue"], strict=True):
        changes = np.array([plain_change(values[rows(name)], split) for split in splits])
        assert pvalue == pytest.approx(np.mean(changes >= changes[0] * (1 - 1e-4)))


def test_streamed_samples_and_more_workers_give_the_same_answer(monkeypatch):
    values, options = planted(), {"permutations": 200, "n_modules": 5}
    whole = call(values, **options)
    parallel = call(values, workers=2, cache="other", block_size=16, **options)
    pd.testing.assert_frame_equal(parallel.table, whole.table, check_exact=True)
    monkeypatch.setattr(layout, "_LONGEST_SLAB", 30)
    monkeypatch.setattr(layout, "_STREAMED_SLAB", 30)
    monkeypatch.setattr(layout, "SUMS_AT_ONCE", 2**19)
    streamed = call(values, cache="streamed", **options)
    pd.testing.assert_frame_equal(streamed.table, whole.table)
    assert streamed.overall_pvalue == whole.overall_pvalue


def test_a_second_call_computes_nothing():
    assert call(planted(), permutations=200, dry_run=True).share_cached == 0
    first, second = (call(planted(), permutations=200) for _ in range(2))
    assert call(planted(), permutations=200, dry_run=True).share_cached == 1
    assert first.summary["blocks_computed"] > 0 == second.summary["blocks_computed"]
    pd.testing.assert_frame_equal(first.table, second.table)


def test_stopping_early_gives_only_what_the_worst_continuation_would():
    schedule = Schedule(n_sets=5000, fdr=0.05, most=200_000, exhaustive=False)
    for n_active in (6, 70, 5000):
        largest_pvalue = schedule.stop_at / schedule.enough(n_active)
        assert 0.99 * 0.05 < largest_pvalue * 5000 / n_active <= 0.05


def test_one_set_among_thousands_can_be_significant():
    rng = np.random.default_rng(1)
    sets = {f"random {n}": [f"g{g}" for g in 80 + rng.permutation(120)[:5]] for n in range(1100)}
    result = call(planted(), sets=sets | {"true": SETS["reversed"][4:10]})
    assert result.table.query("significant")["set"].tolist() == ["true"]
    assert result.summary["n_set_permutations"] < 200 * len(sets)


def test_modules_are_found_whatever_the_labels_and_can_be_named():
    values, options = planted(), {"n_modules": 5, "permutations": 200} | PLAIN
    result = call(values, **options)
    shuffled = call(values, np.tile(["A", "B"], 40), **options)

    def modules(found):
        return found.members.groupby("set")["gene"].agg(frozenset).to_dict()

    for found in (result, shuffled):
        assert {genes & {*SETS["steady"]} for genes in modules(found).values()} == {
            frozenset(),
            frozenset(SETS["steady"]),
        }
        assert found.members["gene"].is_unique
    assert shuffled.summary["n_significant"] == 0
    for name, genes in modules(result).items():
        own = values[[int(gene[1:]) for gene in genes]]
        component = np.linalg.svd(own / own.std(axis=1, keepdims=True), full_matrices=False)[2][0]
        assert abs(np.corrcoef(result.eigengenes[name], component)[0, 1]) > 0.999
    named = odc.enrich(result, SETS).table.query("significant").set_index("set")["query"]
    assert set(named.index) == set(KINDS[:4])
    significant = {f"module {name}" for name in result.table.query("significant")["set"]}
    assert named["loosened"] in significant and named["steady"] not in significant


def test_covariates_do_not_make_the_classes_differ():
    rng = np.random.default_rng(2)
    columns = {name: rng.normal(size=40) for name in "xyz"}
    values = rng.normal(size=(300, 40)) + rng.normal(size=(300, 1)) * columns["x"]
    assert call(values, columns=columns, covariates=list("xyz")).overall_pvalue > 0.05


def test_gaps_in_one_class_do_not_make_the_classes_differ():
    rng = np.random.default_rng(3)
    values = rng.normal(size=(100, 300)) + 3 * rng.normal(size=300)
    values[:, 150:][rng.random((100, 150)) < 0.4] = np.nan
    result = call(values, sets=SETS)
    assert result.overall_pvalue > 0.05 and not result.summary["n_significant"]


def test_without_findings_the_summary_says_what_to_try():
    result = call(np.random.default_rng(4).normal(size=(3, 16)))
    assert result.table.empty and "No module of 5" in repr(result) and "--sets" in repr(result)
    result.write("out")
    assert repr(odc.read_result("out")) == repr(result)
    odc.write_report(result, "report.html")
    assert "No module was found" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sets": {"set": ["G1", "G2"]}}, "upper and lower case"),
        ({"sets": {"set": ["g1", "g2"]}}, "between 5 and 500"),
        ({"sets": SETS, "n_modules": 3}, "Leave out `n_modules`"),
        ({"max_size": 3}, "`max_size` must be at least 5"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(odc.UserError, match=message):
        call(planted(), **options)


def test_a_run_goes_on_if_no_set_is_left_after_the_filters():
    values = planted(n_genes=80)
    values[1:20] = 0
    sets, skip = {"constant": SETS["loosened"]}, ["genes", "clustering"]
    result = call(values, sets=sets, function=odc.run, skip=skip)
    assert result.sets is None and result.pairs is not None
    assert "The set test was skipped" in repr(result)


def test_the_command_matches_ensembl_ids_of_any_version():
    ids = [f"ENSG{number:011d}" for number in range(200)]
    matrix = pd.DataFrame(planted(), [f"{gene}.7" for gene in ids]).add_prefix("s", axis=1)
    matrix.to_csv("matrix.csv")
    pd.DataFrame({"class": np.repeat(["A", "B"], 40)}, matrix.columns).to_csv("samples.csv")
    Path("sets.gmt").write_text("\t".join(["=set", "about", *ids[:10], f"{ids[10]}.2"]))
    arguments = "sets matrix.csv --samples samples.csv --by class --sets sets.gmt -o out"
    done = CliRunner().invoke(main, arguments.split())
    assert done.exit_code == 0, done.output
    table = pd.read_csv("out/sets.tsv", sep="\t")
    assert list(table)[:6] == ["set", "n_genes", "statistic", "pvalue", "fdr", "significant"]
    assert table.loc[0, ["set", "n_genes", "significant"]].tolist() == ["'=set", 11, True]
    saved = odc.read_result("out")
    assert saved.summary["overall_pvalue"] <= 0.05
    drawn = odc.pl.set_heatmaps(saved)[1].images[0].get_array()
    assert drawn.shape == (11, 11) and np.abs(drawn[np.triu_indices(11, 1)]).mean() < 0.2


def test_several_classes_with_few_units_are_permuted_at_random():
    donors = np.arange(60) // 10
    with pytest.warns(odc.DesignWarning, match="only 15 distinct splits"):
        result = call(planted(30), donors // 2, SETS, {"donor": donors}, unit="donor")
    assert not result.summary["exhaustive"] and result.table["pvalue"].min() > 0.03
