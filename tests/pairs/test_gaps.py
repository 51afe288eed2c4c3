"""The six sums of pairs with gaps, by subtraction where gaps are few and by products otherwise."""

import numpy as np
import pytest

from ooc_diffcorr.stats.associations import CORRELATION
from ooc_diffcorr.stats.panel import Panel
from ooc_diffcorr.stats.products import Products


def plain_sums(x, y):
    has_x, has_y = 1.0 * ~np.isnan(x), 1.0 * ~np.isnan(y)
    x, y = np.nan_to_num(x), np.nan_to_num(y)
    factors = [(x, y), (x, has_y), (has_x, y), (x * x, has_y), (has_x, y * y), (has_x, has_y)]
    return np.stack([a @ b.T for a, b in factors])


@pytest.mark.parametrize("gaps", [0.05, 0.6])
@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("height", "stack", "triangle"),
    [(1, True, False), (7, True, False), (45, False, False), (530, False, True)],
)
def test_sums_equal_plain_products(gaps, streamed, height, stack, triangle):
    rng = np.random.default_rng(height)
    values = rng.normal(size=(530, 60))
    values[rng.random(values.shape) < gaps] = np.nan
    values[[0, 300], 5] = 1e4  # subtracting these leaves nothing of the other values
    right = Panel.of(values)
    right.slabs = [slice(0, 1), slice(1, 37), slice(37, 60)] if streamed else right.slabs
    left = right if triangle else right.take(np.arange(height))
    groups = rng.integers(3, size=(45 if stack else 2, 60)).astype(np.int8)
    products = Products(left, right, CORRELATION, 3, triangle=triangle, stack=stack)
    n_rows = 0
    for sums in products.sums(groups):
        rows = values[sums.row : sums.row + sums.cross.shape[3]]
        for labels, found in zip(groups[sums.labelling :], sums.cross, strict=False):
            n_rows += len(rows)
            for group in range(3):
                x, y = rows[:, labels == group], values[sums.column :, labels == group]
                error = np.abs(found[group] - plain_sums(x, y))
                assert (error <= 1e-3 * plain_sums(abs(x), abs(y)) + 1e-5).all()
    assert n_rows == len(groups) * height
