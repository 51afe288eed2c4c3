"""The share of a sample's genes that are detected, which falls with its depth."""

import numpy as np

from ooc_diffcorr.analysis.depth import differs_by_class
from ooc_diffcorr.analysis.passes import Passes
from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.matrix.store import Store


def uneven_detection(
    store: Store, design: Design, runner: Runner, cache: Cache
) -> dict[str, float] | None:
    """Each class's share of values that are not zero, if the classes clearly differ."""

    def compute() -> Arrays:
        passes = Passes.over_some(store, design.n_samples, runner)
        detected, seen = passes.reduce("Counting zeros", _detected, (store, design.columns))
        return {"rates": detected / np.maximum(seen, 1)}

    rates = cache.fetch("detection", content_key(store.digest, design.columns), compute)[0]["rates"]
    if not differs_by_class(rates, design):
        return None
    means = [round(float(rates[span].mean()), 4) for span in design.spans]
    return dict(zip(design.classes, means, strict=True))


def _detected(job: tuple[Store, np.ndarray], genes: np.ndarray) -> np.ndarray:
    values = job[0].read(genes, job[1])
    return np.stack([(values > 0).sum(axis=0), (~np.isnan(values)).sum(axis=0)])
