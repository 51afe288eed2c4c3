"""The papers' simulation models. docs/papers.md gives the readings that they rest on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.expression import Expression
from ooc_diffcorr.options.checks import check_count, check_number
from ooc_diffcorr.readers.entry import read
from ooc_diffcorr.stats import rows
from ooc_diffcorr.stats.standardising import varies

MAX_GENES, MAX_SAMPLES = 5_000, 10_000  # the truth lists pairs, and all is held in memory
_BASE_CORRELATION, _BASE_SD = 0.9, 0.35
SIMU3_CHANGES = ("sd x 1.3", "sd x 1.6", "noise 0.1", "noise 0.2")
_SIMU3_EACH = 25


@dataclass(frozen=True)
class Draw:
    """A simulated study before its genes and samples have names."""

    classes: dict[str, np.ndarray]  # genes x samples
    true_genes: np.ndarray
    truth: dict[str, Any]  # columns that describe the true genes
    changed: np.ndarray  # gene x gene: whether the correlation differs
    gene_sets: dict[str, np.ndarray] = field(default_factory=dict)


def factor_model(rng: np.random.Generator, loadings: np.ndarray, n_samples: int) -> np.ndarray:
    """Standard normal genes whose correlations are the products of their gene x factor loadings."""
    own = np.sqrt(1 - np.square(loadings).sum(axis=1, keepdims=True))
    shared = loadings @ rng.standard_normal((loadings.shape[1], n_samples))
    return shared + own * rng.standard_normal(shared.shape)


def differing_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Where the correlations of two sets of loadings differ."""
    return np.abs(first @ first.T - second @ second.T) > 1e-12


def clustering(
    rng: np.random.Generator,
    rho: float = 0.9,
    n_samples: int = 25,
    n_clusters: int = 3,
    cluster_size: int = 5,
) -> Draw:
    """Blocks with correlation rho. Treatment turns the first gene of each against the rest."""
    check_number("rho", rho, 0, 0.999)
    check_count("n_clusters", n_clusters, 2, MAX_GENES // 2)
    check_count("cluster_size", cluster_size, 2, MAX_GENES // n_clusters)
    check_count("n_samples", n_samples, 4, MAX_SAMPLES)
    genes = np.arange(n_clusters * cluster_size)
    cluster, turned = genes // cluster_size, genes % cluster_size == 0
    control = np.sqrt(rho) * np.eye(n_clusters)[cluster]
    loadings = {"control": control, "treatment": np.where(turned[:, None], -control, control)}
    classes = {name: factor_model(rng, part, n_samples) for name, part in loadings.items()}
    return Draw(classes, genes, {"cluster": cluster + 1}, differing_pairs(*loadings.values()))


def simu1(
    rng: np.random.Generator,
    effect: float = 0.02,
    n_genes: int = 708,
    n_changed: int = 100,
    n_samples: int = 80,
) -> Draw:
    """In class B, every pair that touches a changed gene has correlation 0.9 - effect."""
    check_number("effect", effect, 0, _BASE_CORRELATION, above=True)
    before = _equal_loadings(n_genes, n_changed, n_samples)
    after, lowered = before.copy(), _BASE_CORRELATION - effect
    # A weaker tie to the common factor sets r to the other genes; a second factor restores r
    # among the changed genes, which would otherwise fall twice as far.
    common = lowered / np.sqrt(_BASE_CORRELATION)
    after[:n_changed] = common, np.sqrt(lowered - common**2)
    a, b = (_BASE_SD * factor_model(rng, part, n_samples) for part in (before, after))
    truth = {"planted": "correlation"}
    return Draw({"A": a, "B": b}, np.arange(n_changed), truth, differing_pairs(before, after))


def simu2(
    rng: np.random.Generator,
    effect: float = 0.08,
    n_genes: int = 708,
    n_changed: int = 100,
    n_samples: int = 80,
) -> Draw:
    """In class B, the changed genes have SD 0.35 + effect. No correlation changes."""
    check_number("effect", effect, 0, 1000, above=True)
    loadings = _equal_loadings(n_genes, n_changed, n_samples)
    a, b = (_BASE_SD * factor_model(rng, loadings, n_samples) for _ in "AB")
    b[:n_changed] *= 1 + effect / _BASE_SD
    unchanged = np.zeros((n_genes, n_genes), bool)
    return Draw({"A": a, "B": b}, np.arange(n_changed), {"planted": "variance"}, unchanged)


def _equal_loadings(n_genes: int, n_changed: int, n_samples: int) -> np.ndarray:
    check_count("n_genes", n_genes, 2, MAX_GENES)
    check_count("n_changed", n_changed, 1, n_genes)
    check_count("n_samples", n_samples, 4, MAX_SAMPLES)
    return np.tile([np.sqrt(_BASE_CORRELATION), 0], (n_genes, 1))


def simu3(rng: np.random.Generator, data: Any, n_genes: int = 708, **reading: Any) -> Draw:
    """Real genes on samples split at random. In class A, 50 are stretched and 50 given noise."""
    n_changed = _SIMU3_EACH * len(SIMU3_CHANGES)
    check_count("n_genes", n_genes, n_changed + 1, MAX_GENES)
    values = _real_genes(rng, data, n_genes, reading)
    if len(values) <= n_changed or values.shape[1] < 8:
        raise UserError(
            f"simu3 needs more than {n_changed} genes that vary, and 8 samples, but has "
            f"{len(values):,} and {values.shape[1]:,}. Give a larger matrix."
        )
    half = values.shape[1] // 2
    a, b = values[:, :half], values[:, half : 2 * half]
    stretched, noisy = slice(0, n_changed // 2), slice(n_changed // 2, n_changed)
    a[stretched] *= np.repeat([1.3, 1.6], _SIMU3_EACH)[:, None]
    a[noisy] += np.repeat([0.1, 0.2], _SIMU3_EACH)[:, None] * rng.standard_normal(a[noisy].shape)
    changed = np.zeros((len(values), len(values)), bool)
    changed[noisy] = changed[:, noisy] = True
    truth = {"planted": np.repeat(SIMU3_CHANGES, _SIMU3_EACH)}
    return Draw({"A": a, "B": b}, np.arange(n_changed), truth, changed)


def _real_genes(
    rng: np.random.Generator, data: Any, count: int, reading: dict[str, Any]
) -> np.ndarray:
    """Up to `count` centred genes that vary, with genes and samples in random order."""
    store = read(data, **reading).store
    expression = Expression.of(store, np.arange(store.n_samples), "auto")
    candidates, samples = rng.permutation(store.n_genes), rng.permutation(store.n_samples)
    samples = samples[: 2 * MAX_SAMPLES]
    found = np.empty((0, len(samples)))
    for start in range(0, len(candidates), count):
        values = rng.permutation(expression.read(np.sort(candidates[start : start + count])))
        found = np.concatenate([found, values[varies(values)][:, samples]])
        if len(found) >= count:
            break
    return rows.centred(found[:count])
