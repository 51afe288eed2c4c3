"""What release 0.1.0 wrote opens whole. The files here were written by it, and are never remade."""

import json
from pathlib import Path

import pandas as pd
import pytest

import ooc_diffcorr as odc
from tests import plain

HERE = Path(__file__).parent
RUN = HERE / "run-1"


def test_store_format_1():
    data = odc.read(HERE / "store-1.zarr")
    data.store.verify()
    matrix = pd.read_csv(HERE / "matrix.tsv", sep="\t", index_col=0, float_precision="round_trip")
    assert data.symbols.tolist() == matrix.index.tolist() and data.genes[1] == "SEPT2.1"
    assert (data.values(data.genes).to_numpy() == matrix.to_numpy()).all()
    sheet = pd.read_csv(HERE / "samples.tsv", sep="\t", index_col=0)
    assert data.samples["class"].to_dict() == sheet["class"].to_dict()


def test_a_store_of_format_1_gives_the_released_statistics():
    found = odc.rank_pairs(HERE / "store-1.zarr", "class", method="pearson", transform="none")
    saved = pd.read_parquet(RUN / "pairs/pairs.parquet")
    columns = ["gene_a", "gene_b", "r_A", "r_B", "statistic", "pvalue", "qvalue"]
    plain.assert_same_pairs(found.top(len(saved)), saved[columns])


@pytest.mark.parametrize("kind", ["pairs", "genes", "clustering", "enrichment"])
def test_result_format_1(kind):
    saved = pd.read_parquet(RUN / kind / f"{kind}.parquet")
    summary = json.loads((RUN / kind / "summary.json").read_text())
    for result in (odc.read_result(RUN).parts[kind], odc.read_result(RUN / kind)):
        table = result.table.compute() if kind == "pairs" else result.table
        pd.testing.assert_frame_equal(table[saved.columns], saved, check_dtype=False)
        assert result.summary | summary == result.summary
        assert str(summary["n_genes"]) in repr(result)


def test_a_run_of_format_1_can_be_reported_and_saved_again():
    run = odc.read_result(RUN)
    run.write("again")
    odc.write_xlsx(run, "tables.xlsx")
    odc.write_graphml(run, "network.graphml")
    assert "SEPT2" in Path("again/report.html").read_text(encoding="utf-8")
    for path in RUN.glob("*/*.parquet"):
        saved = pd.read_parquet(path)
        again = pd.read_parquet(Path("again", *path.parts[-2:]))
        pd.testing.assert_frame_equal(again[saved.columns], saved, check_dtype=False)
