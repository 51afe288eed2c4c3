"""Cell Ranger, loom, archives, SOFT and folders with a file for each sample."""

import shutil
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import ooc_diffcorr as odc

pytestmark = pytest.mark.filterwarnings("ignore:.*[Zz]arr")


def write_cell_ranger(group, counts, names):
    matrix = sparse.csc_array(counts.to_numpy())
    for part in ("data", "indices", "indptr", "shape"):
        group[part] = getattr(matrix, part)
    group["barcodes"], group[names] = counts.columns.to_numpy("S"), counts.index.to_numpy("S")


def test_cell_ranger_h5(counts, assert_holds, monkeypatch):
    monkeypatch.setattr("ooc_diffcorr.matrix.store_format._MAX_WIDTH", 2)  # several slabs
    with h5py.File("v3.h5", "w") as root:
        write_cell_ranger(root.create_group("matrix"), counts, "features/name")
        root["matrix/features/feature_type"] = [b"Antibody Capture"] + [b"Gene Expression"] * 6
    assert_holds(odc.read("v3.h5"), counts[1:])
    with h5py.File("v2.h5", "w") as root:
        write_cell_ranger(root.create_group("hg19"), counts, "gene_names")
        write_cell_ranger(root.create_group("mm10"), counts * 2, "gene_names")
    assert_holds(odc.read("v2.h5", layer="mm10"), counts * 2)
    with pytest.raises(odc.UserError, match="'hg19', 'mm10'"):
        odc.read("v2.h5")
    with h5py.File("v3.h5", "a") as root:
        root["matrix/indices"][0] = 10**9
    with pytest.raises(odc.UserError, match="damaged"):
        odc.read("v3.h5")


def test_loom(counts, assert_holds):
    with h5py.File("cells.loom", "w") as root:
        root["matrix"], root["layers/spliced"] = counts.to_numpy(), counts.to_numpy() * 2
        root["row_attrs/Gene"] = list(counts.index)
        root["col_attrs/CellID"] = counts.columns.to_numpy("S")
        root["col_attrs/Cluster"], root["col_attrs/umap"] = [1, 2, 1, 2, 1], np.zeros((5, 2))
    data = odc.read("cells.loom")
    assert_holds(data, counts)
    assert data.samples.to_dict("list") == {"Cluster": list("12121")}
    assert_holds(odc.read("cells.loom", layer="spliced"), counts * 2)
    h5py.File("other.h5", "w").close()
    with pytest.raises(odc.UserError, match="not AnnData, loom or a Cell Ranger"):
        odc.read("other.h5")


def test_zipped_folders_and_files(counts, save, assert_holds):
    anndata.AnnData(counts.T).write_zarr("cells.zarr")
    odc.convert(counts, "store.zarr")
    save(counts.to_csv(), "one/m.csv")
    for sample, column in counts.items():
        save(column.to_csv(sep="\t", header=False), f"many/{sample}.txt")
    for name in ("cells.zarr", "store.zarr", "one", "many"):
        for root, inside in ((name, "."), (".", name)):
            assert_holds(odc.read(shutil.make_archive("packed", "zip", root, inside)), counts)
    save("g0\t1\n", "many/c9.txt")
    with pytest.raises(odc.UserError, match=r"packed\.zip/c9\.txt"):
        odc.read(shutil.make_archive("packed", "zip", "many"))


def test_soft_dataset(counts, save, assert_holds):
    counts.columns = [f"GSM{at}" for at in range(5)]
    table = counts.assign(GI=7).rename_axis("ID_REF")
    table.insert(0, "IDENTIFIER", "x")
    subset = (
        "^SUBSET = {0}\n!subset_description = {0}\n!subset_sample_id = {1}\n!subset_type = state\n"
    )
    content = (
        "^DATABASE = Geo\n"
        + subset.format("ill", "GSM0,GSM3")
        + subset.format("well", "GSM1,GSM2,GSM4")
        + "#ID_REF = probe\n!dataset_table_begin\n"
        + table.to_csv(sep="\t")
    )
    data = odc.read(save(content + "!dataset_table_end\n"))
    assert_holds(data, counts)
    assert list(data.samples["state"]) == ["ill", "well", "well", "ill", "well"]
    with pytest.raises(odc.UserError, match="truncated"):
        odc.read(save(content))


def test_soft_family(counts, save, assert_holds):
    content = "^SERIES = GSE0\n!platform_table_begin\nID\tGB\ng0\tx\n!platform_table_end\n"
    for at, (sample, column) in enumerate(counts.items()):
        table = column[:: -1 if at else 1].to_frame("VALUE").assign(CALL="P").rename_axis("ID_REF")
        content += (
            f"^SAMPLE = {sample}\n!Sample_characteristics_ch1 = dose: {at}\n!sample_table_begin\n"
            + table.to_csv(sep="\t")
            + "!sample_table_end\n"
        )
    data = odc.read(save(content))
    assert_holds(data, counts)
    assert data.samples.to_dict("list") == {"dose": list("01234")}
    with pytest.raises(odc.UserError, match="supplementary"):
        odc.read(save("^SERIES = GSE0\n^SAMPLE = GSM1\n!Sample_title = x\n"))


def rows(template, column):
    return "".join(template.format(gene, count) + "\n" for gene, count in column.items())


STAR = "N_unmapped\t9\t9\t9\nN_multimapping\t9\t9\t9\nN_noFeature\t9\t9\t9\nN_ambiguous\t9\t9\t9\n"
GDC = (
    "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\tstranded_first\t"
    "tpm_unstranded\nN_unmapped\t\t\t9\t9\t\n"
)
# File name, header, row, and the column that the notes name.
PROGRAMS = {
    "STAR": ("{}_ReadsPerGene.out.tab", STAR, "{}\t{}\t3\t4", "'unstranded'"),
    "STAR in folders": ("{}/ReadsPerGene.out.tab", STAR, "{}\t{}\t3\t4", "'unstranded'"),
    "GDC": ("{}/x.star_gene_counts.tsv", GDC, "{}\tA\tcoding\t{}\t3\t0.5", "'unstranded'"),
    "RSEM": (
        "{}.genes.results",
        "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n",
        "{}\tt1,t2\t9\t8.5\t{}.00\t0.5\t0.2",
        "'expected_count'",
    ),
    "salmon": (
        "{}/quant.genes.sf",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\n",
        "{}\t9\t8.5\t0.5\t{}.000",
        "'NumReads'",
    ),
    "kallisto": (
        "{}/abundance.tsv",
        "target_id\tlength\teff_length\test_counts\ttpm\n",
        "{}\t9\t8.5\t{}\t0.5",
        "'est_counts'",
    ),
    "HTSeq with a header": ("{}.tsv", "feature\tcount\n", "{}\t{}", "number 2"),
    "HTSeq with attributes": ("{}.counts", "\t\t\tx.bam\n", "{}\tA\tcoding\t{}", "number 4"),
    "HTSeq as CSV": ("{}.csv", "", "{},{}", "number 2"),
    "featureCounts": (
        "{}.featureCounts.txt",
        "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tx.bam\n",
        "{}\t1\t5\t9\t+\t4\t{}",
        "number 7",
    ),
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_file_for_each_sample(program, counts, save, assert_holds):
    name, header, row, used = PROGRAMS[program]
    for sample, column in counts.items():
        save(header + rows(row, column), f"in/{name.format(sample)}")
    save("sample,dose\n" + rows("{},{}", counts.loc["g0"]), "in/sheet.csv")
    save("chr1\t10\t20\t1\t1\t0\t5\t0\t30\n", "in/c0/SJ.out.tab")
    save("Name\tLength\tEffectiveLength\tTPM\tNumReads\nt\t1\t1\t1\t1\n", "in/c0/quant.sf")
    data = odc.read("in", "in/sheet.csv")
    assert_holds(data, counts)
    assert any(used in note for note in data.notes)
    Path("in", name.format("c3")).write_text("")
    with pytest.raises(odc.UserError, match=r"c3.*is empty"):
        odc.read("in")


def test_another_column_and_the_sheets_choice_of_ids(counts, save, assert_holds):
    for sample, column in counts.items():
        save(STAR + rows("{0}\t1\t2\t{1}", column), f"in/{sample}/id_{sample}.ReadsPerGene.out.tab")
    assert_holds(odc.read("in", layer="reverse"), counts.add_prefix("id_"))
    assert_holds(odc.read("in", pd.Series("a", counts.columns), layer="reverse"), counts)
    with pytest.raises(odc.UserError, match="'unstranded', 'forward', 'reverse'"):
        odc.read("in", layer="TPM")


def ten_x(save, entries, kind="integer", count=2):
    save("E1\tg1\nE2\tg2\n", "run/features.tsv")
    save("b1\nb2\n", "run/barcodes.tsv")
    banner = f"%%MatrixMarket matrix coordinate {kind} general\n%\n2 2 {count}\n"
    return save(banner + entries, "run/matrix.mtx")


@pytest.mark.parametrize("entries", ["1 1 1.5\n2 2 2e+05\n", " 1\t1  1.5 \r\n\r\n2 2 200000"])
def test_matrix_market_values_are_read_whatever_the_header_says(entries, save):
    values = odc.read(ten_x(save, entries)).values(["g1", "g2"])
    np.testing.assert_array_equal(values, [[1.5, 0], [0, 2e5]])
    values = odc.read(ten_x(save, "1 2\n2 2\n", "pattern")).values(["g1", "g2"])
    np.testing.assert_array_equal(values, [[0, 1], [0, 1]])


@pytest.mark.parametrize(
    "last", ["2 2 1,5", "2 2 7x", "2 2", "2 2 1 1", "2 3 1", "0 2 1", "2.5 2 1", ""]
)
def test_faulty_matrix_market_entries_are_refused(last, save):
    with pytest.raises(odc.UserError, match="truncated or damaged"):
        odc.read(ten_x(save, f"1 1 1\n{last}\n"))
