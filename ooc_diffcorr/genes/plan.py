"""From an analysis to the job of the gene test."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.prepared import Prepared, split_genes
from ooc_diffcorr.analysis.reach import warn_if_out_of_reach
from ooc_diffcorr.analysis.recipe import Recipe
from ooc_diffcorr.engine.memory import Budget
from ooc_diffcorr.errors import NotApplicableError, UserError, listing
from ooc_diffcorr.genes import components
from ooc_diffcorr.genes.inputs import Inputs, choose_partners
from ooc_diffcorr.genes.layout import Layout, choose_layout
from ooc_diffcorr.genes.procedure import Rule
from ooc_diffcorr.genes.settings import GeneSettings, takes_published_form
from ooc_diffcorr.genes.statistic import Statistic
from ooc_diffcorr.genes.tasks import GeneJob
from ooc_diffcorr.matrix.design import MIN_CLASS_SIZE
from ooc_diffcorr.stats.exceedances import looks_for, stopping_count
from ooc_diffcorr.stats.permutations import Permutations

_CURVE_POINTS = 20
_LEAST_EXCEEDANCES = 10  # before a gene stops. The work on null genes is in proportion.


@dataclass(frozen=True)
class Plan:
    job: GeneJob  # its first trim is the test's; any others are the curve's
    tested: np.ndarray  # prepared genes
    pfer: float
    rule: Rule
    budget: Budget  # with as many threads as fit
    memory: int  # a process's peak


def make_plan(analysis: Analysis, settings: GeneSettings, dry_run: bool = False) -> Plan:
    """Choose the layout and prepare the genes; a dry run only looks for them in the cache."""
    _check_classes(analysis, settings)
    wanted = None if settings.genes is None else analysis.find_genes(settings.genes, "genes")
    n_partners = len(analysis.genes)
    if isinstance(settings.partners, int):
        n_partners = min(settings.partners, n_partners)
    layout, budget, memory = choose_layout(analysis, n_partners, settings.subgroups)
    analysis = analysis.within(budget)
    prepared, null = _prepare(analysis, settings, layout, dry_run)
    tested = np.flatnonzero(np.isin(prepared.genes, prepared.genes if wanted is None else wanted))
    if not len(tested):
        raise UserError(
            "None of `genes` can be tested: they are constant or filtered out. List others."
        )
    # Among a handful of genes, one expected false gene would let any p-value pass.
    pfer = settings.pfer or min(1.0, len(tested) / 20)
    permutations, rule = _permuting(analysis, settings, len(tested), pfer)
    partners = choose_partners(prepared, n_partners, analysis.options.seed)
    statistic = _statistic(analysis, settings, len(partners))
    levelled = statistic.score == "distance" and statistic.rescaled == "none"
    observed = Inputs(prepared, partners, layout, levelled)
    permuted = observed if null is prepared else Inputs(null, partners, layout, levelled)
    job = GeneJob(observed, permuted, statistic, permutations)
    return Plan(job, tested, pfer, rule, budget, memory)


def _check_classes(analysis: Analysis, settings: GeneSettings) -> None:
    design = analysis.design
    if len(design.classes) > 2:
        raise NotApplicableError(
            f"The gene test compares two classes, but {design.by!r} has "
            f"{listing(design.classes, 20)}. Choose two with `groups`."
        )
    if (smallest := design.sizes.min()) < MIN_CLASS_SIZE * settings.subgroups:
        raise UserError(
            f"A subgroup needs {MIN_CLASS_SIZE} samples, and the smaller class has {smallest}. "
            f"Use `subgroups={smallest // MIN_CLASS_SIZE}` or fewer."
        )


def _prepare(
    analysis: Analysis, settings: GeneSettings, layout: Layout, dry_run: bool
) -> tuple[Prepared, Prepared]:
    """The genes as they are observed, and as they are permuted."""
    store = analysis.expression.store
    runs = split_genes(store, analysis.genes, store.band_size)

    def prepare(recipe: Recipe) -> Prepared:
        planned = Prepared.plan(recipe, analysis.cache, layout.slab, runs)
        return planned.peek() if dry_run else planned.build(analysis.runner)

    own, permuted = (_recipe(analysis, settings, null) for null in (False, True))
    prepared = prepare(own)
    analysis.require_genes(len(prepared.genes), prepared.dropped)
    return prepared, prepared if permuted.view == own.view else prepare(permuted)


def _recipe(analysis: Analysis, settings: GeneSettings, null: bool) -> Recipe:
    scale_free = settings.score == "correlation"
    if analysis.options.components and not takes_published_form(analysis.options):
        return components.recipe_for(analysis, scale_free, null)
    return analysis.recipe(analysis.exchangeable(scale_free, null))


def _permuting(
    analysis: Analysis, settings: GeneSettings, n_tested: int, pfer: float
) -> tuple[Permutations, Rule]:
    asked = settings.permutations or max(10_000, math.ceil(10 * n_tested / pfer))
    scheme, count = analysis.design.permutations(analysis.options.seed).at_most(asked)
    level, exhaustive = pfer / n_tested, scheme.exhaustive
    goal = f"any of {n_tested:,} genes to be significant at PFER {pfer:g}"
    warn_if_out_of_reach(analysis, goal, level, scheme.n_splits, None if exhaustive else count)
    if not settings.early_stop:
        return scheme, Rule(level, count, None)
    if takes_published_form(analysis.options):
        return scheme, Rule(level, count, stopping_count(count, n_tested, pfer, exhaustive))
    stop_at = stopping_count(count, n_tested, pfer, exhaustive, _LEAST_EXCEEDANCES)
    return scheme, Rule(level, count, stop_at, looks_for(count, level, exhaustive))


def _statistic(analysis: Analysis, settings: GeneSettings, n_partners: int) -> Statistic:
    own = math.floor(round(settings.trim * n_partners, 9))
    curve = settings.trim_curve
    if isinstance(curve, bool):
        points = range(_CURVE_POINTS) if curve else []
        curve = [n_partners * point // _CURVE_POINTS for point in points]
    trims = tuple(dict.fromkeys([own, *curve]))
    if not 0 <= min(trims) <= max(trims) < n_partners:
        raise UserError(
            f"Trimming must leave some of the {n_partners:,} partners. Use a smaller trim."
        )
    published = Statistic(settings.score, trims, settings.subgroups)
    if takes_published_form(analysis.options):
        return published
    return replace(
        published,
        rescaled="none" if settings.score == "correlation" else "partners",
        sizes=tuple(analysis.design.sizes.tolist()),
    )
