import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.studies.calibration_scenarios import SCENARIOS, Pool
from tests import plain
from tests.disturbed import cli


@pytest.mark.parametrize("name", ["golub", "dlbcl_alizadeh"])
def test_shuffled_labels_rarely_give_a_pair_by_default(shared, name):
    table = odc.calibrate(
        shared / f"data/{name}.tsv.gz",
        "class",
        samples=shared / f"data/{name}.samples.tsv",
        replicates=50,
        n_genes=300,
        scenarios=["shuffled"],
        tests=["pairs"],
        workers=1,
    )
    alarms = table.set_index("form")["false_alarms"]
    assert alarms["default"] <= 0.14 < alarms["published"]


def test_only_flips_change_correlations():
    values = np.random.default_rng(0).normal(size=(60, 30))
    before = np.corrcoef(values[:, 14:])
    for name in ("shifts", "variances", "flips"):
        trial = SCENARIOS[name].plant(
            Pool(values, values.copy(), (14, 16)), np.random.default_rng(1)
        )
        sign = np.where(np.isin(np.arange(60), trial.flipped), -1, 1)
        assert (sign < 0).sum() == 3 * (name == "flips") and (trial.values != values).any()
        after = np.corrcoef(trial.values[:, 14:])
        np.testing.assert_allclose(after, before * np.outer(sign, sign), atol=1e-12)


def test_counts_get_the_scenarios_that_need_them():
    rng = np.random.default_rng(0)
    logs = 3 + rng.normal(size=(40, 1)) * rng.normal(size=48) / 2
    matrix, sheet = plain.frames(1.0 * rng.poisson(np.exp(logs)), np.repeat([0, 1], 24))
    options = {"samples": sheet, "replicates": 1, "tests": "pairs", "forms": "default"}
    table = odc.calibrate(matrix, "class", **options).set_index("scenario")
    assert set(SCENARIOS) - set(table.index) == {"donors"}
    assert table.loc["decoupled", "mean_true"] > 10 > table["mean_false"].max()
    with pytest.raises(odc.UserError, match="'depth' needs counts"):
        odc.calibrate(matrix + 0.5, "class", scenarios="depth", transform="log2", **options)


def test_the_command_finds_planted_flips():
    matrix, sheet = plain.dataset(n_genes=40, sizes=(30, 30), flipped=0)
    matrix.to_csv("matrix.csv")
    sheet.to_csv("sheet.csv")
    words = "reproduce calibration matrix.csv --samples sheet.csv --by class --replicates 1 -o out"
    assert cli(*words.split()).exit_code == 0
    table = pd.read_csv("out/calibration.tsv", sep="\t").set_index(["scenario", "test", "form"])
    assert len(table) == 9 * 4
    assert table.loc[("flips", "pairs", "default"), "power"] > 0.5
    assert table.xs("shuffled")["mean_true"].eq(0).all()
