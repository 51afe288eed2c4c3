"""How often the tests report what is not there, and find what is, on a given matrix."""

import tempfile
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Unpack, get_args

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.context import Analysis, open_analysis
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.engine.progress import progress_bar
from ooc_diffcorr.errors import DesignWarning, UserError
from ooc_diffcorr.options.calibration import MOST_GENES, CalibrateOptions, FormName
from ooc_diffcorr.options.checks import checked, only
from ooc_diffcorr.options.describing import takes
from ooc_diffcorr.options.shared import SharedOptions
from ooc_diffcorr.options.types import MatrixSource
from ooc_diffcorr.readers.entry import read
from ooc_diffcorr.studies.calibration_scenarios import SCENARIOS, Pool, Trial, make_trial
from ooc_diffcorr.workflow.functions import rank_genes, rank_pairs, rank_sets

_POOL = 5000  # genes read from the matrix, from which each trial draws
_PER_CLASS = 500
_LEAST_GENES = 20


@takes(CalibrateOptions)
def calibrate(data: MatrixSource, by: str, **keywords: Unpack[CalibrateOptions]) -> pd.DataFrame:
    """Error rates and power, by scenario, test and form, on random subsets of the genes.

    Labels are shuffled first, so that only what a scenario plants is true. Of several classes
    the two largest are used. Scenarios that need counts are left out for other values.
    """
    chosen = checked(CalibrateOptions, keywords)
    options = Options.of(by, only(SharedOptions, chosen))
    pool = read_pool(data, options)
    suited = [name for name, scenario in SCENARIOS.items() if scenario.suits(pool)]
    if unsuited := [name for name in chosen["scenarios"] or () if name not in suited]:
        raise UserError(
            f"The scenario {unsuited[0]!r} needs counts, or more samples. For this matrix, choose "
            f"`scenarios` from: {', '.join(suited)}."
        )
    scenarios, replicates = chosen["scenarios"] or suited, chosen["replicates"]
    tests, forms = chosen["tests"] or ("pairs", "genes"), chosen["forms"] or get_args(FormName)
    passed = {name: chosen[name] for name in ("method", "transform", "workers")}
    outcomes = []
    with progress_bar("Calibrating", replicates * len(scenarios), options.progress) as bar:
        for replicate in range(replicates):
            for name in scenarios:
                trial = make_trial(name, pool, chosen["n_genes"], options.seed, replicate)
                # Only these two scenarios keep the form that the user's transform is for.
                own = (
                    passed if name in ("shuffled", "decoupled") else passed | {"transform": "auto"}
                )
                judged = run_trial(trial, tests, forms, own | {"seed": replicate})
                outcomes += [{"scenario": name} | row for row in judged]
                bar.update()
    if not outcomes:
        raise UserError("Sets are studied only where nothing is planted. Choose other `scenarios`.")
    return summarise(pd.DataFrame(outcomes))


def read_pool(data: MatrixSource, options: Options) -> Pool:
    if options.strata or options.unit not in (None, "none"):
        raise UserError(
            "The calibration study shuffles single samples. Leave out `strata` and `unit`."
        )
    with open_analysis(data, options) as analysis:
        return _pool(analysis)


def _pool(analysis: Analysis) -> Pool:
    """A random set of genes in the two largest classes, without what evens out those classes."""
    design, store, rng = (
        analysis.design,
        analysis.data.store,
        np.random.default_rng(analysis.options.seed),
    )
    genes = np.sort(rng.permutation(store.n_genes)[:_POOL])
    largest = np.sort(np.argsort(-design.sizes, kind="stable")[:2])
    first, second = (
        np.sort(rng.permutation(np.flatnonzero(design.labels == label))[:_PER_CLASS])
        for label in largest
    )
    samples, expression = np.r_[first, second], replace(analysis.expression.unthinned, factor=None)

    def held(read: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        bands = np.split(genes, np.flatnonzero(np.diff(genes // store.band_size)) + 1)
        return np.concatenate([read(band)[:, samples] for band in bands]).astype(np.float64)

    logs = held(expression.read)
    usable = np.fmax.reduce(logs, axis=1) > np.fmin.reduce(logs, axis=1)
    # Rare genes stay, as in the files that users have: the tests must deal with them.
    for failed in replace(analysis.values.filters, min_expressed=4).failures(logs).values():
        usable &= ~failed
    if (count := usable.sum()) < _LEAST_GENES:
        raise UserError(
            f"Only {count} genes can be tested, and the study needs {_LEAST_GENES}. Give more."
        )
    stored = held(lambda band: store.read(band, design.columns))
    pool = Pool(stored[usable], logs[usable], (len(first), len(second)))
    if expression.depths is None:
        return pool
    counts, depths = held(expression.read_linear), expression.depths[samples]
    libraries = depths * np.median(np.nansum(counts, axis=0) / depths) * store.n_genes / len(genes)
    return replace(pool, counts=counts[usable], libraries=libraries)


def run_trial(
    trial: Trial, tests: Sequence[str], forms: Sequence[str], options: dict[str, Any]
) -> list[dict[str, Any]]:
    """The true, false and planted findings of each test in each form."""
    rows: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as cache, warnings.catch_warnings():
        warnings.simplefilter("ignore", DesignWarning)
        data = read(*trial.frames(), cache=cache, orientation="genes-in-rows")
        shared: dict[str, Any] = options | {"cache": cache, "progress": False}
        for form in forms:
            own: dict[str, Any] = shared | {"as_published": form == "published"}
            if trial.on_log_scale:
                own["transform"] = "none" if form == "published" else "log"
            if "pairs" in tests:
                found = rank_pairs(data, "class", top=1, **own).significant(MOST_GENES**2)
                rows.append({"test": "pairs", "form": form} | trial.judge_pairs(found))
            if "genes" in tests:
                genes = rank_genes(data, "class", permutations=10 * len(trial.values), **own).table
                called = genes["gene"][genes["significant"]]
                rows.append({"test": "genes", "form": form} | trial.judge_genes(called))
            # A planted change reaches sets in ways that are not known, so only nulls are judged.
            if "sets" in tests and not len(trial.flipped) + len(trial.decoupled):
                whole = rank_sets(data, "class", **own)
                alarms = {
                    "sets": whole.summary["n_significant"],
                    "overall": int(whole.overall_pvalue <= 0.05),
                }
                null = {"form": form, "true": 0, "planted": 0}
                rows += [null | {"test": name, "false": count} for name, count in alarms.items()]
    return rows


def summarise(outcomes: pd.DataFrame) -> pd.DataFrame:
    outcomes = outcomes.assign(
        alarm=outcomes["false"] > 0,
        share=outcomes["false"] / (outcomes["false"] + outcomes["true"]).clip(lower=1),
        power=outcomes["true"] / outcomes["planted"].where(outcomes["planted"] > 0),
    )
    return outcomes.groupby(["scenario", "test", "form"], sort=False, as_index=False).agg(
        replicates=("alarm", "size"),
        false_alarms=("alarm", "mean"),
        mean_false=("false", "mean"),
        false_share=("share", "mean"),
        mean_true=("true", "mean"),
        power=("power", "mean"),
    )
