"""Feeding a block's products through the kernel, in float64 where float32 is in doubt."""

from collections.abc import Iterable, Iterator

import numpy as np

from ooc_diffcorr.pairs.kernel import count_perfect, count_tile
from ooc_diffcorr.pairs.statistic import Statistic
from ooc_diffcorr.stats.associations import FISHER_Z, Sums, fisher_z
from ooc_diffcorr.stats.histogram import WATCHED, Strongest, bin_of, count_run, watch
from ooc_diffcorr.stats.panel import Panel
from ooc_diffcorr.stats.products import Products
from ooc_diffcorr.stats.unit_sums import UnitSums

# A streamed block gets this many times the room, so that one reading serves a task's permutations.
STREAMED_ROOM = 3


class Tally:
    """Gathers one labelling of one block."""

    def __init__(
        self, statistic: Statistic, keep: int = 0, floor: int = 1, width: int = 0, pi0: bool = True
    ) -> None:
        self.histogram = np.zeros((1, statistic.n_bins), np.uint32)
        self._cut_bins = bin_of(statistic.cuts)
        room, n_watchable = 2 * keep + width, statistic.n_bins if keep else 0
        self.strongest = Strongest(
            np.empty(room, np.uint32),
            np.empty(room, np.float32),
            np.array([0, floor]),
            keep,
            np.full(n_watchable, np.nan, np.float32),
            np.zeros(n_watchable, np.uint32),
            np.zeros(n_watchable, np.uint32),
        )
        if keep and pi0:
            self.strongest.cuts[self._cut_bins] = statistic.cuts
        if keep:
            watch(self.histogram[0], self.strongest)

    def add(self, strengths: np.ndarray, first_place: int) -> None:
        """Count a run of at most `width` places, with NaN for untestable ones."""
        count_run(strengths.astype(np.float32), first_place, self.histogram[0], self.strongest)

    def add_perfect(self, r: np.ndarray, strengths: np.ndarray) -> None:
        """Note which of the pairs just added, given as class x pair, are at the clip."""
        z = fisher_z(r)
        count_perfect(z, 0, strengths.astype(np.float32), np.inf, self.strongest.perfect)

    def arrays(self) -> dict[str, np.ndarray]:
        held, floor = self.strongest.state
        histogram, cut_bins = self.histogram[0] & ~WATCHED, self._cut_bins
        whole_bins = np.cumsum(histogram[: cut_bins.max()], dtype=np.int64) - histogram[0]
        return {
            "histogram": trimmed(histogram),
            "perfect": trimmed(self.strongest.perfect),
            "large_pvalues": whole_bins[cut_bins - 1] + self.strongest.below_cuts[cut_bins],
            "places": self.strongest.places[:held],
            "strengths": self.strongest.strengths[:held],
            "floor": np.array([floor]),
        }


def trimmed(histogram: np.ndarray) -> np.ndarray:
    return histogram[: (histogram > 0).nonzero()[0].max(initial=0) + 1].astype(np.int64)


def scan(
    left: Panel, right: Panel, labels: np.ndarray, statistic: Statistic, keep: int, floor: int = 1
) -> Tally:
    """Tally one labelling. The same panel twice stands for the pairs within it."""
    for dtype in (np.float32, np.float64):
        tally = Tally(statistic, keep, floor, len(right))
        products = Products(
            left, right, FISHER_Z, statistic.n_classes, dtype, left is right, statistic.centred
        )
        tiles = products.sums(labels[None])
        if not count_tiles(tiles, left is right, statistic, tally.histogram, tally).any():
            break
    return tally


def scan_each(
    left: Panel,
    right: Panel,
    groups: np.ndarray,
    statistic: Statistic,
    keep: int,
    units: np.ndarray | None = None,
) -> Iterator[Tally]:
    """Tally many labellings in turn, for their strongest pairs. With `units`, from their sums."""
    products = _permuted_products(left, right, statistic, len(groups))
    if units is not None:
        by_unit = UnitSums.of(left, right, units, np.float32)
        a_sample_of_each = np.unique(units, return_index=True)[1]
    for labels in groups:
        if units is None:
            tiles = products.sums(labels[None])
        else:
            tiles = by_unit.sums(labels[None, a_sample_of_each], FISHER_Z, statistic.n_classes)
        tally = Tally(statistic, keep, 1, len(right), pi0=False)
        doubt = count_tiles(tiles, left is right, statistic, tally.histogram, tally)
        yield scan(left, right, labels, statistic, keep) if doubt.any() else tally


def _permuted_products(left: Panel, right: Panel, statistic: Statistic, count: int) -> Products:
    return Products(
        left,
        right,
        FISHER_Z,
        statistic.n_classes,
        triangle=left is right,
        subtract=count > 1,
        planned_rows=STREAMED_ROOM * len(left),
    )


def scan_permuted(
    left: Panel, right: Panel, groups: np.ndarray, statistic: Statistic
) -> np.ndarray:
    """The histograms of many labellings, as labelling x bin."""
    histograms = np.zeros((len(groups), statistic.n_bins), np.uint32)
    products = _permuted_products(left, right, statistic, len(groups))
    doubts = count_tiles(products.sums(groups), left is right, statistic, histograms)
    del products
    for number in np.flatnonzero(doubts):
        histograms[number] = 0
        exact = Products(left, right, FISHER_Z, statistic.n_classes, np.float64, left is right)
        tiles = exact.sums(groups[number : number + 1])
        count_tiles(tiles, left is right, statistic, histograms[number : number + 1])
    return histograms


def count_tiles(
    tiles: Iterable[Sums],
    triangle: bool,
    statistic: Statistic,
    histograms: np.ndarray,
    tally: Tally | None = None,
) -> np.ndarray:
    """Count tiles into one histogram a labelling. Returns which labellings need float64."""
    doubts = np.zeros(len(histograms), bool)
    formula, strongest = statistic.formula, (tally or Tally(statistic)).strongest
    for sums in tiles:
        count_tile(sums, triangle, formula, histograms, strongest, doubts)
        if doubts.all():
            break
    return doubts
