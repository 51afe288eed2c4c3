"""Where the sums between tested genes and their partners come from: samples, or units."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.stats.associations import CONSTANT, Sums
from ooc_diffcorr.stats.panel import Panel
from ooc_diffcorr.stats.products import Products
from ooc_diffcorr.stats.unit_sums import UnitSums

_MEMBERS_AT_ONCE = 2**18  # labellings x groups x samples, as float64


@dataclass(frozen=True)
class FromSamples:
    """Multiplies the samples of each labelling. `rows` are positions in `genes`."""

    genes: Panel
    partners: Panel
    planned_rows: int = 0

    def sums(
        self, rows: np.ndarray, groups: np.ndarray, measure: int, n_groups: int, dtype: DTypeLike
    ) -> Iterator[Sums]:
        products = Products(
            self.genes.take(rows),
            self.partners,
            measure,
            n_groups,
            dtype,
            subtract=dtype == np.float32,
            stack=True,
            planned_rows=self.planned_rows,
        )
        return products.sums(groups)

    def group_sds(self, rows: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
        """Labelling x group x gene."""
        return _sds(_group_moments(self.genes.take(rows), groups, n_groups))


@dataclass(frozen=True)
class FromUnits:
    """Adds up the units of each labelling, for a few genes. Labellings are of units."""

    genes: np.ndarray  # ascending; `rows` are some of them
    each: UnitSums
    moments: np.ndarray  # unit x (count, sum, sum of squares) x gene

    @classmethod
    def of(cls, genes: Panel, partners: Panel, units: np.ndarray) -> "FromUnits":
        moments = np.zeros((units.max() + 1, 3, len(genes)))
        for slab in genes.slabs:
            values = genes.values(slab, np.float64)
            for unit in np.unique(units[slab]):
                moments[unit] += _powers(values[units[slab] == unit]).sum(axis=0)
        return cls(genes.genes, UnitSums.of(genes, partners, units, np.float64), moments)

    def sums(
        self, rows: np.ndarray, groups: np.ndarray, measure: int, n_groups: int, dtype: DTypeLike
    ) -> Iterator[Sums]:
        own = self.each.take(np.searchsorted(self.genes, rows), dtype)
        return own.sums(groups, measure, n_groups, subtract=dtype == np.float32)

    def group_sds(self, rows: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
        own = self.moments[:, :, np.searchsorted(self.genes, rows)]
        return _sds(_add_up(own, groups, n_groups))


Source = FromSamples | FromUnits


def _group_moments(panel: Panel, groups: np.ndarray, n_groups: int) -> np.ndarray:
    moments = np.zeros((len(groups), n_groups, 3, len(panel)))
    for slab in panel.slabs:
        moments += _add_up(_powers(panel.values(slab, np.float64)), groups[:, slab], n_groups)
    return moments


def _powers(values: np.ndarray) -> np.ndarray:
    """Sample x (presence, value, square) x gene, with 0 in the gaps."""
    present, powers = ~np.isnan(values), np.zeros((len(values), 3, values.shape[1]))
    powers[:, 0] = present
    np.copyto(powers[:, 1], values, where=present)
    np.square(powers[:, 1], out=powers[:, 2])
    return powers


def _add_up(moments: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """From the moments of each sample or unit to those of each labelling and group."""
    step, parts = max(_MEMBERS_AT_ONCE // (n_groups * len(moments)), 1), []
    for start in range(0, len(groups), step):
        members = groups[start : start + step, None] == np.arange(n_groups, dtype=np.int8)[:, None]
        parts.append(np.tensordot(members.astype(np.float64), moments, axes=1))
    return np.concatenate(parts)


def _sds(moments: np.ndarray) -> np.ndarray:
    count, total, squares = np.moveaxis(moments, 2, 0)
    centred = squares - total**2 / np.maximum(count, 1)
    return np.sqrt(np.where(centred > CONSTANT * squares, centred, 0) / np.maximum(count - 1, 1))
