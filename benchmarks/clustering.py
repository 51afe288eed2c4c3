"""1,000 bootstraps of 20 genes, all algorithms and k: against a plain loop over the libraries.

Both sides use one thread and 10 starts of K-means, and the package starts from an empty cache.
The plain loop takes minutes, so it runs 50 of the bootstraps and is scaled up.
"""

import tempfile
import time

import kmedoids
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import ooc_diffcorr as odc
from benchmarks.harness import apart, header, row, timed
from ooc_diffcorr.clustering.algorithms import KMEANS_STARTS

BOOTSTRAPS, PLAIN_BOOTSTRAPS = 1000, 50


def plain_indices(values: np.ndarray, starts: int) -> np.ndarray:
    distances = np.clip(1 - np.abs(np.corrcoef(values)), 0, None)
    tree, found = linkage(squareform(distances, checks=False), "average"), []
    for k in range(2, 11):
        for labels in (
            fcluster(tree, k, "maxclust"),
            KMeans(k, n_init=starts, random_state=0).fit_predict(distances),
            kmedoids.pam(distances, k, init="build").labels,
        ):
            blocks = [distances[np.ix_(labels == c, labels == c)] for c in np.unique(labels)]
            each = [
                (block.sum() / (len(block) * (len(block) + 1)), block.max()) for block in blocks
            ]
            found.append(np.mean(each, axis=0))
    return np.array(found)


def plain_seconds(values: np.ndarray, count: int, starts: int) -> float:
    rng, n, differences = np.random.default_rng(0), values.shape[1], []
    plain_indices(values, starts)
    start = time.perf_counter()
    for _ in range(count):
        drawn = values[:, rng.integers(n, size=n)]
        pooled = plain_indices(drawn, starts)
        differences.append([pooled - plain_indices(half, starts) for half in np.hsplit(drawn, 2)])
    return (time.perf_counter() - start) * BOOTSTRAPS / count


def package(study):
    def compare(count):
        with tempfile.TemporaryDirectory() as cache:
            options = {"genes": study.values.index, "permutations": count, "progress": False}
            odc.compare_clusterings(
                study.values, "class", samples=study.samples, workers=1, cache=cache, **options
            )

    compare(20)  # imports and compiles
    return timed(compare, BOOTSTRAPS)


def main():
    header("Clustering (API, one thread)")
    study = odc.simulate("clustering", rho=0.6, n_clusters=4)
    ours = apart(package, study)
    with threadpool_limits(1):
        for starts in (KMEANS_STARTS, 1):
            plain = plain_seconds(study.values.to_numpy(), PLAIN_BOOTSTRAPS, starts)
            against = f"a plain loop, K-means from {starts} start{'s' * (starts > 1)}"
            row("1,000 bootstraps of 20 genes", ours, against, plain, True)
