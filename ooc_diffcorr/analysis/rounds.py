"""The permutation loop: rounds of batches, with the stopped subjects dropped between rounds."""

from collections import deque
from collections.abc import Callable
from functools import partial

from ooc_diffcorr.analysis.batches import Batch, PermutedJob, batches, permute, recall, runs
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.stats.exceedances import Exceedances

_MOST_BITS = 2**28  # returned to the driver in one round


def permute_until_settled(job: PermutedJob, tally: Exceedances, runner: Runner) -> None:
    waiting = deque(runs(tally.n_permutations, job.shape[0]))
    with runner.bar("Permuting labels") as bar:
        while waiting and len(tally.active):
            left = tally.work_left(waiting[0][0])
            chosen = _next_round(waiting, tally, runner.budget.slots)
            work = sum(len(batch.subjects) * batch.length for batch in chosen)
            bar.total = bar.n + max(left, work)
            advance = partial(_advance, bar.update, work / len(chosen))
            outcomes = runner.run(permute, job, chosen, advance)
            for batch, packed in zip(chosen, outcomes, strict=True):
                tally.add(batch.subjects, packed, batch.length)


def _advance(update: Callable[[float], object], each: float, n_batches: int) -> None:
    update(each * n_batches)


def replay(job: PermutedJob, tally: Exceedances) -> int:
    """Count as many permutations as the cache can answer, and return their number."""
    for start, stop in runs(tally.n_permutations, job.shape[0]):
        chosen = batches(start, stop, tally.active)
        found = [packed for batch in chosen if (packed := recall(job, batch)) is not None]
        if len(found) < len(chosen):
            return start
        for batch, packed in zip(chosen, found, strict=True):
            tally.add(batch.subjects, packed, batch.length)
    return tally.n_permutations


def _next_round(waiting: deque[tuple[int, int]], tally: Exceedances, slots: int) -> list[Batch]:
    """Go a quarter further than so far, or more if that would leave workers idle."""
    active, first = tally.active, waiting[0][0]
    span = max(first // 4, (tally.stop_at or tally.n_permutations) - first)
    span = min(span, _MOST_BITS // (len(active) * tally.shape[1]), tally.next_look(first) - first)
    chosen: list[Batch] = []
    while waiting and (len(chosen) < slots or waiting[0][0] < first + span):
        chosen += batches(*waiting.popleft(), active)
    return chosen
