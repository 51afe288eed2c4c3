"""One block's tally, at widths on both sides of the kernel's steps."""

import numpy as np
import pytest
from scipy import stats

from ooc_diffcorr.pairs import scanning
from ooc_diffcorr.pairs.statistic import statistic_for
from ooc_diffcorr.stats.histogram import lower_edge
from ooc_diffcorr.stats.panel import Panel
from tests import plain

ROUNDING = 1e-4  # of a float32 strength: a tenth of a bin


def block(height, width, sizes, triangle=False):
    """Two panels, the labels, and each cell's strength in float64, NaN where there is no pair."""
    matrix, sheet = plain.dataset(height + width, sizes, seed=width)
    labels = plain.codes(sheet).astype(np.int8)
    values = plain.centred_by_class(matrix.to_numpy(), labels)
    rows, columns = slice(0, height), slice(0, height) if triangle else slice(height, None)
    r = np.array([np.corrcoef(values[:, labels == c])[rows, columns] for c in range(len(sizes))])
    z, weights = np.arctanh(np.clip(r, -0.9999, 0.9999)), np.array(sizes) - 3
    squares = np.tensordot(weights, (z - np.average(z, axis=0, weights=weights)) ** 2, 1)
    if triangle:
        squares[np.tril_indices(height)] = np.nan
    left = Panel.of(values[rows])
    return left, left if triangle else Panel.of(values[columns]), labels, np.sqrt(squares).ravel()


def assert_counts_up_to(found, strengths, limits):
    """Only a strength within rounding of a limit may fall on either side."""
    ordered = np.sort(strengths)
    assert (np.searchsorted(ordered, limits - ROUNDING) <= found).all()
    assert (found <= np.searchsorted(ordered, limits + ROUNDING)).all()


@pytest.mark.parametrize("sizes", [(20, 25), (12, 15, 18)])
@pytest.mark.parametrize("width", [1, 15, 16, 17, 128, 145, 256, 700, "triangle"])
@pytest.mark.parametrize("keep", [30, 10**6])  # a floor that rises, and one that stays
def test_histogram_cuts_and_kept_cells(sizes, width, keep):
    shape = (420, 420, sizes, True) if width == "triangle" else (90, width, sizes)
    left, right, labels, strengths = block(*shape)
    statistic = statistic_for((0,) * len(sizes), sum(sizes))
    found = scanning.scan(left, right, labels, statistic, keep).arrays()

    histogram = found["histogram"]
    assert histogram.sum() == np.isfinite(strengths).sum()
    assert_counts_up_to(histogram.cumsum(), strengths, lower_edge(np.arange(len(histogram)) + 1))
    cuts = np.sqrt(stats.chi2.isf(np.arange(1, 20) / 20, len(sizes) - 1))
    assert_counts_up_to(found["large_pvalues"], strengths, cuts)

    (floor,), cells = found["floor"], found["places"]
    assert len(set(cells)) == len(cells) == histogram[floor:].sum()
    assert min(keep // 2, histogram.sum()) <= len(cells) <= 2 * keep
    assert found["strengths"].min() >= lower_edge(floor) - ROUNDING
    np.testing.assert_allclose(found["strengths"], strengths[cells], atol=ROUNDING)


@pytest.mark.parametrize("column", [1, 16, 150, 298, 299])
def test_a_perfect_pair_is_seen_anywhere_in_a_row_but_not_on_the_diagonal(column):
    matrix, sheet = plain.dataset(300, (20, 25))
    values, labels = matrix.to_numpy().copy(), plain.codes(sheet).astype(np.int8)
    values[column, labels == 1] = -2 * values[0, labels == 1]
    panel = Panel.of(plain.centred_by_class(values, labels))
    found = scanning.scan(panel, panel, labels, statistic_for((0, 0), 45), keep=50).arrays()
    assert found["places"][found["strengths"].argmax()] == column
    assert found["perfect"].sum() == found["perfect"][len(found["histogram"]) - 1] == 1
