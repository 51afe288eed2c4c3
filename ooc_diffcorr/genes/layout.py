"""How many genes are set against their partners at once, given the memory."""

from dataclasses import dataclass
from itertools import product

from ooc_diffcorr.analysis.batches import labels_memory
from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.prepared import BYTES_PER_ID, preparation_memory
from ooc_diffcorr.engine.memory import Budget, fit
from ooc_diffcorr.stats.products import STRIPE
from ooc_diffcorr.stats.unit_sums import worth_summing

_TERM_BYTES = 1500  # a partner's moments and terms, in the labellings that are taken together
_UNIT_TERM_BYTES = 8000  # sums by unit take more labellings together
_UNIT_ROWS_AT_ONCE = 64


@dataclass(frozen=True)
class Layout:
    rows: int  # genes in a panel
    slab: int  # samples read at once; with all of them, a process keeps the matrix in memory
    by_unit: bool = False  # a task sums its panel's products by unit, and does all permutations

    @property
    def rows_at_once(self) -> int:
        return min(self.rows, _UNIT_ROWS_AT_ONCE) if self.by_unit else self.rows


def choose_layout(
    analysis: Analysis, n_partners: int, subgroups: int
) -> tuple[Layout, Budget, int]:
    """The best layout that fits, the budget that it leaves, and a process's peak memory."""
    store, n, n_genes = analysis.expression.store, analysis.design.n_samples, len(analysis.genes)
    reading = preparation_memory(store, n, store.band_size)

    def cost(layout: Layout) -> tuple[int, int]:
        if layout.by_unit:
            task, shared = _unit_memory(analysis, layout, n_partners), 0
        else:
            task, shared = _sample_memory(analysis, layout, n_partners, subgroups)
        labels = labels_memory(
            int(analysis.design.units.max()) + 1 if layout.by_unit else n, n_genes
        )
        return max(task + labels, reading), shared + BYTES_PER_ID * store.n_genes

    layout, budget = fit(analysis.budget, _best_first(analysis, subgroups), cost)
    return layout, budget, budget.needed(*cost(layout))


def _best_first(analysis: Analysis, subgroups: int) -> list[Layout]:
    n, layouts = analysis.design.n_samples, []
    chosen = [analysis.options.block_size] if analysis.options.block_size else None
    if subgroups == 1 and worth_summing(analysis.design.units):  # subgroups split units
        sizes = product(chosen or (512, 256, 128, 64, 16), (8192, 4096, 1024))
        layouts += [Layout(rows, min(slab, n), by_unit=True) for rows, slab in sizes]
    layouts += [Layout(rows, n) for rows in chosen or (384, 128, 32)]
    # Streaming is cheapest when neither the panel nor the slab is thin.
    sizes = product(chosen or (2048, 1024, 512, 256, 64, 16), (4096, 2048, 1024, 256, 64))
    thick_first = sorted(sizes, key=lambda size: (-min(size), -size[1]))
    return layouts + [Layout(rows, slab) for rows, slab in thick_first if slab < n]


def _sample_memory(
    analysis: Analysis, layout: Layout, n_partners: int, subgroups: int
) -> tuple[int, int]:
    """The bytes of one task, and those that a process's tasks share."""
    n_genes, (copies, n_sums) = len(analysis.genes), analysis.gap_cost
    rows, streamed = min(layout.rows, n_genes), layout.slab < analysis.design.n_samples
    # Each group's float64 sums, and when streamed one slab's product as it is added.
    # Float32 tiles are gone before any float64 ones are made.
    tiles = 8 * (2 * subgroups * n_sums + streamed) * rows
    # A class's gathered values in float64; when streamed, also the slab in both precisions.
    partners = n_partners * layout.slab * copies
    gathered = partners * (8 + 4 + 8 if streamed else 8)
    # The panel's values in both precisions, their powers, and stacked copies for a few genes.
    own = layout.slab * (rows * (12 * copies + 3 * 8) + 8 * copies * min(STRIPE, 16 * rows))
    task = n_partners * (tiles + _TERM_BYTES) + gathered + own
    kept = partners + (n_genes * layout.slab if n_partners < n_genes else 0)
    return task, 0 if streamed else (4 + 8) * kept


def _unit_memory(analysis: Analysis, layout: Layout, n_partners: int) -> int:
    n_units, (copies, n_sums) = int(analysis.design.units.max()) + 1, analysis.gap_cost
    rows = min(layout.rows, len(analysis.genes))
    # The sums and one unit's product; then a copy of some rows, or the slabs that are being read.
    sums = 8 * n_partners * (rows * (n_units * n_sums + 1) + 2 * n_units)
    copied = n_partners * (8 * n_units * n_sums * layout.rows_at_once + _UNIT_TERM_BYTES)
    # A slab as it is stored, in float64 beside the one before it, and one unit's part.
    slabs = layout.slab * (rows + n_partners) * (4 + 8 + 8 + 4 * copies)
    return sums + max(copied, slabs)
