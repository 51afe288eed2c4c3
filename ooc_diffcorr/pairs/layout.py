"""How large the blocks of pairs may be, given the memory."""

from dataclasses import dataclass, replace

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.prepared import BYTES_PER_ID, preparation_memory
from ooc_diffcorr.engine.memory import Budget, fit
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.pairs.scanning import STREAMED_ROOM
from ooc_diffcorr.pairs.statistic import statistic_for
from ooc_diffcorr.pairs.units import BYTES_PER_PAIR
from ooc_diffcorr.stats.products import STRIPE
from ooc_diffcorr.stats.unit_sums import worth_summing

_BYTES_PER_ROW = 400  # of the ranked table, at the peak of sorting or writing it
# A label in each of up to 60 labellings, as drawn and as renumbered, and five arrays of 8 bytes
# while one labelling is drawn.
_BYTES_PER_SAMPLE = 2 * 60 + 5 * 8
# Sorting deals every part of the table to every other, so tiny parts cost their number squared.
_LEAST_VALUES = 2**15  # rows x classes in a part, however small the budget
_MANY_GENES = 32_768  # past this, the usual blocks would make too many tasks
_KEPT_BYTES = 100_000_000  # for panels between tasks, if the budget has that to spare


@dataclass(frozen=True)
class Layout:
    genes: int  # along each side of a block that is permuted
    observed_genes: int  # and of one that is observed
    slab: int  # samples read at once
    kept_panels: int = 0
    least_rows: int = 256

    @property
    def rows(self) -> int:
        """Pairs in one part of the ranked table."""
        return min(max(self.genes**2 // 8, self.least_rows), 500_000)

    @property
    def listed_genes(self) -> int:
        """Genes whose listed pairs are evaluated together. Each such batch reads its bands anew."""
        return max(2 * self.observed_genes, self.genes**2 // self.slab // 2)


def batch_size(design: Design) -> int:
    """Permutations in one task: enough to amortise the product over all samples."""
    if design.n_samples <= 4000:
        return 50
    return 200 if worth_summing(design.units) else 10


def needs_pairwise_recoding(analysis: Analysis) -> bool:
    """Ranks and medians must be taken afresh for each pair that has gaps."""
    return analysis.method.pairwise is not None and analysis.expression.has_gaps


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
    least_rows = _LEAST_VALUES // len(analysis.design.classes)
    if analysis.options.block_size:
        sides, least_rows = [analysis.options.block_size], Layout.least_rows
    if needs_pairwise_recoding(analysis):
        slabs = [n]

    def cost(layout: Layout) -> tuple[int, int]:
        return _task_memory(analysis, layout, n_genes), BYTES_PER_ID * analysis.data.store.n_genes

    layouts = [Layout(side, side, slab, least_rows=least_rows) for side in sides for slab in slabs]
    if _observing_is_brief(analysis, n_genes):
        layouts.insert(0, Layout(sides[0], 4096, n))
    layout, budget = fit(analysis.budget, layouts, cost)
    needed, each = budget.needed(*cost(layout)), _panel_memory(analysis, layout, n_genes)
    kept = min(min(budget.memory - needed, _KEPT_BYTES) // each, n_genes // layout.genes + 1)
    return replace(layout, kept_panels=kept), budget, needed + kept * each


def _observing_is_brief(analysis: Analysis, n_genes: int) -> bool:
    """Whether the usual blocks are many, and one labelling of each takes only milliseconds."""
    plain = not analysis.options.block_size and not analysis.expression.has_gaps
    return plain and n_genes > 8192 and analysis.design.n_samples <= 512


def _panel_memory(analysis: Analysis, layout: Layout, n_genes: int) -> int:
    """What a panel keeps, in float32 and float64: its moments and, unless streamed, its values."""
    design, copies = analysis.design, analysis.gap_cost.copies
    values = 0 if layout.slab < design.n_samples else (4 + 8) * copies * layout.slab
    moments = 4 * 2 * 8 * len(design.classes)  # up to four kept sets of two float64 sums
    return min(layout.observed_genes, n_genes) * (values + moments)


def _task_memory(analysis: Analysis, layout: Layout, n_genes: int) -> int:
    """The most that any task takes."""
    store, design = analysis.expression.store, analysis.design
    scanning = max(
        _scanning_memory(analysis, layout, n_genes), _unit_memory(analysis, layout, n_genes)
    )
    return max(
        scanning + _labellings_memory(design),
        _ranking_memory(analysis, layout, n_genes),
        preparation_memory(store, design.n_samples, layout.genes),
    )


def _operands_memory(analysis: Analysis, layout: Layout, side: int) -> int:
    """Both sides' values in float64 and a gathered class of them; unless streamed, float32 too."""
    each = 8 + 8 if layout.slab < analysis.design.n_samples else 4 + 8 + 8
    return 2 * side * layout.slab * analysis.gap_cost.copies * each


def _scanning_memory(analysis: Analysis, layout: Layout, n_genes: int) -> int:
    """A block's products, allowing for a repeat in float64."""
    design, n_sums = analysis.design, analysis.gap_cost.n_sums
    side, streamed = min(layout.observed_genes, n_genes), layout.slab < design.n_samples
    tile = side * (STREAMED_ROOM * side if streamed else min(side, 2 * STRIPE))
    # Streaming also holds one slab's product while it is added.
    products = 8 * (tile * n_sums * len(design.classes) + (side**2 if streamed else 0))
    # Permuting keeps the float32 sums over all samples. Listing may keep a place and a strength
    # for every pair, and copies them once.
    total, every_pair = 4 * n_sums * side**2, 2 * (4 + 4) * side**2
    return _operands_memory(analysis, layout, side) + products + max(total, every_pair)


def _unit_memory(analysis: Analysis, layout: Layout, n_genes: int) -> int:
    """Each unit's float32 sums, as far as they have room; their total; and one product."""
    units, side = analysis.design.units, min(layout.genes, n_genes)
    if not worth_summing(units):
        return 0
    n_units, each = int(units.max()) + 1, 4 * analysis.gap_cost.n_sums * side**2
    moments = 2 * 2 * 8 * n_units * side  # both sides' sums and squares, in float64
    sums = min(n_units * each, BYTES_PER_PAIR * layout.genes**2) + 2 * each + moments
    # A slab of both sides in float32, and one unit's part of it.
    return 2 * side * layout.slab * analysis.gap_cost.copies * (4 + 4) + sums


def _labellings_memory(design: Design) -> int:
    """A task's labellings, and a histogram for each."""
    n_bins = statistic_for((0, 0), design.n_samples).n_bins
    labels = _BYTES_PER_SAMPLE * design.n_samples
    return labels + 2 * 4 * n_bins * batch_size(design)  # and those repeated in float64


def _ranking_memory(analysis: Analysis, layout: Layout, n_genes: int) -> int:
    """The listed pairs' genes in float64 with a copy, and one part of the table."""
    operands = _operands_memory(analysis, layout, min(layout.observed_genes, n_genes))
    listed = max(operands, 2 * 8 * min(layout.listed_genes, n_genes) * layout.slab)
    n_rows = min(layout.rows, n_genes**2)
    return listed + n_rows * _BYTES_PER_ROW * len(analysis.design.classes) // 2
