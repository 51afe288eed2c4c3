"""The task that permutes a block, and its cache entries."""

from typing import NamedTuple

import numpy as np

from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.engine.runner import Counted
from ooc_diffcorr.pairs import scanning
from ooc_diffcorr.pairs.null import Null
from ooc_diffcorr.pairs.panels import panel_of_pairs
from ooc_diffcorr.pairs.scope import Block
from ooc_diffcorr.pairs.tasks import PairJob
from ooc_diffcorr.stats.panel import Panel
from ooc_diffcorr.stats.products import largest_last

_KIND = "pairs-permuted"
_WORTH_UNIT_SUMS = 2  # permutations


class Batch(NamedTuple):
    """Permutations `start` to `stop` of a block. One entry holds all those from `first` on."""

    block: Block
    first: int
    start: int
    stop: int


def batches(job: PairJob, blocks: list[Block], start: int, stop: int) -> list[Batch]:
    firsts = range(start - start % job.batch, stop, job.batch) if start < stop else ()
    return [
        Batch(block, first, max(first, start), min(first + job.batch, stop))
        for block in blocks
        for first in firsts
    ]


def permute(job: PairJob, batch: Batch) -> Counted:
    """The entry holds the running total at every stop asked for, so a longer run builds on it."""
    key = _key(job, batch)
    entry = job.cache.load(_KIND, key) or {}
    fresh, totals = False, []
    for stop in (batch.start, batch.stop):
        reached = _furthest(entry, batch.first, stop)
        total = Null()
        if reached > batch.first:
            total = Null(entry[f"histogram {reached}"], entry[f"lots {reached}"])
        if reached < stop:
            fresh, total = True, total + _scan(job, batch.block, reached, stop)
            entry |= {f"histogram {stop}": total.histogram, f"lots {stop}": total.lots}
        totals.append(total)
    if fresh:
        job.cache.save(_KIND, key, entry)
    return Counted(totals[1] - totals[0], fresh, not fresh)


def pairs_left(job: PairJob, batch: Batch) -> int:
    """The batch's pairs x permutations that the cache does not have."""
    entry = job.cache.load(_KIND, _key(job, batch)) or {}
    reached = max(_furthest(entry, batch.first, batch.stop), batch.start)
    return batch.block.n_pairs * (batch.stop - reached)


def _key(job: PairJob, batch: Batch) -> str:
    patches = [(p.number, p.left.stop, p.right.stop) for p in job.grid.patches(batch.block)]
    return content_key(job.permuted_key(batch.block, batch.first), patches)


def _furthest(entry: Arrays, first: int, stop: int) -> int:
    """How far towards `stop` an entry's totals reach."""
    stops = (int(name.split()[1]) for name in entry)
    return max((own for own in stops if own <= stop), default=first)


def _scan(job: PairJob, block: Block, start: int, stop: int) -> Null:
    assert job.exchangeable is not None
    if block.listed is not None:
        return Null.of(_scan_listed(job, block.listed, start, stop), start)
    left, right = job.panels.of(job.exchangeable, block)
    null = Null()
    for patch in job.grid.patches(block):
        mine = left.part(patch.left)
        theirs = mine if left is right and patch.left == patch.right else right.part(patch.right)
        histograms = _scan_patch(job, mine, theirs, patch.number, range(start, stop))
        null += Null.of(histograms, patch.number + start)
    return null


def _scan_patch(job: PairJob, left: Panel, right: Panel, series: int, run: range) -> np.ndarray:
    scheme = job.permutations
    if job.by_unit and len(run) >= _WORTH_UNIT_SUMS:
        return job.by_unit.scan(
            left, right, scheme.of_units.draw_series(series, run.start, run.stop)
        )
    groups = largest_last(scheme.draw_series(series, run.start, run.stop), scheme.observed)
    return scanning.scan_permuted(left, right, groups, job.null_statistic)


def _scan_listed(job: PairJob, listed: np.ndarray, start: int, stop: int) -> np.ndarray:
    assert job.exchangeable is not None
    panel, pairs = panel_of_pairs(job.exchangeable, listed)
    histograms = []
    for labels in job.permutations.of_units.draw(start, stop):
        tally = scanning.Tally(job.statistic)
        tally.add(job.permuted_strengths(panel, pairs, labels[job.permutations.units]), 0)
        histograms.append(tally.histogram)
    return np.concatenate(histograms)
