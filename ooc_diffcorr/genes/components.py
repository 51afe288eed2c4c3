"""Taking principal components out of the genes, with one slope for both classes.

A component often follows one or two samples of a small class. Fitted within each class, it then
takes more variance from one class than from the other, and the gene test would find that.
"""

from dataclasses import dataclass, replace

import numpy as np

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.recipe import Dropped, Recipe
from ooc_diffcorr.stats.groups import centred_within
from ooc_diffcorr.stats.residuals import residuals
from ooc_diffcorr.stats.standardising import varies


@dataclass(frozen=True)
class WithoutComponents(Recipe):
    """Its design has only the other covariates."""

    components: np.ndarray  # sample x component

    @property
    def identity(self) -> list[object]:
        return [*super().identity, self.components]

    def usable(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray, Dropped]:
        values, kept, dropped = super().usable(genes)
        within = centred_within(values, self.design.spans)
        left = residuals(within, self.components)
        values += left - within
        if (explained := ~varies(left)).any():
            places = np.flatnonzero(kept)[explained]
            kept[places], dropped["no variation besides the components"] = False, genes[places]
        return values[~explained], kept, dropped


def recipe_for(analysis: Analysis, scale_free: bool, null: bool) -> Recipe:
    """The exchangeable values of an analysis whose last covariates are its components."""
    design, count = analysis.design, analysis.options.components
    others = replace(analysis, design=replace(design, covariates=design.covariates[:, :-count]))
    view = others.exchangeable(scale_free, null)
    return WithoutComponents(
        analysis.expression,
        others.design,
        analysis.values.filters,
        view,
        design.covariates[:, -count:],
    )
