"""A permutation p-value for each of the top pairs, the first paper's advice for small samples."""

import numpy as np

from ooc_diffcorr.engine.cache import content_key
from ooc_diffcorr.engine.runner import Counted, Runner
from ooc_diffcorr.pairs.panels import panel_of_pairs
from ooc_diffcorr.pairs.ranking import Ranking
from ooc_diffcorr.pairs.tasks import PairJob

_PERMUTATIONS_PER_TASK = 500
_TIE = 1e-9


def permutation_pvalues(
    ranking: Ranking, top: int, n_permutations: int, runner: Runner
) -> np.ndarray:
    """For the first `top` rows. They are not adjusted for having been picked as the best."""
    job, pvalues = ranking.job, [np.empty(0)]
    step = _PERMUTATIONS_PER_TASK
    runs = [(start, min(start + step, n_permutations)) for start in range(0, n_permutations, step)]
    for part in ranking.parts():
        count = min(top, len(part["statistic"]))
        for start in range(0, count, job.layout.genes):
            rows = slice(start, min(start + job.layout.genes, count))
            observed = job.statistic.strength(part["statistic"][rows])
            shared = (job, part["genes"][:, rows], observed)
            exceeding = runner.reduce("Permuting top pairs", _exceedances, shared, runs)
            pvalues.append((1 + exceeding) / (1 + n_permutations))
        if (top := top - count) == 0:
            break
    return np.concatenate(pvalues)


def _exceedances(shared: tuple[PairJob, np.ndarray, np.ndarray], run: tuple[int, int]) -> Counted:
    job, pairs, observed = shared
    prepared = job.exchangeable
    assert prepared is not None

    def compute() -> dict[str, np.ndarray]:
        panel, own = panel_of_pairs(prepared, pairs)
        counts = np.zeros(len(observed), np.int64)
        for labels in job.permutations.draw(*run):
            counts += job.permuted_strengths(panel, own, labels) >= observed - _TIE
        return {"counts": counts}

    key = content_key(prepared.digest, job.permutations.identity, pairs, observed, run)
    entry, fresh = job.cache.fetch("pairs-top-pvalues", key, compute)
    return Counted(entry["counts"], fresh, not fresh)
