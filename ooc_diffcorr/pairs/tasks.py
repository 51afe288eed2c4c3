"""The tasks that visit blocks of pairs, and their cache entries."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Counted
from ooc_diffcorr.pairs import scanning
from ooc_diffcorr.pairs.layout import Layout, batch_size
from ooc_diffcorr.pairs.panels import RecentPanels, panel_of_pairs
from ooc_diffcorr.pairs.patches import Grid
from ooc_diffcorr.pairs.reducer import Counts
from ooc_diffcorr.pairs.scanning import Tally
from ooc_diffcorr.pairs.scope import Block
from ooc_diffcorr.pairs.statistic import Statistic
from ooc_diffcorr.pairs.units import BYTES_PER_PAIR, ByUnit
from ooc_diffcorr.stats.histogram import bin_of, lower_edge
from ooc_diffcorr.stats.listed import listed_correlations
from ooc_diffcorr.stats.methods import Method
from ooc_diffcorr.stats.panel import Panel
from ooc_diffcorr.stats.permutations import Permutations
from ooc_diffcorr.stats.unit_sums import worth_summing

OBSERVED = "pairs-observed"
_PAIRWISE_ROWS = 64


@dataclass(frozen=True)
class PairJob:
    """All that a task needs. The prepared forms hold the same genes in the same order."""

    within: Prepared  # recoded by the method, for the real classes' correlations
    plain: Prepared | None  # each class's values, where gaps call for recoding pair by pair
    exchangeable: Prepared | None
    statistic: Statistic
    permutations: Permutations
    grid: Grid
    layout: Layout
    panels: RecentPanels

    @property
    def cache(self) -> Cache:
        return self.within.cache

    @property
    def method(self) -> Method:
        return self.within.recipe.view.method

    @property
    def null_statistic(self) -> Statistic:
        # Mixed residuals lose no degrees of freedom: the classes' losses lie in other directions.
        return replace(self.statistic, lost=(0,) * self.statistic.n_classes, centred=True)

    @property
    def batch(self) -> int:
        return batch_size(self.within.recipe.design)

    @cached_property
    def by_unit(self) -> ByUnit | None:
        """How units are permuted, if they hold enough samples for their sums to pay."""
        units, room = self.permutations.units, BYTES_PER_PAIR * self.layout.genes**2
        return ByUnit(units, self.null_statistic, room) if worth_summing(units) else None

    @cached_property
    def _observed_base(self) -> str:
        return content_key(self.statistic.identity, self.permutations.observed, self.method.name)

    @cached_property
    def _permuted_base(self) -> str:
        return content_key(self.null_statistic.identity, self.permutations.identity)

    def observed_key(self, block: Block) -> str:
        source = self.within if self.plain is None else self.source(block.genes)
        return content_key(self._observed_base, _describe(source, block))

    def permuted_key(self, block: Block, start: int) -> str:
        assert self.exchangeable is not None
        return content_key(self._permuted_base, _describe(self.exchangeable, block), start)

    def source(self, genes: np.ndarray) -> Prepared:
        """Where these genes' observed correlations come from."""
        if self.plain is None:
            return self.within
        has_gaps = any(band.has_gaps for band in self.plain.bands_of(np.unique(genes)))
        return self.plain if has_gaps else self.within

    def correlations(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The observed float64 r and n, as class x pair, of 2 x pair prepared genes."""
        prepared, labels = self.source(pairs.ravel()), self.permutations.observed
        panel, (first, second) = panel_of_pairs(prepared, pairs)
        if prepared is self.plain:
            return self.method.listed(panel, first, second, labels)
        return listed_correlations(panel, first, second, labels, self.statistic.centred)

    def permuted_strengths(self, panel: Panel, pairs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The float64 strength, under one relabelling, of pairs within an exchangeable panel."""
        r, n = listed_correlations(panel, pairs[0], pairs[1], labels)
        return self.null_statistic.strength(self.null_statistic.exact(r, n))


def _describe(prepared: Prepared, block: Block) -> list[object]:
    sides = [block.left, block.right]
    digests = [prepared.digests_of(side) for side in sides]
    listed = None if block.listed is None else block.listed - [[side.start] for side in sides]
    return [digests, block.left == block.right, listed]


def _scan(job: PairJob, block: Block, keep: int, floor: int) -> Arrays:
    prepared = job.source(block.genes)
    if block.listed is None and prepared is job.within:
        sides, labels = job.panels.of(prepared, block), job.permutations.observed
        return scanning.scan(*sides, labels, job.statistic, keep, floor).arrays()
    if block.listed is None:
        n_places, step = len(block.left) * len(block.right), _PAIRWISE_ROWS * len(block.right)
    else:
        n_places = step = block.n_pairs
    tally = Tally(job.statistic, keep, floor, step)
    for start in range(0, n_places, step):
        pairs = block.pairs(np.arange(start, min(start + step, n_places)))
        strengths, wanted = np.full(pairs.shape[1], np.nan), pairs[0] < pairs[1]
        if wanted.any():
            r, n = job.correlations(pairs[:, wanted])
            strengths[wanted] = job.statistic.strength(job.statistic.exact(r, n))
            tally.add_perfect(r, strengths[wanted])
        tally.add(strengths, start)
    return tally.arrays()


def observe(job: PairJob, block: Block) -> Counted:
    """Count a block's pairs, and save its strongest: most tables need no second visit."""
    keep = max(block.n_pairs // 512, 2048)
    floor = int(bin_of(job.statistic.strength_at(keep / block.n_pairs)))
    entry, fresh = job.cache.fetch(
        OBSERVED, job.observed_key(block), lambda: _scan(job, block, keep, floor)
    )
    counts = Counts(*(entry[name].copy() for name in ("histogram", "perfect", "large_pvalues")))
    return Counted(counts, fresh, not fresh)


def places_from(job: PairJob, block: Block, floor: int) -> tuple[np.ndarray, bool]:
    """The places in bins from `floor` up, and whether the block had to be visited again."""
    key = job.observed_key(block)
    entry = job.cache.load(OBSERVED, key)
    if fresh := entry is None or bool(entry["floor"][0] > floor):
        entry = _scan(job, block, block.n_pairs // 2 + 1, floor)
        job.cache.save(OBSERVED, key, entry)
    assert entry is not None
    return entry["places"][entry["strengths"] >= lower_edge(floor)], fresh
