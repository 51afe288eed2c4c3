"""The permutation loop: rounds of cells, with the stopped genes dropped between rounds."""

from collections import deque
from functools import partial
from typing import Any

from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.genes import schedule, tasks
from ooc_diffcorr.genes.reducer import Exceedances
from ooc_diffcorr.genes.schedule import Cell
from ooc_diffcorr.genes.tasks import GeneJob

_MOST_BITS = 2**28  # returned to the driver in one round


def permute_until_settled(job: GeneJob, tally: Exceedances, runner: Runner) -> None:
    waiting = deque(schedule.runs(tally.n_permutations, job.n_genes))
    with runner.bar("Permuting labels") as bar:
        while waiting and len(tally.active):
            left = tally.work_left(waiting[0][0])
            cells = _next_round(waiting, tally, runner.backend.budget.slots)
            work = sum(len(cell.genes) * (cell.stop - cell.start) for cell in cells)
            bar.total = bar.n + max(left, work)
            outcomes = runner.run(
                tasks.permute, job, cells, partial(_advance, bar, work / len(cells))
            )
            for cell, packed in zip(cells, outcomes, strict=True):
                tally.add(cell.genes, packed, cell.stop - cell.start)


def _advance(bar: Any, step: float, n_cells: int) -> None:
    bar.update(step * n_cells)


def replay(job: GeneJob, tally: Exceedances) -> int:
    """Count as many permutations as the cache can answer, and return their number."""
    for start, stop in schedule.runs(tally.n_permutations, job.n_genes):
        cells = schedule.cells(start, stop, tally.active)
        found = [tasks.recall(job, cell) for cell in cells]
        if any(packed is None for packed in found):
            return start
        for cell, packed in zip(cells, found, strict=True):
            assert packed is not None
            tally.add(cell.genes, packed, stop - start)
    return tally.n_permutations


def _next_round(waiting: deque[tuple[int, int]], tally: Exceedances, slots: int) -> list[Cell]:
    """Go a quarter further than so far, or more if that would leave workers idle."""
    active, first = tally.active, waiting[0][0]
    span = max(first // 4, (tally.stop_at or tally.n_permutations) - first)
    span = min(span, _MOST_BITS // (len(active) * tally.shape[1]))
    cells: list[Cell] = []
    while waiting and (len(cells) < slots or waiting[0][0] < first + span):
        cells += schedule.cells(*waiting.popleft(), active)
    return cells
