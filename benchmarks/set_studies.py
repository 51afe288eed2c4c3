"""The figures of docs/sets.md.

python -m benchmarks.set_studies errors [NAME ...]   # this and `real` need OOC_DIFFCORR_SHARED
python -m benchmarks.set_studies real [NAME ...] | designs [NAME ...] | power [R ...]
"""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import ooc_diffcorr as odc
from ooc_diffcorr.stats.multiple_testing import benjamini_hochberg

QUIET = {"workers": 1, "progress": False}
HALLMARKS = "formats/h.all.v7.0.symbols.gmt"


def analyse(matrix, sheet, rank=odc.rank_sets, **options):
    with tempfile.TemporaryDirectory() as cache:
        data = odc.read(matrix, sheet, cache=cache, orientation="genes-in-rows")
        result = rank(data, "class", cache=cache, **QUIET | options)
        return result if rank is odc.rank_sets else result.top(result.summary["n_significant"])


def frames(values, columns=None):
    matrix = pd.DataFrame(values).add_prefix("g", axis=0).add_prefix("s", axis=1)
    classes = np.repeat(["A", "B"], values.shape[1] // 2)
    return matrix, pd.DataFrame({"class": classes, **(columns or {})}, matrix.columns)


def source(name):
    """The keywords that name a public data set."""
    folder = Path(os.environ["OOC_DIFFCORR_SHARED"]) / "data"
    table = {"data": folder / f"{name}.tsv.gz", "samples": folder / f"{name}.samples.tsv"}
    cells = {"data": folder / f"{name}.h5ad"}
    special = {
        "leukemia_gct": {
            "data": folder / "formats/Leukemia_hgu95av2.gct",
            "samples": folder / "formats/Leukemia.cls",
            "symbols": folder / "hgu95a_probe_symbol.tsv",
            "sets": folder / HALLMARKS,
        },
        "p53_gsar": table | {"by": "p53", "sets": folder / HALLMARKS},
        "kang_muscat": cells | {"by": "group_id", "where": {"cluster_id": "CD14+ Monocytes"}},
        "pbmc68k_sparse": cells | {"by": "bulk_labels", "groups": ["Dendritic", "CD14+ Monocyte"]},
    }
    return {"by": "class"} | special.get(name, table)


def real(names, replicates, seed):
    usual = ["leukemia_gct", "p53_gsar", "dlbcl_alizadeh", "golub", "khan_srbct", "kang_muscat"]
    for name in names or usual:
        # Two donors are too few to permute, so the cells are, within each donor.
        design = {"unit": "none", "strata": "donor"} if name == "kang_muscat" else {}
        with tempfile.TemporaryDirectory() as cache:
            result = odc.rank_sets(**source(name) | design | QUIET, seed=seed, cache=cache)
        print(f"# {name}\n{result}\n{result.top(5).round(4).to_string()}\n", flush=True)


def alarms(results):
    """The runs with a significant set, and those with an overall p of 0.05 or less."""
    found = [(one.summary["n_significant"] > 0, one.overall_pvalue <= 0.05) for one in results]
    return np.sum(found, axis=0)


def errors(names, replicates, seed):
    """The calibration study's scenarios in which no correlation changes, with modules."""
    usual = ["dlbcl_alizadeh", "golub", "khan_srbct", "pickrell_counts", "kang_muscat"]
    study = {"tests": "sets", "forms": "default", "replicates": replicates, "seed": seed}
    for name in names or usual:
        with tempfile.TemporaryDirectory() as cache:
            table = odc.calibrate(**source(name) | study | QUIET, unit="none", cache=cache)
        rates = table.pivot(index="scenario", columns="test", values="false_alarms")
        print(f"# {name}\n{rates}\nall {rates.mean().round(3).to_dict()}", flush=True)


def correlated(rng, n_samples, n_genes=300):
    """Genes on three common factors, alike in every sample."""
    common = rng.normal(size=(n_genes, 3)) @ rng.normal(size=(3, n_samples))
    return 0.4 * common + rng.normal(size=(n_genes, n_samples))


def covariate(rng):
    age = rng.normal(size=40) * np.repeat([1, 3], 20)
    values = correlated(rng, 40) + rng.normal(size=(300, 1)) * age
    return values, {"age": age}, {"covariates": "age"}


def components(rng):
    return correlated(rng, 40), {}, {"components": 3}


def unbalanced_batch(rng):
    batch = np.r_[np.arange(40) < 20, np.arange(40) < 4] * 1
    values = correlated(rng, 80) + 2.5 * rng.normal(size=(300, 1)) * batch
    return values, {"batch": batch}, {"strata": "batch"}


def matched_pairs(rng):
    patient = np.tile(np.arange(25), 2)
    values = correlated(rng, 25)[:, patient] + 0.7 * correlated(rng, 50)
    return values, {"patient": patient}, {"strata": "patient"}


def donors(rng):
    donor = np.arange(240) // 20
    values = correlated(rng, 240) + 0.7 * rng.normal(size=(300, 12))[:, donor]
    return values, {"donor": donor}, {"unit": "donor"}


def uneven_gaps(rng):
    values = correlated(rng, 80)
    values[rng.random(values.shape) < np.repeat([0.02, 0.25], 40)] = np.nan
    return values, {}, {}


def four_classes(rng):
    return correlated(rng, 60), {"class": np.repeat(list("ABCD"), [8, 12, 15, 25])}, {}


DESIGNS = covariate, components, unbalanced_batch, matched_pairs, donors, uneven_gaps, four_classes


def designs(names, replicates, seed):
    print("design runs false_set false_overall")
    for make in DESIGNS:
        if not names or make.__name__ in names:
            drawn = (make(np.random.default_rng([seed, n])) for n in range(replicates))
            counts = alarms(
                analyse(*frames(values, columns), seed=n, **options)
                for n, (values, columns, options) in enumerate(drawn)
            )
            print(make.__name__, replicates, *counts, flush=True)


def gsca(first, second):
    """Choi and Kendziorski's dispersion index, for stacks of correlation matrices."""
    n_genes = first.shape[-1]
    return np.sqrt(np.square(first - second).sum(axis=(-2, -1)) / (n_genes * (n_genes - 1)))


def gsnca(first, second):
    """Rahmatallah and others' distance between the genes' weights in the two classes."""

    def weights(r):
        leading = np.abs(np.linalg.eigh(np.abs(r))[1][..., -1])
        return leading * leading.sum(axis=-1, keepdims=True)

    return np.abs(weights(first) - weights(second)).sum(axis=-1)


def plain_pvalues(values, rng, most=1000):
    """GSCA's and GSNCA's, on Pearson's r. Each stops at 25 exceedances, as the package does."""

    def correlations(orders):
        for half in np.hsplit(orders, 2):
            own = values[:, half].transpose(1, 0, 2)
            own = own - own.mean(axis=2, keepdims=True)
            own /= np.linalg.norm(own, axis=2, keepdims=True)
            yield own @ own.transpose(0, 2, 1)

    samples, pvalues = np.arange(values.shape[1]), []
    for statistic in (gsca, gsnca):
        observed, reached = statistic(*correlations(samples[None])), np.empty(0, bool)
        while len(reached) < most and reached.sum() < 25:
            orders = rng.permuted(np.tile(samples, (50, 1)), axis=1)
            reached = np.append(reached, statistic(*correlations(orders)) >= observed)
        stops = np.flatnonzero(reached)[24:]
        pvalues.append(25 / (stops[0] + 1) if len(stops) else (reached.sum() + 1) / (most + 1))
    return pvalues


N_SETS, SET_SIZE, CLASS_SIZE, N_OTHERS = 20, 20, 25, 600
CHANGES = ["loosened", "reversed", "lost hub"]


def planted(rng, r):
    """Each set follows its own factor, at this r. The first three differ in the second class."""
    loadings = np.full((N_SETS, SET_SIZE, 2, CLASS_SIZE), np.sqrt(r))
    loadings[0, :, 1] = 0
    loadings[1, : SET_SIZE // 4, 1] *= -1
    # The hub is nearly the factor itself. Without it, half of the genes follow nothing.
    loadings[2, 0] = 0.95
    loadings[2, : SET_SIZE // 2, 1] = 0
    loadings = loadings.reshape(N_SETS, SET_SIZE, -1)
    common = loadings * rng.normal(size=(N_SETS, 1, 2 * CLASS_SIZE))
    sets = common + np.sqrt(1 - loadings**2) * rng.normal(size=loadings.shape)
    return np.vstack([*sets, rng.normal(size=(N_OTHERS, 2 * CLASS_SIZE))])


def power(names, replicates, seed):
    for r in map(float, names or (0.3, 0.5)):
        print(f"r = {r}")
        _power(r, replicates, seed)


def _power(r, replicates, seed):
    """The share of runs in which each planted set is found at FDR 0.05, and the false sets."""
    rows = np.arange(N_SETS * SET_SIZE).reshape(N_SETS, -1)
    sets = {str(number): [f"g{gene}" for gene in own] for number, own in enumerate(rows)}
    found = {"sets": [], "GSCA": [], "GSNCA": [], "pairs": []}
    for replicate in range(replicates):
        rng = np.random.default_rng([seed, replicate])
        values = planted(rng, r)
        table = analyse(*frames(values), sets=sets, seed=replicate).table
        found["sets"].append(table.set_index("set")["significant"][list(sets)].to_numpy())
        plain = np.array([plain_pvalues(values[own], rng) for own in rows])
        found["GSCA"].append(benjamini_hochberg(plain[:, 0]) <= 0.05)
        found["GSNCA"].append(benjamini_hochberg(plain[:, 1]) <= 0.05)
        pairs = analyse(*frames(values), odc.rank_pairs, top=1, seed=replicate)
        inside = [pairs[["gene_a", "gene_b"]].isin(own).all(axis=1).any() for own in sets.values()]
        found["pairs"].append(inside)
    print("test", *CHANGES, "false sets a run", sep=" | ")
    for test, runs in found.items():
        shares = np.mean(runs, axis=0)
        print(test, *shares[:3].round(2), shares[3:].sum().round(2), sep=" | ")
    missed = (np.array(found["sets"]) & ~np.array(found["pairs"])).mean(axis=0)
    print("sets, and no pair", *missed[:3].round(2), sep=" | ")


if __name__ == "__main__":
    warnings.simplefilter("ignore", odc.DesignWarning)
    studies = {study.__name__: study for study in (errors, designs, power, real)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--replicates", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    studies[chosen.study](chosen.names, chosen.replicates, chosen.seed)
