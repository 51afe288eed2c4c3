import pandas as pd
import pytest
from click.testing import CliRunner

import ooc_diffcorr as odc
from ooc_diffcorr.cli.main import main
from ooc_diffcorr.studies import first_paper, second_paper
from ooc_diffcorr.studies.reproduction import FILE_NAMES, Effort, reproduce


def test_index_1_of_the_clustering_simulation():
    table = first_paper.simulated_indices(300, 0, rhos=(0.9,)).query("index == 1")
    pooled, classes = table.query("condition == 'pooled'"), table.query("condition != 'pooled'")
    # From an independent run with SciPy, scikit-learn and kmedoids.
    assert pooled["ours"].tolist() == pytest.approx([0.72, 0.87, 0.89], abs=0.03)
    assert classes["ours"].min() > 0.99 and classes["pvalue"].max() < 0.001


def test_counting_by_kind_of_gene_equals_a_whole_run():
    study = odc.simulate("simu2", effect=0.16, n_genes=240, n_changed=80, n_samples=40)
    found = {row[1:3]: row[3] for row in second_paper.positives(study, [], 1000, {})}
    keywords = {"samples": study.samples, "permutations": 1000, "as_published": True}
    for method, trimmed in (("K=50", 50), ("K=half", 120)):
        table = odc.rank_genes(study.values, "class", trim=trimmed / 240, **keywords).table
        true = table["gene"][table["significant"]].isin(study.true_genes["gene"])
        assert (found["TP", method], found["FP", method]) == (true.sum(), (~true).sum())
    assert found["TP", "K=half"] > 40 and found["FP", "K=50"] > found["FP", "K=half"]


@pytest.mark.filterwarnings("ignore::ooc_diffcorr.DesignWarning")
def test_everything_is_written_and_dlbcl_matches_the_paper(shared, tmp_path, monkeypatch):
    monkeypatch.setattr(second_paper, "EFFECTS", {"simu1": (0.04,), "simu2": (0.16,)})
    dlbcl, leukemia = (
        odc.read(shared / f"data/{name}.tsv.gz", shared / f"data/{name}.samples.tsv")
        for name in ("dlbcl_alizadeh", "leukemia500")
    )
    names = reproduce("out", dlbcl, leukemia, effort=Effort(20, 1, 1, 50, 50))
    assert sorted(names) == sorted(FILE_NAMES)
    assert (tmp_path / "out/paper1_figure5.png").read_bytes().startswith(b"\x89PNG")
    hubs, index2, simu2 = (
        pd.read_csv(tmp_path / f"out/paper{name}.tsv", sep="\t")
        for name in ("1_table1", "1_table3", "2_table2")
    )
    assert len(hubs) == 10 and hubs["our_rank"].max() == 10
    linkage = index2.query("algorithm == 'hierarchical'")
    assert len(linkage) == 15 and (linkage["ours"] - linkage["published"]).abs().max() < 0.03
    assert simu2["published"].tolist() == [99.7, 99.75, 99.8, 251.5, 7.75, 2.25]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "--output"),
        ("--seed 3 calibration", "Put them after it"),
        ("calibration", "Missing argument"),
        ("-o out --dlbcl-samples sim/samples.tsv", "--dlbcl"),
        ("-o out --dlbcl sim/expression.tsv --dlbcl-samples sim/samples.tsv", "lacks 'GENE941X'"),
        ("-o sim/samples.tsv", "is a file"),
    ],
)
def test_mistakes_are_refused_before_any_work(tmp_path, arguments, message):
    odc.simulate("clustering").write("sim")
    run = CliRunner().invoke(main, f"reproduce {arguments}")
    assert run.exit_code == 2 and message in run.output
    assert "First paper" not in run.output and not (tmp_path / "out").exists()
