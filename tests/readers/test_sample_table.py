"""The sample table after reading: matched by id at every use, and its labels understood."""

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.matrix.covariates import covariate_matrix
from ooc_diffcorr.matrix.sheet import as_numbers, as_text, require_column


@pytest.fixture
def data(frame):
    return odc.read(frame, pd.Series(list("babab"), frame.columns))


def test_rows_sorted_or_dropped_in_place_keep_their_samples(data, frame):
    data.samples.sort_values("class", inplace=True)
    data.samples.drop(index="S3", inplace=True)
    expected = ["b", "a", None, "a", "b"]
    for found in (data, odc.read(data), odc.convert(data, "out.zarr"), odc.read("out.zarr")):
        assert as_text(found.aligned_samples()["class"]).tolist() == expected
        np.testing.assert_array_equal(found.values(["TP53"])["S4"], frame.loc["TP53", "S4"])
    assert odc.read(data).samples.index.tolist() == list(frame.columns)
    assert odc.read(data).unlisted().tolist() == [False, False, True, False, False]


def test_a_table_that_lost_its_ids_is_refused(data):
    data.samples.reset_index(inplace=True)
    with pytest.raises(odc.UserError, match="Keep the sample ids as the index"):
        odc.read(data)


def test_unlisted_samples_are_told_from_blank_ones(data):
    sheet = pd.Series(["a", None, "b"], ["007", "S3", "S5"])
    assert odc.read(data, sheet).unlisted().tolist() == [False, True, False, True, False]
    odc.convert(data, "out.zarr", sheet.dropna())
    assert odc.read("out.zarr").unlisted().tolist() == [False, True, True, True, False]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["1", "1.0", "2.00", "2.0"], ["1", "1", "2.0", "2.0"]),
        (["1.1", "1.10", "01", "1"], ["1.1", "1.10", "01", "1"]),
        (["[Not Available]", "'--", "Not Reported", "[Unknown]"], [None] * 4),
        (["-", "Unknown", "None", "not treated"], ["-", "Unknown", "None", "not treated"]),
    ],
)
def test_labels(labels, expected):
    assert as_text(pd.Series(labels)).tolist() == expected


def test_columns_are_found_in_another_case_unless_that_is_ambiguous():
    table = pd.DataFrame([[1, 2, 3]], columns=["Group", "AGE", "Age"])
    assert require_column(table, "group", "by").name == "Group"
    assert require_column(table, "Age", "by").name == "Age"
    with pytest.raises(odc.UserError, match="no column 'age'"):
        require_column(table, "age", "by")


def test_decimal_commas():
    np.testing.assert_array_equal(
        as_numbers(pd.Series(["61,5", "1,234", "7", None])), [61.5, 1.234, 7, np.nan]
    )
    labels = np.array([0, 0, 1, 1])
    commas, points = (pd.DataFrame({"age": [f"6{m}5", "7", f"2{m}25", "9"]}) for m in ",.")
    np.testing.assert_array_equal(
        covariate_matrix(commas, ["AGE"], labels)[0], covariate_matrix(points, ["age"], labels)[0]
    )
    with pytest.raises(odc.UserError, match="'1,234'"):
        covariate_matrix(pd.DataFrame({"age": ["1,234", "700", "5", "9"]}), ["age"], labels)
