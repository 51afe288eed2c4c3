"""The share of a sample's genes that are detected, which falls with its depth."""

from dataclasses import dataclass

import numpy as np

from ooc_diffcorr.analysis.depth import differs_by_class
from ooc_diffcorr.analysis.passes import Passes
from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.matrix.common_factor import floors_of
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.matrix.expression import Expression
from ooc_diffcorr.stats.groups import centred_within


@dataclass(frozen=True)
class Detection:
    rates: dict[str, float] | None  # of each class, if they clearly differ
    offsets: np.ndarray  # how far each sample's detected values lie above their genes' means


def measure_detection(
    expression: Expression, design: Design, runner: Runner, cache: Cache
) -> Detection:
    """A gene is detected where it lies above its floor, which scaling may have moved from zero."""

    def compute() -> Arrays:
        passes = Passes.over_some(expression.store, design.n_samples, runner)
        return {"sums": passes.reduce("Measuring detection", _sums, (expression, design.spans))}

    key = content_key(expression.store.digest, expression.identity, design.labels)
    seen, detected, deviations = cache.fetch("detection", key, compute)[0]["sums"]
    rates, offsets = detected / np.maximum(seen, 1), deviations / np.maximum(detected, 1)
    if not differs_by_class(rates, design):
        return Detection(None, offsets)
    means = [round(float(rates[span].mean()), 4) for span in design.spans]
    return Detection(dict(zip(design.classes, means, strict=True)), offsets)


def _sums(job: tuple[Expression, list[slice]], genes: np.ndarray) -> np.ndarray:
    expression, spans = job
    values = expression.read(genes)
    detected = values > floors_of(values, spans)
    deviations = centred_within(np.where(detected, values, np.nan), spans)
    return np.stack([(~np.isnan(values)).sum(0), detected.sum(0), np.nansum(deviations, axis=0)])
