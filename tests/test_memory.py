"""The planner, and peak memory as measured against it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from tests import plain
from tests.disturbed import command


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


_SAY_PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
# Genes, samples, classes, and the command.
DEMANDING = {
    "many classes": (500, 1000, 100, "pairs --null=normal --top=100000"),
    "clustering of many classes": (
        *(500, 600, 60),
        "clustering --genes=all.txt --permutations=2 --k=2 --algorithm=hierarchical",
    ),
    "a large covariate": (40, 30_000, 2, "pairs --covariate=plate --permutations=2"),
    "a million cells": (20, 1_000_000, 2, "pairs --permutations=2"),
    "the gene test on many cells": (200, 100_000, 2, "genes --permutations=8"),
    "sets on many cells": (200, 100_000, 2, "sets --permutations=8"),
    "many significant pairs": (3000, 200, 2, "pairs --fdr=1"),
}


@pytest.mark.slow
@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux")
@pytest.mark.parametrize("case", DEMANDING)
def test_the_peak_stays_within_the_least_budget_that_is_accepted(case):
    n_genes, n_samples, n_classes, words = DEMANDING[case]
    number, genes = np.arange(n_samples), [f"g{row}" for row in range(n_genes)]
    sheet = pd.DataFrame({"class": number % n_classes, "plate": number // n_classes % 300})
    sheet = sheet.astype(str).radd("x").rename("s{}".format)
    values = np.random.default_rng(0).standard_normal((n_genes, n_samples), np.float32)
    odc.convert(values, "data.zarr", sheet, gene_ids=genes, sample_ids=sheet.index)
    Path("all.txt").write_text("\n".join(genes))
    words = [*words.split(), "data.zarr", "--by=class", "--workers=1", "-o", "out"]
    budget = 100
    for _ in range(4):  # each stage that plans may ask for more
        with command(*words, f"--memory={budget}MB", prelude=_SAY_PEAK) as child:
            output, errors = child.communicate(timeout=300)
        if not (asked := re.search(r"--memory (\d+)MB", errors)):
            break
        budget = int(asked[1])
    assert child.returncode == 0, errors
    assert int(re.search(r"VmHWM:\s+(\d+)", output)[1]) * 1024 <= budget * 1e6 < 2.5e9
