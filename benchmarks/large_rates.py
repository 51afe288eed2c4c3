"""Error rates on whole genomes, where patches, short rounds and the panel of partners are used."""

import tempfile

import numpy as np

from benchmarks.harness import Shape
from benchmarks.real_data import MATRICES
from ooc_diffcorr.studies.calibration import run_trial
from ooc_diffcorr.studies.calibration_scenarios import Pool, Trial, make_trial

GENOMES = {"whole-p53": "NCI-60 †", "whole-simulated": "Simulated, on five factors"}
N_FLIPPED = 5


def _pool(name, seed):
    if name == "whole-simulated":
        shape = Shape(20_000, seed=seed)
        values, sizes = shape.matrix().to_numpy(), shape.sizes
    else:
        with tempfile.TemporaryDirectory() as cache:
            matrix, sheet = MATRICES["p53"].read(cache)
        values, sizes = matrix.to_numpy(), tuple(sheet["class"].value_counts())
    return Pool(values, values, sizes)


def _flipped(pool, rng):
    drawn = pool.draw(len(pool.logs), rng)
    own = drawn.logs[:N_FLIPPED, drawn.second]
    own[:] = 2 * own.mean(axis=1, keepdims=True) - own
    return Trial(drawn.logs, drawn.sizes, on_log_scale=True, flipped=np.arange(N_FLIPPED))


def study(name, seed, replicates):
    """Every fifth replicate also tests the genes, and plants a change."""
    pool, runs = _pool(name, seed), []
    for number in range(replicates):
        trials = {"shuffled": make_trial("shuffled", pool, len(pool.logs), seed, number)}
        tests, options = ["pairs"], {"seed": seed + number, "workers": 1}
        if number % 5 == 0:
            trials["flips"] = _flipped(pool, np.random.default_rng([seed, number]))
            tests.append("genes")
        for scenario, trial in trials.items():
            rows = run_trial(
                trial, ["pairs"] if len(trial.flipped) else tests, ["default"], options
            )
            runs += [{"scenario": scenario} | row for row in rows]
    return {"shape": pool.logs.shape, "runs": runs}
