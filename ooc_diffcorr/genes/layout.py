"""How many genes are set against all others at once, given the memory."""

from dataclasses import dataclass
from itertools import product

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.prepared import BYTES_PER_ID, preparation_memory
from ooc_diffcorr.engine.memory import Budget, fit

_TERM_BYTES = 1500  # a partner's moments and terms, in the labellings that are taken together


@dataclass(frozen=True)
class Layout:
    rows: int  # genes in a panel
    slab: int  # samples read at once; with all of them, a process keeps the matrix in memory


def choose_layout(analysis: Analysis, subgroups: int) -> tuple[Layout, Budget, int]:
    """The best layout that fits, the budget that it leaves, and a process's peak memory."""
    store, n = analysis.expression.store, analysis.design.n_samples
    copies, n_sums = analysis.gap_cost
    chosen = [analysis.options.block_size] if analysis.options.block_size else None
    layouts = [Layout(rows, n) for rows in chosen or (384, 128, 32)]
    # Streaming is cheapest when neither the panel nor the slab is thin.
    sizes = product(chosen or (2048, 1024, 512, 256, 64, 16), (4096, 2048, 1024, 256, 64))
    best_first = sorted(sizes, key=lambda size: (-min(size), -size[1]))
    layouts += [Layout(rows, slab) for rows, slab in best_first if slab < n]

    def cost(layout: Layout) -> tuple[int, int]:
        values, streamed = store.n_genes * layout.slab * copies, layout.slab < n
        # Each group's float64 sums, and when streamed one slab's product as it is added.
        # Float32 tiles are gone before any float64 ones are made.
        n_arrays = 2 * subgroups * n_sums + (1 if streamed else 0)
        tiles = 8 * n_arrays * min(layout.rows, store.n_genes)
        # A class's gathered values in float64; when streamed, also the slab in both precisions.
        gathered = values * (8 + 4 + 8 if streamed else 8)
        task = store.n_genes * (tiles + _TERM_BYTES) + gathered
        shared = BYTES_PER_ID * store.n_genes + (0 if streamed else (4 + 8) * values)
        return max(task, preparation_memory(store, n, store.band_size)), shared

    layout, budget = fit(analysis.budget, layouts, cost)
    return layout, budget, budget.needed(*cost(layout))
