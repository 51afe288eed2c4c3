"""From a few genes' values to the numbers that a kernel multiplies."""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from ooc_diffcorr.matrix.design import MIN_CLASS_SIZE, Design
from ooc_diffcorr.matrix.expression import Expression
from ooc_diffcorr.matrix.filters import Filters
from ooc_diffcorr.stats import rows
from ooc_diffcorr.stats.alignment import align_centres, align_spreads
from ooc_diffcorr.stats.methods import PEARSON, Method
from ooc_diffcorr.stats.normal_scores import SPARSE, class_scores, count_scores, count_untied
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
        scheme = [design.strata, design.units] if self.view.exchangeable or self._scored else []
        settings = [astuple(self.filters), self.view.identity, design.labels, design.covariates]
        return [self.expression.identity, settings, scheme]

    @cached_property
    def _scheme(self) -> Permutations:
        return self.design.permutations(seed=0)

    @property
    def _scored(self) -> bool:
        return self.view.method.scored and self.view.scale_free

    def apply(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray, Dropped]:
        """Which of these genes are kept, their prepared values, and why the others are not."""
        values, kept, dropped = self.usable(genes)
        method = self.view.method.once_scored
        if not self.view.exchangeable:
            for span in self.design.spans:
                method.standardise(values, span)
            return kept, values, dropped
        self._align(values)
        if not self.view.scale_free:
            return kept, rows.centred(values), dropped
        method.standardise(values, slice(0, values.shape[1]), centre=True)
        return kept, values, dropped

    def _align(self, values: np.ndarray) -> None:
        spans = self.design.spans
        if self.view.center == "mean":
            for span in spans:
                values[:, span] = rows.centred(values[:, span])
            return
        # Scores have been aligned, but only over all strata. Residuals are centred.
        centred = self.design.covariates.size and not self.view.sparing
        if not centred and (not self._scored or self.design.strata.any()):
            align_centres(values, spans, self._scheme)
        if self.view.scale_free and not self._scored:
            align_spreads(values, spans, self._scheme)

    def usable(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray, Dropped]:
        """The values, free of covariates, of the genes that can be tested; a mask; the reasons.

        For a method that scores each gene once, the values are those scores.
        """
        linear, depths = self.expression.read_linear(genes), self.expression.depths
        counts = linear.copy() if self._scored and depths is not None else None
        values = self.expression.transformed(linear, genes)
        failures = self._failures(values, counts is not None)
        if self._scored:
            values = self._scores(values, counts)
        original = values.copy() if self.view.sparing else values
        if self.design.covariates.size:
            self._remove_covariates(values)
        if self.design.covariates.size or self._scored:
            for reason, failed in self._constant(values).items():
                failures[reason] |= failed
        kept, dropped = np.ones(len(genes), bool), Dropped()
        for reason, failed in failures.items():
            if (kept & failed).any():
                dropped[reason] = genes[kept & failed]
            kept &= ~failed
        if self.view.sparing:
            spared = ~clearly_explained(original, values, self.design.spans, self.design.lost)
            values[spared] = original[spared]
        return values if kept.all() else values[kept], kept, dropped

    def _failures(self, values: np.ndarray, are_counts: bool) -> dict[str, np.ndarray]:
        failures, design = self.filters.failures(values), self.design
        if self.expression.has_gaps:  # otherwise the design has seen to it
            counts = np.array([rows.count(values[:, span]) for span in design.spans])
            spare = (counts - design.lost[:, None]).min(axis=0)
            failures[f"fewer than {MIN_CLASS_SIZE} values in a class"] = spare < MIN_CLASS_SIZE
        failures |= self._constant(values)
        if self._scored and not are_counts:  # counts have the filter on expression instead
            least = self.filters.min_expressed
            failures[f"fewer than {least} values off their floor"] = self._are_tied(values, least)
        return failures

    def _constant(self, values: np.ndarray) -> dict[str, np.ndarray]:
        n_varying = np.sum([varies(values[:, span]) for span in self.design.spans], axis=0)
        if self.view.scale_free:
            return {"no variation within a class": n_varying < len(self.design.spans)}
        return {"no variation within any class": n_varying == 0}

    def _are_tied(self, values: np.ndarray, least: np.ndarray | int) -> np.ndarray:
        """The genes that have a floor, and fewer than so many values off it."""
        untied = count_untied(values, np.cumsum([0, *self.design.sizes]))
        tied = np.asarray(untied < least)
        tied[tied] = untied[tied] < rows.count(values[tied]) - 2 * len(self.design.spans)
        return tied

    def _scores(self, values: np.ndarray, counts: np.ndarray | None) -> np.ndarray:
        design, depths = self.design, self.expression.depths
        if counts is None or depths is None:
            scores = class_scores(values, design.spans, self._scheme)
        else:
            scores = count_scores(counts, depths, design.spans, self._scheme)
        if design.covariates.size:
            # A strong effect is a straight line in the values, but not in their ranks. So it goes
            # first, except from a floored gene, whose ties it would put in a false order.
            left = values.copy()
            self._remove_covariates(left)
            floored = self._are_tied(values, (1 - SPARSE) * rows.count(values))
            first = clearly_explained(values, left, design.spans, design.lost) & ~floored
            scores[first] = class_scores(left[first], design.spans, self._scheme)
        return scores

    def _remove_covariates(self, values: np.ndarray) -> None:
        for span, size, lost in zip(
            self.design.spans, self.design.sizes, self.design.lost, strict=True
        ):
            varying = varies(values[:, span])
            left = residuals(values[:, span], self.design.covariates[span])
            # Rescaled so that variances stay unbiased, and comparable between classes.
            values[:, span] = left * (varying[:, None] * np.sqrt((size - 1) / (size - 1 - lost)))
