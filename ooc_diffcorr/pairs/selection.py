"""The top pairs under the real and under permuted labels, for tests that pick genes by them."""

from functools import partial

import numpy as np

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.engine.runner import Counted
from ooc_diffcorr.pairs import scanning
from ooc_diffcorr.pairs.plan import Plan, count_observed, make_plan
from ooc_diffcorr.pairs.ranking import rank
from ooc_diffcorr.pairs.reducer import Evidence
from ooc_diffcorr.pairs.scope import Block, Scope
from ooc_diffcorr.pairs.tasks import PairJob
from ooc_diffcorr.stats.products import largest_last

_KIND = "pairs-selected"
_Item = tuple[Block, int, int, int]  # the permutations' start and stop, and the pairs wanted
# For each labelling, the strengths and the 2 x pair genes of its best pairs.
_Best = dict[int, tuple[np.ndarray, np.ndarray]]


def top_pairs(analysis: Analysis, count: int) -> np.ndarray:
    """The store positions, as 2 x pair, of the strongest pairs under the real labels."""
    plan = make_plan(analysis, Scope.of(analysis), permuted=False)
    job, runner = plan.job, analysis.runner.within(plan.budget)
    evidence = Evidence(job.statistic, count_observed(plan, runner))
    ranges = evidence.ranges(evidence.top_depth(count), job.layout.rows)
    key = content_key([job.observed_key(block) for block in plan.blocks], job.within.genes)
    ranking = rank(job, plan.blocks, key, ranges, runner)
    pairs = np.concatenate([part["genes"][:, :count] for part in ranking.parts()], axis=1)
    ranking.discard()
    return job.within.genes[pairs[:, :count]]


def permuted_top_pairs(analysis: Analysis, count: int, runs: list[range]) -> list[np.ndarray]:
    """The store positions, as 2 x pair, of the top pairs under each permutation in the runs."""
    plan = make_plan(analysis, Scope.of(analysis), permuted=True)
    label = "Choosing pairs under shuffled labels"
    runner, items = analysis.runner.within(plan.budget), _items(plan, count, runs)
    best = runner.reduce(label, _best_in_block, plan.job, items, partial(_merge, count))
    return [plan.job.within.genes[best[number][1]] for run in runs for number in run]


def permutations_left(analysis: Analysis, plan: Plan, count: int, runs: list[range]) -> float:
    """How many permutations' worth of `permuted_top_pairs` is not in the cache."""
    items = _items(plan, count, runs)
    return (
        sum(analysis.runner.map("Looking in the cache", _pairs_left, plan.job, items))
        / plan.n_pairs
    )


def _items(plan: Plan, count: int, runs: list[range]) -> list[_Item]:
    return [(block, run.start, run.stop, count) for run in runs for block in plan.permuted_blocks]


def _key(job: PairJob, item: _Item) -> str:
    block, start, stop, count = item
    return content_key(job.permuted_key(block, start), stop, count)


def _pairs_left(job: PairJob, item: _Item) -> int:
    block, start, stop, _ = item
    return 0 if job.cache.has(_KIND, _key(job, item)) else block.n_pairs * (stop - start)


def _merge(count: int, a: _Best, b: _Best) -> _Best:
    merged = a | b
    for number in a.keys() & b.keys():
        joined = (np.concatenate(both, axis=-1) for both in zip(a[number], b[number], strict=True))
        merged[number] = _strongest(*joined, count=count)
    return merged


def _strongest(*found: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    strengths, pairs = found
    order = np.lexsort((pairs[1], pairs[0], -strengths))[:count]
    return strengths[order], pairs[:, order]


def _best_in_block(job: PairJob, item: _Item) -> Counted:
    block, start, stop, count = item

    def compute() -> Arrays:
        assert job.exchangeable is not None
        sides = job.panels.of(job.exchangeable, block)
        entry: Arrays = {}
        groups = largest_last(job.permutations.draw(start, stop), job.permutations.observed)
        by_unit = job.by_unit
        units = by_unit.units if by_unit and by_unit.n_parts(*sides, np.float32) == 1 else None
        tallies = scanning.scan_each(*sides, groups, job.null_statistic, 4 * count + 64, units)
        for number, labels, tally in zip(range(start, stop), groups, tallies, strict=True):
            found = tally.arrays()
            wanted = min(count, found["histogram"][1:].sum())
            if len(found["places"]) < wanted:  # many tie at the top
                floor = int(found["floor"][0]) - 1
                found = scanning.scan(
                    *sides, labels, job.null_statistic, block.n_pairs, floor
                ).arrays()
            order = np.argsort(-found["strengths"], kind="stable")[:count]
            entry |= {f"{name} {number}": found[name][order] for name in ("strengths", "places")}
        return entry

    entry, fresh = job.cache.fetch(_KIND, _key(job, item), compute)
    best = {
        n: (entry[f"strengths {n}"], block.pairs(entry[f"places {n}"])) for n in range(start, stop)
    }
    return Counted(best, fresh, not fresh)
