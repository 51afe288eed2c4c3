"""From a few genes' values to the numbers that a kernel multiplies."""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from ooc_diffcorr.matrix.design import MIN_CLASS_SIZE, Design
from ooc_diffcorr.matrix.expression import Expression, Filters
from ooc_diffcorr.stats import rows
from ooc_diffcorr.stats.alignment import align_centres, align_spreads
from ooc_diffcorr.stats.methods import PEARSON, Method
from ooc_diffcorr.stats.permutations import Permutations
from ooc_diffcorr.stats.residuals import clearly_explained, residuals
from ooc_diffcorr.stats.standardising import varies

Dropped = dict[str, np.ndarray]  # for each reason, the store positions of the genes left out


@dataclass(frozen=True)
class View:
    """Which form of the values a test wants."""

    # False: each class on its own, for the observed correlations.
    # True: the classes brought together, so that their labels can be permuted.
    exchangeable: bool
    method: Method = PEARSON
    center: str = "auto"
    # Correlations ignore scale, but do not exist for a gene that is constant in a class.
    scale_free: bool = True
    # For a null: leave covariates in the genes that they do not clearly affect. Taking them out
    # of every gene would break the ties of floored data in the permuted classes alone.
    sparing: bool = False

    @property
    def identity(self) -> dict[str, object]:
        return vars(self) | {"method": self.method.name}


@dataclass(frozen=True)
class Recipe:
    expression: Expression
    design: Design
    filters: Filters
    view: View

    @property
    def identity(self) -> list[object]:
        design = self.design
        scheme = [design.strata, design.units] if self.view.exchangeable else []
        settings = [astuple(self.filters), self.view.identity, design.labels, design.covariates]
        return [self.expression.identity, settings, scheme]

    @cached_property
    def _scheme(self) -> Permutations:
        return self.design.permutations(seed=0)

    def apply(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray, Dropped]:
        """Which of these genes are kept, their prepared values, and why the others are not."""
        values, kept, dropped = self.usable(genes)
        if not self.view.exchangeable:
            for span in self.design.spans:
                self.view.method.standardise(values, span)
            return kept, values, dropped
        if self.view.center == "mean":
            for span in self.design.spans:
                values[:, span] = rows.centred(values[:, span])
        else:
            if self.view.sparing or not self.design.covariates.size:  # residuals are centred
                align_centres(values, self.design.spans, self._scheme)
            if self.view.scale_free:
                align_spreads(values, self.design.spans, self._scheme)
        if not self.view.scale_free:
            return kept, rows.centred(values), dropped
        self.view.method.standardise(values, slice(0, values.shape[1]), centre=True)
        return kept, values, dropped

    def usable(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray, Dropped]:
        """The values, free of covariates, of the genes that can be tested; a mask; the reasons."""
        values, spans = self.expression.read(genes), self.design.spans
        failures = self.filters.failures(values)
        if self.expression.store.n_missing:  # otherwise the design has seen to it
            counts = np.array([rows.count(values[:, span]) for span in spans])
            spare = (counts - self.design.lost[:, None]).min(axis=0)
            failures[f"fewer than {MIN_CLASS_SIZE} values in a class"] = spare < MIN_CLASS_SIZE
        original = values.copy() if self.view.sparing else values
        if self.design.covariates.size:
            self._remove_covariates(values)
        n_varying = np.sum([varies(values[:, span]) for span in spans], axis=0)
        if self.view.scale_free:
            failures["no variation within a class"] = n_varying < len(spans)
        else:
            failures["no variation within any class"] = n_varying == 0
        kept, dropped = np.ones(len(genes), bool), Dropped()
        for reason, failed in failures.items():
            if (kept & failed).any():
                dropped[reason] = genes[kept & failed]
            kept &= ~failed
        if self.view.sparing:
            spared = ~clearly_explained(original, values, spans, self.design.lost)
            values[spared] = original[spared]
        return values if kept.all() else values[kept], kept, dropped

    def _remove_covariates(self, values: np.ndarray) -> None:
        for span, size, lost in zip(
            self.design.spans, self.design.sizes, self.design.lost, strict=True
        ):
            varying = varies(values[:, span])
            left = residuals(values[:, span], self.design.covariates[span])
            # Rescaled so that variances stay unbiased, and comparable between classes.
            values[:, span] = left * (varying[:, None] * np.sqrt((size - 1) / (size - 1 - lost)))
