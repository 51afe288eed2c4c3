"""Error rates and power on simulated data. `error_rates` runs these."""

import tempfile

import numpy as np
import pandas as pd

import ooc_diffcorr as odc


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
    (
        "A batch holds 20 of 40 samples in one class, 4 of 40 in the other",
        unbalanced_batch,
        [{}, {"strata": "batch"}, {"covariates": "batch"}],
    ),
    ("30 matched pairs", matched_pairs, [{"strata": "patient"}]),
    ("10 donors x 200 cells", donors, [{"unit": "none"}, {}]),
    ("Age drives the genes, and varies more in one class", age, [{}, {"covariates": "age"}]),
    (
        "20 + 20 independent samples",
        independent,
        [{"components": 3}, {"method": "pearson"}, {"method": "spearman"}, {"method": "bicor"}],
    ),
]


def analyse(rank, values, columns=None, **options):
    sheet = pd.DataFrame({"class": np.repeat(["A", "B"], values.shape[1] // 2), **(columns or {})})
    sheet.index = [f"s{number}" for number in sheet.index]
    matrix = pd.DataFrame(values, columns=sheet.index).add_prefix("g", axis=0)
    with tempfile.TemporaryDirectory() as cache:
        options |= {"cache": cache, "workers": 1, "progress": False}
        result = rank(matrix, "class", samples=sheet, **options)
        return result.top(result.summary["n_significant"])


def designs(seed, replicates):
    """False findings where nothing changes, with and without the option that a design needs."""
    rows = []
    for title, make, choices in DESIGNS:
        for options in choices:
            pairs, genes = [], []
            for number in range(replicates):
                data, own = (
                    make(np.random.default_rng([seed, number])),
                    options | {"seed": seed + number},
                )
                pairs.append(len(analyse(odc.rank_pairs, *data, top=1, **own)) > 0)
                genes.append(len(analyse(odc.rank_genes, *data, permutations=499, **own)))
            rows.append(
                {
                    "design": title,
                    "options": options,
                    "alarms": np.mean(pairs),
                    "genes": np.mean(genes),
                }
            )
    return {"replicates": replicates, "rows": rows}


def gaussian(seed, replicates):
    """True pairs found by default and by two other forms, when 10 of 200 genes are flipped."""
    forms = {
        "default": {},
        "pearson": {"method": "pearson", "transform": "none"},
        "normal": {"null": "normal"},
    }
    flipped, rows = [f"g{number}" for number in range(10)], []
    for n in (15, 25, 50, 100):
        true = dict.fromkeys(forms, 0)
        for number in range(replicates):
            values = correlated(np.random.default_rng([seed, number]), 2 * n, 200)
            values[:10, n:] *= -1
            for form, options in forms.items():
                found = analyse(odc.rank_pairs, values, seed=seed + number, top=1, **options)
                true[form] += int(
                    (found["gene_a"].isin(flipped) != found["gene_b"].isin(flipped)).sum()
                )
        rows.append({"n": n} | true)
    return {"replicates": replicates, "rows": rows}
