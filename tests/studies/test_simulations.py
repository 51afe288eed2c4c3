import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ooc_diffcorr as odc
from ooc_diffcorr.cli.main import main


def classes(study):
    labels = study.samples["class"]
    return [study.values.loc[:, labels == name] for name in labels.unique()]


def pairs_of(table):
    return set(zip(table["gene_a"], table["gene_b"], strict=True))


@pytest.mark.parametrize(
    ("name", "parameters", "gap"),
    [
        ("demo", {}, 0.3),
        ("clustering", {"rho": 0.5}, 0.3),
        ("simu1", {"effect": 0.1, "n_genes": 12, "n_changed": 4}, 0.05),
        ("simu2", {"n_genes": 12, "n_changed": 4}, 0.05),
    ],
)
def test_true_pairs_are_those_whose_correlation_differs_in_a_large_sample(name, parameters, gap):
    study = odc.simulate(name, n_samples=3000, **parameters)
    a, b = map(np.corrcoef, classes(study))
    first, second = np.nonzero(np.triu(np.abs(a - b) > gap))
    genes = study.values.index
    assert set(zip(genes[first], genes[second], strict=True)) == pairs_of(study.true_pairs)


def test_simu1_and_simu2_have_the_stated_moments():
    sizes = {"n_genes": 4, "n_changed": 2, "n_samples": 10_000}
    a, b = classes(odc.simulate("simu1", effect=0.04, **sizes))
    assert np.corrcoef(a)[0, 1:] == pytest.approx([0.9] * 3, abs=0.008)
    assert np.corrcoef(b)[[0, 0, 2], [1, 2, 3]] == pytest.approx([0.86, 0.86, 0.9], abs=0.008)
    assert b.std(axis=1).tolist() == pytest.approx([0.35] * 4, abs=0.01)
    _, b = classes(odc.simulate("simu2", effect=0.16, **sizes))
    assert b.std(axis=1).tolist() == pytest.approx([0.51, 0.51, 0.35, 0.35], abs=0.01)


def test_simu3_changes_the_first_hundred_genes_of_a_real_matrix():
    real = pd.DataFrame(np.random.default_rng(0).normal(5, 0.2, (150, 1001)))
    real.iloc[:20] = 3.5
    real = real.rename(index="g{}".format, columns="s{}".format)
    study = odc.simulate("simu3", data=real, n_genes=125)
    a, b = classes(study)
    assert a.shape == b.shape == (125, 500)
    ratios = (a.std(axis=1) / b.std(axis=1)).to_numpy().reshape(5, 25).mean(axis=1)
    assert ratios == pytest.approx([1.3, 1.6, 1.25**0.5, 2**0.5, 1], abs=0.04)
    assert study.true_genes["gene"].tolist() == a.index[:100].tolist()


def test_default_runs_recover_the_demo():
    study = odc.simulate("demo", seed=3)
    pairs = odc.rank_pairs(study.values, "class", samples=study.samples).significant()
    genes = odc.rank_genes(study.values, "class", samples=study.samples).table
    for found, true in (
        (pairs_of(pairs), pairs_of(study.true_pairs)),
        (set(genes["gene"][genes["significant"]]), set(study.true_genes["gene"])),
    ):
        assert len(found & true) >= max(0.8 * len(true), 0.7 * len(found))


def test_the_command_writes_what_was_drawn_and_spares_other_files(tmp_path):
    assert CliRunner().invoke(main, "simulate demo -o out --seed 2").exit_code == 0
    saved = pd.read_csv(tmp_path / "out/expression.tsv", sep="\t", index_col=0).to_numpy()
    assert saved == pytest.approx(odc.simulate("demo", 2).values.to_numpy())
    (tmp_path / "out/samples.tsv").write_text("mine")
    assert CliRunner().invoke(main, "simulate clustering -o out").exit_code == 2
    assert (tmp_path / "out/samples.tsv").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("simu1 --rho 0.5", "Its parameters are: effect"),
        ("simu3", "data"),
        ("simu2 --n-genes 50", "--n-changed"),
        ("simu2 --n-genes 1000000", "at most 5,000"),
        ("clustering --rho 1.5", "--rho"),
    ],
)
def test_bad_parameters_are_refused(arguments, message):
    run = CliRunner().invoke(main, f"simulate {arguments} -o out")
    assert run.exit_code == 2 and message in run.output
