import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.readers import delimited
from ooc_diffcorr.readers.lists import read_gene_list, read_pair_list, read_symbols


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def annotated(frame):
    return frame.assign(Length=1500, note='a, "b";\nc')[["Length", *frame.columns, "note"]]


FORMS = {
    "tsv": lambda f: f.to_csv(sep="\t"),
    "R csv": lambda f: f.rename_axis(None).to_csv(quoting=2, na_rep="NA"),
    "R csv2": lambda f: f.to_csv(sep=";", decimal=",", na_rep="NA"),
    "R table": lambda f: f.to_csv(sep=" ", index_label=False, quoting=2, na_rep="NA"),
    "short header": lambda f: f.to_csv(sep="\t", index_label=False, na_rep="null"),
    "quoted decimal commas": lambda f: f.to_csv(decimal=",", quoting=1),
    "aligned": lambda f: f.rename_axis(None).to_string(float_format=lambda x: repr(float(x))),
    "crlf": lambda f: f.to_csv(lineterminator="\r\n"),
    "cr": lambda f: f.to_csv(lineterminator="\r"),
    "bom": lambda f: f.to_csv().encode("utf-8-sig"),
    "utf-16": lambda f: f.to_csv(sep="\t").encode("utf-16"),
    "titles": lambda f: (
        "sep=,\nStudy 4,,,,,\nExported,today\n,,,,,\n# a, b\n" + f.to_csv() + "# end"
    ),
    "wide title": lambda f: "Study,of,six,genes,in,2024\n" + f.to_csv(),
    "commented header": lambda f: "# made by a program\n#" + f.to_csv(sep="\t"),
    "empty rows": lambda f: f.to_csv().replace("\n", "\n\n,,,,,\n"),
    "spaces": lambda f: f.to_csv(na_rep="NaN").replace(",", " , "),
    "empty columns": lambda f: each_line(f.to_csv(), lambda line: f",{line},,"),
    "rows end in a tab": lambda f: (
        f.to_csv(sep="\t").replace("\n", "\t\n").replace("\t\n", "\n", 1)
    ),
    "row numbers": lambda f: f.reset_index().to_csv(),
    "annotation": lambda f: annotated(f).to_csv(),
    "total": lambda f: f.to_csv() + "Total,1,2,3,4,5\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them(form, frame, save, assert_holds):
    assert_holds(odc.read(save(FORMS[form](frame))), frame)


def test_gzip_workbook_and_parquet(frame, save, assert_holds):
    assert_holds(odc.read(save(gzip.compress(frame.to_csv().encode()), "m.csv.gz")), frame)
    frame.to_parquet("index.parquet")
    frame.reset_index().to_parquet("column.parquet", index=False)
    for name in ("index.parquet", "column.parquet"):
        assert_holds(odc.read(name), frame)
    frame = frame.round(3)
    with pd.ExcelWriter("m.xlsx", engine="xlsxwriter") as book:
        frame.to_excel(book, sheet_name="raw", startrow=2, startcol=1)
        (frame * 2).to_excel(book, sheet_name="doubled")
    assert_holds(odc.read("m.xlsx", layer="raw"), frame)
    with pytest.raises(odc.UserError, match=r"several sheets.*doubled"):
        odc.read("m.xlsx")


def test_many_pieces_are_parsed_exactly_and_faults_keep_their_line(save, assert_holds, monkeypatch):
    monkeypatch.setattr(delimited, "_PIECE_CHARACTERS", 5000)
    rng = np.random.default_rng(1)
    values = rng.normal(size=(1100, 3)) * 10.0 ** rng.integers(-200, 200, (1100, 3))
    frame = pd.DataFrame(values, [f"g{at}" for at in range(1100)], list("abc"))
    assert_holds(odc.read(save(frame.to_csv())), frame)
    with pytest.raises(odc.UserError, match="line 1103, column 'b': 'x'"):
        odc.read(save(frame.to_csv() + "\nlast,1,x,3\n"))


def test_a_late_accent_is_never_misread(save):
    content = "gene,a\n" + f"{'g' * 999},1\n" * 1100 + "Tgfé,2\n"
    assert odc.read(save(content)).genes[-1] == "Tgfé"
    with pytest.raises(odc.UserError, match="Save it as UTF-8"):
        odc.read(save(content, encoding="cp1252"))


def test_ambiguous_marks_need_the_flag(save):
    name = save("gene\ta\tb\ng\t1,234\t5\nh\t700\t12,500\n")
    with pytest.raises(odc.UserError, match="`decimal"):
        odc.read(name)
    assert odc.read(name, decimal=".").values(["g"]).iloc[0, 0] == 1234
    assert odc.read(name, decimal=",").values(["g"]).iloc[0, 0] == 1.234


GOOD = "gene,a,b\ng,1.5,2\nh,3,4\ni,5,6\n"
BAD = {
    "": "is empty",
    "gene,a,b\n": "no data rows",
    GOOD + "j,7,high\n": r"line 5, column 'b': 'high' is not a number",
    GOOD + 'j,7,"1,5"\n': "line 5.*decimal mark",
    GOOD + "j,7,-Inf\n": "'j' in 'b' is infinite",
    GOOD + "j,7": "line 5.*2 fields",
    GOOD + "j,7,8,9\n": "line 5.*4 fields",
    GOOD + '"j,7,8\nk,1,2\n': "line 5: a quote",
    GOOD.replace("a,b", "a b"): "the header has 2 fields",
    GOOD.replace("a,b", "a,a"): "repeats the sample id 'a'",
    GOOD.replace("a,b", ",b"): "column 2 has numbers but no sample id",
    GOOD.replace("gene,a,b\n", ""): "line 1 looks like data",
    "a,b,c\n1,2,3\n4,5,6\n": "first column, 'a', holds numbers",
    "gene,a,b\ng,5%,2\nh,3%,4\n": "'5%' is not a number",
    "#1.2\n2000000\t4\n": "limit is 1,000,000",
    "#1.2\n2\t6000000\n": "limit is 5,000,000",
    "#1.2\n3\t1\nName\tDescription\ta\ng\tx\t1\n": "promises 3 rows",
    "!Series_title\tx\n!series_matrix_table_begin\nID_REF\ta\ng\t1\n": "truncated",
    "!Series_title\tx\n!series_matrix_table_begin\nID\ta\n!series_matrix_table_end": "no data rows",
}


@pytest.mark.parametrize("content", BAD)
def test_bad_input_gets_one_message_and_leaves_nothing(content, save):
    with pytest.raises(odc.UserError, match=f"matrix.txt.*{BAD[content]}"):
        odc.convert(save(content), "out.zarr")
    assert [path.name for path in Path().iterdir()] == ["matrix.txt"]


@pytest.mark.parametrize("name", ["m.csv.gz", "m.xlsx", "m.parquet", "m.h5ad", "m.rds"])
def test_truncated_and_binary_files(name, frame, save):
    with pytest.raises(odc.UserError, match=name):
        odc.read(save(gzip.compress(frame.to_csv().encode())[:-30], name))


def test_limits_hold_for_a_wide_header_and_for_streamed_rows(save, monkeypatch):
    with pytest.raises(odc.UserError, match="limit is 5,000,000"):
        odc.read(save("gene" + "\ts" * 5_000_002))
    monkeypatch.setattr("ooc_diffcorr.matrix.store_format.MAX_GENES", 2)
    with pytest.raises(odc.UserError, match="3 features"):
        odc.read(save(GOOD))


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffTP53\r\n\r\n 01005 \r\nNA\r\nTP53\r\n",
        "TP53, 01005, NA",
        "# mine\nTP53\tx\n01005\ty\nNA\tz\n",
        '"","x"\n"1","TP53"\n"2","01005"\n"3","NA"\n',
    ],
)
def test_gene_lists(content, save):
    assert read_gene_list(save(content)) == ["TP53", "01005", "NA"]


def test_pair_lists(save):
    pairs = [("A", "B"), ("C", "7")]
    assert read_pair_list(save("My pairs\nA;B;0,5\nC;7;0,1\n")) == pairs
    assert read_pair_list(pd.DataFrame([["A", "B"], ["C", 7]])) == read_pair_list(pairs) == pairs
    with pytest.raises(odc.UserError, match="line 3"):
        read_pair_list(save("A,B\nC,D\nE\n"))


def test_symbols(save):
    pairs = [("1", "A /// B"), ("2", None), ("3", "---"), ("4", "D"), ("4", "E")]
    table = pd.DataFrame(pairs, columns=["probe", "symbol"])
    forms = [table, table.set_index("probe"), table.set_index("probe")["symbol"], dict(pairs[:4])]
    forms += [save(table.to_csv(), "r.csv"), save(table.to_csv(index=False, na_rep="NA"), "h.csv")]
    for source in [*forms, save(table.to_csv(sep="\t", index=False, header=False))]:
        assert read_symbols(source) == {"1": "A", "4": "D"}


@pytest.mark.parametrize("read", [read_gene_list, read_pair_list, read_symbols])
def test_what_is_no_list_is_refused(read):
    with pytest.raises(odc.UserError, match="but got 7"):
        read(7)
