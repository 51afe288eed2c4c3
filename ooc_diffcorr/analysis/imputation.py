"""Filling gaps from the nearest genes."""

from dataclasses import replace

import numpy as np

from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.memory import LIBRARIES, Budget, fit
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.matrix.expression import Expression
from ooc_diffcorr.matrix.transforms import NONE
from ooc_diffcorr.readers.entry import store_values

NEIGHBOURS = 10
_WORKING_MB = 64


def impute(
    expression: Expression, data: Dataset, max_missing: float, cache: Cache, budget: Budget
) -> Expression:
    """Each gap becomes the mean of the nearest genes, by RMS distance, seen in that sample."""
    n_genes, n_samples = expression.store.n_genes, len(expression.columns)
    # The matrix is held whole, with scikit-learn's copies of it and its distance buffers.
    size = 8 * 8 * n_genes * n_samples + 4 * _WORKING_MB * 2**20
    fit(Budget(max(budget.memory, LIBRARIES), 1, 1), [None], lambda _: (size, 0))

    def compute() -> Arrays:
        import sklearn
        from sklearn.impute import KNNImputer

        values = expression.read(np.arange(n_genes))
        # A gene or a sample with no values at all has no neighbours, and stays as it is.
        # So does a gene that the filter on gaps is to leave out.
        gaps = np.isnan(values)
        genes = ~gaps.all(axis=1) & (gaps.mean(axis=1) <= max_missing)
        if not genes.any():
            return {"values": values}
        seen = np.ix_(genes, ~gaps[genes].all(axis=0))
        with sklearn.config_context(working_memory=_WORKING_MB):
            values[seen] = KNNImputer(n_neighbors=NEIGHBOURS).fit_transform(values[seen])
        return {"values": values}

    key = content_key(expression.store.digest, expression.identity, NEIGHBOURS, max_missing)
    values = cache.fetch("imputed", key, compute)[0]["values"]
    like = replace(data, samples=data.samples.iloc[expression.columns])
    return Expression(store_values(values, like, cache.url).store, np.arange(n_samples), NONE)
