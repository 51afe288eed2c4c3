"""Which genes are too poor to be tested."""

from dataclasses import dataclass

import numpy as np

from ooc_diffcorr.matrix.design import MIN_CLASS_SIZE
from ooc_diffcorr.stats import rows


@dataclass(frozen=True)
class Filters:
    min_cpm: float = 0.0
    min_expressed: int = 0  # samples that must reach min_cpm
    min_variance: float = 0.0
    max_missing: float = 1.0
    one_cpm: float = 1.0  # as a scaled count, before the logarithm
    thinned: bool = False

    def failures(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """For each filter in force, the genes that fail it."""
        failed = {}
        if self.min_cpm:
            level = np.log2(self.min_cpm * self.one_cpm + 1)
            reason = (
                f"low expression ({self.min_cpm:g} CPM in fewer than {self.min_expressed} samples"
                f"{', after thinning' if self.thinned else ''})"
            )
            failed[reason] = np.count_nonzero(values >= level, axis=1) < self.min_expressed
        if self.max_missing < 1:
            reason = f"gaps in over {self.max_missing:.0%} of samples"
            failed[reason] = np.isnan(values).mean(axis=1) > self.max_missing
        if self.min_variance:
            failed[f"variance below {self.min_variance:g}"] = (
                rows.variance(values) < self.min_variance
            )
        return failed


def samples_that_must_express(class_sizes: np.ndarray, least_share: float = 0.0) -> int:
    """Half of the smallest class, up to 50 or to `least_share` of all samples if that is more.

    Rarer genes correlate strongly by chance, which would raise the bar for all the others.
    """
    most = max(50, int(least_share * class_sizes.sum()))
    return int(np.clip(class_sizes.min() // 2, MIN_CLASS_SIZE, most))
