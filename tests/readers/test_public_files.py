"""Real downloads, against pandas, SciPy and anndata told exactly how each is laid out."""

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import mmread
from scipy.sparse import csc_array

import ooc_diffcorr as odc

# File: genes, samples, and the lines to skip. The samples are the last columns.
TABLES = {
    "dlbcl_alizadeh.tsv.gz": (4026, 47, 0),
    "dlbcl_alizadeh_knn10.tsv.gz": (4026, 47, 0),
    "leukemia500.tsv.gz": (500, 158, 0),
    "golub.tsv.gz": (3051, 38, 0),
    "khan_srbct.tsv.gz": (2308, 63, 0),
    "pickrell_counts.tsv.gz": (38415, 69, 0),
    "formats/GSE7621_series_matrix.txt.gz": (54339, 25, 68),
    "formats/Leukemia_hgu95av2.gct": (12564, 48, 2),
    "formats/p100_v1.3.gct": (96, 96, [0, 1, *range(3, 22)]),
    "formats/spellman.cdt": (97, 60, [1]),
    "formats/cyano.txt": (90, 5, 0),
    "formats/featureCounts.txt": (1378, 6, 1),
    "formats/pasilla_gene_counts.tsv": (14599, 7, 0),
    "formats/pbmc_raw.txt": (230, 80, 0),
    "formats/golub200_R_write.table.tsv": (200, 38, 0),
}


def everything(data):
    return data.store.read(np.arange(data.store.n_genes))


@pytest.mark.filterwarnings("ignore:The .float_precision")
@pytest.mark.parametrize("name", TABLES)
def test_tables(name, shared):
    n_genes, n_samples, skip = TABLES[name]
    path = shared / "data" / name
    table = pd.read_csv(path, sep="\t", skiprows=skip, nrows=n_genes, float_precision="round_trip")
    data = odc.read(path)
    assert data.shape == (n_genes, n_samples)
    assert list(data.samples.index) == [name.strip() for name in table.columns[-n_samples:]]
    np.testing.assert_array_equal(everything(data), table.iloc[:, -n_samples:].to_numpy(float))


def test_the_four_r_exports_agree(shared):
    found = [odc.read(path) for path in (shared / "data/formats").glob("golub200_R_write.*")]
    assert len(found) == 4
    assert len({(d.store.digest, *d.genes, *d.samples.index) for d in found}) == 1


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pandas")
def test_workbook(shared, assert_holds):
    path = shared / "data/formats/cbeijerinckii_counts.xlsx"
    assert_holds(odc.read(path), pd.read_excel(path, index_col=0, engine="calamine"))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["pbmc68k_reduced.h5ad", "pbmc68k_sparse.h5ad"])
def test_h5ad(name, shared, assert_holds):
    data = odc.read(shared / "data" / name)
    assert_holds(data, anndata.read_h5ad(shared / "data" / name).to_df().T)
    assert (data.samples["bulk_labels"] == "Dendritic").sum() == 240


@pytest.mark.parametrize(
    ("name", "n_genes"), [("10x_v2_pbmc/matrix.mtx", 240), ("10x_v3_tiny/matrix.mtx.gz", 3)]
)
def test_10x(name, n_genes, shared):
    path = shared / "data/formats" / name
    np.testing.assert_array_equal(
        everything(odc.read(path.parent)), mmread(path, spmatrix=False).toarray()[:n_genes]
    )


def test_sample_tables_and_refusals(shared):
    folder = shared / "data/formats"
    classes = odc.read(folder / "Leukemia_hgu95av2.gct", folder / "Leukemia.cls").samples["class"]
    assert list(classes) == [sample[:3] for sample in classes.index]
    series = odc.read(folder / "GSE7621_series_matrix.txt.gz")
    assert sorted(series.samples["characteristics_ch1"].value_counts()) == [9, 16]
    by_name = odc.read(folder / "featureCounts.txt", pd.Series({"HBR_1": "brain"}))
    assert by_name.samples["class"].iloc[0] == "brain"
    with pytest.raises(odc.UserError, match="no data rows"):
        odc.read(folder / "GSE52778_series_matrix.txt")
    with pytest.raises(odc.UserError, match=r"'treated1fb'.*'untreated1'"):
        odc.read(folder / "pasilla_gene_counts.tsv", folder / "pasilla_sample_annotation.csv")


def test_cell_ranger_h5(shared):
    path = shared / "data/formats/10x_v3_filtered.h5"
    with h5py.File(path) as root:
        parts = [root["matrix"][name][:] for name in ("data", "indices", "indptr", "shape")]
    expected = csc_array(tuple(parts[:3]), tuple(parts[3])).toarray()
    np.testing.assert_array_equal(everything(odc.read(path)), expected)
