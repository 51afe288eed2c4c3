"""Matching detection rates, for cells whose counts cannot be recovered.

Shallower sequencing would have lost a gene's weakest detections, whichever cells they are in. So
where a gene is detected more often in one class, that is done to it there.
"""

from dataclasses import dataclass

import numpy as np

from ooc_diffcorr.matrix.common_factor import floors_of
from ooc_diffcorr.matrix.counts import GATE_OF_THINNING
from ooc_diffcorr.stats.alignment import clearly_differs
from ooc_diffcorr.stats.counting import normal_noise
from ooc_diffcorr.stats.permutations import Permutations

_LEAST_JUMP = 0.25  # SD of the detected values. Without a jump from the floor, it is a cut-off.
_WEAKNESS = 0.7  # the weight of a value's weakness against chance, in choosing what is lost


@dataclass(frozen=True)
class Dropouts:
    offsets: np.ndarray  # how high each sample's detected values lie: a count is worth more there
    spans: list[slice]
    scheme: Permutations
    gene_keys: np.ndarray
    sample_keys: np.ndarray

    @property
    def identity(self) -> list[object]:
        return [self.offsets, self.scheme.identity, self.gene_keys, self.sample_keys]

    def apply(self, values: np.ndarray, genes: np.ndarray) -> None:
        """In place, for the log values of the genes at these store positions."""
        floors = floors_of(values, self.spans)
        detected = np.where(np.isnan(values), np.nan, values > floors)
        for row in np.flatnonzero(clearly_differs(detected, self.scheme, GATE_OF_THINNING)):
            self._match(values[row], floors[row], self.gene_keys[genes[row]])

    def _match(self, values: np.ndarray, floors: np.ndarray, key: np.uint64) -> None:
        found = [np.flatnonzero(values[span] > floors[span]) + span.start for span in self.spans]
        sizes = np.array([np.count_nonzero(~np.isnan(values[span])) for span in self.spans])
        rates = np.array([len(own) for own in found]) / np.maximum(sizes, 1)
        floor = floors[self.spans[rates.argmin()].start]
        sparsest = values[found[rates.argmin()]]
        if sparsest.size and sparsest.min() - floor < _LEAST_JUMP * sparsest.std():
            return
        if any(_has_ceiling(values[own]) for own in found):
            return
        for own, size in zip(found, sizes, strict=True):
            if (n_lost := len(own) - round(rates.min() * size)) > 0:
                levels = values[own] - self.offsets[own]
                strengths = _WEAKNESS * levels / max(levels.std(), 1e-9)
                lost = own[
                    np.argsort(strengths + normal_noise(key, self.sample_keys[own]))[:n_lost]
                ]
                lowest = min(floor, values[own].min())  # for a class with no floor of its own
                values[lost] = floors[own[0]] if floors[own[0]] > -np.inf else lowest


def _has_ceiling(values: np.ndarray) -> bool:
    """Whether most of the variation lies below a run of ties, and would be lost with the floor."""
    return values.size > 4 and np.mean(values == values.max()) > 0.25
