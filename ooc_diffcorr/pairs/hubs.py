"""Which genes have clearly more significant pairs than others."""

import numpy as np
from scipy import special

from ooc_diffcorr.pairs.scope import Block

_LEVEL = 0.05  # the chance of any hub, if pairs fell on genes at random
_SPREADS = 3
_MAD_TO_SD = 1.4826


def count_partners(blocks: list[Block], n_genes: int) -> np.ndarray:
    """How many pairs each prepared gene was tested in."""
    counts = np.zeros(n_genes, np.int64)
    for block in blocks:
        left, right = (slice(side.start, side.stop) for side in (block.left, block.right))
        if block.listed is not None:
            counts += np.bincount(block.listed.ravel(), minlength=n_genes)
        elif left == right:
            counts[left] += len(block.left) - 1
        else:
            counts[left] += len(block.right)
            counts[right] += len(block.left)
    return counts


def are_hubs(n_pairs: np.ndarray, n_partners: np.ndarray) -> np.ndarray:
    """A hub's share of significant partners is beyond both chance and the genes' own spread."""
    tested = n_partners > 0
    shares = n_pairs / np.maximum(n_partners, 1)
    usual = np.median(shares[tested])
    spread = _MAD_TO_SD * np.median(np.abs(shares[tested] - usual))
    by_chance = special.bdtrc(n_pairs - 1, n_partners, n_pairs.sum() / n_partners.sum())
    return (shares > usual + _SPREADS * spread) & (by_chance * tested.sum() <= _LEVEL)
