"""Each way to a set's change equals the plain gene x gene computation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ooc_diffcorr.sets.gene_space import StreamedChange, in_gene_space
from ooc_diffcorr.sets.labellings import Labellings
from ooc_diffcorr.sets.sample_space import in_sample_space
from tests.sets.plain_sets import plain_change


def streamed(values, labellings):
    running = StreamedChange(len(values), len(labellings.labels), labellings.shares)
    for start in range(0, values.shape[1], 7):
        slab = slice(start, start + 7)
        own = Labellings(labellings.labels[:, slab], labellings.units[slab], labellings.shares)
        running.add(np.ascontiguousarray(values[:, slab]), own)
    return running.total()


@pytest.mark.parametrize("way", [in_sample_space, in_gene_space, streamed])
@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 2000),
    n_genes=st.integers(2, 150),
    n_classes=st.integers(2, 4),
    has_units=st.booleans(),
)
def test_the_change_equals_the_plain_one(way, seed, n_genes, n_classes, has_units):
    rng = np.random.default_rng(seed)
    of_units = np.repeat(np.arange(n_classes), rng.integers(4, 12, n_classes)).astype(np.int8)
    units = np.arange(len(of_units))
    if has_units:
        units = rng.permutation(np.repeat(units, rng.integers(1, 6, len(units))))
    values = rng.normal(size=(n_genes, len(units))) + rng.normal(size=len(units))
    values[0] = np.arange(len(units)) < 2  # constant in some classes of some labellings
    values = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    labels = np.array([rng.permutation(of_units)[units] for _ in range(5)])
    shares = np.bincount(labels[0]) / len(units)
    found = way(values.astype(np.float32), Labellings(labels, units, shares))
    expected = [plain_change(values, own, shares) for own in labels]
    np.testing.assert_allclose(found, expected, rtol=3e-5, atol=1e-5 / n_genes)
