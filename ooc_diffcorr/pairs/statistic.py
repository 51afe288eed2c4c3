"""The statistics of a pair, in float64. Counting, ranking and the FDR see only a *strength*."""

import math
from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import special

from ooc_diffcorr.pairs.strengths import Formula
from ooc_diffcorr.stats.associations import R_CLIP, fisher_z
from ooc_diffcorr.stats.histogram import bin_of
from ooc_diffcorr.stats.methods import PEARSON, Method
from ooc_diffcorr.stats.multiple_testing import LAMBDAS

# A float32 statistic is trusted to lie this close to the exact one.
FLOAT32_MARGIN = 0.03
_DIGITS = 11  # rounding lets equal statistics tie, whatever their last bits


@dataclass(frozen=True)
class Statistic(ABC):
    """A test of equal correlations in given classes: z has variance `variance / (n - 3 - lost)`."""

    name: ClassVar[str]
    lost: tuple[int, ...]  # to covariates, in each class
    n_samples: int
    variance: float = 1.0
    centred: bool = True

    @abstractmethod
    def exact(self, r: np.ndarray, n: np.ndarray) -> np.ndarray:
        """The statistic, from r and n as class x pair."""

    @abstractmethod
    def strength(self, exact: np.ndarray) -> np.ndarray:
        """The statistic's value on the grid. `strengths.py` gives the same for rows of a tile."""

    @abstractmethod
    def pvalue(self, strength: np.ndarray) -> np.ndarray: ...

    @property
    def identity(self) -> list[object]:
        return [self.name, astuple(self)]

    @property
    def n_classes(self) -> int:
        return len(self.lost)

    @cached_property
    def n_bins(self) -> int:
        return int(bin_of(math.atanh(R_CLIP) * math.sqrt(self.n_samples))) + 1

    def strength_at(self, pvalue: np.ndarray | float) -> np.ndarray:
        return np.sqrt(special.chdtri(self.n_classes - 1, np.minimum(pvalue, 1)))

    @cached_property
    def cuts(self) -> np.ndarray:
        return self.strength_at(LAMBDAS).astype(np.float32)

    @property
    def formula(self) -> Formula:
        # Near ±1, float32's error in r becomes a large error in z.
        trusted_r = max(0.9, 1 - 1e-6 * math.sqrt(self.n_samples) / FLOAT32_MARGIN)
        return Formula(np.array(self.lost) + 3.0, 1 / self.variance, math.atanh(trusted_r))

    def weights(self, n: np.ndarray) -> np.ndarray:
        """One over the variance of each z; NaN where a class has too few samples."""
        free = n - 3 - np.array(self.lost)[:, None]
        return np.where(free > 0, free, np.nan) / self.variance


class Difference(Statistic):
    """Fisher's D, for two classes."""

    name = "D"

    def exact(self, r: np.ndarray, n: np.ndarray) -> np.ndarray:
        z, weight = fisher_z(r), self.weights(n)
        return (z[0] - z[1]) / np.sqrt(1 / weight[0] + 1 / weight[1])

    def strength(self, exact: np.ndarray) -> np.ndarray:
        return np.round(np.abs(exact), _DIGITS)

    def pvalue(self, strength: np.ndarray) -> np.ndarray:
        return 2 * special.ndtr(-strength)


class Heterogeneity(Statistic):
    """Cochran's Q, for more classes."""

    name = "Q"

    def exact(self, r: np.ndarray, n: np.ndarray) -> np.ndarray:
        z, weight = fisher_z(r), self.weights(n)
        mean = (weight * z).sum(axis=0) / weight.sum(axis=0)
        return (weight * (z - mean) ** 2).sum(axis=0)

    def strength(self, exact: np.ndarray) -> np.ndarray:
        return np.round(np.sqrt(exact), _DIGITS)

    def pvalue(self, strength: np.ndarray) -> np.ndarray:
        return special.chdtrc(self.n_classes - 1, strength**2)


def statistic_for(lost: tuple[int, ...], n_samples: int, method: Method = PEARSON) -> Statistic:
    test = Difference if len(lost) == 2 else Heterogeneity
    return test(lost, n_samples, method.z_variance, method.centred)
