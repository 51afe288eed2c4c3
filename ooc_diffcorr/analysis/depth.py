"""Measuring each sample's depth, and choosing how far to thin it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.passes import Passes
from ooc_diffcorr.analysis.steady import SMALL_PANEL, steady_genes
from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.matrix.counts import Counting, Thinning
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.matrix.expression import Expression
from ooc_diffcorr.matrix.recognition import Nature, undo_log
from ooc_diffcorr.matrix.store import Store
from ooc_diffcorr.matrix.transforms import LOG2
from ooc_diffcorr.stats.alignment import clearly_differs
from ooc_diffcorr.stats.counting import add_depth_sums
from ooc_diffcorr.stats.groups import centred_within
from ooc_diffcorr.stats.permutations import Permutations

_WIDE, _RISING = 0.2, 0.3  # an SD and a slope, of natural logarithms
_LEAST_DEPTH = 1e-4  # of the median, for a sample that thinning left without counts


@dataclass(frozen=True)
class Counted:
    expression: Expression
    totals: np.ndarray  # each sample's counts
    thinned_totals: np.ndarray
    depths_differ: bool
    uneven_share: bool  # whether these genes' share of the library varies more in one class


def count(nature: Nature, data: Dataset, design: Design, runner: Runner, cache: Cache) -> Counted:
    """The matrix as counts, thinned so that the classes are alike in depth and in level."""
    store, scheme = data.store, design.permutations(0)
    keys = keys_of(data, design)

    def counts(found: Arrays) -> Expression:
        """As far as what has been found so far allows."""
        thinning = None
        if "chances" in found:
            thinning = Thinning(found["depths"], found["chances"], scheme, *keys)
        counting = Counting(nature.log_base, found.get("one_count"), thinning)
        return Expression(store, design.columns, LOG2, counting=counting)

    key = content_key(store.digest, counts({}).identity, nature.kind, scheme.identity, keys)
    passes = Passes.over(store, design.n_samples, runner)
    found = cache.fetch("depths", key, lambda: _find(nature, counts, design, passes))[0]
    expression = replace(counts(found), scales=1 / found["thinned_depths"])
    totals = found["totals"], found["thinned_totals"]
    return Counted(expression, *totals, bool(found["chances"].min() < 1), bool(found["uneven"][0]))


def _find(
    nature: Nature, counts: Callable[[Arrays], Expression], design: Design, passes: Passes
) -> Arrays:
    found: Arrays = {}
    if normalised := nature.kind == "normalised counts":
        job = counts({}).store, design.columns
        least = passes.reduce("Recovering counts", _least, job, _lower)
        found["one_count"] = undo_log(least, nature.log_base)
    gauge = _Gauge(passes, design, steady_genes(passes, counts(found), design))
    depths = np.ones(design.n_samples)
    # In a small panel, one gene's weight matters enough for more passes.
    for number in range(3 if len(gauge.steady) < SMALL_PANEL else 1):
        depths, found["totals"] = gauge.measure(counts(found), depths, number > 0)

    # The depths that values were normalised by may be those of a whole library, of which these
    # genes are a few.
    sure = given = False
    if normalised:
        sure = _are_few_of_library(found["totals"], 1 / found["one_count"], design)
        if given := sure or _leave_even_factor(1 / found["one_count"], depths, design):
            depths = _relative(1 / found["one_count"])
    found |= {"depths": depths, "chances": _matching_chances(depths, design)}

    # Thinning adds a noise that all of a sample's genes share, so depth is measured again.
    depths = depths * found["chances"]
    again, found["thinned_totals"] = gauge.measure(counts(found), depths, True)
    even = given and _leave_even_factor(depths, again, design)
    found["thinned_depths"] = _relative(depths) if sure or even else again
    return found | {"uneven": np.array([sure and not even])}


def _are_few_of_library(totals: np.ndarray, given: np.ndarray, design: Design) -> bool:
    """Whether the counts rise with the given depths, but are a widely varying share of them."""
    logs = np.log([_relative(totals), _relative(given)])
    counted, divided_by = centred_within(logs, design.spans)
    shares_vary = min((counted - divided_by)[span].std() for span in design.spans) > _WIDE
    return bool(shares_vary and counted @ divided_by > _RISING * (divided_by @ divided_by))


def _leave_even_factor(given: np.ndarray, measured: np.ndarray, design: Design) -> bool:
    """Whether what the given depths miss varies alike in all classes."""
    left = centred_within(np.log(measured / _relative(given))[None], design.spans)
    return not clearly_differs(np.abs(left), _by_sample(design))[0]


def _relative(depths: np.ndarray) -> np.ndarray:
    if not depths.any():
        return np.ones(len(depths))
    return np.maximum(depths / np.median(depths[depths > 0]), _LEAST_DEPTH)


def _by_sample(design: Design) -> Permutations:
    return Permutations(design.labels, design.strata, np.arange(design.n_samples), 0)


def keys_of(data: Dataset, design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Hashes of the genes' and of the samples' ids, which seed the draws of thinning."""
    genes, samples = (
        pd.util.hash_array(ids.astype(str).to_numpy(object), categorize=False)
        for ids in (data.genes, data.samples.index[design.columns])
    )
    return genes, samples


def _least(job: tuple[Store, np.ndarray], genes: np.ndarray) -> np.ndarray:
    values = job[0].read(genes, job[1])
    return np.asarray(values.min(axis=0, where=values > 0, initial=np.inf), np.float64)


def _lower(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.minimum(first, second)


@dataclass(frozen=True)
class _Gauge:
    passes: Passes
    design: Design
    steady: np.ndarray

    def measure(
        self, expression: Expression, depths: np.ndarray, measured: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Better depths than these, relative to their median, and the samples' sums."""
        job = expression, self.steady, depths, np.cumsum([0, *self.design.sizes]), measured
        weighted, expected, totals = self.passes.reduce("Measuring depth", _depth_sums, job)
        return _relative(weighted / np.maximum(expected, 1e-100)), totals


def _depth_sums(
    job: tuple[Expression, np.ndarray, np.ndarray, np.ndarray, bool], genes: np.ndarray
) -> np.ndarray:
    expression, steady, depths, edges, measured = job
    sums = np.zeros((3, len(depths)))
    add_depth_sums(expression.read_linear(genes), steady[genes], depths, edges, measured, sums)
    return sums


def differs_by_class(per_sample: np.ndarray, design: Design) -> bool:
    """Whether a figure of each sample clearly differs between classes, in level or in spread."""
    figures = np.vstack([per_sample, np.abs(centred_within(per_sample[None], design.spans))])
    return bool(clearly_differs(figures, _by_sample(design)).any())


def _matching_chances(depths: np.ndarray, design: Design) -> np.ndarray:
    """Chances that take each sample to the lowest class's depth at its own quantile.

    Labels are permuted within strata, so that is where the depths must match.
    """
    chances = np.ones(len(depths))
    if not differs_by_class(np.log(depths), design):
        return chances
    order = np.lexsort((depths, design.labels, design.strata))
    for stratum in np.split(order, np.flatnonzero(np.diff(design.strata[order])) + 1):
        classes = np.split(stratum, np.flatnonzero(np.diff(design.labels[stratum])) + 1)
        quantiles = [(np.arange(len(members)) + 0.5) / len(members) for members in classes]
        for members, own in zip(classes, quantiles, strict=True):
            targets = [
                np.interp(own, theirs, depths[others])
                for others, theirs in zip(classes, quantiles, strict=True)
            ]
            chances[members] = np.min(targets, axis=0) / depths[members]
    return np.minimum(chances, 1)
