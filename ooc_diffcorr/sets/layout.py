"""How much a task holds at once.

The sizes that shape a product depend on the data alone, so that no rounding, and no answer,
depends on the memory or the workers. The budget decides only the threads, and whether a process
keeps the genes in memory.
"""

import math
from dataclasses import dataclass

from ooc_diffcorr.analysis.batches import labels_memory
from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.prepared import BYTES_PER_ID, preparation_memory
from ooc_diffcorr.engine.memory import Budget, fit
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.sets.labellings import TILE_VALUES, n_pairs

_LONGEST_SLAB, _STREAMED_SLAB = 4096, 2048
VALUES_AT_ONCE = 2**21  # genes x samples of the sets that are read together
SUMS_AT_ONCE = 2**25  # pairs x columns of the sets that are streamed together
PAIRS_AT_ONCE = 2**19  # of the sets that are described together
PANEL_GENES = 2000  # that stand for all, as the background and as seeds of modules
MODULE_SAMPLES = 4096  # in which modules are found
_COLUMNS = 256  # labellings x classes: enough for a fast product
_OVERALL_WORK, _FEWEST_OVERALL = 2e8, 250  # products in one labelling; genes
_BYTES_PER_MEMBER = 400  # its id in a set, and its row in the tables


@dataclass(frozen=True)
class Layout:
    slab: int  # samples read at once
    resident: bool  # whether a process keeps the genes in memory
    budget: Budget  # with as many threads as fit
    memory: int  # a process's peak


def labellings_at_once(design: Design, streamed_genes: int) -> int:
    """`streamed_genes` is the size of the largest set, if its sums are kept between slabs."""
    columns = min(_COLUMNS, SUMS_AT_ONCE // max(n_pairs(streamed_genes), 1))
    return max(columns // (len(design.classes) - 1), 1)


def most_overall_genes(n_samples: int) -> int:
    """As many as keep a labelling to a few milliseconds, in sample space or in gene space."""
    affordable = max(_OVERALL_WORK / n_samples**2, math.sqrt(_OVERALL_WORK / n_samples))
    return max(min(int(affordable), VALUES_AT_ONCE // n_samples), _FEWEST_OVERALL)


def choose_layout(analysis: Analysis, largest: int, n_members: int, n_modules: int) -> Layout:
    """For sets of up to `largest` genes, with `n_members` in all."""
    store, n, n_genes = analysis.expression.store, analysis.design.n_samples, len(analysis.genes)
    slab = n if n <= _LONGEST_SLAB else _STREAMED_SLAB
    largest, panel = min(largest, n_genes), min(PANEL_GENES, n_genes)
    widest = max(largest, min(most_overall_genes(n), n_genes))
    read = 4 * min(max(VALUES_AT_ONCE, widest * slab), n_genes * slab)
    # One set's copies, its float64 moments, the kernel's tiles, and each labelling's terms.
    permuting = read + 44 * widest * slab + 8 * TILE_VALUES + 16 * _COLUMNS * (slab + largest)
    permuting += labels_memory(n, 1)
    if slab < n:
        permuting += 4 * max(SUMS_AT_ONCE, n_pairs(widest))
    # One class's r, the running means, and temporaries: five matrices.
    describing = read + 40 * max(min(2 * PAIRS_AT_ONCE, n_members * largest), largest**2)
    background = 20 * panel**2 + 12 * panel * max(slab, min(n, MODULE_SAMPLES))
    scores = 8 * n_modules * n
    preparing = preparation_memory(store, n, store.band_size) + scores
    task = max(permuting, describing, background, preparing)
    tables = BYTES_PER_ID * store.n_genes + _BYTES_PER_MEMBER * n_members + 2 * scores

    def cost(resident: bool) -> tuple[int, int]:
        # With its mask of gaps.
        return task, tables + resident * 5 * min(n_genes, max(n_members, widest)) * n

    resident, budget = fit(analysis.budget, [True, False] if slab == n else [False], cost)
    return Layout(slab, resident, budget, budget.needed(*cost(resident)))
