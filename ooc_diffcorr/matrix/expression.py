"""The values that are analysed: chosen samples of a store, transformed and corrected."""

from dataclasses import dataclass, replace

import numpy as np

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.common_factor import CommonFactor
from ooc_diffcorr.matrix.counts import Counting
from ooc_diffcorr.matrix.dropouts import Dropouts
from ooc_diffcorr.matrix.recognition import Nature, nature_of, sample_values
from ooc_diffcorr.matrix.store import Store
from ooc_diffcorr.matrix.transforms import FOR_KIND, LOG_CPM, NONE, TRANSFORMS, Transform


@dataclass(frozen=True)
class Expression:
    """Reads float64 genes x samples. It is small enough to send to every worker.

    The steps are those of the fields, in this order: zeros to gaps, counting, scales, transform,
    factor, dropouts.
    """

    store: Store
    columns: np.ndarray
    transform: Transform
    scales: np.ndarray | None = None  # what each sample is multiplied by
    counting: Counting | None = None
    factor: CommonFactor | None = None
    dropouts: Dropouts | None = None
    zeros_are_gaps: bool = False

    @classmethod
    def of(cls, store: Store, columns: np.ndarray, name: str) -> "Expression":
        """Transformed, but not corrected. Here "auto" changes nothing but counts."""
        if name not in TRANSFORMS:
            nature = nature_of(sample_values(store, columns), name)
            if name != "auto" or nature.is_plain_counts:
                return cls.of_nature(store, columns, nature)
        transform = TRANSFORMS.get(name, NONE)
        if not transform.takes_negatives:
            refuse_negatives(store, columns, name)
        return cls(store, columns, transform, _per_million(store, columns, transform))

    @classmethod
    def of_nature(cls, store: Store, columns: np.ndarray, nature: Nature) -> "Expression":
        """On a log scale, but not corrected."""
        if nature.is_plain_counts:
            return cls(store, columns, LOG_CPM, _per_million(store, columns, LOG_CPM))
        transform = FOR_KIND.get(nature.kind, FOR_KIND["log" if nature.log_base else "intensities"])
        if nature.zeros_are_gaps:  # plans allow for gaps by the store's count of them
            store = replace(store, n_missing=max(store.n_missing, 1))
        transform = replace(transform, offset=nature.offset)
        return cls(store, columns, transform, zeros_are_gaps=nature.zeros_are_gaps)

    @property
    def identity(self) -> list[object]:
        """All that the values depend on, besides the stored bands, for cache keys."""
        steps = [step and step.identity for step in (self.counting, self.factor, self.dropouts)]
        transform = [self.transform.name, self.transform.offset, self.zeros_are_gaps]
        return [self.columns, transform, self.scales, steps]

    @property
    def has_gaps(self) -> bool:
        return self.store.n_missing > 0

    @property
    def depths(self) -> np.ndarray | None:
        """Of each sample, relative to the median, if `read_linear` gives thinned counts."""
        return None if self.counting is None or self.scales is None else 1 / self.scales

    @property
    def unthinned(self) -> "Expression":
        """With the genes' differences in level left in."""
        if self.counting is None or self.counting.thinning is None:
            return replace(self, dropouts=None)
        scales = 1 / self.counting.thinning.depths
        return replace(self, scales=scales, counting=self.counting.unthinned)

    def of_samples(self, samples: slice) -> "Expression":
        assert not (self.counting or self.factor or self.dropouts), "corrections need every sample"
        scales = None if self.scales is None else self.scales[samples]
        return replace(self, columns=self.columns[samples], scales=scales)

    def read(self, genes: np.ndarray) -> np.ndarray:
        """The genes at these store positions, which may come in any order."""
        return self.transformed(self.read_linear(genes), genes)

    def read_linear(self, genes: np.ndarray) -> np.ndarray:
        """As far as the counts, if that is what they are."""
        if (genes[1:] <= genes[:-1]).any():
            distinct, back = np.unique(genes, return_inverse=True)
            return self.read_linear(distinct)[back]
        values = self.store.read(genes, self.columns).astype(np.float64, copy=False)
        if self.zeros_are_gaps:
            values[values == 0] = np.nan
        if self.store.minimum < 0 and not self.transform.takes_negatives:
            np.maximum(values, 0, out=values)  # a stray value among counts
        if self.counting is not None:
            self.counting.apply(values, genes)
        return values

    def transformed(self, values: np.ndarray, genes: np.ndarray) -> np.ndarray:
        """In place, the steps that follow `read_linear`."""
        if self.scales is not None:
            values *= self.scales
        self.transform.apply(values)
        if self.factor is not None:
            self.factor.apply(values)
        if self.dropouts is not None:
            self.dropouts.apply(values, genes)
        return values


def _per_million(store: Store, columns: np.ndarray, transform: Transform) -> np.ndarray | None:
    with np.errstate(divide="ignore"):
        return 1e6 / store.library_sizes()[columns] if transform.per_million else None


def refuse_negatives(store: Store, columns: np.ndarray, name: str) -> None:
    if not store.minimum < 0:
        return
    starts = range(store.band_size, store.n_genes, store.band_size)
    bands = np.split(np.arange(store.n_genes), starts)
    if len(columns) == store.n_samples or any((store.read(b, columns) < 0).any() for b in bands):
        raise UserError(
            f"`transform='{name}'` needs values of 0 or more, but the matrix goes down to "
            f"{store.minimum:g}. If it is on a log scale already, use `transform='none'`."
        )
