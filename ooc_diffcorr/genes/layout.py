"""How many genes are set against all others at once, given the memory."""

from dataclasses import dataclass
from itertools import product

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.prepared import preparation_memory
from ooc_diffcorr.engine.memory import Budget, fit


@dataclass(frozen=True)
class Layout:
    rows: int  # genes in a panel
    slab: int  # samples read at once; with all of them, a process keeps the matrix in memory


def choose_layout(analysis: Analysis, subgroups: int) -> tuple[Layout, Budget, int]:
    """The best layout that fits, the budget that it leaves, and a process's peak memory."""
    store, n = analysis.expression.store, analysis.design.n_samples
    copies, n_sums = (4, 6) if store.n_missing else (1, 1)
    chosen = [analysis.options.block_size] if analysis.options.block_size else None
    layouts = [Layout(rows, n) for rows in chosen or (384, 128, 32)]
    # Streaming is cheapest when neither the panel nor the slab is thin.
    sizes = product(chosen or (2048, 1024, 512, 256, 64, 16), (4096, 2048, 1024, 256, 64))
    best_first = sorted(sizes, key=lambda size: (-min(size), -size[1]))
    layouts += [Layout(rows, slab) for rows, slab in best_first if slab < n]

    def cost(layout: Layout) -> tuple[int, int]:
        cells = store.n_genes * layout.slab * copies
        # Float32 tiles are gone before any float64 ones are made.
        tiles = 8 * (2 * subgroups * n_sums + (layout.slab < n)) * min(layout.rows, store.n_genes)
        task = store.n_genes * (tiles + 1500) + cells * (20 if layout.slab < n else 8)
        shared = 300 * store.n_genes + (0 if layout.slab < n else 12 * cells)
        return max(task, preparation_memory(store, n, store.band_size)), shared

    layout, budget = fit(analysis.budget, layouts, cost)
    return layout, budget, budget.needed(*cost(layout))
