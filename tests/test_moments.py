import numpy as np
import pytest

from ooc_diffcorr.stats.moments import add_moments


@pytest.mark.parametrize("n_genes", [1, 1024, 2051])
@pytest.mark.parametrize("n_samples", [2, 13, 41])
def test_moments_are_added_for_the_direct_groups_alone(n_genes, n_samples):
    rng = np.random.default_rng(n_samples)
    values = rng.standard_normal((n_samples, n_genes), np.float32)
    groups = rng.integers(3, size=(5, n_samples), dtype=np.int8)
    moments = np.ones((5, 3, 2, n_genes))

    add_moments(values, groups, 2, moments)

    members = groups[:, None] == np.array([0, 1, -1])[:, None]
    powers = np.stack([values, np.square(values, dtype=np.float64)])
    expected = 1 + np.einsum("lgs,psj->lgpj", members, powers)
    np.testing.assert_allclose(moments, expected, rtol=0, atol=1e-12)
