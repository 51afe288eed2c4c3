"""From an analysis to the prepared genes, the sets that can be tested, and their permutations."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate, seconds_for
from ooc_diffcorr.analysis.gene_sets import notes_on_matching
from ooc_diffcorr.analysis.prepared import Prepared, split_genes
from ooc_diffcorr.analysis.reach import warn_if_out_of_reach
from ooc_diffcorr.errors import NotApplicableError, UserError
from ooc_diffcorr.sets.gaps import recipes_for
from ooc_diffcorr.sets.layout import PANEL_GENES, Layout, choose_layout, most_overall_genes
from ooc_diffcorr.sets.settings import SetSettings
from ooc_diffcorr.sets.stopping import Schedule
from ooc_diffcorr.stats.permutations import Permutations

FINISHED = "sets-finished"  # an empty entry, which tells a dry run that all work is in the cache
_LEAST_PERMUTATIONS, _OVERALL_PERMUTATIONS = 5000, 999
_GENES_A_MODULE, _MOST_MODULES = 25, 40


@dataclass(frozen=True)
class Plan:
    prepared: Prepared
    null: Prepared  # what is permuted: the same genes and, without covariates, the same values
    layout: Layout
    sets: dict[str, np.ndarray]  # the ascending prepared genes of the user's sets
    n_modules: int  # to look for; 0 with the user's sets


def make_plan(analysis: Analysis, settings: SetSettings, dry_run: bool = False) -> Plan:
    """Choose the layout and prepare the genes; a dry run only looks for them in the cache."""
    if settings.sets is None:
        usual = int(np.clip(len(analysis.genes) // _GENES_A_MODULE, 1, _MOST_MODULES))
        listed, n_modules = None, settings.n_modules or usual
        layout = choose_layout(
            analysis, settings.max_size, n_modules * settings.max_size, n_modules
        )
    else:
        listed, n_modules = _listed_rows(analysis, settings.sets), 0
        largest = min(settings.max_size, listed["set"].value_counts().max())
        layout = choose_layout(analysis, int(largest), len(listed), 0)
    analysis, store = analysis.within(layout.budget), analysis.expression.store
    runs = split_genes(store, analysis.genes, store.band_size)
    views = list(dict.fromkeys([analysis.exchangeable(), analysis.exchangeable(null=True)]))
    planned = [
        Prepared.plan(recipe, analysis.cache, layout.slab, runs)
        for recipe in recipes_for(analysis, views, dry_run)
    ]
    built = [one.peek() if dry_run else one.build(analysis.runner) for one in planned]
    prepared, null = built[0], built[-1]
    try:
        analysis.require_genes(len(prepared.genes), prepared.dropped)
    except UserError as error:  # the gene test may still have genes to test
        raise NotApplicableError(str(error)) from None
    sets = {} if listed is None else _testable(analysis, listed, prepared, settings)
    return Plan(prepared, null, layout, sets, n_modules)


def _listed_rows(analysis: Analysis, sets: dict[str, frozenset[str]]) -> pd.DataFrame:
    """Each `set`, as a category, with the store position, `row`, of each of its genes."""
    ids = [gene for genes in sets.values() for gene in genes]
    numbers = np.repeat(np.arange(len(sets)), [len(genes) for genes in sets.values()])
    found, distinct = analysis.names.rows_of(ids), frozenset(ids)
    symbols = frozenset(analysis.data.symbols)
    analysis.notes.extend(notes_on_matching(symbols, distinct, found["name"].nunique()))
    named = pd.DataFrame({"set": pd.Categorical.from_codes(numbers, list(sets)), "name": ids})
    return named.merge(found)[["set", "row"]].drop_duplicates()


def _testable(
    analysis: Analysis, listed: pd.DataFrame, prepared: Prepared, settings: SetSettings
) -> dict[str, np.ndarray]:
    places = pd.Series(pd.Index(prepared.genes).get_indexer(listed["row"]), listed.index)
    groups = places[places >= 0].groupby(listed["set"], observed=True)
    least, most, n_given = settings.min_size, settings.max_size, len(listed["set"].cat.categories)
    sets = {str(name): np.sort(own.to_numpy()) for name, own in groups if least <= len(own) <= most}
    if not sets:
        raise NotApplicableError(
            f"No gene set has between {least:,} and {most:,} genes that can be tested. Give other "
            "sets, or run the set test on its own with another `min_size` or `max_size`."
        )
    if len(sets) < n_given:
        analysis.notes.append(
            f"The set test left out {n_given - len(sets):,} of {n_given:,} sets with fewer than "
            f"{least:,} or more than {most:,} tested genes."
        )
    return sets


def schedule_for(
    analysis: Analysis, settings: SetSettings, n_sets: int
) -> tuple[Permutations, Schedule]:
    """By default, enough permutations for one set to be significant on its own."""
    usual = max(_LEAST_PERMUTATIONS, math.ceil(2 * n_sets / settings.fdr))
    return _scheduled(analysis, settings.permutations or usual, n_sets, settings.fdr)


def overall_schedule(analysis: Analysis, settings: SetSettings) -> tuple[Permutations, Schedule]:
    count = min(settings.permutations or _OVERALL_PERMUTATIONS, _OVERALL_PERMUTATIONS)
    return _scheduled(analysis, count, 1, settings.fdr)


def _scheduled(
    analysis: Analysis, asked: int, n_sets: int, fdr: float
) -> tuple[Permutations, Schedule]:
    scheme, count = analysis.design.permutations(analysis.options.seed), asked
    if len(analysis.design.classes) == 2:  # only their splits can be listed
        scheme, count = scheme.at_most(asked)
    return scheme, Schedule(n_sets, fdr, count, scheme.exhaustive)


def warn_of_few_permutations(analysis: Analysis, scheme: Permutations, schedule: Schedule) -> None:
    n_sets, fdr = max(schedule.n_sets, 1), schedule.fdr
    goal = f"one of {n_sets:,} sets to be significant on its own at FDR {fdr:g}"
    if n_sets == 1:
        goal = f"a p-value of {fdr:g} in the set test"
    count = None if scheme.exhaustive else schedule.most
    warn_if_out_of_reach(analysis, goal, fdr / n_sets, scheme.n_splits, count)


def estimate(analysis: Analysis, settings: SetSettings, plan: Plan) -> Estimate:
    """Permuting is taken to go as it would if some sets, and all genes together, differ."""
    design, n_genes = analysis.design, len(plan.prepared.genes)
    sizes = [len(genes) for genes in plan.sets.values()] or [settings.max_size] * plan.n_modules
    schedule = schedule_for(analysis, settings, len(sizes))[1]
    each = min(2 * schedule.enough(len(sizes)), schedule.most)
    overall = min(n_genes, most_overall_genes(design.n_samples))

    def pairs_worth(size: int) -> float:
        return size * min(size, design.n_samples) / 2

    work = each * sum(map(pairs_worth, sizes))
    work += overall_schedule(analysis, settings)[1].most * pairs_worth(overall)
    views = [plan.prepared] if plan.null is plan.prepared else [plan.prepared, plan.null]
    what = f"{len(sizes):,} gene sets" if plan.sets else f"up to {len(sizes):,} modules"
    finished = analysis.cache.has(FINISHED, settings.key(analysis))
    n_batches = 30 + len(sizes) // 8
    return Estimate(
        f"{n_genes:,} genes together and {what}, with up to {schedule.most:,} permutations",
        (len(views) + 1) * len(plan.prepared.bands) + n_batches,
        plan.layout.memory,
        plan.layout.budget,
        sum(view.bytes_to_write for view in views)
        + 4 * min(n_genes, PANEL_GENES) ** 2
        + 4096 * n_batches,
        float(finished),
        seconds_for(work * (not finished), int(design.units.max()) + 1, plan.layout.budget.slots),
    )
