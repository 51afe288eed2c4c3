"""`where`, `bins`, `within`, and the unit that is found by itself."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.matrix.individuals import names_individuals
from tests import plain
from tests.disturbed import cli


@pytest.fixture
def tissues():
    matrix, sheet = plain.dataset(20, (45, 45))
    tissue = np.tile(np.repeat(["liver", "T/B cells", "rare"], [21, 21, 3]), 2)
    return matrix, sheet.assign(tissue=tissue, dose=np.arange(90) % 2 * 1.0)


def pairs(matrix, sheet, by="class", **options):
    return odc.rank_pairs(matrix, by, samples=sheet, **options)


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ({"tissue": "liver"}, "tissue == 'liver'"),
        (["tissue=liver", "tissue=rare"], "tissue != 'T/B cells'"),
        (["Tissue=liver", "dose=1"], "tissue == 'liver' and dose == 1"),
        ({"dose": [0]}, "dose == 0"),
    ],
)
def test_where_equals_a_trimmed_matrix_and_copies_none(tissues, where, query):
    matrix, sheet = tissues
    found, kept = pairs(matrix, sheet, where=where), sheet.query(query)
    assert len(list(Path(".ooc-diffcorr/stores").glob("*/*"))) == 1
    pd.testing.assert_frame_equal(found.top(999), pairs(matrix[kept.index], kept).top(999))
    assert "no class" not in repr(found) and "other than" in repr(found)


@pytest.mark.parametrize(
    ("where", "message"),
    [("tissue", "like tissue=liver"), ("tissue=livre", "mean 'liver'"), ("a=b", "no column 'a'")],
)
def test_a_mistake_in_where(tissues, where, message):
    with pytest.raises(odc.UserError, match=message):
        pairs(*tissues, where=where)


def test_bins_are_equal_ordered_and_keep_ties_together():
    matrix, sheet = plain.dataset(10, (15, 15))
    sheet["age"] = np.random.default_rng(0).permutation(np.arange(30) // 2 + 5)
    with pytest.raises(odc.UserError, match=r"15 different numbers.*`bins=2`"):
        pairs(matrix, sheet, "age")
    found = pairs(matrix, sheet, "age", bins=3, null="normal")
    assert found.summary["classes"] == {"5 to 9": 10, "10 to 14": 10, "15 to 19": 10}
    expected = plain.pair_table(matrix.to_numpy(), (sheet["age"].to_numpy() - 5) // 5)
    np.testing.assert_allclose(found.top(99)["statistic"], expected["statistic"])
    assert sorted(pairs(matrix, sheet, "age", bins=2).summary["classes"].values()) == [14, 16]
    with pytest.raises(odc.UserError, match="needs numbers"):
        pairs(matrix, sheet, bins=2)


def test_within_equals_where_for_each_level_and_reads_back(tissues):
    found = pairs(*tissues, within="tissue")
    assert list(found) == ["T/B cells", "liver"] and "only 3" in found.skipped["rare"]
    found.write("out")
    saved = odc.read_result("out")
    for level in found:
        alone = pairs(*tissues, where={"tissue": level}, cache="other")
        pd.testing.assert_frame_equal(saved[level].top(999), alone.top(999))
    table = pd.read_csv("out/within.tsv", sep="\t").set_index("level")
    assert table.loc["liver", "n_pairs"] == found["liver"].summary["n_significant"] > 0
    assert table.loc["liver", "n_A"] == 21 and Path("out/T_B_cells/pairs.tsv").exists()
    assert "T/B cells" in Path("out/report.html").read_text(encoding="utf-8")
    pairs(*tissues, within="tissue", where="tissue=liver").write("out")
    assert not list(Path("out/T_B_cells").glob("[!.]*"))


def test_run_within_from_the_command_line(tissues):
    tissues[0].to_csv("m.csv")
    tissues[1].to_csv("s.csv")
    words = ["run", "m.csv", "--samples=s.csv", "--by=class", "--within=tissue", "-o", "out"]
    words += ["--skip=clustering", "--gene-permutations=200", "--where=tissue=liver"]
    assert "Plan for the pair test in 1 values" in cli(*words, "--dry-run").output
    assert "open out/report.html" in cli(*words).output
    assert odc.read_result("out")["liver"].genes.summary["classes"] == {"A": 21, "B": 21}
    assert cli("report", "out").exit_code == 0


def cells(seed):
    """Ten donors, each with its own levels, and no difference between the classes."""
    rng, donor = np.random.default_rng(seed), np.arange(600) // 60
    values = rng.normal(size=(40, 600)) + rng.normal(size=(40, 10))[:, donor]
    return plain.frames(values, donor // 5, **{"Donor ID": [f"d{one}" for one in donor]})


def test_donors_are_the_unit_unless_declined():
    matrix, sheet = cells(0)
    found, named = pairs(matrix, sheet), pairs(matrix, sheet, unit="Donor ID", cache="other")
    pd.testing.assert_frame_equal(found.top(99), named.top(99))
    assert found.summary["parameters"]["unit"] == "Donor ID" and "--unit none" in repr(found)
    assert found.summary["n_significant"] == 0
    assert pairs(matrix, sheet, unit="none").summary["n_significant"] > 50
    with pytest.warns(odc.DesignWarning, match="take each as independent"):
        assert pairs(matrix, sheet, null="normal").summary["parameters"]["unit"] is None


def test_candidates_that_disagree_are_asked_about():
    matrix, sheet = cells(0)
    same = sheet.assign(patient=sheet["Donor ID"].str.upper())
    assert pairs(matrix, same).summary["parameters"]["unit"] == "Donor ID"
    with pytest.raises(odc.UserError, match=r"'Donor ID', 'mouse'.*differently"):
        pairs(matrix, sheet.assign(mouse=np.arange(600) // 30))


@pytest.mark.parametrize("patient", [np.arange(24) % 12, ["yes", "no"] * 12, ["one"] * 24])
def test_matched_pairs_flags_and_a_single_patient_are_no_unit(patient):
    matrix, sheet = plain.dataset(10, (12, 12))
    assert pairs(matrix, sheet.assign(patient=patient)).summary["parameters"]["unit"] is None


def test_the_names_of_individuals():
    ids = ["donor", "indiv", "PatientID", "bcr_patient_barcode", "case_submitter_id", "Mouse no."]
    others = ["donor_sex", "patient age", "mouse_strain", "case", "index", "kind", "sample_id"]
    assert [name for name in ids + others if names_individuals(name)] == ids
