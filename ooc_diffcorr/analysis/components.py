"""The top principal components, found by streaming bands of genes."""

import numpy as np

from ooc_diffcorr.analysis.prepared import split_genes
from ooc_diffcorr.analysis.recipe import Recipe
from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.stats import rows

_EXACT_UP_TO = 1024  # samples; beyond this, subspace iteration
_ITERATIONS = 8
_OVERSAMPLING = 20


def principal_components(recipe: Recipe, count: int, runner: Runner, cache: Cache) -> np.ndarray:
    """Sample x component, from genes centred within each class and freed of covariates."""
    store, n = recipe.expression.store, recipe.design.n_samples
    runs = split_genes(store, np.arange(store.n_genes), store.band_size)

    def compute() -> Arrays:
        exact = n <= _EXACT_UP_TO
        image = (
            np.eye(n) if exact else np.random.default_rng(0).normal(size=(n, count + _OVERSAMPLING))
        )
        for _ in range(1 if exact else _ITERATIONS):
            basis = np.linalg.qr(image)[0]
            image = runner.reduce("Finding components", _gram_times, (recipe, basis), runs)
        directions = np.linalg.eigh(basis.T @ image)[1][:, ::-1]
        return {"components": basis @ directions[:, :count] * np.sqrt(n)}

    return cache.fetch("components", content_key(store.digest, recipe.identity, count), compute)[0][
        "components"
    ]


def _gram_times(job: tuple[Recipe, np.ndarray], genes: np.ndarray) -> np.ndarray:
    recipe, basis = job
    values = recipe.usable(genes)[0]
    for span in recipe.design.spans:
        values[:, span] = np.nan_to_num(rows.centred(values[:, span]))
    return values.T @ (values @ basis)
