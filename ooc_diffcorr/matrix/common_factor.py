"""A factor that all of a sample's genes share, on a log scale, and how it is taken out."""

from dataclasses import dataclass

import numpy as np

from ooc_diffcorr.stats.groups import centred_within, group_means


@dataclass(frozen=True)
class CommonFactor:
    factor: np.ndarray  # of each sample, centred within its class
    spans: list[slice]
    # The share that goes in each class, by each gene's own slope. None subtracts all of it.
    shares: np.ndarray | None = None

    @property
    def identity(self) -> list[object]:
        return [self.factor, [span.stop for span in self.spans], self.shares]

    def apply(self, values: np.ndarray) -> None:
        """In place. Values at a floor say nothing of the factor, and stay where they are."""
        floors = floors_of(values, self.spans)
        at_floor = values <= floors
        if self.shares is None:
            values -= self.factor
        else:
            deviations = centred_within(np.where(at_floor, np.nan, values), self.spans)
            slopes = np.nan_to_num(slopes_on(deviations, self.factor, self.spans))
            for label, span in enumerate(self.spans):
                values[:, span] -= np.outer(
                    self.shares[label] * slopes[:, label], self.factor[span]
                )
        np.copyto(values, floors, where=at_floor | (values < floors))


def deviations_off_floor(values: np.ndarray, spans: list[slice]) -> np.ndarray:
    """Each value less its gene's mean in its class, with gaps in place of values at a floor."""
    return centred_within(np.where(values <= floors_of(values, spans), np.nan, values), spans)


def slopes_on(deviations: np.ndarray, factor: np.ndarray, spans: list[slice]) -> np.ndarray:
    """Gene x class."""
    labels = np.repeat(np.arange(len(spans)), [span.stop - span.start for span in spans])
    variances = group_means(np.square(factor)[None], labels)
    return np.asarray(group_means(deviations * factor, labels) / np.maximum(variances, 1e-100))


def floors_of(values: np.ndarray, spans: list[slice]) -> np.ndarray:
    """For each value, the lowest of its gene and class if several share it, or minus infinity."""
    floors = np.empty_like(values)
    for span in spans:
        lowest = np.fmin.reduce(values[:, span], axis=1, keepdims=True)
        shared = np.count_nonzero(values[:, span] == lowest, axis=1, keepdims=True) > 2
        floors[:, span] = np.where(shared, lowest, -np.inf)
    return floors
