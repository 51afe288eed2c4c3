"""A result keeps its own rows, whatever happens to its folder, its cache or its cluster."""

import pickle
import shutil

import pandas as pd
import pytest

import ooc_diffcorr as odc
from tests import plain


def pairs(**options):
    matrix, sheet = plain.dataset()
    return odc.rank_pairs(matrix, "class", samples=sheet, **options)


def test_an_open_result_never_reads_a_later_table():
    mine = pairs()
    mine.write("out")
    opened, rows = odc.read_result("out"), mine.top(99)
    pairs(seed=1).write("out")
    pd.testing.assert_frame_equal(mine.top(99), rows)  # from the cache
    uses = [opened.top, lambda: opened.table.compute(), lambda: opened.partners("g0")]
    for use in [*uses, lambda: opened.write("backup"), lambda: opened.write("out")]:
        with pytest.raises(odc.UserError, match="another analysis has replaced it"):
            use()
    assert odc.read_result("out").summary["parameters"]["seed"] == 1


@pytest.mark.parametrize("in_a_run", [False, True])
def test_a_written_result_needs_no_cache(in_a_run):
    result = pairs()
    rows = result.top(99)
    (odc.RunResult(pairs=result) if in_a_run else result).write("out")
    shutil.rmtree(".ooc-diffcorr")
    pd.testing.assert_frame_equal(result.top(99), rows)
    result.write("again")
    pd.testing.assert_frame_equal(odc.read_result("again").values, result.values)


def test_a_run_from_a_cluster_can_be_pickled():
    from distributed import Client

    matrix, sheet = plain.dataset()
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    quick = {"gene_permutations": 600, "clustering_permutations": 19, "k": 2}
    with Client(n_workers=1, threads_per_worker=1, processes=False, **loopback) as client:
        run = odc.run(matrix, "class", samples=sheet, cluster=client, **quick)
    copy = pickle.loads(pickle.dumps(run))
    assert repr(copy) == repr(run)
    pd.testing.assert_frame_equal(copy.pairs.values, run.pairs.values)


def test_line_breaks_in_ids_do_not_split_rows():
    matrix, sheet = plain.dataset(5)
    matrix.index = ["a\rb", "c\nd", "e\tf", 'g"h', "i\r\nj"]
    odc.rank_pairs(matrix, "class", samples=sheet).write("out")
    saved, exact = pd.read_csv("out/pairs.tsv", sep="\t"), pd.read_parquet("out/pairs.parquet")
    assert saved["gene_a"].tolist() == exact["gene_a"].tolist() and len(saved) == 10
