import kmedoids
import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans

from ooc_diffcorr.clustering import kernel
from ooc_diffcorr.clustering.algorithms import (
    ALGORITHMS,
    Clusterer,
    distances_of,
    recovered,
)
from ooc_diffcorr.stats.methods import METHODS

KS = (2, 3, 5, 10)


def random_distances(seed, n=20):
    rng = np.random.default_rng(seed)
    return distances_of(
        np.corrcoef(rng.normal(size=(n, 4)) @ rng.normal(size=(4, 25)) + rng.normal(size=(n, 25)))
    )


def groups(labels):
    return {frozenset(np.flatnonzero(labels == c)) for c in set(labels)}


def sum_of_squares(points, labels):
    return sum(points[labels == c].var(axis=0).sum() * (labels == c).sum() for c in set(labels))


@pytest.mark.parametrize("seed", range(5))
def test_average_linkage_is_scipys_and_pam_is_as_good_as_the_original(seed):
    d = random_distances(seed)
    trees, medoids = np.split(Clusterer(("hierarchical", "pam"), KS, 0).labels(d), 2)
    for k, tree, pam in zip(KS, trees, medoids, strict=True):
        expected = fcluster(linkage(squareform(d, checks=False), "average"), k, "maxclust")
        assert groups(tree) == groups(expected)
        loss = sum(d[np.ix_(pam == c, pam == c)].sum(axis=0).min() for c in range(k))
        assert loss == pytest.approx(kmedoids.pam(d, k, init="build").loss)


def test_k_means_ends_at_a_fixed_point_as_good_as_scikit_learns():
    ratios = []
    for d in map(random_distances, range(5)):
        for k, labels in zip(KS, Clusterer(("kmeans",), KS, 0).labels(d), strict=True):
            centres = np.array([d[labels == c].mean(axis=0) for c in range(k)])
            assert (np.square(d[:, None] - centres).sum(axis=2).argmin(axis=1) == labels).all()
            theirs = KMeans(k, n_init=10, random_state=0).fit(d).inertia_
            ratios.append(sum_of_squares(d, labels) / theirs)
    assert max(ratios) < 1.03 and np.mean(ratios) < 1.001


def test_one_k_does_not_depend_on_the_others():
    d = random_distances(0, 60)
    alone, among = Clusterer(("kmeans",), (7,), 3), Clusterer(("kmeans",), (2, 7, 12), 3)
    assert (alone.labels(d)[0] == among.labels(d)[1]).all()


def test_indices_follow_their_definitions():
    d, labels = random_distances(1), np.array([0] * 12 + [2] * 7 + [5])
    blocks = [d[np.ix_(labels == c, labels == c)] for c in (0, 2, 5)]
    means = [block[np.triu_indices(len(block))].mean() for block in blocks]
    expected = np.mean(means), np.mean([block.max() for block in blocks])
    assert kernel.looseness(d, labels[None])[0] == pytest.approx(expected)


def test_index_1_matches_clusters_one_to_one():
    truth = np.array([0, 0, 0, 0, 1, 1])
    assert recovered(np.array([1, 1, 1, 1, 0, 0]), truth) == 1
    assert recovered(np.zeros(6, int), truth) == 0.5
    assert recovered(np.array([2, 2, 2, 0, 0, 1]), truth) == pytest.approx((3 / 4 + 1 / 2) / 2)


@pytest.mark.parametrize("fill", [0.0, 1.0])
def test_ties_everywhere_and_too_few_genes(fill):
    d = np.full((6, 6), fill) * (1 - np.eye(6))
    found = Clusterer(ALGORITHMS, (3, 10), 0).looseness(d)
    assert (found[1::2] == 0).all()
    assert ((found[::2] > 0) == bool(fill)).all()


@pytest.mark.parametrize("method", ["pearson", "spearman"])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_correlations_equal_pandas(method, gaps):
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(8, 30)) + 1000).round(1)
    values[3] = 5.3
    values[rng.random(values.shape) < gaps] = np.nan
    expected = 1 - pd.DataFrame(values.T).corr(method).abs().fillna(0).to_numpy()
    expected[3] = expected[:, 3] = 1
    np.fill_diagonal(expected, 0)
    assert distances_of(METHODS[method].correlations(values)) == pytest.approx(expected, abs=1e-9)
