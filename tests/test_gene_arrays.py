import dask
import numpy as np
import pytest

import ooc_diffcorr as odc
from tests import plain


def refuse(*_, **__):
    raise AssertionError("a lazy call computed something")


@pytest.mark.parametrize(("gaps", "n_samples"), [(0, 20), (0.4, 12), (0, 4200)])
def test_matrices_are_lazy_and_right(gaps, n_samples):
    matrix, sheet = plain.dataset(20, (n_samples, 9), gaps=gaps)
    matrix.iloc[3], matrix.iloc[5] = 5.3, matrix.iloc[4]
    with dask.config.set(scheduler=refuse):
        r = odc.correlation(matrix, block_size=8)
        distance = odc.covariance_distance(matrix, "class", "A", samples=sheet, block_size=8)
    assert r.chunks == distance.chunks == ((8, 8, 4),) * 2
    np.testing.assert_allclose(r.compute(), matrix.T.corr(min_periods=4), atol=1e-10)
    expected = plain.score_matrix(matrix.to_numpy()[:, :n_samples], "distance")
    np.testing.assert_allclose(distance.compute(), expected, atol=1e-6)
