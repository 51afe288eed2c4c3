"""Fisher's test of equal correlations, in float64."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from ooc_diffcorr.stats.histogram import bin_of
from ooc_diffcorr.stats.multiple_testing import LAMBDAS
from ooc_diffcorr.stats.scores import R_CLIP

# A float32 statistic is trusted to lie this close to the exact one.
FLOAT32_MARGIN = 0.03


@dataclass(frozen=True)
class Statistic:
    """Fisher's test for given classes: z has variance `variance / (n - 3 - lost)`."""

    lost: tuple[int, ...]  # to covariates, in each class
    n_samples: int
    variance: float = 1.0
    centred: bool = True

    @property
    def n_classes(self) -> int:
        return len(self.lost)

    @cached_property
    def n_bins(self) -> int:
        return int(bin_of(math.atanh(R_CLIP) * math.sqrt(self.n_samples))) + 1

    def exact(self, r: np.ndarray, n: np.ndarray) -> np.ndarray:
        """D, or Q, from r and n as class x pair."""
        z = np.arctanh(np.clip(r, -R_CLIP, R_CLIP))
        free = n - 3 - np.array(self.lost)[:, None]
        weight = np.where(free > 0, free, np.nan) / self.variance
        if self.n_classes == 2:
            return (z[0] - z[1]) / np.sqrt(1 / weight[0] + 1 / weight[1])
        return (weight * (z - (weight * z).sum(axis=0) / weight.sum(axis=0)) ** 2).sum(axis=0)

    def strength(self, exact: np.ndarray) -> np.ndarray:
        """The value on the grid. Rounding lets equal statistics tie, whatever their last bits."""
        return np.round(np.abs(exact) if self.n_classes == 2 else np.sqrt(exact), 11)

    def pvalue(self, strength: np.ndarray) -> np.ndarray:
        if self.n_classes == 2:
            return 2 * special.ndtr(-strength)
        return special.chdtrc(self.n_classes - 1, strength**2)

    def strength_at(self, pvalue: np.ndarray | float) -> np.ndarray:
        return np.sqrt(special.chdtri(self.n_classes - 1, np.minimum(pvalue, 1)))

    @cached_property
    def cuts(self) -> np.ndarray:
        return self.strength_at(LAMBDAS).astype(np.float32)

    @property
    def trusted_z(self) -> float:
        # Near ±1, float32's error in r becomes a large error in z.
        return math.atanh(max(0.9, 1 - 1e-6 * math.sqrt(self.n_samples) / FLOAT32_MARGIN))
