import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc

ROWS = "S5,b\n007,01\nS3,a\nNA,a\nS4,b\n"
CLASSES = ["01", "a", "a", "b", "b"]
SHEETS = {
    "plain": "sample,class\n" + ROWS,
    "no header": ROWS,
    "short header": "class\n" + ROWS,
    "short header, extra sample": "class\nS9,a\n" + ROWS,
    "blank corner": ",class\nS9,c\n" + ROWS,
    "titles": "Cohort\nExported,today\n\nsample,class\nS9,a\n" + ROWS + ",\n",
    "commented header": "#SampleID,class\n" + ROWS,
    "spaces": ("sample,class\n" + ROWS).replace(",", " ;\xa0 ").replace("\n", " \r\n"),
    "ids last": ",class,tube\n1,b,S5\n2,01,007\n3,a,S3\n4,a,NA\n5,b,S4\n",
    "lower case": "sample,class\n" + ROWS.lower(),
}


@pytest.mark.parametrize("form", SHEETS)
def test_sheets_match_by_id(form, frame, save):
    data = odc.read(frame, save(SHEETS[form], "sheet.csv"))
    assert data.samples.to_dict("list") == {"class": CLASSES}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding, frame, save):
    sheet = save("sample\tclass\nS3\tgesünder\xa0Teil\nS4\tgesünder Teil\n", "s.tsv", encoding)
    assert odc.read(frame, sheet).samples["class"].value_counts().to_dict() == {"gesünder Teil": 2}


def test_samples_on_one_side_only_are_counted(frame, save):
    data = odc.read(frame, save("sample,class\nS3,None\nS4,NA\nS5,\nS9,b\n", "sheet.csv"))
    assert data.samples["class"].dropna().to_dict() == {"S3": "None"}
    assert "(2): '007', 'NA'" in data.notes[0] and "(1): 'S9'" in data.notes[1]
    assert odc.read(data) is data
    assert odc.read(data, pd.Series(list("abb"), frame.columns[2:])).notes == data.notes[:1]


def test_a_class_merged_down_a_workbook_column(frame):
    table = pd.DataFrame({"class": CLASSES, "sample": frame.columns, "age": 40.0})
    table.set_index(["class", "sample"]).to_excel("s.xlsx", engine="xlsxwriter", startcol=1)
    assert odc.read(frame, "s.xlsx").samples.to_dict("list") == {
        "class": CLASSES,
        "age": ["40"] * 5,
    }


def test_tables_in_memory_keep_their_types(frame):
    table = pd.DataFrame({"age": range(5), "id": frame.columns[::-1]})
    assert odc.read(frame, table).samples.to_dict("list") == {"age": [4, 3, 2, 1, 0]}
    assert list(table.columns) == ["age", "id"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sample,class\n" + ROWS + "S3,b\n", "repeats the sample 'S3'"),
        ("sample,class\nP1,a\nP2,b\n", "no sample id in common.*'P1'.*'007'"),
        ("sample,class\n" + ROWS.replace("007", "7"), "'7' where.*'007'"),
        ("sample,class\n" + ROWS.replace("S3,a", "S3,a,c"), "line 4"),
        ("sample,class,class\nS3,a,b\n", "several columns named 'class'"),
        ("tumour,partner\nS3,S4\nS4,S3\n", "could each be the sample ids"),
    ],
)
def test_bad_sheets(content, message, frame, save):
    with pytest.raises(odc.UserError, match=message):
        odc.read(frame, save(content, "sheet.csv"))


def test_row_positions_are_never_taken_for_ids(frame):
    with pytest.raises(odc.UserError, match="no sample id in common"):
        odc.read(frame.set_axis(range(1, 6), axis=1), pd.Series(CLASSES))


def test_orientation_comes_from_the_ids(frame, save, assert_holds):
    frame = frame.rename(index={"NA": "MYC"})
    table = frame.T.rename_axis("sample").assign(group=CLASSES)
    name = save(table.to_csv())
    for data in (odc.read(name, name), odc.read(table, table["group"])):
        assert_holds(data, frame)
        assert list(data.samples["group"]) == CLASSES and "transposed" in data.notes[0]
    assert_holds(odc.read(name, orientation="samples-in-rows"), frame)


def test_ambiguous_orientation_asks_for_the_flag(assert_holds):
    square = pd.DataFrame(np.arange(9.0).reshape(3, 3), list("abc"), list("abc"))
    sheet = pd.Series(list("xxy"), list("abc"))
    with pytest.raises(odc.UserError, match="`orientation"):
        odc.read(square, sheet)
    assert_holds(odc.read(square, sheet, orientation="samples-in-rows"), square.T)


def test_numeric_gene_ids_do_not_turn_the_matrix(frame, save, assert_holds):
    frame = frame.set_axis([str(at) for at in range(1, 7)])
    sheet = pd.DataFrame({"id": frame.columns, "class": CLASSES}, range(1, 6)).to_csv()
    assert_holds(odc.read(frame, save(sheet, "sheet.csv")), frame)


def test_cls(frame, save):
    data = odc.read(frame, save("5 2 1\n# b a\n0 1 1 0 1\n", "x.cls"))
    assert list(data.samples["class"]) == list("baaba")
    for content, message in [
        ("4 2 1\n# b a\n0 1 1 0", "4 labels"),
        ("5 2 1\n# b a\n1 0 0 0 1", "disagree"),
    ]:
        with pytest.raises(odc.UserError, match=message):
            odc.read(frame, save(content, "x.cls"))


def test_numbered_donors_do_not_turn_a_matrix_of_numbered_genes_and_cells():
    frame = pd.DataFrame(np.arange(120.0).reshape(6, 20))
    sheet = pd.DataFrame({"donor": np.arange(20) % 4})
    assert odc.read(frame, sheet).shape == (6, 20)
