"""The trimmed N-statistic of each gene, and whether a permuted one reaches the observed."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.genes.kernel import Scaling, fill_statistics
from ooc_diffcorr.genes.sources import Source
from ooc_diffcorr.stats import associations

SCORES = {
    "distance": associations.DISTANCE,
    "correlation": associations.FISHER_Z,
    "covariance": associations.COVARIANCE,
}
_POWERS = {"distance": 1, "correlation": 0, "covariance": 2}  # of the values' scale
# Beyond this factor from the typical SD, squared covariances leave the range of float32.
_FLOAT32_RANGE = 1e7
_REPEATS_AT_ONCE = 4  # labellings that share a float64 repeat, which is dear to set up


class Comparison(NamedTuple):
    """Genes and their partners, at a scale where the typical SD is near 1."""

    source: Source
    sd: np.ndarray  # of every gene, over all samples
    partners: np.ndarray  # ascending


@dataclass(frozen=True)
class Statistic:
    score: str
    trims: tuple[int, ...]  # each K
    subgroups: int = 1
    # Which genes are given their overall SD in each class, so that its change is not seen.
    rescaled: Literal["none", "partners", "all"] = "none"
    # The real classes' sizes, if a labelling with others is to be brought to their noise.
    sizes: tuple[int, ...] = ()

    @property
    def power(self) -> int:
        """The statistic grows as this power of the values' scale."""
        return _POWERS[self.score]

    def values(self, genes: Comparison, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The float64 statistic of some genes, as gene x trim."""
        return self._exact(genes, rows, labels[None])[0]

    def _exact(self, genes: Comparison, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        unbounded = np.full((len(rows), len(self.trims)), np.inf)
        return self._evaluate(genes, rows, labels, -unbounded, unbounded, np.float64)

    def reaches(
        self, genes: Comparison, rows: np.ndarray, labels: np.ndarray, observed: np.ndarray
    ) -> np.ndarray:
        """Labelling x gene x trim: whether the statistic is at least `observed`. Ties count."""
        unit, n_partners = genes.sd[rows, None] ** self.power, len(genes.partners)
        # A tie must count although float64 rounds the two sides differently. That is a part in
        # 1e9 of the statistic, and `noise` where it is near 0: there, sums of size unit² with an
        # error of 1e-14 each are put under a root, which can give up to 1e-6 of the unit.
        with np.errstate(over="ignore"):
            noise = np.minimum(1e-6 * unit, 1e-14 * n_partners * unit**2 / (observed + 1e-300))
        tied = observed * (1 - 1e-9) - noise
        if max(genes.sd.max(), 1 / genes.sd[rows].min()) > _FLOAT32_RANGE:
            return np.asarray(self._exact(genes, rows, labels) >= tied)
        margin = self._margin(observed, unit, n_partners, labels.shape[1])
        low, high = tied - margin, tied + margin
        found = self._evaluate(genes, rows, labels, low, high, np.float32)
        reached = (found >= high) | (tied <= 0)
        unsure = ~(reached | (found < low)).all(axis=2)
        doubted = np.flatnonzero(unsure.any(axis=1))
        for start in range(0, len(doubted), _REPEATS_AT_ONCE):
            some = doubted[start : start + _REPEATS_AT_ONCE]
            again = np.flatnonzero(unsure[some].any(axis=0))
            exact = self._exact(genes, rows[again], labels[some])
            reached[np.ix_(some, again)] = exact >= tied[again]
        return reached

    def _margin(
        self, observed: np.ndarray, unit: np.ndarray, n_partners: int, n_samples: int
    ) -> np.ndarray:
        """A generous bound on float32's error in a statistic near the observed one.

        Whatever falls within it is computed again in float64, so a wide margin costs only time.
        The first term is relative: summing thousands of float32 squares loses about 1e-4. The
        second covers a statistic near 0, where a root turns an error of 1e-6 into one of 1e-3.
        """
        if self.score == "correlation":  # a correlation near ±1 loses digits in its z
            return 3e-4 * observed + 1e-2
        # Each small distance is the root of a difference of large numbers.
        # Trimming keeps any one of them from weighing much.
        trims = np.array(self.trims)
        weight = 8 / np.sqrt(np.maximum(np.minimum(trims, n_partners - trims), 64))
        with np.errstate(divide="ignore", invalid="ignore"):
            cancelling = 1e-3 * n_partners * unit / (observed * math.sqrt(n_samples))
            return 2e-4 * observed + 2e-3 * unit * (weight + cancelling)

    def _evaluate(
        self,
        genes: Comparison,
        rows: np.ndarray,
        labels: np.ndarray,
        low: np.ndarray,
        high: np.ndarray,
        dtype: DTypeLike,
    ) -> np.ndarray:
        """Labelling x gene x trim. A value outside `low` to `high` is only on the right side."""
        groups = _groups(labels, self.subgroups)
        measure = SCORES[self.score] if self.rescaled == "none" else associations.CORRELATION
        scaling = self._scaling(genes, rows, groups, dtype)
        selves = _columns(genes.partners, rows)
        if measure == associations.COVARIANCE:  # in the paper, a gene's variance is one of these
            selves[:] = -1
        out, trims = np.empty((len(labels), *low.shape)), np.array(self.trims)
        # Where the cut lay last time, relative to the row's mean. This start suits χ² values.
        hints = np.tile(2 * (1 - trims / len(genes.partners)) ** 2 + 1e-6, (len(rows), 1))
        for sums in genes.source.sums(rows, groups, measure, 2 * self.subgroups, dtype):
            fill_statistics(sums, scaling, selves, trims, low, high, hints, out)
        return out

    def _scaling(
        self, genes: Comparison, rows: np.ndarray, groups: np.ndarray, dtype: DTypeLike
    ) -> Scaling:
        if self.rescaled == "partners":
            own, of_constant = genes.source.group_sds(rows, groups, 2 * self.subgroups), 0.0
        else:
            own, of_constant = np.tile(genes.sd[rows], (len(groups), 2 * self.subgroups, 1)), np.nan
        partners = genes.sd[genes.partners].astype(dtype)
        noise, own = sum((1 / (n - 1) for n in self.sizes), 0.0), np.ascontiguousarray(own, dtype)
        return Scaling(noise, SCORES[self.score], own, partners, of_constant)


def _columns(partners: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Where each gene is among the partners, or -1."""
    places = np.searchsorted(partners, rows) % len(partners)
    return np.where(partners[places] == rows, places, -1)


def _groups(labels: np.ndarray, count: int) -> np.ndarray:
    """Deal each class's samples, in their order, into `count` groups.

    The larger class comes last, where its products are left to a subtraction.
    """
    classes = labels if labels[0].mean() >= 0.5 else 1 - labels
    if count == 1:
        return classes
    groups = np.empty_like(classes)
    for own, dealt in zip(classes, groups, strict=True):
        place = np.where(own == 0, np.cumsum(own == 0), np.cumsum(own == 1))
        dealt[:] = own * count + (place - 1) % count
    return groups
