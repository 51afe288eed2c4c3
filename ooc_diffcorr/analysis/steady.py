"""The genes of a small panel that can tell a sample's depth, or its common factor.

A large module would pull an average of all genes along with it. Taking that average out would
then tie the other genes to the module, so that a real change would leak into unchanged pairs.
"""

import numpy as np

from ooc_diffcorr.analysis.passes import Passes
from ooc_diffcorr.matrix.common_factor import deviations_off_floor
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.matrix.expression import Expression
from ooc_diffcorr.stats.normal_scores import SPARSE

SMALL_PANEL = 1000  # genes
LEAST_GENES = 20  # among fewer, a common factor cannot be told from a module
_SAMPLES = 512
_COMPONENTS = 3
_ROUNDS = 5
_NEAR, _APART = 3.0, 4.5  # median absolute deviations: 2 and 3 SD of a normal distribution


def steady_genes(passes: Passes, expression: Expression, design: Design) -> np.ndarray:
    """A mask on the store's genes, without those that stand apart on a leading component."""
    steady = np.ones(expression.store.n_genes, bool)
    if len(steady) >= SMALL_PANEL:
        return steady
    held = passes.reduce("Looking for modules", _deviations, (expression, design), _stacked)
    judged = (np.isnan(held).mean(axis=1) < SPARSE) & (np.nan_to_num(held) != 0).any(axis=1)
    if judged.sum() < LEAST_GENES:
        return steady
    left = np.nan_to_num(held[judged])
    left -= left.mean(axis=0)
    standard = left / np.maximum(np.linalg.norm(left, axis=1, keepdims=True), 1e-100)
    loadings = left @ np.linalg.svd(standard, full_matrices=False)[2][:_COMPONENTS].T
    apart = np.any([_apart(own) for own in loadings.T], axis=0)
    if apart.mean() < 0.5:
        steady[judged] = ~apart
    return steady


def _apart(loadings: np.ndarray) -> np.ndarray:
    """Far from the majority, whose centre and width are found by closing in on it."""
    near = loadings
    for _ in range(_ROUNDS):
        centre = np.median(near)
        width = np.median(np.abs(near - centre))
        near = loadings[np.abs(loadings - centre) <= _NEAR * width]
    return np.asarray(np.abs(loadings - centre) > _APART * width)


def _deviations(job: tuple[Expression, Design], genes: np.ndarray) -> np.ndarray:
    expression, design = job
    count = min(design.n_samples, _SAMPLES)
    samples = np.arange(count) * design.n_samples // count
    return deviations_off_floor(expression.read(genes), design.spans)[:, samples]


def _stacked(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.concatenate([first, second])
