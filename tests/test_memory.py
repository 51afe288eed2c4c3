"""The planner. Measured peaks are in benchmarks/."""

import re

import pandas as pd
import pytest

import ooc_diffcorr as odc
from tests import plain


@pytest.mark.parametrize("rank", [odc.rank_pairs, odc.rank_genes])
def test_a_small_budget_is_refused_with_one_that_does(rank):
    matrix, sheet = plain.dataset(300, (40, 40))
    run = {"samples": sheet, "permutations": 300}
    with pytest.raises(odc.UserError, match="too little") as refusal:
        rank(matrix, "class", memory="100MB", **run)
    enough = re.search(r"memory='(\d+)MB", str(refusal.value))[1]
    with pytest.raises(odc.UserError, match="too little"):
        rank(matrix, "class", memory=f"{int(enough) - 10}MB", **run)
    tight = rank(matrix, "class", memory=f"{enough}MB", **run)
    pd.testing.assert_frame_equal(
        tight.top(50), rank(matrix, "class", cache="b", **run).top(50), rtol=1e-3
    )


@pytest.mark.parametrize(("rank", "module"), [(odc.rank_pairs, "pairs"), (odc.rank_genes, "genes")])
@pytest.mark.parametrize("gaps", [0, 0.02])
def test_samples_are_streamed_when_they_do_not_fit(rank, module, gaps, monkeypatch):
    matrix, sheet = plain.dataset(40, (700, 800), gaps=gaps)
    run = {"samples": sheet, "permutations": 40}
    whole = rank(matrix, "class", **run)
    # At a size that a test can afford, preparing needs more than any layout, so no budget does it.
    monkeypatch.setattr(
        f"ooc_diffcorr.{module}.layout.fit",
        lambda budget, layouts, cost: (next(one for one in layouts if one.slab < 1500), budget),
    )
    assert "by 1,024 samples" in str(rank(matrix, "class", dry_run=True, **run))
    pd.testing.assert_frame_equal(
        rank(matrix, "class", cache="b", **run).top(99), whole.top(99), rtol=1e-3
    )


def test_a_size_that_is_not_one():
    matrix, sheet = plain.dataset()
    with pytest.raises(odc.UserError, match="like 2GB"):
        odc.rank_pairs(matrix, "class", samples=sheet, memory="plenty")
