"""The kinds of correlation. Each is one record here, and one name in `options.values`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ooc_diffcorr.stats import robust, rows
from ooc_diffcorr.stats.listed import listed_correlations
from ooc_diffcorr.stats.normal_scores import normal_scores
from ooc_diffcorr.stats.panel import Panel
from ooc_diffcorr.stats.standardising import standardise, varies

# (genes x samples, first genes, second genes) -> r and n of each pair
Pairwise = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Method:
    """A correlation that is a plain product, once each gene's values have been recoded."""

    name: str
    title: str  # in a sentence
    recode: Callable[[np.ndarray], np.ndarray] | None = None  # of genes x samples
    # With gaps, for a recoding that must be made afresh on the samples that a pair shares.
    pairwise: Pairwise | None = None
    z_variance: float = 1.0  # Fisher's z has this variance over (n - 3). See docs/pair-test.md.
    centred: bool = True  # False if the recoded values have a centre other than their mean
    # Whether a Recipe scores each gene once, over all classes. Plain products of those give r.
    scored: bool = False

    @property
    def keeps_scale(self) -> bool:
        """Whether a test that needs each gene's scale can be run with this method."""
        return self.recode is None or self.scored

    @property
    def once_scored(self) -> "Method":
        """The method that correlates what `Recipe.usable` gives for this one."""
        return PEARSON if self.scored else self

    def standardise(self, values: np.ndarray, samples: slice, centre: bool = False) -> None:
        """In place, recode some samples, so that the mean product of two genes is their r."""
        if self.recode is not None:
            values[:, samples] = self.recode(values[:, samples])
        standardise(values, samples.start, samples.stop, self.centred or centre)

    def listed(
        self, panel: Panel, first: np.ndarray, second: np.ndarray, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """r and n, as class x pair, of a panel's genes whose values have not been recoded."""
        if self.pairwise is None:
            return listed_correlations(panel, first, second, labels)
        (slab,) = panel.slabs
        values = panel.values(slab, np.float64)
        classes = range(int(labels.max()) + 1)
        found = [self.pairwise(values[labels == label].T, first, second) for label in classes]
        return np.stack([r for r, _ in found]), np.stack([n for _, n in found])

    def correlations(self, values: np.ndarray) -> np.ndarray:
        """Gene x gene r of a few genes, each on the samples that two share; NaN if it has none."""
        n_genes, n_samples = values.shape
        if np.isnan(values).any():
            r, (first, second) = np.eye(n_genes), np.triu_indices(n_genes, 1)
            panel, one_class = Panel.of(rows.centred(values)), np.zeros(n_samples, np.int8)
            r[first, second] = r[second, first] = self.listed(panel, first, second, one_class)[0][0]
            return r
        recoded = values if self.recode is None else self.recode(values)
        recoded = rows.centred(recoded) if self.centred else recoded
        unit = recoded / np.where(varies(values), np.linalg.norm(recoded, axis=1), np.nan)[:, None]
        return np.asarray(unit @ unit.T)


PEARSON = Method("pearson", "Pearson's correlation")
SPEARMAN = Method(
    "spearman", "Spearman's correlation", robust.ranks, robust.pairwise_spearman, z_variance=1.06
)
BICOR = Method(
    "bicor", "the biweight midcorrelation", robust.biweights, robust.pairwise_bicor, centred=False
)
ROBUST = Method("robust", "the correlation of robust scores", normal_scores, scored=True)
METHODS = {method.name: method for method in (ROBUST, PEARSON, SPEARMAN, BICOR)}
