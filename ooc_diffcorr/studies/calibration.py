"""How often the tests report what is not there, and find what is, on a given matrix."""

import tempfile
import warnings
from collections.abc import Sequence
from typing import Any, Unpack, get_args

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.context import Analysis, open_analysis
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.engine.progress import progress_bar
from ooc_diffcorr.errors import DesignWarning, UserError
from ooc_diffcorr.options.calibration import MOST_GENES, CalibrateOptions, TestName
from ooc_diffcorr.options.checks import checked, only
from ooc_diffcorr.options.describing import takes
from ooc_diffcorr.options.shared import SharedOptions
from ooc_diffcorr.options.types import MatrixSource
from ooc_diffcorr.readers.entry import read
from ooc_diffcorr.studies.calibration_scenarios import SCENARIOS, Trial, make_trial
from ooc_diffcorr.workflow.functions import rank_genes, rank_pairs

FORMS = {"default": False, "published": True}
_POOL = 5000  # genes read from the matrix, from which each trial draws


@takes(CalibrateOptions)
def calibrate(data: MatrixSource, by: str, **keywords: Unpack[CalibrateOptions]) -> pd.DataFrame:
    """Error rates and power, by scenario, test and form, on random subsets of the genes.

    Labels are shuffled first, so that only what a scenario plants is true. Of several classes
    the two largest are used.
    """
    chosen = checked(CalibrateOptions, keywords)
    replicates, n_genes = chosen["replicates"], chosen["n_genes"]
    scenarios, tests = chosen["scenarios"] or SCENARIOS, chosen["tests"] or get_args(TestName)
    options = Options.of(by, only(SharedOptions, chosen))
    if options.strata or options.unit:
        raise UserError("The calibration study shuffles single samples. Leave out strata and unit.")
    with open_analysis(data, options) as analysis:
        pool, sizes = _pool(analysis)
    outcomes = []
    with progress_bar("Calibrating", replicates * len(scenarios), options.progress) as bar:
        for replicate in range(replicates):
            for name in scenarios:
                rng = np.random.default_rng([options.seed, replicate, list(SCENARIOS).index(name)])
                trial = make_trial(name, pool, sizes, n_genes, rng)
                outcomes += [
                    {"scenario": name} | row for row in _run(trial, tests, options, replicate)
                ]
                bar.update()
    return _summarise(pd.DataFrame(outcomes))


def _pool(analysis: Analysis) -> tuple[np.ndarray, np.ndarray]:
    """Analysed values of a random set of genes in the two largest classes, and their sizes."""
    design, rng = analysis.design, np.random.default_rng(analysis.options.seed)
    values = analysis.table_of(np.sort(rng.permutation(analysis.data.store.n_genes)[:_POOL]), 500)
    if len(values) < 20:
        raise UserError(
            f"Only {len(values)} genes can be tested, and the study needs 20. Give more."
        )
    largest = np.sort(np.argsort(-design.sizes, kind="stable")[:2])
    parts = [values[design.classes[label]].to_numpy() for label in largest]
    return np.hstack(parts), np.array([part.shape[1] for part in parts])


def _run(trial: Trial, tests: Sequence[str], options: Options, seed: int) -> list[dict[str, Any]]:
    rows = []
    with tempfile.TemporaryDirectory() as cache, warnings.catch_warnings():
        warnings.simplefilter("ignore", DesignWarning)
        data = read(trial.values, trial.samples, cache=cache, orientation="genes-in-rows")
        shared: dict[str, Any] = {
            "cache": cache,
            "seed": seed,
            "transform": "none",
            "progress": False,
        }
        shared |= {"method": options.method, "workers": options.workers}
        for form, published in FORMS.items():
            if "pairs" in tests:
                found = rank_pairs(data, "class", top=1, as_published=published, **shared)
                rows.append(
                    {"test": "pairs", "form": form}
                    | trial.judge_pairs(found.significant(MOST_GENES**2))
                )
            if "genes" in tests:
                count = 10 * len(trial.values)
                genes = rank_genes(
                    data, "class", permutations=count, as_published=published, **shared
                ).table
                rows.append(
                    {"test": "genes", "form": form}
                    | trial.judge_genes(genes["gene"][genes["significant"]])
                )
    return rows


def _summarise(outcomes: pd.DataFrame) -> pd.DataFrame:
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
