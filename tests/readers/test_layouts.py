"""Tables as portals and pipelines write them, with and without a sheet to find the samples."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import ooc_diffcorr as odc
from ooc_diffcorr.matrix.sheet import require_column


@pytest.fixture
def matrix():
    values = np.random.default_rng(0).integers(1, 3000, (12, 6)).astype(float)
    genes = pd.Index([f"g{at}" for at in range(12)], name="gene")
    return pd.DataFrame(values, genes, [f"S{at}" for at in range(6)])


@pytest.fixture
def sheet(matrix):
    return pd.Series(list("aaabbb"), matrix.columns)


def with_second_header(matrix, row):
    header, body = matrix.rename_axis("Hybridization REF").to_csv(sep="\t").split("\n", 1)
    return "\n".join([header, "\t".join(row), body])


def in_front(matrix, **columns):
    return pd.DataFrame(columns).join(matrix.reset_index(drop=True))


LAYOUTS = {
    "units": lambda m: with_second_header(m, ["gene_id"] + ["normalized_count"] * 6),
    "classes": lambda m: with_second_header(m, ["class", *"aaabbb"]),
    "bed": lambda m: (
        "#"
        + in_front(m, chr="chr1", start=range(12), end=99, gene_id=m.index).to_csv(
            sep="\t", index=False
        )
    ),
    "ids last": lambda m: m.assign(type="coding", gene_id=m.index).to_csv(index=False),
    "kind first": lambda m: in_front(m, kind="coding", symbol=m.index).to_csv(index=False),
    "gct row numbers": lambda m: (
        "#1.3\n12\t6\t2\t0\n"
        + in_front(m, Name=m.index, Description="x").rename_axis("id").to_csv(sep="\t")
    ),
    "sums with no id": lambda m: m.to_csv() + ",1,2,3,4,5,6\n",
}


@pytest.mark.parametrize("with_sheet", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout, with_sheet, matrix, sheet, save, assert_holds):
    assert_holds(odc.read(save(LAYOUTS[layout](matrix)), sheet if with_sheet else None), matrix)


def sources(table):
    table.to_csv("m.tsv", sep="\t")
    table.to_excel("m.xlsx", engine="xlsxwriter")
    return ["m.tsv", "m.xlsx", table]


def test_unlisted_columns_are_ignored_whatever_they_hold(matrix, sheet, assert_holds):
    junk = pd.DataFrame(
        {"Peptides": ["4;2"] + ["3"] * 11, "Score": 0.5, "Ratio": np.inf, "": 1}, matrix.index
    )
    table = pd.concat([junk, matrix.iloc[:, :3], junk, matrix.iloc[:, 3:], junk[["Score"]]], axis=1)
    for source in sources(table):
        for data in (odc.read(source, sheet), odc.convert(source, "out.zarr", sheet)):
            assert_holds(data, matrix)
            assert data.store.is_counts and "does not list were ignored (7)" in data.notes[0]


def test_a_listed_column_is_a_sample_whatever_it_is_called(matrix, sheet, assert_holds):
    names = {"S0": "Start", "S5": "End"}
    matrix = matrix.rename(columns=names)
    for source in sources(matrix):
        assert_holds(odc.read(source, sheet.rename(names)), matrix)
    with pytest.raises(odc.UserError, match="column 'S1': 'low' is not a number"):
        odc.read(matrix.assign(S1="low"), sheet)


def test_the_cache_keeps_apart_what_sheets_chose(matrix, sheet, assert_holds):
    for source in sources(matrix):
        for part in (slice(0, 3), slice(3, 6), slice(0, 6)):
            assert_holds(odc.read(source, sheet.iloc[part]), matrix.iloc[:, part])
        relabelled = odc.read(source, sheet.str.upper())
        assert relabelled.store.url == odc.read(source).store.url


def test_convert_keeps_unlisted_samples(matrix, sheet, assert_holds):
    odc.convert(matrix, "out.zarr", sheet.iloc[:4])
    assert_holds(odc.read("out.zarr", sheet), matrix)


def test_blank_symbols_are_named_by_the_next_ids(matrix, assert_holds):
    symbols = ["", *matrix.index[1:-1], ""]
    table = in_front(matrix, Hugo_Symbol=symbols, Entrez_Gene_Id=[*map(str, range(100, 111)), ""])
    for source in sources(table.set_index("Hugo_Symbol")):
        data = odc.read(source)
        assert_holds(data, matrix[:-1].rename(index={"g0": "100"}))
        assert "named by 'Entrez_Gene_Id' (1)" in data.notes[1] and "skipped (1)" in data.notes[2]


def test_symbols_are_the_ids_however_many_of_the_first_are_blank(save):
    rows = "".join(f",{at},1,2\n" for at in range(300))
    data = odc.read(save(f"Hugo_Symbol,Entrez_Gene_Id,a,b\n{rows}TP53,7157,3,4\n"))
    assert list(data.genes[-2:]) == ["299", "TP53"]


def test_sample_ids_in_a_later_column_and_far_down(assert_holds):
    values = np.random.default_rng(0).normal(size=(300, 8)).round(3)
    models = [f"ACH-{at}" for at in range(300)]
    wide = pd.DataFrame(values, models, [f"G{at} ({at})" for at in range(8)])
    table = in_front(wide, Run=[f"CDS-{at}" for at in range(300)], ModelID=models, Default="Yes")
    # Its second column has gene names, which must not be taken for the samples.
    sheet = pd.DataFrame({"driver": list(wide.columns[:2]) * 10}, models[-20:])
    for source in sources(table):
        data = odc.read(source, sheet)
        assert_holds(data, wide.T)
        assert data.unlisted().sum() == 280


def test_numbers_that_describe_samples_are_no_genes(matrix, sheet, save, assert_holds):
    matrix = matrix.rename(index={"g0": "RIN1", "g1": "age-1", "g2": "AGER", "g3": "Total_C"})
    table = matrix.T.rename_axis("sample").assign(group=sheet, RIN=7.5, age_at_death=60)
    for source in sources(table):
        data = odc.read(source, source)
        assert_holds(data, matrix)
        assert {"group", "RIN"} < set(data.samples.columns)
    named = pd.DataFrame({"class": sheet, "viability": 0.9})
    assert_holds(odc.read(save(matrix.T.assign(viability=0.9).to_csv()), named), matrix)


def test_a_sheet_row_for_each_lane(matrix, sheet, save):
    lanes = pd.concat([pd.DataFrame({"group": sheet, "fastq": f"L{n}.fq"}) for n in (1, 2)])
    lanes["batch"] = ["1"] * 6 + ["1.0", "", "1", "2", "1", "1"]
    table = odc.read(matrix, save(lanes.to_csv())).samples
    assert table.to_dict("list") == {"group": list(sheet)}
    with pytest.raises(odc.UserError, match="'S3' with different values of 'batch'"):
        require_column(table, "batch", "by")


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize("number", [0, 0.25, 59, 60, 2803, 45000])
def test_a_number_with_the_format_of_a_date(number, from_1904, matrix, assert_holds):
    matrix.iloc[3, 0] = number
    with xlsxwriter.Workbook("m.xlsx", {"date_1904": from_1904}) as book:
        page, dated = book.add_worksheet(), book.add_format({"num_format": "d-mmm"})
        for at, row in enumerate([["gene", *matrix.columns], *matrix.itertuples()]):
            page.write_row(at, 0, row)
        page.write_number(4, 1, number, dated)
        page.write_datetime(5, 0, date(2024, 9, 2), dated)
    assert_holds(odc.read("m.xlsx"), matrix.rename(index={"g4": "2024-09-02"}))


def test_a_decimal_that_became_a_date_is_refused(matrix):
    table = (matrix / 7).astype(object)
    table.iloc[3, 0] = date(2024, 5, 1)
    table.to_excel("m.xlsx", engine="xlsxwriter")
    with pytest.raises(odc.UserError, match=r"line 5, column 'S0'.*as a date"):
        odc.read("m.xlsx")


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("m.rds", "R data.*write.csv"),
        ("m.RData.gz", "R data"),
        ("m.tar.gz", "Unpack"),
        ("m.bin", "TSV"),
    ],
)
def test_other_formats_are_named(name, advice, matrix):
    Path(name).write_bytes(np.random.default_rng(0).bytes(500) + bytes(500))
    for arguments in ([name], [matrix, name]):
        with pytest.raises(odc.UserError, match=advice) as caught:
            odc.read(*arguments)
        assert "ownload" not in str(caught.value)
