from pathlib import Path

import anndata
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import ooc_diffcorr as odc
from ooc_diffcorr.readers.entry import store_values

pytestmark = pytest.mark.filterwarnings("ignore:.*[Zz]arr")


def test_frames(frame, assert_holds):
    before = frame.copy()
    lazy = dd.from_pandas(frame.reset_index(), npartitions=3)
    for source in (frame, frame.reset_index(), frame.astype("Float64"), frame.astype(str), lazy):
        assert_holds(odc.read(source), frame)
    pd.testing.assert_frame_equal(frame, before)
    assert odc.read(frame.astype("f4")).store.dtype == np.float32
    faulty = frame.astype(object)
    faulty.loc["TP53", "S4"] = "low"
    with pytest.raises(odc.UserError, match="row 'TP53', column 'S4': 'low'"):
        odc.read(faulty)


@pytest.mark.parametrize("form", [np.array, da.from_array, sparse.csc_array, sparse.coo_matrix])
def test_arrays(form, counts, assert_holds):
    ids = {"gene_ids": counts.index, "sample_ids": counts.columns}
    assert_holds(odc.read(form(counts.to_numpy()), **ids), counts)
    assert_holds(odc.read(form(counts.to_numpy().T), orientation="samples-in-rows", **ids), counts)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata(form, counts, assert_holds):
    cells = pd.DataFrame({"kind": pd.Categorical(["01", "b", None, "b", "01"])}, counts.columns)
    data = anndata.AnnData(form(counts.T.to_numpy()), cells, pd.DataFrame(index=counts.index))
    data.layers["half"] = data.X / 3
    data.raw = data
    data = data[:, :4].copy()
    data.write_h5ad("cells.h5ad")
    data.write_zarr("cells.zarr")
    for source in (data, "cells.h5ad", "cells.zarr", anndata.read_h5ad("cells.h5ad", backed="r")):
        found = odc.read(source)
        assert_holds(found, counts[:4])
        assert found.store.dtype == (np.float64 if form is np.array else np.float32)
        assert found.samples["kind"].dropna().tolist() == ["01", "b", "b", "01"]
        assert_holds(odc.read(source, layer="raw"), counts)
        np.testing.assert_allclose(odc.read(source, layer="half").values(["g1"]), counts[1:2] / 3)
        with pytest.raises(odc.UserError, match="'X', 'half', 'raw'"):
            odc.read(source, layer="counts")
    assert_holds(odc.read(data[1:3]), counts.iloc[:4, 1:3])


def test_zarr_with_the_pickle_codec_is_refused(save):
    save('{"zarr_format": 2}', "cells/.zgroup")
    save('{"filters": [{"id": "pickle"}]}', "cells/X/.zarray")
    with pytest.raises(odc.UserError, match="pickled"):
        odc.read("cells")


def test_sparse_counts_too_large_for_float32_stay_exact():
    data = odc.read(sparse.csr_matrix([[0, 2**24 + 1]]))
    assert data.values(["0"]).iloc[0, 1] == 2**24 + 1


def test_10x(counts, save, assert_holds):
    save("".join(f"id\t{gene}\tGene Expression\n" for gene in counts.index), "run/features.tsv")
    io.mmwrite("run/matrix.mtx", sparse.coo_matrix(counts))
    with pytest.raises(odc.UserError, match=r"lacks barcodes\.tsv"):
        odc.read("run")
    save("\n".join(counts.columns), "run/barcodes.tsv")
    assert_holds(odc.read("run"), counts)
    save(Path("run/matrix.mtx").read_bytes()[:-12], "run/matrix.mtx")
    with pytest.raises(odc.UserError, match="truncated"):
        odc.read("run")
    save("%%MatrixMarket matrix coordinate integer general\n7 9000000 1\n", "run/matrix.mtx")
    with pytest.raises(odc.UserError, match="limit"):
        odc.read("run/matrix.mtx")


def test_htseq(counts, save, assert_holds):
    for at, (sample, column) in enumerate(counts.items()):
        rows = (column[::-1] if at else column).to_csv(sep="\t", header=False)
        save(rows + "__no_feature\t99\n", f"counts/{sample}.htseq.txt")
    save("sample\tclass\n", "counts/sheet.tsv")
    assert_holds(odc.read("counts"), counts)
    save("g0\t1\n", "counts/c9.txt")
    with pytest.raises(odc.UserError, match=r"c9\.txt.*differ in the genes"):
        odc.read("counts")


def test_pcl_and_series_matrix(save):
    pcl = 'UID\tNAME\tGWEIGHT\ta\tb\nEWEIGHT\t\t\t1\t1\nAID\t5" end\t1\t0.5\t\n'
    np.testing.assert_array_equal(odc.read(save(pcl)).values(["AID"]), [[0.5, np.nan]])
    series = (
        '!Series_title\t"x"\n!Sample_geo_accession\t"G1"\t"G2"\n'
        '!Sample_characteristics_ch1\t"sex: f"\t"state: ill"\n'
        '!Sample_characteristics_ch1\t"state: well"\t""\n'
        '!series_matrix_table_begin\n"ID_REF"\t"G2"\t"G1"\n"p"\t1\t2\n!series_matrix_table_end\n'
    )
    assert odc.read(save(series)).samples["state"].to_dict() == {"G2": "ill", "G1": "well"}


@pytest.mark.parametrize(
    ("how", "first"), [("mean", [3, 8]), ("sum", [6, 8]), ("max-mean", [5, 8])]
)
def test_repeated_genes(how, first, assert_holds):
    frame = pd.DataFrame([[1, np.nan], [2, 2], [5, 8]], ["A", "A.1", "A"], ["s", "t"])
    kept = odc.read(frame)
    assert_holds(kept, frame.set_axis(["A", "A.1", "A.2"]))
    assert list(kept.symbols) == list(frame.index) and "made distinct" in kept.notes[0]
    for source in (frame, kept):
        collapsed = odc.read(source, duplicates=how)
        assert_holds(collapsed, pd.DataFrame([first, [2, 2]], ["A", "A.1"], ["s", "t"]))
        assert len(collapsed.notes) == 1 and how in collapsed.notes[0]


def test_dataset(frame, assert_holds):
    data = odc.read(frame.rename(index={"NA": "<script>"}))
    assert "<script>" not in data._repr_html_() and "6 genes x 5 samples" in repr(data)
    np.testing.assert_array_equal(data.values(["TP53", "1e5"]), frame.loc[["TP53", "1e5"]])
    with pytest.raises(odc.UserError, match="no gene 'XIST'"):
        data.values(["XIST"])
    filled = frame.fillna(0)
    assert_holds(store_values(filled.to_numpy(), odc.read(frame), None), filled)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("place", ["counts", "raw"])
def test_counts_are_preferred_to_a_normalised_x(place, form, counts, assert_holds):
    logs = np.log1p(counts)
    data = anndata.AnnData(counts.T)
    data.X = form(data.X)
    if place == "raw":
        data.raw = data.copy()
    else:
        data.layers[place] = data.X.copy()
    data.layers["log_counts"] = data.X = form(logs.T.to_numpy())
    data.write_h5ad("cells.h5ad")
    for source in (data, "cells.h5ad"):
        found = odc.read(source)
        assert_holds(found, counts)
        assert place in found.notes[0] and "--layer X" in found.notes[0]
        for declined in (odc.read(source, layer="X"), odc.read(source, prefer_counts=False)):
            assert_holds(declined, logs)
            assert declined.notes == ()


def test_x_is_read_if_it_holds_counts_or_nothing_else_does(counts, assert_holds):
    for x, other in ((counts, counts * 2), (counts / 3, counts / 7)):
        assert_holds(odc.read(anndata.AnnData(x.T, layers={"counts": other.T})), x)
