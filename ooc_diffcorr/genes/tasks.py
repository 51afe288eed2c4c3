"""The tasks of the gene test, and their cache entries."""

from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np

from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Counted, Runner
from ooc_diffcorr.genes.inputs import Inputs
from ooc_diffcorr.genes.statistic import Statistic
from ooc_diffcorr.stats.permutations import Permutations

OBSERVED, PERMUTED = "genes-observed", "genes-permuted"
_OBSERVED_AT_ONCE = 384  # genes, at least


@dataclass(frozen=True)
class GeneJob:
    observed: Inputs
    null: Inputs  # what is permuted. Without covariates it is `observed` itself.
    statistic: Statistic
    permutations: Permutations
    targets: np.ndarray | None = None  # gene x trim: what a permuted statistic must reach

    @property
    def n_genes(self) -> int:
        return len(self.observed.prepared.genes)

    @property
    def cache(self) -> Cache:
        return self.observed.prepared.cache

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_genes, len(self.statistic.trims)

    @cached_property
    def observed_base(self) -> str:
        labels = self.observed.prepared.recipe.design.labels
        return content_key(self.observed.key, astuple(self.statistic), labels)

    @cached_property
    def permuted_entries(self) -> tuple[str, str]:
        design, run = self.null.prepared.recipe.design, self.null.run
        # Runs are tested at the same time, and must not overwrite each other's entries.
        place = None if run is None else int(run[0]) // self.null.layout.rows
        scheme = [self.permutations.identity, design.units, design.lost]
        return PERMUTED, content_key(self.observed_base, self.null.key, scheme, place)

    def reaches(self, subjects: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Labelling x gene x trim: whether the statistic reaches the gene's target."""
        assert self.targets is not None
        found = [
            self.statistic.reaches(self.null.comparison, own, labels, self.targets[own])
            for own in self.panels_of(subjects)
        ]
        return np.concatenate(found, axis=1)

    def panels_of(self, genes: np.ndarray) -> list[np.ndarray]:
        return np.array_split(genes, -(-len(genes) // self.null.layout.rows_at_once))

    def surveyed(self, runner: Runner) -> "GeneJob":
        observed = self.observed.surveyed(runner)
        same = self.null is self.observed
        null = observed if same else self.null.surveyed(runner, observed.scale)
        return replace(self, observed=observed, null=null)

    def for_run(self, genes: np.ndarray) -> "GeneJob":
        """The job of a few genes, whose sums are taken by unit."""
        observed = replace(self.observed, run=genes)
        null = observed if self.null is self.observed else replace(self.null, run=genes)
        of_units = replace(self.permutations, units=np.arange(len(self.permutations.labels)))
        return replace(self, observed=observed, null=null, permutations=of_units)

    def for_correlations(self) -> "GeneJob":
        """The same test, blind to each tested gene's own variance."""
        statistic = replace(self.statistic, trims=self.statistic.trims[:1], rescaled="all")
        if not self.observed.levelled:
            return replace(self, statistic=statistic)
        self.null.release()
        observed = replace(self.observed, levelled=False)
        null = observed if self.null is self.observed else replace(self.null, levelled=False)
        return GeneJob(observed, null, statistic, self.permutations)


def observed_runs(job: GeneJob, tested: np.ndarray) -> list[np.ndarray]:
    step = max(job.observed.layout.rows, _OBSERVED_AT_ONCE)
    return np.split(tested, range(step, len(tested), step))


def observed_key(job: GeneJob, genes: np.ndarray) -> str:
    return content_key(job.observed_base, genes)


def observe(job: GeneJob, genes: np.ndarray) -> Counted[np.ndarray]:
    """The observed statistic of some genes, as gene x trim, at the job's scale."""

    def compute() -> Arrays:
        comparison, labels = job.observed.comparison, job.permutations.observed
        values = [job.statistic.values(comparison, own, labels) for own in job.panels_of(genes)]
        return {"statistic": np.concatenate(values)}

    entry, fresh = job.cache.fetch(OBSERVED, observed_key(job, genes), compute)
    return Counted(entry["statistic"], fresh, not fresh)
