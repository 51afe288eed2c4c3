"""Permutations from each unit's sums, against plain correlations of the relabelled samples."""

import numpy as np
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.analysis.context import open_analysis
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.matrix.design import make_design
from ooc_diffcorr.pairs import tasks
from ooc_diffcorr.pairs.selection import permuted_top_pairs
from tests import plain

RUN = {"unit": "donor", "method": "pearson", "transform": "none", "center": "mean"}


def donors(gaps=0.0):
    """Ten donors of unequal size, whose cells are mixed within each class."""
    matrix, sheet = plain.dataset(70, (60, 75), gaps=gaps)
    sheet["donor"] = np.random.default_rng(0).integers(5, size=135) + 5 * plain.codes(sheet)
    return matrix, sheet, make_design(sheet, "class", unit="donor").permutations(0)


@pytest.mark.parametrize(("gaps", "outlier"), [(0, 1), (0.05, 1), (0, 1e4)])
@pytest.mark.parametrize(("block_size", "room"), [(None, 192), (32, 5)])
def test_permuted_pairs_are_counted(gaps, outlier, block_size, room, monkeypatch):
    monkeypatch.setattr(tasks, "BYTES_PER_PAIR", room)
    matrix, sheet, scheme = donors(gaps)
    two_cells = np.flatnonzero(sheet["donor"] == 0)[:2]
    matrix.iloc[3, two_cells] += [outlier, -outlier]  # too much for float32 to subtract
    values = plain.centred_by_class(matrix.to_numpy(), plain.codes(sheet))
    null = np.concatenate([plain.fisher_d(values, row) for row in scheme.draw(0, 20)])
    counted = odc.rank_pairs(
        matrix, "class", samples=sheet, permutations=20, block_size=block_size, **RUN
    ).distribution
    for cut in (0, 0.5, 2, 4):
        found = 20 * counted["permuted"][counted["lower"] >= cut].sum()
        assert found == pytest.approx((null >= cut).sum(), abs=2)


def test_top_pairs_are_picked():
    matrix, sheet, scheme = donors()
    values = plain.centred_by_class(matrix.to_numpy(), plain.codes(sheet))
    options = Options.of("class", {"samples": sheet, "block_size": 32} | RUN)
    with open_analysis(matrix, options) as analysis:
        found = permuted_top_pairs(analysis, 4, [range(6)])
    for pairs, labels in zip(found, scheme.draw(0, 6), strict=True):
        best = np.argsort(-plain.fisher_d(values, labels))[:4]
        assert (pairs == np.array(np.triu_indices(70, 1))[:, best]).all()
