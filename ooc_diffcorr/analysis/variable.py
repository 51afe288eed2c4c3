"""The most variable genes, chosen blind to the labels."""

import numpy as np

from ooc_diffcorr.analysis.prepared import split_genes
from ooc_diffcorr.analysis.recipe import Recipe
from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.stats import rows


def most_variable(recipe: Recipe, count: int, runner: Runner, cache: Cache) -> np.ndarray:
    """The ascending store positions of the testable genes that vary most over all samples."""
    store = recipe.expression.store
    runs = split_genes(store, np.arange(store.n_genes), store.band_size)

    def compute() -> Arrays:
        parts = runner.map("Finding the most variable genes", _variances, recipe, runs)
        return {"variances": np.concatenate(parts)}

    entry = cache.fetch("variances", content_key(store.digest, recipe.identity), compute)[0]
    best = np.argsort(-entry["variances"], kind="stable")[:count]
    return np.sort(best[entry["variances"][best] >= 0])


def _variances(recipe: Recipe, genes: np.ndarray) -> np.ndarray:
    """-1 for a gene that cannot be tested."""
    return np.where(
        recipe.usable(genes)[1], rows.variance(recipe.expression.unthinned.read(genes)), -1
    )
