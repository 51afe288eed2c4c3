"""The figures of docs/calibration.md.

python -m benchmarks.error_rates real [NAME ...]   # needs OOC_DIFFCORR_SHARED
python -m benchmarks.error_rates designs | trims | gaussian | variance-of-z
"""

import os
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import ooc_diffcorr as odc
from ooc_diffcorr.stats.methods import METHODS
from ooc_diffcorr.studies.calibration import calibrate
from ooc_diffcorr.studies.calibration_scenarios import make_trial

SEED = 2027  # not used while the defaults were chosen
REAL = {
    "dlbcl_alizadeh": "dlbcl_alizadeh",
    "dlbcl_alizadeh_knn10": "dlbcl_alizadeh",
    "golub": "golub",
    "khan_srbct": "khan_srbct",
    "leukemia500": "leukemia500",
    "pickrell_counts": "pickrell_counts",
    "pbmc68k_reduced": None,
    "pbmc68k_sparse": None,
}


def real(*names):
    folder = Path(os.environ["OOC_DIFFCORR_SHARED"]) / "data"
    for name in names or REAL:
        if REAL[name]:
            source = {"data": folder / f"{name}.tsv.gz", "by": "class"}
            source["samples"] = folder / f"{REAL[name]}.samples.tsv"
        else:
            source = {"data": folder / f"{name}.h5ad", "by": "bulk_labels"}
            source["groups"] = ["Dendritic", "CD14+ Monocyte"]
        with tempfile.TemporaryDirectory() as cache:
            shared = source | {"cache": cache, "seed": SEED, "workers": 1, "progress": False}
            tables = [
                calibrate(**shared, tests=["pairs"], n_genes=400, replicates=100),
                calibrate(**shared, tests=["genes"], n_genes=300, replicates=100),
            ]
        print(f"# {name}\n{pd.concat(tables).round(4).to_csv(sep=' ', index=False)}", flush=True)


def trims():
    """Genes called although they are not rescaled, when 30% of the others are."""
    folder = Path(os.environ["OOC_DIFFCORR_SHARED"]) / "data"
    pool = pd.read_csv(folder / "dlbcl_alizadeh_knn10.tsv.gz", sep="\t", index_col=0).to_numpy()
    for options in ({"trim": 0.5}, {"trim": 0.75}, {"trim": 0.9}, {"score": "correlation"}):
        counts = []
        for replicate in range(100):
            rng = np.random.default_rng([SEED, replicate])
            trial = make_trial("variances", pool[:, :46], np.array([23, 23]), 300, rng)
            values = trial.values.to_numpy()
            found = analyse(odc.rank_genes, values, seed=replicate, permutations=3000, **options)
            counts.append(found["gene"].isin(trial.rescaled).agg(["sum", "size"]).tolist())
        rescaled, called = np.mean(counts, axis=0)
        print(f"{options}: rescaled {rescaled:.1f}, others {called - rescaled:.1f}", flush=True)


def correlated(rng, n_samples, n_genes=100):
    """Genes on three common factors, alike in every sample."""
    return rng.normal(size=(n_genes, 3)) @ rng.normal(size=(3, n_samples)) * 0.6 + rng.normal(
        size=(n_genes, n_samples)
    )


def unbalanced_batch(rng):
    batch = np.r_[np.arange(40) < 20, np.arange(40) < 4] * 1
    return correlated(rng, 80) + 2.5 * rng.normal(size=(100, 1)) * batch, {"batch": batch}


def matched_pairs(rng):
    """Both samples of a patient share most of their values."""
    patient = np.tile(np.arange(30), 2)
    return correlated(rng, 30)[:, patient] + 0.7 * correlated(rng, 60), {"patient": patient}


def donors(rng):
    donor = np.arange(2000) // 200
    return correlated(rng, 2000) + 0.7 * rng.normal(size=(100, 10))[:, donor], {"donor": donor}


def age(rng):
    """A covariate that drives the genes, and varies more in one class."""
    years = rng.normal(size=40) * np.repeat([1, 3], 20)
    return correlated(rng, 40) + rng.normal(size=(100, 1)) * years, {"age": years}


def independent(rng):
    return correlated(rng, 40), {}


DESIGNS = [
    (unbalanced_batch, [{}, {"strata": "batch"}, {"covariates": "batch"}]),
    (matched_pairs, [{}, {"strata": "patient"}]),
    (donors, [{}, {"unit": "donor"}]),
    (age, [{}, {"covariates": "age"}]),
    (independent, [{"components": 3}, {"method": "spearman"}, {"method": "bicor"}]),
]


def analyse(rank, values, columns=None, **options):
    sheet = pd.DataFrame({"class": np.repeat(["A", "B"], values.shape[1] // 2), **(columns or {})})
    sheet.index = [f"s{number}" for number in sheet.index]
    matrix = pd.DataFrame(values, columns=sheet.index).add_prefix("g", axis=0)
    with tempfile.TemporaryDirectory() as cache:
        result = rank(matrix, "class", samples=sheet, cache=cache, workers=1, **options)
        return result.top(result.summary["n_significant"])


def designs():
    for make, choices in DESIGNS:
        for options in choices:
            pairs, genes = [], []
            for replicate in range(200):
                data = make(np.random.default_rng([SEED, replicate]))
                pairs.append(
                    len(analyse(odc.rank_pairs, *data, seed=replicate, top=1, **options)) > 0
                )
                genes.append(
                    len(analyse(odc.rank_genes, *data, seed=replicate, permutations=499, **options))
                )
            print(
                f"{make.__name__} {options}: any false pair {np.mean(pairs):.1%},",
                f"false genes {np.mean(genes):.2f}",
                flush=True,
            )


def gaussian():
    """True pairs found when 10 of 400 genes are flipped, by default and as published."""
    for n in (15, 25, 50, 100):
        true = {"permutation": 0, "normal": 0}
        for replicate in range(30):
            values = correlated(np.random.default_rng([SEED, replicate]), 2 * n, 400)
            values[:10, n:] *= -1
            flipped = [f"g{number}" for number in range(10)]
            for null in true:
                found = analyse(odc.rank_pairs, values, null=null, seed=replicate, top=1)
                true[null] += (found["gene_a"].isin(flipped) != found["gene_b"].isin(flipped)).sum()
        print(
            f"{n} + {n} samples: ratio {true['permutation'] / true['normal']:.2f}",
            flush=True,
        )


def variance_of_z(count=40_000):
    """(n - 3) times the variance of Fisher's z, in normal samples."""
    rng = np.random.default_rng(SEED)
    for n in (20, 100):
        for rho in (0, 0.4, 0.8):
            x, noise = rng.normal(size=(2, count, n))
            values, first = np.vstack([x, rho * x + np.sqrt(1 - rho**2) * noise]), np.arange(count)
            for method in ("spearman", "bicor"):
                r = METHODS[method].pairwise(values, first, first + count)[0]
                print(f"n {n}, rho {rho}, {method}: {np.arctanh(r).var() * (n - 3):.3f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", odc.DesignWarning)
    studies = {
        "real": real,
        "designs": designs,
        "trims": trims,
        "gaussian": gaussian,
        "variance-of-z": variance_of_z,
    }
    studies[sys.argv[1]](*sys.argv[2:])
