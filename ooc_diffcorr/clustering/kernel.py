"""The loops that run for every resample, where a library call would cost more than the work."""

import numpy as np

from ooc_diffcorr.stats.compiled import compiled

_GAIN = 1e-12  # a smaller improvement is rounding


@compiled
def cut_tree(merges: np.ndarray, ks: np.ndarray) -> np.ndarray:
    """The labels, as k x gene, at which a SciPy linkage has exactly k clusters."""
    n = len(merges) + 1
    labels, node = np.empty((len(ks), n), np.int64), np.empty(2 * n - 1, np.int64)
    for row, k in enumerate(ks):
        node[:], found = -1, 0
        for at in range(2 * n - k - 1, -1, -1):  # parents come before their children
            if node[at] < 0:
                node[at], found = found, found + 1
            if at >= n:
                node[int(merges[at - n, 0])] = node[int(merges[at - n, 1])] = node[at]
        for gene in range(n):
            labels[row, gene] = node[gene]
    return labels


@compiled
def k_means(squared: np.ndarray, ks: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """K-means labels, as k x point, from the points' squared distances.

    Each row of `chances`, uniform on [0, 1), seeds one start; the best start is kept.
    """
    labels = np.zeros((len(ks), len(squared)), np.int64)
    for row, k in enumerate(ks):
        least = np.inf
        for start in range(len(chances)):
            trial = _spread_seeds(squared, k, chances[start])
            cost = _improve(squared, trial, k)
            if cost < least - _GAIN:
                least = cost
                for point in range(len(trial)):
                    labels[row, point] = trial[point]
    return labels


@compiled
def _spread_seeds(squared: np.ndarray, k: int, chances: np.ndarray) -> np.ndarray:
    """k-means++: each point labelled by its nearest seed."""
    n = len(squared)
    labels, nearest = np.zeros(n, np.int64), np.ones(n)
    for cluster in range(k):
        left, seed = chances[cluster] * nearest.sum(), -1
        for point in range(n):
            if nearest[point] > 0 and left >= 0:
                left, seed = left - nearest[point], point
        if seed < 0:  # fewer than k distinct points
            break
        for point in range(n):
            if cluster == 0 or squared[seed, point] < nearest[point]:
                labels[point], nearest[point] = cluster, squared[seed, point]
    return labels


@compiled
def _improve(squared: np.ndarray, labels: np.ndarray, k: int) -> float:
    """Hartigan's method: move single points while that lowers the sum of squares, and return it.

    A cluster's sum of squares is the sum over its pairs divided by its size, so no centres are
    needed, and a move costs one pass over the points.
    """
    n = len(squared)
    to_cluster, within, size = np.zeros((k, n)), np.zeros(k), np.zeros(k)
    for point in range(n):
        own = labels[point]
        within[own] += to_cluster[own, point]
        size[own] += 1
        for other in range(n):
            to_cluster[own, other] += squared[point, other]
    point = settled = 0
    while settled < n:
        own = best = labels[point]
        if size[own] > 1:
            saved = (to_cluster[own, point] - within[own] / size[own]) / (size[own] - 1) - _GAIN
            for c in range(k):
                added = (to_cluster[c, point] - within[c] / max(size[c], 1)) / (size[c] + 1)
                if c != own and added < saved:
                    best, saved = c, added
        settled += 1
        if best != own:
            within[own] -= to_cluster[own, point]
            within[best] += to_cluster[best, point]
            size[own], size[best], labels[point], settled = size[own] - 1, size[best] + 1, best, 0
            for other in range(n):
                to_cluster[own, other] -= squared[point, other]
                to_cluster[best, other] += squared[point, other]
        point = (point + 1) % n
    cost = 0.0
    for c in range(k):
        cost += within[c] / max(size[c], 1)
    return cost


@compiled
def looseness(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Indices 2 and 3, as clustering x index, for labels as clustering x gene.

    Index 2's mean is over i <= j, the zero diagonal included, as in the paper's Table 3.
    """
    n = len(distances)
    indices = np.zeros((len(labels), 2))
    for row in range(len(labels)):
        total, largest, terms = np.zeros(n), np.zeros(n), np.zeros(n)
        for i in range(n):
            own = labels[row, i]
            for j in range(i + 1):
                if labels[row, j] == own:
                    total[own] += distances[i, j]
                    largest[own] = max(largest[own], distances[i, j])
                    terms[own] += 1
        k = np.count_nonzero(terms)
        for own in range(n):
            indices[row, 0] += total[own] / max(terms[own], 1) / k
            indices[row, 1] += largest[own] / k
    return indices
