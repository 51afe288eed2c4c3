import numpy as np
import pandas as pd
import pytest

from ooc_diffcorr.stats import associations, unit_sums
from ooc_diffcorr.stats.panel import Panel
from ooc_diffcorr.stats.unit_sums import UnitSums


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize(("n_groups", "subtract"), [(2, True), (2, False), (3, True)])
def test_any_labelling_of_units_gives_the_correlations_of_their_samples(
    gaps, n_groups, subtract, monkeypatch
):
    monkeypatch.setattr(unit_sums, "_TILE_VALUES", 1500)
    rng = np.random.default_rng(1)
    values, units = rng.normal(1, 2, (12, 200)), rng.integers(0, 9, 200)
    values[rng.random(values.shape) < gaps] = np.nan
    left, right, rows = Panel.of(values[:7]), Panel.of(values[7:]), np.array([0, 2, 3, 5, 6])
    left.slabs = right.slabs = [slice(0, 90), slice(90, 200)]
    groups = np.array([rng.permutation(9) % n_groups for _ in range(70)], np.int8)
    each = UnitSums.of(left, right, units, np.float64).take(rows, np.float64)
    found = np.full((len(groups), len(rows), n_groups, 5), np.nan)
    for sums in each.sums(groups, associations.CORRELATION, n_groups, subtract=subtract):
        tile = found[sums.labelling :, sums.row :][: len(sums.cross), : sums.cross.shape[3]]
        own = np.empty(tile.shape)
        associations.associate_tile(sums, own, np.empty_like(own))
        tile[...] = own
    for labels, own in zip(groups, found, strict=True):
        for group in range(n_groups):
            r = pd.DataFrame(values[:, labels[units] == group].T).corr().to_numpy()
            np.testing.assert_allclose(own[:, group], r[rows, 7:], atol=1e-12)
