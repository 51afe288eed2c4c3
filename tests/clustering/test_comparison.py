import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score

import ooc_diffcorr as odc
from ooc_diffcorr.analysis.context import open_analysis
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.cli.main import main
from ooc_diffcorr.clustering import stopping
from ooc_diffcorr.clustering.tasks import resample
from ooc_diffcorr.matrix.design import make_design
from ooc_diffcorr.pairs.selection import permuted_top_pairs

PEARSON = {"method": "pearson", "transform": "none"}
SMALL = {"algorithms": "hierarchical", "k": 3, "permutations": 39} | PEARSON


def noise(seed=0, n_genes=30, sizes=(16, 14), names="ABCD"):
    rng = np.random.default_rng(seed)
    n = sum(sizes)
    values = rng.normal(size=(3, n))[np.arange(n_genes) % 3] + rng.normal(size=(n_genes, n))
    samples = pd.DataFrame({"class": np.repeat(list(names)[: len(sizes)], sizes)})
    samples.index = [f"s{i}" for i in range(n)]
    return pd.DataFrame(values, [f"g{i}" for i in range(n_genes)], samples.index), samples


def compare(values, samples, **keywords):
    return odc.compare_clusterings(values, "class", samples=samples, **(SMALL | keywords))


def plain_index2(values, k=3):
    d = 1 - np.abs(np.corrcoef(values))
    labels = fcluster(linkage(squareform(d, checks=False), "average"), k, "maxclust")
    blocks = [d[np.ix_(labels == c, labels == c)] for c in set(labels)]
    return np.mean([block.sum() / (len(block) * (len(block) + 1)) for block in blocks])


def plain_top_pairs(values, labels, count):
    first, second = np.triu_indices(len(values), 1)
    a, b = (np.arctanh(np.corrcoef(values[:, labels == c])[first, second]) for c in (0, 1))
    best = np.argsort(-np.abs(a - b))[:count]
    return np.stack([first[best], second[best]])


def plain_differences(values, labels):
    return np.array([plain_index2(values) - plain_index2(values[:, labels == c]) for c in (0, 1)])


def plain_pvalues(observed, null):
    return (1 + (np.array(null) >= observed - 1e-9).sum(axis=0)) / (1 + len(null))


@pytest.mark.parametrize("strata", [None, "batch"])
def test_the_default_null_picks_the_pairs_again_in_each_shuffle(strata):
    values, samples = noise()
    samples["batch"] = np.arange(30) % 3
    design = make_design(samples, "class", strata=strata)
    x = values.to_numpy()
    aligned = np.hstack([x[:, s] - x[:, s].mean(axis=1, keepdims=True) for s in design.spans])

    def differences(labels):
        return plain_differences(aligned[np.unique(plain_top_pairs(aligned, labels, 5))], labels)

    null = [differences(labels) for labels in design.permutations(4).draw(0, 39)]
    result = compare(values, samples, top_pairs=5, seed=4, center="mean", strata=strata)
    assert result.table["pvalue_index2"][1:].tolist() == pytest.approx(
        plain_pvalues(differences(design.labels), null)
    )
    chosen = np.unique(plain_top_pairs(x, design.labels, 5))
    assert result.table["index2"][0] == pytest.approx(plain_index2(x[chosen]))


def test_a_gene_list_gets_the_papers_bootstrap():
    values, samples = noise(1, 12)
    design, x = make_design(samples, "class"), values.to_numpy()
    null = [
        plain_differences(x[:, resample(0, number, 30)], labels)
        for number, labels in enumerate(design.permutations(0).draw(0, 60))
    ]
    result = compare(values, samples, genes=values.index, permutations=60)
    assert result.table["pvalue_index2"][1:].tolist() == pytest.approx(
        plain_pvalues(plain_differences(x, design.labels), null)
    )


@pytest.mark.parametrize("block_size", [None, 16])
def test_permuted_top_pairs_equal_numpy(block_size):
    values, samples = noise(2, 50)
    values.iloc[7] = 1.5  # left out, which shifts every later gene's number
    options = Options.of(
        "class", {"samples": samples, "center": "mean", "block_size": block_size} | PEARSON
    )
    with open_analysis(values, options) as analysis:
        found = permuted_top_pairs(analysis, 6, [range(20), range(20, 25)])
        labellings, kept = analysis.design.permutations(0).draw(0, 25), np.delete(range(50), 7)
    x = (values - values.T.groupby(samples["class"]).transform("mean").T).to_numpy()[kept]
    for pairs, labels in zip(found, labellings, strict=True):
        assert (pairs == kept[plain_top_pairs(x, labels, 6)]).all()


def test_permuted_top_pairs_with_gaps_three_classes_and_many_ties():
    values, samples = noise(8, 4, (12, 12, 12))
    values.iloc[0, :3] = np.nan
    values = values.iloc[np.arange(100) % 4].set_axis([f"g{i}" for i in range(100)])
    with open_analysis(
        values, Options.of("class", {"samples": samples, "center": "mean"} | PEARSON)
    ) as analysis:
        found = permuted_top_pairs(analysis, 3, [range(4)])
        labellings = analysis.design.permutations(0).draw(0, 4)
    x = values.T - values.T.groupby(samples["class"]).transform("mean")
    for pairs, labels in zip(found, labellings, strict=True):
        parts = [x[labels == c] for c in range(3)]
        z = np.arctanh(np.clip([part.corr() for part in parts], -0.9999, 0.9999))
        weights = np.array([part.notna().T @ (1 * part.notna()) - 3 for part in parts], float)
        q = (weights * (z - np.average(z, 0, weights)) ** 2).sum(axis=0)
        assert q[pairs[0], pairs[1]] == pytest.approx([q.max()] * 3)


def test_a_shift_in_level_moves_pooled_distances_but_not_the_permutation_test():
    values, samples = noise(3)
    shifted = values + np.outer(np.arange(30) % 2 * 6, samples["class"] == "A")
    before, after = (compare(v, samples, center="mean") for v in (values, shifted))
    assert (before.distances["pooled"] - after.distances["pooled"]).max(axis=None) > 0.5
    pd.testing.assert_frame_equal(before.table[1:], after.table[1:])


def test_covariates_are_regressed_out_and_do_not_raise_false_alarms():
    pvalues, names = [], list("uvwxyz")
    for seed in range(12):
        values, samples = noise(seed, 15, (15, 15))
        samples[names] = np.random.default_rng(seed + 100).normal(size=(30, 6))
        values += 3 * samples["u"]
        result = compare(values, samples, covariates=names, k=5, permutations=19)
        pvalues += result.table["pvalue_index2"][1:].tolist()
    assert 0.35 < np.mean(pvalues) < 0.75
    x = values.loc[result.distances["A"].index].to_numpy()[:, :15].T
    model = np.column_stack([np.ones(15), samples[names][:15]])
    left = x - model @ np.linalg.lstsq(model, x)[0]
    assert result.distances["A"].to_numpy() == pytest.approx(1 - abs(np.corrcoef(left.T)), abs=1e-9)


@pytest.mark.filterwarnings("ignore:There are too few values")
def test_units_are_permuted_whole():
    values, samples = noise(4, 12, (16, 16))
    samples["donor"] = np.arange(32) // 8
    with pytest.warns(odc.DesignWarning, match="only 6 distinct"):
        result = compare(values, samples, genes=values.index, unit="donor", permutations=199)
    assert result.summary["parameters"]["null"] == "permutation"
    assert result.table["pvalue_index2"].min() > 0.1  # a sixth of the draws are the real labels


def test_many_classes_gaps_and_a_class_called_pooled_survive_saving(tmp_path):
    values, samples = noise(5, 12, (12, 12, 12), ["A", "B", "pooled"])
    values.iloc[2, ::5] = np.nan
    result = compare(values, samples, method="spearman")
    assert list(result.distances) == ["pooled", "A", "B", "pooled (class)"]
    own = values.loc[result.distances["A"].index, samples["class"] == "pooled"]
    expected = 1 - own.T.corr("spearman").abs().to_numpy()
    assert result.distances["pooled (class)"].to_numpy() == pytest.approx(expected, abs=1e-9)
    clusters = result.assignments.pivot(index="gene", columns="condition", values="cluster")
    assert len(result.agreement) == 6
    for row in result.agreement.itertuples():
        expected = adjusted_rand_score(clusters[row.condition_a], clusters[row.condition_b])
        assert row.adjusted_rand == pytest.approx(expected)

    result.write(tmp_path / "out")
    loaded = odc.read_result(tmp_path / "out")
    assert repr(loaded) == repr(result)
    for name in ("table", "assignments", "agreement"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))
    for name, distances in result.distances.items():
        pd.testing.assert_frame_equal(loaded.distances[name], distances)


def test_results_are_cached_and_do_not_depend_on_workers_or_blocks():
    values, samples = noise(6)
    first, again = (compare(values, samples, algorithms=None) for _ in range(2))
    other = compare(values, samples, algorithms=None, workers=1, block_size=16, cache="other")
    assert first.summary["blocks_computed"] > 0 == again.summary["blocks_computed"]
    pd.testing.assert_frame_equal(first.table, again.table)
    pd.testing.assert_frame_equal(first.table, other.table)


@pytest.mark.parametrize("genes", [None, ["g1", "g2", "g3", "g4"]])
def test_a_dry_run_knows_what_is_cached(genes):
    values, samples = noise(7)
    assert compare(values, samples, genes=genes, dry_run=True).share_cached == 0
    compare(values, samples, genes=genes)
    assert compare(values, samples, genes=genes, dry_run=True).share_cached == 1


def test_draws_end_early_without_evidence_and_equal_the_first_of_a_full_run():
    values, samples = noise(1)
    plan = compare(values, samples, permutations=None, dry_run=True)
    assert "20 to 199 draws" in plan.job and plan.most_seconds > plan.seconds
    early = compare(values, samples, permutations=None)
    count = early.summary["n_permutations"]
    assert count < 79 and min(early.summary["overall_pvalues"].values()) > 0.15
    fixed = compare(values, samples, permutations=count, cache="other")
    pd.testing.assert_frame_equal(early.table, fixed.table)
    again = compare(values, samples, permutations=None, dry_run=True)
    assert again.share_cached == 1 and again.most_seconds is None
    assert compare(values, samples, permutations=199).summary["n_permutations"] == 199


def test_stopping_keeps_the_level_and_the_findings_of_all_draws():
    rng, looks = np.random.default_rng(0), [*stopping.LOOKS, 199]
    true_pvalues = (np.arange(20_000) + 0.5) / 20_000
    counts = rng.binomial(np.diff([0, *looks]), true_pvalues[:, None]).cumsum(axis=1)

    def pvalue(row):
        for count, n_draws in zip(row, looks, strict=True):
            if n_draws == 199 or stopping.is_settled(count, n_draws):
                return (1 + count) / (1 + n_draws)

    early, full = np.array([pvalue(row) for row in counts]), (1 + counts[:, -1]) / 200
    for level in (0.01, 0.05, 0.1, 0.2, 0.3, 0.5):
        assert (early <= level).mean() <= level + 0.003
    assert (early[full <= 0.05] <= 0.05).mean() > 0.99


def test_the_default_method_clusters_the_scores_that_the_pairs_use():
    values, samples = noise(3, 12)
    run = {"samples": samples, "permutations": 19}
    found = odc.compare_clusterings(np.exp(values), "class", genes=values.index, k=2, **run)
    for pair in odc.rank_pairs(np.exp(values), "class", **run).top(5).itertuples():
        distance = found.distances["A"].loc[pair.gene_a, pair.gene_b]
        assert distance == pytest.approx(1 - abs(pair.r_A))


def test_the_command_finds_the_simulated_clusters(tmp_path):
    assert CliRunner().invoke(main, ["simulate", "clustering", "-o", "sim"]).exit_code == 0
    run = CliRunner().invoke(
        main,
        "clustering sim/expression.tsv --samples sim/samples.tsv --by class -o out --k 3 "
        "--true-clusters sim/true_genes.tsv --permutations 99",
    )
    assert run.exit_code == 0, run.output
    assert "In treatment: tighter" in run.output
    table = pd.read_csv(tmp_path / "out/clustering.tsv", sep="\t")
    assert " ".join(table) == (
        "algorithm k condition index2 index3 pvalue_index2 pvalue_index3 index1"
    )
    pooled = table["condition"] == "pooled"
    assert (table["index1"][~pooled] == 1).all() and table["index1"][pooled].mean() < 1


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"genes": ["g1", "g2"]}, "needs 3 genes"),
        ({"genes": ["x", "y", "z"]}, "No id of `genes`"),
        ({"genes": [f"g{i}" for i in range(501)]}, "the limit is 500"),
        ({"top_pairs": 251}, "at most 250"),
        ({"genes": ["g1", "g2", "g3"]}, "`k=3` needs more"),
        ({"genes": ["g1"], "top_pairs": 3}, "Give one of them"),
        ({"k": 1}, "at least 2"),
        ({"k": 2.5}, "whole number"),
        ({"algorithms": "ward"}, "Choose from"),
        ({"as_published": True, "strata": "batch"}, "the permutation null"),
        ({"genes": ["g1", "g2", "g3"], "true_clusters": {"g1": 1}}, "no cluster for 'g2'"),
        ({"true_clusters": [("g1", 1), ("g1", 2)]}, "more than one"),
    ],
)
def test_bad_input_is_refused(keywords, message):
    values, samples = noise(0, 510)
    with pytest.raises(odc.UserError, match=message):
        compare(values, samples.assign(batch=np.arange(30) % 3), **keywords)
