"""The values that are analysed: chosen samples of a store, transformed and filtered."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.design import MIN_CLASS_SIZE
from ooc_diffcorr.matrix.store import Store
from ooc_diffcorr.matrix.transforms import LOG_CPM, NONE, TRANSFORMS, Transform
from ooc_diffcorr.stats import rows


@dataclass(frozen=True)
class Filters:
    min_cpm: float = 0.0
    min_expressed: int = 0  # samples that must reach min_cpm
    min_variance: float = 0.0
    max_missing: float = 1.0

    def failures(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """For each filter in force, the genes that fail it."""
        failed = {}
        if self.min_cpm:
            expressed = np.count_nonzero(values >= np.log2(self.min_cpm + 1), axis=1)
            reason = (
                f"low expression ({self.min_cpm:g} CPM in fewer than {self.min_expressed} samples)"
            )
            failed[reason] = expressed < self.min_expressed
        if self.max_missing < 1:
            reason = f"gaps in over {self.max_missing:.0%} of samples"
            failed[reason] = np.isnan(values).mean(axis=1) > self.max_missing
        if self.min_variance:
            failed[f"variance below {self.min_variance:g}"] = (
                rows.variance(values) < self.min_variance
            )
        return failed


def samples_that_must_express(class_sizes: np.ndarray) -> int:
    """Half of the smallest class, but no more than 50, so that sparse single-cell genes pass."""
    return int(np.clip(class_sizes.min() // 2, MIN_CLASS_SIZE, 50))


@dataclass(frozen=True)
class Expression:
    """Reads float64 genes x samples. It is small enough to send to every worker."""

    store: Store
    columns: np.ndarray
    transform: Transform
    library_sizes: np.ndarray | None = None

    @classmethod
    def of(cls, store: Store, columns: np.ndarray, name: str) -> "Expression":
        if name == "auto":
            # A column that is not compared, such as an annotation, must not decide this.
            counts = store.is_counts or not _any_value(store, columns, _not_a_count)
            transform = LOG_CPM if counts else NONE
        else:
            transform = TRANSFORMS[name]
        refusable = not transform.takes_negatives and store.minimum < 0
        if refusable and _any_value(store, columns, _negative):
            raise UserError(
                f"`transform='{name}'` needs values of 0 or more, but the matrix goes down to "
                f"{store.minimum:g}. If it is on a log scale already, use `transform='none'`."
            )
        sizes = store.library_sizes()[columns] if transform.per_million else None
        return cls(store, columns, transform, sizes)

    @property
    def identity(self) -> list[object]:
        """All that the values depend on, besides the stored bands, for cache keys."""
        return [self.columns, self.transform.name, self.library_sizes]

    def of_samples(self, samples: slice) -> "Expression":
        sizes = None if self.library_sizes is None else self.library_sizes[samples]
        return Expression(self.store, self.columns[samples], self.transform, sizes)

    def read(self, genes: np.ndarray) -> np.ndarray:
        """The genes at these store positions, which may come in any order."""
        if (genes[1:] <= genes[:-1]).any():
            distinct, back = np.unique(genes, return_inverse=True)
            return self.read(distinct)[back]
        values = self.store.read(genes, self.columns).astype(np.float64, copy=False)
        if self.library_sizes is not None:
            values *= 1e6 / self.library_sizes
        self.transform.apply(values)
        return values


def _negative(values: np.ndarray) -> np.ndarray:
    return values < 0


def _not_a_count(values: np.ndarray) -> np.ndarray:
    return (values < 0) | (values > np.floor(values))


def _any_value(store: Store, columns: np.ndarray, test: Callable[[np.ndarray], np.ndarray]) -> bool:
    """Whether these columns hold a value that passes, given that the whole store does."""
    if len(columns) == store.n_samples:
        return True
    bands = np.split(
        np.arange(store.n_genes), range(store.band_size, store.n_genes, store.band_size)
    )
    return any(test(store.read(band, columns)).any() for band in bands)
