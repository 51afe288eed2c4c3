import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.studies.calibration_scenarios import make_trial
from tests import plain
from tests.disturbed import cli


@pytest.mark.parametrize("name", ["golub", "dlbcl_alizadeh"])
def test_shuffled_labels_rarely_give_a_pair_by_default(shared, name):
    table = odc.calibrate(
        shared / f"data/{name}.tsv.gz",
        "class",
        samples=shared / f"data/{name}.samples.tsv",
        replicates=100,
        n_genes=400,
        scenarios=["shuffled"],
        tests=["pairs"],
        workers=1,
    )
    alarms = table.set_index("form")["false_alarms"]
    assert alarms["default"] <= 0.12 < alarms["published"]


def test_only_flips_change_correlations():
    pool = np.random.default_rng(0).normal(size=(60, 30))

    def correlations(name):
        trial = make_trial(name, pool, np.array([14, 16]), 60, np.random.default_rng(1))
        return trial, np.corrcoef(trial.values.iloc[:, 14:])

    before = correlations("shuffled")[1]
    for name in ("shifts", "variances", "flips"):
        trial, after = correlations(name)
        sign = np.where(trial.values.index.isin(trial.flipped), -1, 1)
        assert (sign < 0).sum() == 3 * (name == "flips")
        np.testing.assert_allclose(after, before * np.outer(sign, sign), atol=1e-12)


def test_the_command_finds_planted_flips():
    matrix, sheet = plain.dataset(n_genes=40, sizes=(30, 30), flipped=0)
    matrix.to_csv("matrix.csv")
    sheet.to_csv("sheet.csv")
    words = "reproduce calibration matrix.csv --samples sheet.csv --by class --replicates 2 -o out"
    assert cli(*words.split()).exit_code == 0
    table = pd.read_csv("out/calibration.tsv", sep="\t").set_index(["scenario", "test", "form"])
    assert len(table) == 16
    assert table.loc[("flips", "pairs", "default"), "power"] > 0.5
    assert table.xs("shuffled")["mean_true"].eq(0).all()
