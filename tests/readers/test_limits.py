"""Oversized input is refused in one message, under a cap on memory."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import ooc_diffcorr as odc

UNDER_A_CAP = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
import ooc_diffcorr as odc
from ooc_diffcorr.readers.lists import read_gene_list

for call in [
    lambda: odc.read("line.tsv.gz"),
    lambda: odc.read("word.tsv.gz"),
    lambda: odc.read("m.csv", "long.tsv.gz"),
    lambda: odc.read("m.csv", "line.tsv.gz"),
    lambda: read_gene_list("long.tsv.gz"),
    lambda: odc.read("run"),
    lambda: odc.read("stray.xlsx"),
    lambda: odc.read("m.csv", "stray.xlsx"),
]:
    try:
        call()
    except odc.UserError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_DATA")
def test_oversized_input_is_refused_under_a_cap(frame, save):
    save(frame.to_csv(), "m.csv")
    for name, unit in (("line", b"\t1"), ("word", b"aa"), ("long", b"s\tA\n")):
        save(gzip.compress(b"gene") + gzip.compress(unit * 1_000_000) * 1000, f"{name}.tsv.gz")
    save("g\n" * 30_000, "run/features.tsv")
    save("".join(f"b{at}\n" for at in range(100_000)), "run/barcodes.tsv")
    banner = "%%MatrixMarket matrix coordinate integer general\n"
    save(f"{banner}30000 100000 2900000000\n1 1 1\n", "run/matrix.mtx")
    with xlsxwriter.Workbook("stray.xlsx") as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["gene", *range(200)])
        page.write(1_048_575, 0, "x")
    root = str(Path(odc.__file__).parent.parent)
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": root}
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0, done.stderr
    causes = ["too long"] * 2 + ["100 lines", "000 fields", "000 lines", "promises"]
    for message, cause in zip(
        done.stdout.splitlines(), causes + ["row 1,048,576"] * 2, strict=True
    ):
        assert cause in message


def test_formats_far_below_a_table_do_no_harm(counts, assert_holds):
    with pd.ExcelWriter("m.xlsx", engine="xlsxwriter") as writer:
        counts.to_excel(writer)
        writer.sheets["Sheet1"].write_blank(
            1_048_575, 300, None, writer.book.add_format({"bold": 1})
        )
    assert_holds(odc.read("m.xlsx"), counts)


def test_a_wide_sheet_takes_work_in_proportion(counts, save):
    def calls(width):
        table = pd.DataFrame(np.full((5, width), "x"), counts.columns).add_prefix("v")
        name, count = save(table.to_csv()), 0

        def tally(frame, event, argument):
            nonlocal count
            count += 1

        sys.setprofile(tally)
        try:
            assert odc.read(counts, name).samples.shape == (5, width)
        finally:
            sys.setprofile(None)
        return count

    calls(1)  # imports and the conversion
    assert calls(800) < 4.2 * calls(200)
