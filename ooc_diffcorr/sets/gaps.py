"""Giving the classes the same gaps.

In the set test a gap takes its gene's mean, which weakens that gene's correlations. More gaps in
one class would then look like a change, and no permutation could expose it. So where the classes'
gaps clearly differ, each class also gets the gaps of the others.
"""

from dataclasses import dataclass

import numpy as np

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.passes import Passes
from ooc_diffcorr.analysis.recipe import Dropped, Recipe, View
from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.matrix.expression import Expression
from ooc_diffcorr.stats.alignment import clearly_differs
from ooc_diffcorr.stats.standardising import standardise

GAPS = "sets-gaps"
_GATE = 2.0  # standard errors. It is asked once, so it can be lower than each gene's.


@dataclass(frozen=True)
class EvenGaps(Recipe):
    every_gene: bool = False  # otherwise only those whose own gaps clearly differ

    @property
    def identity(self) -> list[object]:
        return [*super().identity, GAPS, self.every_gene]

    def apply(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray, Dropped]:
        kept, values, dropped = super().apply(genes)
        gaps = np.isnan(values)
        if not self.every_gene:
            gaps &= clearly_differs(gaps.astype(float), self.design.permutations(seed=0))[:, None]
        # Sample by sample, so that genes that go missing together also do so in the other class.
        for span, size in zip(self.design.spans, self.design.sizes, strict=True):
            for other, other_size in zip(self.design.spans, self.design.sizes, strict=True):
                values[:, span][gaps[:, other][:, np.arange(size) * other_size // size]] = np.nan
        standardise(values, 0, values.shape[1], True)
        return kept, values, dropped


def recipes_for(analysis: Analysis, views: list[View], dry_run: bool) -> list[Recipe]:
    recipes = [analysis.recipe(view) for view in views]
    if not analysis.expression.has_gaps:
        return recipes
    if every_gene := not dry_run and _samples_differ(analysis):
        analysis.notes.append(
            "The classes differ in their gaps, so the set test gave each class the others' too."
        )
    return [
        EvenGaps(one.expression, one.design, one.filters, one.view, every_gene) for one in recipes
    ]


def _samples_differ(analysis: Analysis) -> bool:
    expression, design = analysis.expression, analysis.design

    def compute() -> Arrays:
        passes = Passes.over_some(expression.store, design.n_samples, analysis.runner)
        return {"counts": passes.reduce("Counting gaps", _count_gaps, expression)}

    key = content_key(expression.store.digest, expression.identity)
    counts = analysis.cache.fetch(GAPS, key, compute)[0]["counts"].astype(float)
    return bool(clearly_differs(counts[None], design.permutations(seed=0), _GATE)[0])


def _count_gaps(expression: Expression, genes: np.ndarray) -> np.ndarray:
    return np.asarray(np.isnan(expression.read(genes)).sum(axis=0))
