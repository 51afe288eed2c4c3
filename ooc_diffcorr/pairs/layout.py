"""How large the blocks of pairs may be, given the memory."""

from dataclasses import dataclass, replace

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.prepared import preparation_memory
from ooc_diffcorr.engine.memory import Budget, fit
from ooc_diffcorr.pairs.scanning import STREAMED_ROOM
from ooc_diffcorr.stats.products import STRIPE

_BYTES_PER_ROW = 400  # of the ranked table, at the peak of sorting or writing it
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


def needs_pairwise_scores(analysis: Analysis) -> bool:
    """Ranks and medians must be taken afresh for each pair that has gaps."""
    return analysis.options.method != "pearson" and analysis.expression.store.n_missing > 0


def choose_layout(analysis: Analysis, n_genes: int) -> tuple[Layout, Budget, int]:
    """The best layout that fits, the budget that it leaves, and a process's peak memory.

    The first choice does not depend on the workers, and changes at only two numbers of genes, so
    the blocks of one run serve the next.
    """
    n = analysis.design.n_samples
    sides = [4096, 2048, 1024, 512, 256, 128][n_genes <= 32768 :]
    slabs = [n] + [width for width in (16384, 8192, 4096, 2048, 1024) if width < n]
    if analysis.options.block_size:
        sides = [analysis.options.block_size]
    if needs_pairwise_scores(analysis):
        slabs = [n]

    def cost(layout: Layout) -> tuple[int, int]:
        return _task_memory(analysis, layout, n_genes), 300 * analysis.data.store.n_genes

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
    design, copies = analysis.design, 4 if analysis.expression.store.n_missing else 1
    values = 0 if layout.slab < design.n_samples else 12 * copies * layout.slab
    return min(layout.observed_genes, n_genes) * (values + 64 * len(design.classes))


def _task_memory(analysis: Analysis, layout: Layout, n_genes: int) -> int:
    """The most that any task takes, allowing for a repeat in float64."""
    store, design = analysis.expression.store, analysis.design
    side, streamed = min(layout.observed_genes, n_genes), layout.slab < design.n_samples
    copies, n_sums = (4, 6) if store.n_missing else (1, 1)
    operands = 2 * side * layout.slab * copies * (16 if streamed else 20)
    tile = side * (STREAMED_ROOM * side if streamed else min(side, 2 * STRIPE))
    products = 8 * (tile * n_sums * len(design.classes) + streamed * side**2)
    total, every_pair = 4 * n_sums * side**2, 16 * side**2
    scanning = operands + products + max(total, every_pair)
    listed = max(operands, 16 * min(layout.listed_genes, n_genes) * layout.slab)
    ranking = listed + min(layout.rows, n_genes**2) * _BYTES_PER_ROW * len(design.classes) // 2
    return max(scanning, ranking, preparation_memory(store, design.n_samples, layout.genes))
