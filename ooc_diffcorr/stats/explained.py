"""How much of the genes' variation a sample column explains, beyond chance."""

import numpy as np
from scipy import linalg

_SHUFFLES = 99


def share_explained(values: np.ndarray, known: np.ndarray, added: np.ndarray) -> float:
    """The share of what `known` leaves that `added` explains, less what a shuffle of it would.

    All three are sample x column. The answer is 0 unless the share is above every shuffle's.
    """
    base = linalg.orth(known)
    left, new = values - base @ (base.T @ values), added - base @ (base.T @ added)
    directions, sizes, _ = np.linalg.svd(new, full_matrices=False)
    directions = directions[:, sizes > 1e-8 * np.linalg.norm(added)]
    total = np.square(left).sum()
    if not directions.size or not total:
        return 0.0
    rng = np.random.default_rng(0)
    real = np.square(directions.T @ left).sum()
    shuffled = [np.square(rng.permutation(directions).T @ left).sum() for _ in range(_SHUFFLES)]
    # Shuffled directions fall partly within `known`, where nothing is left to explain.
    by_chance = np.array(shuffled) * len(base) / (len(base) - base.shape[1])
    return float((real - by_chance.mean()) / total) if real > by_chance.max() else 0.0
