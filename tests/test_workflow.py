"""`run`, `demo` and `read_result`."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import ooc_diffcorr as odc
from ooc_diffcorr.cli.main import main
from ooc_diffcorr.report import exports
from tests.disturbed import contents
from tests.report.study import QUICK, SETS, study

FLAGS = ["--gene-permutations", "200", "--clustering-permutations", "19", "--k", "2"]


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes longer than all the rest, and tests/report covers it."""
    monkeypatch.setattr(exports, "render", lambda contents: " ".join(contents.parts))


def run(classes="AB", **keywords):
    values, samples = study(list(classes))
    return odc.run(values, "class", samples=samples, **QUICK | keywords)


def command(*flags):
    values, samples = study(["A", "B"])
    values.to_csv("values.csv")
    samples.to_csv("samples.csv")
    start = ["run", "values.csv", "--samples", "samples.csv", "--by", "class", "-o", "out"]
    return CliRunner().invoke(main, [*start, *FLAGS, *flags])


def computed():
    return [path.name for path in Path(".ooc-diffcorr").glob("*") if path.name.startswith("pairs")]


def test_a_run_equals_its_steps_and_reads_back(no_figures):
    (values, samples), shared = study(["A", "B"]), {"groups": ["B", "A"], "seed": 3}
    run(fdr_permutations=60, **shared).write("out")
    saved, shared = odc.read_result("out"), shared | {"samples": samples, "cache": "other"}
    alone = {
        "sets": odc.rank_sets(values, "class", **shared),
        "pairs": odc.rank_pairs(values, "class", permutations=60, **shared),
        "genes": odc.rank_genes(values, "class", permutations=200, **shared),
        "clustering": odc.compare_clusterings(values, "class", permutations=19, k=[2, 3], **shared),
    }
    for kind, result in alone.items():
        pd.testing.assert_frame_equal(getattr(saved, kind).top(999), result.top(999))
    assert saved.enrichment is None and Path("out/pairs/modules.tsv").exists()
    assert isinstance(odc.read_result("out/genes"), odc.GeneResult)


def test_as_published_reaches_every_step(no_figures):
    assert command("--as-published").exit_code == 0
    parts = odc.read_result("out").parts
    chosen = {kind: part.summary["parameters"] for kind, part in parts.items()}
    assert chosen["pairs"]["null"] == "normal" and chosen["genes"]["center"] == "mean"
    assert chosen["clustering"]["null"] == "bootstrap"


def test_a_dry_run_computes_and_writes_nothing():
    done = command("--dry-run")
    assert done.output.count("Plan for") == 4 and "with 19 draws" in done.output
    assert not Path("out").exists() and not computed()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--trim", "2"], "--trim"),
        (["--subgroups", "20"], "--subgroups"),
        (["--k", "25"], "--k 25"),
        (["--clustering-genes", "missing.txt"], "missing.txt"),
        (["--sets", "missing.gmt"], "missing.gmt"),
        (["--permutations", "50"], "--fdr-permutations"),
    ],
)
def test_a_mistake_in_a_later_step_is_found_before_any_work(flags, message):
    done = command(*flags)
    assert done.exit_code == 2 and message in done.output
    assert not computed() and not Path("out").exists()


@pytest.mark.parametrize("name", ["report.html", "clustering/clustering.tsv", "genes"])
def test_a_file_of_the_users_is_found_before_any_work(name):
    mine = Path("out", name)
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    assert command().exit_code == 2
    assert mine.read_text() == "mine" and not computed()


def test_steps_that_cannot_apply_are_skipped_with_a_note():
    values, samples = study(list("ABC"))
    result = odc.run(values.iloc[2:4], "class", samples=samples, sets={"set": ["no", "such"]})
    assert list(result.parts) == ["pairs"] and computed()
    for step in ("set test", "gene test", "clustering", "enrichment"):
        assert f"The {step} was skipped" in repr(result)


def test_a_new_run_leaves_nothing_of_the_old_but_the_users_files(no_figures):
    run(sets=SETS).write("out")
    assert CliRunner().invoke(main, ["report", "out", "--xlsx"]).exit_code == 0
    Path("out/genes/notes.txt").write_text("mine")
    run("ABC").write("out")
    assert list(odc.read_result("out").parts) == ["sets", "pairs", "clustering"]
    assert [path.name for path in Path("out").glob("[ge]*/[!.]*")] == ["notes.txt"]
    assert not Path("out/results.xlsx").exists()


def test_a_failed_write_leaves_the_earlier_run_whole(no_figures):
    run().write("out")
    CliRunner().invoke(main, ["report", "out", "--xlsx"])
    before = contents("out")
    newer = run(seed=1)
    table, newer.genes.table = newer.genes.table, None
    with pytest.raises((AttributeError, TypeError)):
        newer.write("out")
    assert contents("out") == before
    newer.genes.table = table
    newer.write("out")
    assert odc.read_result("out").genes.summary["parameters"]["seed"] == 1


def test_a_part_that_was_replaced_or_lost_is_noticed(no_figures):
    run().write("out")
    run(seed=1).genes.write("out/genes")
    with pytest.raises(odc.UserError, match="genes was replaced"):
        odc.read_result("out")
    shutil.rmtree("out/pairs")
    with pytest.raises(odc.UserError, match="pairs holds no whole result"):
        odc.read_result("out")


def test_a_later_enrichment_is_read_only_if_it_is_of_this_result(no_figures):
    result = run(skip="clustering")
    result.write("memory://workflow/out")
    odc.enrich(result, SETS, of=["genes", "hubs", "modules"]).write(
        "memory://workflow/out/enrichment"
    )
    assert odc.read_result("memory://workflow/out").enrichment is not None
    other = run(fdr=0.9, skip="clustering")
    odc.enrich(other, SETS).write("memory://workflow/out/enrichment")
    saved = odc.read_result("memory://workflow/out")
    assert saved.enrichment is None and "left out" in saved.notes[0]


def test_a_cluster_is_started_once(monkeypatch):
    import distributed

    started, start = [], distributed.LocalCluster.__init__

    def counted(self, *arguments, **keywords):
        started.append(self)
        start(self, *arguments, **keywords)

    monkeypatch.setattr(distributed.LocalCluster, "__init__", counted)
    Path("cluster.yaml").write_text(
        "version: 1\nmodule: distributed\nclass: LocalCluster\n"
        "kwargs: {n_workers: 1, threads_per_worker: 1, processes: false}\n"
    )
    there, here = run(cluster="cluster.yaml", cache="other"), run()
    assert [cluster.status.name for cluster in started] == ["closed"]
    for kind, part in here.parts.items():
        pd.testing.assert_frame_equal(there.parts[kind].top(), part.top())


def test_the_demo_recovers_what_was_planted_and_counts_honestly():
    done = CliRunner().invoke(main, ["demo"])
    assert done.exit_code == 0, done.output
    said = re.findall(r"Recovered (\d+) of (\d+) planted (\w+), with (\d+) false", done.output)
    assert [what for _, _, what, _ in said] == ["pairs", "genes"]
    for recovered, planted, what, false in said:
        found = pd.read_csv(f"demo/{what}/{what}.tsv", sep="\t").query("significant")
        truth = pd.read_csv(f"demo/input/true_{what}.tsv", sep="\t")
        hits = len(found.merge(truth))
        assert (hits, len(truth), len(found) - hits) == (int(recovered), int(planted), int(false))
        assert hits >= 0.85 * len(truth) and hits >= 0.85 * len(found)
    assert "What was found" in Path("demo/report.html").read_text(encoding="utf-8")
