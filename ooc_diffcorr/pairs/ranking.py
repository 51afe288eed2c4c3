"""Sorting the strongest pairs out of core, with their statistics recomputed in float64.

The histogram cuts the ranks into ranges ahead of time. Each *load* of candidates is evaluated
and dealt into those ranges; each range is then sorted on its own into a *part* of the table.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.engine.runner import Counted, Runner
from ooc_diffcorr.pairs.reducer import with_margin
from ooc_diffcorr.pairs.scope import Block
from ooc_diffcorr.pairs.tasks import PairJob, places_from
from ooc_diffcorr.stats.histogram import bin_of

KIND = "pairs-rows"
_FEW_ROWS = 10_000  # not worth sharing between workers

Share = tuple[Block, int, int]  # a run of a block's candidates


@dataclass(frozen=True)
class Ranking:
    """A row has `genes` (2 x pair, prepared), `r` and `n` (class x pair) and `statistic`."""

    job: PairJob
    key: str
    ranges: np.ndarray  # the descending lowest bin of each
    loads: tuple[tuple[Share, ...], ...] = ()
    sizes: np.ndarray | None = None  # load x range
    least_ratios: tuple[float, ...] = ()  # of p to rank, in each range

    @property
    def floor(self) -> int:
        return with_margin(self.ranges[-1])

    @property
    def first_ranks(self) -> np.ndarray:
        assert self.sizes is not None
        return 1 + np.cumsum([0, *self.sizes.sum(axis=0)])

    def parts(self) -> Iterator[Arrays]:
        """The sorted ranges, strongest first."""
        return (self._part(number) for number in range(len(self.ranges)))

    def discard(self) -> None:
        """Remove the parts from the cache, once the table has been written."""
        for number in range(len(self.ranges)):
            self.job.cache.discard(KIND, content_key(self.key, number))

    def _count(self, block: Block) -> Counted:
        places, fresh = places_from(self.job, block, self.floor)
        return Counted(len(places), fresh, 0)

    def _deal(self, load: int) -> np.ndarray:
        pieces = self._pieces(load)
        for number, piece in enumerate(pieces):
            if len(piece["statistic"]):
                self.job.cache.save(KIND, content_key(self.key, number, load), piece)
        return np.array([len(piece["statistic"]) for piece in pieces])

    def _pieces(self, load: int) -> list[Arrays]:
        rows = self._joined([self._evaluate(pairs) for pairs in self._batches(load)])
        strength = self.job.statistic.strength(rows["statistic"])
        bins = bin_of(np.nan_to_num(strength)) * ~np.isnan(strength)
        home = np.searchsorted(-self.ranges, -bins)
        order = np.argsort(home, kind="stable")
        cuts = np.searchsorted(home[order], np.arange(1, len(self.ranges) + 1))
        return [_take(rows, chosen) for chosen in np.split(order, cuts)[:-1]]

    def _batches(self, load: int) -> Iterator[np.ndarray]:
        """The load's pairs, in as few batches as the memory for their genes allows."""
        waiting: list[np.ndarray] = []
        used = np.zeros(len(self.job.within.genes), bool)
        for block, start, stop in self.loads[load]:
            pairs = block.pairs(places_from(self.job, block, self.floor)[0][start:stop])
            used[pairs] = True
            if waiting and np.count_nonzero(used) > self.job.layout.listed_genes:
                yield np.concatenate(waiting, axis=1)
                waiting, used[:] = [], False
                used[pairs] = True
            waiting.append(pairs)
        yield np.concatenate(waiting, axis=1)

    def _evaluate(self, pairs: np.ndarray) -> Arrays:
        positions = self.job.within.genes[pairs]
        pairs = np.where(positions[0] < positions[1], pairs, pairs[::-1])
        r, n = self.job.correlations(pairs)
        exact = self.job.statistic.exact(r, n)
        return {
            "genes": pairs.astype(np.int32),
            "r": r,
            "n": n.astype(np.int32),
            "statistic": exact,
        }

    def _sort(self, number: int) -> float:
        part = self._part(number)
        pvalues = self.job.statistic.pvalue(self.job.statistic.strength(part["statistic"]))
        return float(
            (pvalues / (self.first_ranks[number] + np.arange(len(pvalues)))).min(initial=np.inf)
        )

    def _part(self, number: int) -> Arrays:
        cache = self.job.cache
        assert self.sizes is not None
        loads = np.flatnonzero(self.sizes[:, number]).tolist()
        keys = [content_key(self.key, number, load) for load in loads]

        def compute() -> Arrays:
            found = zip(loads, keys, strict=True)
            rows = self._joined(
                [cache.load(KIND, key) or self._pieces(load)[number] for load, key in found]
            )
            first, second = self.job.within.genes[rows["genes"]]
            strength = self.job.statistic.strength(rows["statistic"])
            return _take(rows, _ranked(strength, (first << 32) + second))

        part, fresh = cache.fetch(KIND, content_key(self.key, number), compute)
        for key in keys if fresh else ():
            cache.discard(KIND, key)
        return part

    def _joined(self, pieces: list[Arrays]) -> Arrays:
        n_classes = self.job.statistic.n_classes
        empty: Arrays = {
            "genes": np.empty((2, 0), np.int32),
            "r": np.empty((n_classes, 0)),
            "n": np.empty((n_classes, 0), np.int32),
            "statistic": np.empty(0),
        }
        return {
            name: np.concatenate([p[name] for p in [empty, *pieces]], axis=-1) for name in empty
        }


def _take(rows: Arrays, chosen: np.ndarray) -> Arrays:
    return {name: column.take(chosen, axis=-1) for name, column in rows.items()}


def _ranked(strength: np.ndarray, gene_order: np.ndarray) -> np.ndarray:
    """Strongest first, with ties in gene order. Only the few tied rows need the slower sort."""
    order = np.argsort(-strength)
    same = np.diff(strength[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same)) if len(order) else order
    rows = order[tied]
    order[tied] = rows[np.lexsort((gene_order[rows], -strength[rows]))]
    return order


def rank(
    job: PairJob, blocks: list[Block], key: str, ranges: np.ndarray, runner: Runner
) -> Ranking:
    """Evaluate and sort every pair in the ranges."""
    ranking = Ranking(job, key, ranges)
    counts = runner.map("Collecting pairs", Ranking._count, ranking, blocks)
    size = min(job.layout.rows, max(-(-sum(counts) // runner.budget.slots), _FEW_ROWS))
    loads = _pack(blocks, counts, size)
    ranking = replace(ranking, loads=loads, key=content_key(key, ranges, size, counts))
    sizes = runner.map("Evaluating pairs", Ranking._deal, ranking, range(len(loads)))
    ranking = replace(ranking, sizes=np.array(sizes, np.int64).reshape(len(loads), len(ranges)))
    ratios = runner.map("Ranking pairs", Ranking._sort, ranking, range(len(ranges)))
    return replace(ranking, least_ratios=tuple(ratios))


def _pack(blocks: list[Block], counts: list[int], size: int) -> tuple[tuple[Share, ...], ...]:
    loads: list[list[Share]] = []
    room = 0
    for block, count in zip(blocks, counts, strict=True):
        start = 0
        while start < count:
            if room == 0:
                loads.append([])
                room = size
            stop = min(count, start + room)
            loads[-1].append((block, start, stop))
            room, start = room - (stop - start), stop
    return tuple(map(tuple, loads))
