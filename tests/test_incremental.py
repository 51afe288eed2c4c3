"""Reruns compute only what is new, and are never answered from stale blocks."""

from pathlib import Path

import pandas as pd
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.stats.permutations import Permutations
from tests import plain


@pytest.fixture
def data():
    return plain.dataset(64, (20, 22))  # 4 runs of 16 genes make 10 blocks


def pairs(matrix, sheet, **keywords):
    keywords = {"method": "pearson", "block_size": 16} | keywords
    return odc.rank_pairs(matrix, "class", samples=sheet, **keywords)


def genes(matrix, sheet, **keywords):
    return odc.rank_genes(matrix, "class", samples=sheet, **{"permutations": 600} | keywords)


def blocks(result):
    return result.summary["blocks_computed"], result.summary["blocks_reused"]


def assert_equals_fresh(run, result, *data, **keywords):
    fresh = run(*data, **keywords, cache="fresh")
    pd.testing.assert_frame_equal(result.top(10**6), fresh.top(10**6))


@pytest.mark.parametrize("run", [pairs, genes])
def test_the_same_data_under_another_name_computes_nothing(run, data):
    matrix, sheet = data
    for name in ("one.tsv", "two.tsv"):
        matrix.to_csv(name, sep="\t")
    first = run("one.tsv", sheet, workers=2)
    written = {
        path: path.stat().st_ino for path in Path(".ooc-diffcorr").rglob("*") if path.is_file()
    }
    assert blocks(run("two.tsv", sheet, workers=2)) == (0, blocks(first)[0])
    assert {
        path: path.stat().st_ino for path in Path(".ooc-diffcorr").rglob("*") if path.is_file()
    } == written
    assert blocks(run(matrix, sheet, workers=1))[0] == 0


def test_another_level_top_or_null_reuses_every_block(data):
    assert blocks(pairs(*data)) == (20, 0)
    for change in ({"fdr": 0.1, "permutations": 50}, {"top": 1500}, {"null": "normal"}):
        result = pairs(*data, **change)
        assert blocks(result)[0] == 0
        assert_equals_fresh(pairs, result, *data, **change)


def test_more_pair_permutations_compute_only_the_new_ones(data, monkeypatch):
    pairs(*data, permutations=70)
    drawn, draw = set(), Permutations.draw
    monkeypatch.setattr(Permutations, "draw", lambda self, *run: drawn.add(run) or draw(self, *run))
    result = pairs(*data, permutations=120)
    assert drawn == {(70, 100), (100, 120)} and blocks(result) == (20, 20)
    assert_equals_fresh(pairs, result, *data, permutations=120)


def test_a_changed_gene_recomputes_only_its_blocks(data):
    matrix, sheet = data
    pairs(matrix, sheet)
    matrix.iloc[20, 3] += 1e-9
    assert blocks(pairs(matrix, sheet)) == (8, 12)
    matrix.iloc[20] = 1.0  # leaving it out must not shift the later blocks
    result = pairs(matrix, sheet)
    assert blocks(result) == (8, 12)
    assert_equals_fresh(pairs, result, matrix, sheet)


def test_appended_genes_recompute_only_their_blocks(data):
    matrix, sheet = data
    pairs(matrix[:48], sheet)
    result = pairs(matrix, sheet)
    assert blocks(result) == (8, 12)
    assert_equals_fresh(pairs, result, matrix, sheet)


@pytest.mark.parametrize("run", [pairs, genes])
def test_changed_labels_values_and_names_are_never_stale(run, data):
    matrix, sheet = data
    run(matrix, sheet)
    relabelled = sheet.assign(**{"class": sheet["class"].mask(sheet.index == "s19", "B")})
    assert blocks(run(matrix, relabelled))[1] == 0
    for changed in [
        (matrix, relabelled),
        (matrix.clip(upper=8), sheet),
        (matrix.rename(str.upper), sheet),
    ]:
        assert_equals_fresh(run, run(*changed), *changed)
    assert_equals_fresh(run, run(matrix, sheet, seed=1), matrix, sheet, seed=1)


@pytest.mark.parametrize("run", [pairs, genes])
def test_a_dry_run_reports_the_share_cached(run, data):
    plan = run(*data, dry_run=True)
    assert plan.share_cached == 0 and plan.n_tasks > 0 and plan.disk > 0 and plan.seconds > 0
    assert blocks(run(*data))[1] == 0
    assert run(*data, dry_run=True).share_cached == 1
    assert 0 < run(*data, dry_run=True, permutations=2000).share_cached < 1
