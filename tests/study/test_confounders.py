"""Columns that may explain a finding are named, with a flag that works. Others are not."""

import re
import shlex
import warnings

import numpy as np
import pytest

import ooc_diffcorr as odc
from tests import plain
from tests.disturbed import cli

LABELS = np.repeat([0, 1], 60)


def study(column, effects=(1.5, 1.5), seed=0, name="lineage"):
    """Independent genes, but for the column's effect in each class."""
    rng = np.random.default_rng(seed)
    loadings = rng.normal(size=(60, 1)) * np.array(effects)[LABELS]
    values = rng.normal(size=(60, 120)) + loadings * column
    idle = {"sex": rng.choice(["F", "M"], 120), "age": rng.uniform(20, 80, 120)}
    return plain.frames(values, LABELS, **{name: column}, **idle, copy=LABELS + 7)


def doubts(matrix, sheet, **options):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        odc.rank_pairs(matrix, "class", samples=sheet, dry_run=True, **options)
    return [str(one.message) for one in said if one.category is odc.DesignWarning]


UNEVEN = np.r_[np.arange(60) < 30, np.arange(60) < 3] * 1
EVEN = np.arange(120) % 2
WIDER = np.cos(np.arange(120)) * np.array([0.2, 1.5])[LABELS]


@pytest.mark.parametrize(
    ("column", "effects", "why"),
    [
        (UNEVEN, (2, 2), "makes up 95% of B but 50% of A|makes up 50% of A but 5% of B"),
        (EVEN, (2, 0), "moves genes differently"),
        (WIDER, (1.5, 1.5), "values differ between the classes"),
    ],
)
def test_the_flag_that_is_offered_removes_the_findings(column, effects, why):
    matrix, sheet = study(column, effects, name="cell type")
    matrix.to_csv("m.csv")
    sheet.to_csv("s.csv")
    words = ["pairs", "m.csv", "--samples=s.csv", "--by=class", "-o", "out"]
    assert "Warning: 'cell type' may be a confounder" in cli(*words).stderr
    result = odc.read_result("out")
    (doubt,) = result.doubts
    assert re.search(why, doubt) and repr(result).startswith(doubt)
    assert result.summary["n_significant"] > 20
    assert cli(*words, *shlex.split(re.search(r"--covariate '[^']+'", doubt)[0])).stderr == ""
    assert odc.read_result("out").summary["n_significant"] <= 1


def test_quiet_when_there_is_nothing_to_say():
    said = [doubts(*study(EVEN, seed=seed)) for seed in range(10)]
    said += [doubts(*study(UNEVEN, (0, 0), seed)) for seed in range(10)]
    assert sum(map(len, said)) <= 1
    assert doubts(*study(UNEVEN), strata="lineage") == []


def test_a_batch_that_is_the_class():
    (doubt,) = doubts(*study(LABELS, name="batch"))
    assert "cannot be told from theirs" in doubt


def test_cell_types_in_kang(shared):
    with pytest.warns(odc.DesignWarning, match="--covariate cluster_id"):
        odc.rank_pairs(shared / "data/kang_muscat.h5ad", "group_id", unit="none", dry_run=True)
