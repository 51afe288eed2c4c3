"""Real genes with shuffled labels, and known changes planted in the second class."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ooc_diffcorr.stats import rows

_LIKE_DEPTH = 15  # samples among which a gene's counts are shuffled
_DONORS = 6  # in each class


@dataclass(frozen=True)
class Pool:
    """Genes x samples of two classes, in each form that a scenario may start from."""

    stored: np.ndarray
    logs: np.ndarray
    sizes: tuple[int, int]
    counts: np.ndarray | None = None
    libraries: np.ndarray | None = None  # each sample's counts of all genes

    def draw(self, n_genes: int, rng: np.random.Generator) -> "Pool":
        """Some of the genes, with the samples in a random order."""
        genes, order = rng.permutation(len(self.logs))[:n_genes], rng.permutation(sum(self.sizes))
        chosen = np.ix_(genes, order)
        drawn = Pool(self.stored[chosen], self.logs[chosen], self.sizes)
        if self.counts is None or self.libraries is None:
            return drawn
        return replace(drawn, counts=self.counts[chosen], libraries=self.libraries[order])

    @property
    def second(self) -> slice:
        return slice(self.sizes[0], None)

    def pick(self, share: float, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(len(self.logs))[: round(share * len(self.logs))]


def _no_genes() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class Trial:
    values: np.ndarray
    sizes: tuple[int, int]
    on_log_scale: bool = False  # whether the values were changed there, and are not as they came
    rescaled: np.ndarray = field(default_factory=_no_genes)
    flipped: np.ndarray = field(default_factory=_no_genes)
    decoupled: np.ndarray = field(default_factory=_no_genes)
    donors: np.ndarray | None = None

    def frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The matrix, whose genes are g0, g1 and so on, and its sample sheet."""
        matrix = pd.DataFrame(self.values).add_prefix("g", axis=0).add_prefix("s", axis=1)
        sheet = pd.DataFrame({"class": np.repeat(["A", "B"], self.sizes)}, matrix.columns)
        return matrix, sheet if self.donors is None else sheet.assign(donor=self.donors)

    def judge_pairs(self, found: pd.DataFrame) -> dict[str, int]:
        """A pair is changed if either gene was decoupled, or just one was flipped."""
        genes = np.array([_numbers(found["gene_a"]), _numbers(found["gene_b"])])
        flips = np.isin(genes, self.flipped).sum(axis=0) == 1
        true = int((flips | np.isin(genes, self.decoupled).any(axis=0)).sum())
        changed = len(self.flipped) + len(self.decoupled)
        among = len(self.decoupled) * (len(self.decoupled) - 1) // 2
        planted = changed * (len(self.values) - changed) + among
        return {"true": true, "false": len(found) - true, "planted": planted}

    def judge_genes(self, found: pd.Series) -> dict[str, int]:
        """The gene test is meant to see a change in variance, so a rescaled gene is true."""
        changed = np.unique(np.concatenate([self.flipped, self.rescaled, self.decoupled]))
        true = int(np.isin(_numbers(found), changed).sum())
        return {"true": true, "false": len(found) - true, "planted": len(changed)}


def _numbers(genes: pd.Series) -> np.ndarray:
    return np.array([int(gene[1:]) for gene in genes], np.int64)


def _shuffled(pool: Pool, rng: np.random.Generator) -> Trial:
    return Trial(pool.stored, pool.sizes)


def _shifts(pool: Pool, rng: np.random.Generator) -> Trial:
    genes = pool.pick(0.3, rng)
    steps = rng.choice([-1, 1], len(genes)) * rng.uniform(0.5, 3, len(genes))
    pool.logs[genes, pool.second] += (steps * np.sqrt(rows.variance(pool.logs[genes])))[:, None]
    return Trial(pool.logs, pool.sizes, on_log_scale=True)


def _variances(pool: Pool, rng: np.random.Generator) -> Trial:
    genes = pool.pick(0.3, rng)
    factors = rng.uniform(1.5, 3, (len(genes), 1)) ** rng.choice([-1, 1], (len(genes), 1))
    pool.logs[genes, pool.second] += (factors - 1) * rows.centred(pool.logs[genes, pool.second])
    return replace(_shifts(pool, rng), rescaled=genes)


def _flips(pool: Pool, rng: np.random.Generator) -> Trial:
    genes = pool.pick(0.05, rng)
    middle = rows.mean(pool.logs[genes])[:, None]
    pool.logs[genes, pool.second] = 2 * middle - pool.logs[genes, pool.second]
    return Trial(pool.logs, pool.sizes, on_log_scale=True, flipped=genes)


def _factor(pool: Pool, rng: np.random.Generator) -> Trial:
    """Values at a floor stay there, as undetected genes do."""
    typical = np.sqrt(np.median(rows.variance(pool.logs)))
    spreads = typical * np.repeat([0.2, rng.uniform(0.3, 1.5)], pool.sizes)
    floor = np.nanmin(pool.logs)
    moved = np.maximum(pool.logs + rng.normal(0, spreads), floor)
    return Trial(np.where(pool.logs == floor, floor, moved), pool.sizes, on_log_scale=True)


def _wild_sample(pool: Pool, rng: np.random.Generator) -> Trial:
    genes = pool.pick(0.3, rng)
    pool.logs[genes, -1] += 10 * np.sqrt(rows.variance(pool.logs[genes]))
    return Trial(pool.logs, pool.sizes, on_log_scale=True)


def _zeros_for_gaps(pool: Pool, rng: np.random.Generator) -> Trial:
    """As in label-free proteomics, where some runs miss many proteins."""
    standard = (pool.logs - np.nanmean(pool.logs)) / np.nanstd(pool.logs)
    intensities = np.nan_to_num(np.round(2 ** (24 + 2 * standard)))
    intensities[pool.pick(0.5, rng), -max(pool.sizes[1] // 5, 1) :] = 0
    return Trial(intensities, pool.sizes)


def _donors(pool: Pool, rng: np.random.Generator) -> Trial:
    donors = np.concatenate([np.arange(size) % _DONORS for size in pool.sizes])
    donors[pool.second] += _DONORS
    effects = rng.normal(size=(len(pool.logs), 2 * _DONORS))[:, donors]
    values = pool.logs + 0.5 * np.sqrt(rows.variance(pool.logs))[:, None] * effects
    return Trial(values, pool.sizes, on_log_scale=True, donors=donors)


def _decouple(values: np.ndarray, pool: Pool, rng: np.random.Generator) -> np.ndarray:
    """Shuffle some genes in place, and return them. Counts move among samples of like depth."""
    genes, samples = pool.pick(0.1, rng), np.arange(sum(pool.sizes))[pool.second]
    groups = [samples]
    if pool.libraries is not None:
        by_depth = samples[np.argsort(pool.libraries[samples])]
        groups = np.array_split(by_depth, max(len(samples) // _LIKE_DEPTH, 3))
    for group in groups:
        values[np.ix_(genes, group)] = rng.permuted(values[np.ix_(genes, group)], axis=1)
    return genes


def _decoupled(pool: Pool, rng: np.random.Generator) -> Trial:
    return Trial(pool.stored, pool.sizes, decoupled=_decouple(pool.stored, pool, rng))


def _thinned(pool: Pool, chances: np.ndarray | float, rng: np.random.Generator) -> np.ndarray:
    assert pool.counts is not None
    counts = np.round(np.nan_to_num(pool.counts))
    counts[:, pool.second] = rng.binomial(counts[:, pool.second].astype(np.int64), chances)
    return counts


def _unevenly_thinned(pool: Pool, rng: np.random.Generator) -> np.ndarray:
    return _thinned(pool, rng.uniform(0.2, 1, pool.sizes[1]), rng)


def _normalised(counts: np.ndarray, libraries: np.ndarray) -> np.ndarray:
    return np.asarray(np.log1p(counts / libraries * max(float(np.median(libraries)), 1e4)))


def _depth(pool: Pool, rng: np.random.Generator) -> Trial:
    return Trial(_thinned(pool, 0.5, rng), pool.sizes)


def _levels(pool: Pool, rng: np.random.Generator) -> Trial:
    chances, genes = np.ones((len(pool.logs), 1)), pool.pick(0.3, rng)
    chances[genes] = rng.uniform(0.1, 0.6, (len(genes), 1))
    return Trial(_thinned(pool, chances, rng), pool.sizes)


def with_fractions(counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As an estimator gives them: a fifth of the counts are off by up to a half."""
    blurred = (counts > 0) & (rng.random(counts.shape) < 0.2)
    return np.asarray(counts + blurred * rng.uniform(-0.5, 0.5, counts.shape).round(3))


def _fractional_counts(pool: Pool, rng: np.random.Generator) -> Trial:
    counts = with_fractions(_unevenly_thinned(pool, rng), rng)
    counts[0] = np.round(rng.uniform(6, 10, counts.shape[1]), 1)  # an RNA integrity number
    return Trial(counts, pool.sizes, rescaled=np.array([0]))


def _log_counts(pool: Pool, rng: np.random.Generator) -> Trial:
    return Trial(np.log2(1 + _unevenly_thinned(pool, rng)).round(3), pool.sizes)


def _dominant_gene(pool: Pool, rng: np.random.Generator) -> Trial:
    counts = _thinned(pool, 1.0, rng)
    spreads = np.repeat([0.1, 0.8], pool.sizes)
    counts[0] = np.round(2 * counts.sum(axis=0) * rng.lognormal(0, spreads))
    return Trial(counts, pool.sizes, decoupled=np.array([0]))  # its own pairs do change


def _normalised_depth(pool: Pool, rng: np.random.Generator) -> Trial:
    assert pool.libraries is not None
    libraries = pool.libraries * np.repeat([1, 0.5], pool.sizes)
    return Trial(_normalised(_thinned(pool, 0.5, rng), libraries), pool.sizes)


def _normalised_decoupled(pool: Pool, rng: np.random.Generator) -> Trial:
    assert pool.counts is not None and pool.libraries is not None
    genes = _decouple(pool.counts, pool, rng)
    return Trial(_normalised(pool.counts, pool.libraries), pool.sizes, decoupled=genes)


@dataclass(frozen=True)
class Scenario:
    """docs/calibration.md describes each."""

    plant: Callable[[Pool, np.random.Generator], Trial]  # may change the pool that it is given
    needs_counts: bool = False
    changes_pairs: bool = False
    least_samples: int = 0  # in each class

    def suits(self, pool: Pool) -> bool:
        has_counts = pool.counts is not None
        return (has_counts or not self.needs_counts) and min(pool.sizes) >= self.least_samples


SCENARIOS = {
    "shuffled": Scenario(_shuffled),
    "shifts": Scenario(_shifts),
    "variances": Scenario(_variances),
    "flips": Scenario(_flips, changes_pairs=True),
    "decoupled": Scenario(_decoupled, changes_pairs=True),
    "factor": Scenario(_factor),
    "wild-sample": Scenario(_wild_sample),
    "zeros-for-gaps": Scenario(_zeros_for_gaps, least_samples=8),
    "donors": Scenario(_donors, least_samples=5 * _DONORS),
    "depth": Scenario(_depth, needs_counts=True),
    "levels": Scenario(_levels, needs_counts=True),
    "fractional-counts": Scenario(_fractional_counts, needs_counts=True),
    "log-counts": Scenario(_log_counts, needs_counts=True),
    "dominant-gene": Scenario(_dominant_gene, needs_counts=True),
    "normalised-depth": Scenario(_normalised_depth, needs_counts=True),
    "normalised-decoupled": Scenario(_normalised_decoupled, needs_counts=True, changes_pairs=True),
}


def make_trial(name: str, pool: Pool, n_genes: int, seed: int, replicate: int) -> Trial:
    rng = np.random.default_rng([seed, replicate, list(SCENARIOS).index(name)])
    return SCENARIOS[name].plant(pool.draw(n_genes, rng), rng)
