"""The two nulls. A task gives draw x class x (algorithm, k) x index of pooled minus class."""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from ooc_diffcorr.analysis.recipe import Recipe
from ooc_diffcorr.clustering.algorithms import Clusterer, distances_of
from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Counted
from ooc_diffcorr.stats.associations import fisher_z
from ooc_diffcorr.stats.methods import PEARSON
from ooc_diffcorr.stats.permutations import Permutations

_KIND = "clustering"
# The first draw, and the ascending store positions of each draw's genes.
Batch = tuple[int, list[np.ndarray]]


@dataclass(frozen=True)
class NullJob:
    """With `bootstrap`, the recipe's plain values are resampled; otherwise its view is permuted."""

    recipe: Recipe
    cache: Cache
    clusterer: Clusterer
    permutations: Permutations
    bootstrap: bool

    @cached_property
    def _key(self) -> str:
        data = [self.recipe.expression.store.digest, self.recipe.identity]
        return content_key(
            data, astuple(self.clusterer), self.permutations.identity, self.bootstrap
        )

    @cached_property
    def _widening(self) -> np.ndarray:
        design = self.recipe.design
        return np.sqrt((design.sizes - 3) / (design.sizes - 3 - design.lost))

    def key_of(self, batch: Batch) -> str:
        return content_key(self._key, batch)

    def has(self, batch: Batch) -> bool:
        return self.cache.has(_KIND, self.key_of(batch))

    def values(self, genes: np.ndarray) -> np.ndarray:
        return self.recipe.usable(genes)[0] if self.bootstrap else self.recipe.apply(genes)[1]

    def pooled(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The correlations of all these samples, and the looseness of their clusters."""
        r = self._correlations(values)
        return r, self.clusterer.looseness(distances_of(r))

    def classes(self, values: np.ndarray, labels: np.ndarray, pooled: np.ndarray) -> np.ndarray:
        """The looseness of each class's clusters under labels given at random."""
        found = []
        for label, widening in enumerate(self._widening):
            r = self._correlations(values.compress(labels == label, axis=1))
            if widening > 1:
                # Covariates make the real classes' r noisier than that of mixed residuals.
                own, centre = fisher_z(r), fisher_z(pooled)
                r = np.tanh(centre + widening * (own - centre))
            found.append(self.clusterer.looseness(distances_of(r)))
        return np.stack(found)

    def _correlations(self, values: np.ndarray) -> np.ndarray:
        # The permuted view already holds the method's recoding.
        method = self.recipe.view.method.once_scored if self.bootstrap else PEARSON
        return method.correlations(values)


def null_differences(job: NullJob, batch: Batch) -> Counted:
    start, chosen = batch

    def compute() -> Arrays:
        needed = np.unique(np.concatenate(chosen))
        held, found, previous = job.values(needed), [], None
        labellings = job.permutations.draw(start, start + len(chosen))
        for number, (genes, labels) in enumerate(zip(chosen, labellings, strict=True), start):
            values = held[np.searchsorted(needed, genes)]
            if job.bootstrap:
                values = values.take(resample(job.permutations.seed, number, len(labels)), axis=1)
            if job.bootstrap or previous is None or not np.array_equal(genes, previous):
                (r, pooled), previous = job.pooled(values), genes
            found.append(pooled - job.classes(values, labels, r))
        return {"differences": np.stack(found)}

    entry, fresh = job.cache.fetch(_KIND, job.key_of(batch), compute)
    return Counted(entry["differences"], fresh, not fresh)


def resample(seed: int, number: int, n_samples: int) -> np.ndarray:
    """The samples of one bootstrap. The last word of the seed sets it apart from the labels'."""
    return np.random.default_rng([seed, number, 1]).integers(n_samples, size=n_samples)
