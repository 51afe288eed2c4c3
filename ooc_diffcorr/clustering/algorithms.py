"""From values to distances, from distances to clusters, and how good those are."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import kmedoids
import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist, squareform

from ooc_diffcorr.clustering import kernel
from ooc_diffcorr.options.clustering import AlgorithmName

ALGORITHMS = get_args(AlgorithmName)
KMEANS_STARTS = 10


def distances_of(r: np.ndarray) -> np.ndarray:
    """1 - |r|. Genes with no correlation to go by count as unrelated."""
    distances = np.fmin(np.maximum(1 - np.abs(r), 0), 1)
    np.fill_diagonal(distances, 0)
    return distances


@dataclass(frozen=True)
class Clusterer:
    """Some algorithms at some numbers of clusters: a fixed function of the distances."""

    algorithms: tuple[str, ...]
    ks: tuple[int, ...]
    seed: int

    @cached_property
    def _chances(self) -> np.ndarray:
        # Drawn seed by seed, so that one k's clusters do not depend on which others are asked for.
        return np.random.default_rng(self.seed).random((max(self.ks), KMEANS_STARTS)).T.copy()

    def labels(self, distances: np.ndarray) -> np.ndarray:
        """Clusters as (algorithm, k) x gene. With k or fewer genes, each is its own cluster."""
        ks = np.minimum(self.ks, len(distances))
        return np.concatenate([self._run(name, distances, ks) for name in self.algorithms])

    def looseness(self, distances: np.ndarray) -> np.ndarray:
        """Indices 2 and 3, as (algorithm, k) x index."""
        return kernel.looseness(distances, self.labels(distances))

    def _run(self, algorithm: str, distances: np.ndarray, ks: np.ndarray) -> np.ndarray:
        if algorithm == "hierarchical":
            return kernel.cut_tree(linkage(squareform(distances, checks=False), "average"), ks)
        if algorithm == "kmeans":
            return kernel.k_means(squareform(pdist(distances, "sqeuclidean")), ks, self._chances)
        # FastPAM1 makes the swaps of the original PAM, and only finds them sooner.
        found = [kmedoids.fastpam1(distances, k, init="build").labels for k in ks.tolist()]
        return np.array(found, np.int64)


def recovered(labels: np.ndarray, truth: np.ndarray) -> float:
    """Index 1: the mean share of each true cluster found, after the best one-to-one matching."""
    shares = np.zeros((truth.max() + 1, labels.max() + 1))
    np.add.at(shares, (truth, labels), 1 / np.bincount(truth)[truth])
    return float(shares[linear_sum_assignment(shares, maximize=True)].sum() / len(shares))
