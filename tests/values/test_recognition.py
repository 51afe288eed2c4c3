"""What the values are taken for, and that nothing small changes it."""

import numpy as np
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.matrix.recognition import nature_of
from tests import plain


def forms():
    rng = np.random.default_rng(0)
    depths = rng.lognormal(0, 0.3, 60)
    bulk = 1.0 * rng.poisson(
        rng.lognormal(4, 2, (200, 1)) * rng.lognormal(0, 0.3, (200, 60)) * depths
    )
    cells = 1.0 * rng.poisson(rng.lognormal(-1.5, 1.5, (200, 1)) * depths)
    logs = rng.normal(8, 2, (200, 1)) + rng.normal(0, 0.5, (200, 60))
    measured = rng.random(logs.shape) > 0.1
    per_length = bulk / bulk.sum(axis=0) * 5e3 * rng.lognormal(0, 0.7, (200, 1))
    return {
        "bulk": (bulk, "counts"),
        "cells": (cells, "counts"),
        "estimated": (bulk + (bulk > 0) * ~measured * rng.random(bulk.shape), "counts"),
        "all fractional": (bulk * rng.uniform(0.9, 1.1, bulk.shape), "counts"),
        "log2 bulk": (np.log2(bulk + 1).round(3), "counts", 2),
        "log2 cells": (np.log2(cells + 1), "counts", 2),
        "per million": (cells / cells.sum(axis=0) * 1e6, "normalised counts"),
        "scanpy": (
            np.log1p(cells / cells.sum(axis=0) * 1e4).astype("f4"),
            "normalised counts",
            np.e,
        ),
        "TPM": (per_length, "intensities"),
        "log TPM": (np.log2(per_length + 1), "log"),
        "arrays": (2**logs, "intensities"),
        "floored arrays": (np.maximum(2**logs, 200).round(1), "intensities"),
        "with negatives": ((2**logs + rng.normal(0, 100, logs.shape)).round(), "intensities"),
        "log arrays": (logs, "log"),
        "floored logs": (np.maximum(logs, 8), "log"),
        "log ratios": (logs - 8, "log"),
        "LFQ": (np.round(2 ** (logs + 15)) * measured, "intensities", 0, True),
        "log LFQ": ((logs + 15) * measured, "log", 0, True),
        "methylation": (rng.beta(0.5, 0.5, logs.shape), "proportions"),
    }


FORMS = forms()


def verdict(values):
    nature = nature_of(np.asarray(values, float))
    return nature.kind, nature.log_base, nature.zeros_are_gaps


@pytest.mark.parametrize("name", FORMS)
def test_no_value_gene_or_choice_of_samples_changes_the_verdict(name):
    values, *expected = FORMS[name]
    expected = (*expected, 0, False)[:3] if len(expected) == 1 else (*expected, False)[:3]
    assert verdict(values) == expected
    for stray in (-3.0, 0.37, 1e9, np.nan):
        changed = values.copy()
        changed[5, 7] = stray
        assert verdict(changed) == expected
    ages = np.random.default_rng(1).uniform(20, 80, values.shape[1]).round(1)
    if name != "per million":  # where an age would pass for the value of one count
        assert verdict(np.vstack([values, ages])) == expected
    assert verdict(values[:, ::3]) == verdict(values[::2]) == expected


def test_our_own_steps_leave_counts_as_counts():
    matrix, sheet = plain.frames(FORMS["bulk"][0][:60].copy(), np.repeat([0, 1], 30))
    matrix.iloc[3, 4] = np.nan
    matrix.index = [f"g{number // 2}" for number in range(60)]
    result = odc.rank_pairs(matrix, "class", samples=sheet, duplicates="mean", impute="knn")
    assert "taken as counts" in str(result)


def test_a_kind_can_be_named():
    matrix, sheet = plain.frames(FORMS["bulk"][0][:30], np.repeat([0, 1], 30))
    result = odc.rank_pairs(matrix, "class", samples=sheet, transform="intensities")
    assert "taken as intensities" in str(result)
    with pytest.raises(odc.UserError, match="0 or more"):
        odc.rank_pairs(matrix - 5, "class", samples=sheet, transform="counts")


@pytest.mark.parametrize(
    ("folder", "file", "sheet"),
    [
        ("lfq-zeros-as-values", "lfq.tsv", "s.csv"),
        ("normalised-integers-renormalised", "m.csv", "s.csv"),
        ("own-sheet-numeric-column", "m.tsv", "m.tsv"),
        ("salmon-fractional-counts", "counts.tsv", "s.csv"),
        ("xena-log2-counts", "m.tsv", "s.csv"),
    ],
)
def test_independent_genes_in_misleading_forms_give_hardly_a_pair(shared, folder, file, sheet):
    folder = shared / "cases/inputs" / folder
    result = odc.rank_pairs(folder / file, "group", samples=folder / sheet, workers=1)
    assert result.summary["n_significant"] <= 1
