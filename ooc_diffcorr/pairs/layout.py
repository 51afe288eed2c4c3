"""How large the blocks of pairs may be, given the memory."""

from dataclasses import dataclass, replace

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.prepared import BYTES_PER_ID, preparation_memory
from ooc_diffcorr.engine.memory import Budget, fit
from ooc_diffcorr.pairs.scanning import STREAMED_ROOM
from ooc_diffcorr.stats.products import STRIPE

_BYTES_PER_ROW = 400  # of the ranked table, at the peak of sorting or writing it
_MANY_GENES = 32_768  # past this, the usual blocks would make too many tasks
_KEPT_BYTES = 100_000_000  # for panels between tasks, if the budget has that to spare


@dataclass(frozen=True)
class Layout:
    genes: int  # along each side of a block that is permuted
    observed_genes: int  # and of one that is observed
    slab: int  # samples read at once
    kept_panels: int = 0

    @property
    def rows(self) -> int:
        """Pairs in one part of the ranked table."""
        return min(max(self.genes**2 // 8, 256), 500_000)

    @property
    def listed_genes(self) -> int:
        """Genes whose listed pairs are evaluated together. Each such batch reads its bands anew."""
        return max(2 * self.observed_genes, self.genes**2 // self.slab // 2)


def needs_pairwise_recoding(analysis: Analysis) -> bool:
    """Ranks and medians must be taken afresh for each pair that has gaps."""
    return analysis.method.pairwise is not None and analysis.expression.store.n_missing > 0


def choose_layout(analysis: Analysis, n_genes: int) -> tuple[Layout, Budget, int]:
    """The best layout that fits, the budget that it leaves, and a process's peak memory.

    The first choice does not depend on the workers, and changes at only two numbers of genes, so
    the blocks of one run serve the next.
    """
    n = analysis.design.n_samples
    sides = [2048, 1024, 512, 256, 128]
    if n_genes > _MANY_GENES:
        sides.insert(0, 4096)
    slabs = [n] + [width for width in (16384, 8192, 4096, 2048, 1024) if width < n]
    if analysis.options.block_size:
        sides = [analysis.options.block_size]
    if needs_pairwise_recoding(analysis):
        slabs = [n]

    def cost(layout: Layout) -> tuple[int, int]:
        return _task_memory(analysis, layout, n_genes), BYTES_PER_ID * analysis.data.store.n_genes

    layouts = [Layout(side, side, slab) for side in sides for slab in slabs]
    if _observing_is_brief(analysis, n_genes):
        layouts.insert(0, Layout(sides[0], 4096, n))
    layout, budget = fit(analysis.budget, layouts, cost)
    needed, each = budget.needed(*cost(layout)), _panel_memory(analysis, layout, n_genes)
    kept = min(min(budget.memory - needed, _KEPT_BYTES) // each, n_genes // layout.genes + 1)
    return replace(layout, kept_panels=kept), budget, needed + kept * each


def _observing_is_brief(analysis: Analysis, n_genes: int) -> bool:
    """Whether the usual blocks are many, and one labelling of each takes only milliseconds."""
    plain = not analysis.options.block_size and not analysis.expression.store.n_missing
    return plain and n_genes > 8192 and analysis.design.n_samples <= 512


def _panel_memory(analysis: Analysis, layout: Layout, n_genes: int) -> int:
    """What a panel keeps, in float32 and float64: its moments and, unless streamed, its values."""
    design, copies = analysis.design, analysis.gap_cost.copies
    values = 0 if layout.slab < design.n_samples else (4 + 8) * copies * layout.slab
    moments = 4 * 2 * 8 * len(design.classes)  # up to four kept sets of two float64 sums
    return min(layout.observed_genes, n_genes) * (values + moments)


def _task_memory(analysis: Analysis, layout: Layout, n_genes: int) -> int:
    """The most that any task takes, allowing for a repeat in float64."""
    store, design = analysis.expression.store, analysis.design
    side, streamed = min(layout.observed_genes, n_genes), layout.slab < design.n_samples
    copies, n_sums = analysis.gap_cost
    # Each side's values in float64 and a gathered class of them; unless streamed, float32 too.
    operands = 2 * side * layout.slab * copies * (8 + 8 if streamed else 4 + 8 + 8)
    tile = side * (STREAMED_ROOM * side if streamed else min(side, 2 * STRIPE))
    # In float64. Streaming also holds one slab's product while it is added.
    products = 8 * (tile * n_sums * len(design.classes) + (side**2 if streamed else 0))
    # Permuting keeps the float32 sums over all samples. Listing may keep a place and a strength
    # for every pair, and copies them once.
    total, every_pair = 4 * n_sums * side**2, 2 * (4 + 4) * side**2
    scanning = operands + products + max(total, every_pair)
    listed = max(operands, 2 * 8 * min(layout.listed_genes, n_genes) * layout.slab)  # and a copy
    ranking = listed + min(layout.rows, n_genes**2) * _BYTES_PER_ROW * len(design.classes) // 2
    return max(scanning, ranking, preparation_memory(store, design.n_samples, layout.genes))
