"""Exports, read back by other libraries."""

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from tests.report.study import NAMES, study


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_the_workbook_keeps_ids_as_text_and_numbers_as_numbers(run):
    odc.write_xlsx(run, "results.xlsx")
    book = pd.read_excel("results.xlsx", None, engine="calamine", dtype=object)
    assert {"summary", "hubs", "modules", "clustering", "enrichment"} <= set(book)
    for name, table in {"pairs": run.pairs.top(1000), "genes": run.genes.table}.items():
        read = book[name].infer_objects()
        pd.testing.assert_frame_equal(read, table.mask(table == ""), check_dtype=False, rtol=1e-12)
        assert set(NAMES) <= set(read.iloc[:, 0])


def test_graphml_holds_the_significant_pairs(run):
    odc.write_graphml(run, "network.graphml")
    graph, pairs = nx.read_graphml("network.graphml"), run.pairs.significant()
    assert graph.number_of_edges() == len(pairs) >= 6
    for row in pairs.to_dict("records"):
        assert graph.edges[row.pop("gene_a"), row.pop("gene_b")] == row
    assert graph.nodes[NAMES[0]]["n_pairs"] == graph.degree[NAMES[0]]


def test_graphml_falls_back_on_marked_candidates_and_has_no_nan():
    values, samples = study(planted=False)
    pairs = odc.rank_pairs(values, "class", samples=samples, null="normal", fdr=1e-6, top=12)
    odc.write_graphml(pairs, "network.graphml")
    edges = [columns for *_, columns in nx.read_graphml("network.graphml").edges(data=True)]
    assert len(edges) == 12 and not any(e["significant"] or "fdr" in e for e in edges)


def test_graphml_needs_pairs_and_ids_that_xml_can_hold(run):
    values, samples = study()
    odd = odc.rank_pairs(values.rename({"SEPT2": "SE\x01PT2"}), "class", samples=samples)
    with pytest.raises(odc.UserError, match="control character"):
        odc.write_graphml(odd, "network.graphml")
    with pytest.raises(odc.UserError, match="needs a pairs result"):
        odc.write_graphml(run.genes, "network.graphml")


def test_the_gene_table_joins_onto_var_by_id_and_can_be_saved(run):
    var = pd.DataFrame({"length": [3, 2, 1]}, ["SEPT2", "untested", "=A1"])
    adata = anndata.AnnData(np.zeros((2, 3)), var=var)
    joined = run.genes.join(adata.var)
    assert list(adata.var) == ["length"]
    adata.var = joined
    adata.write_h5ad("joined.h5ad")
    saved, table = anndata.read_h5ad("joined.h5ad").var, run.genes.table.set_index("gene")
    np.testing.assert_array_equal(saved["diffcorr_pvalue"], table["pvalue"].reindex(var.index))
    assert saved["diffcorr_significant"].isna().tolist() == [False, True, False]
