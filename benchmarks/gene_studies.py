"""The figures of docs/gene-test.md. They need OOC_DIFFCORR_SHARED.

python -m benchmarks.gene_studies variances | panels | components
"""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import ooc_diffcorr as odc
from ooc_diffcorr.stats import rows

MATRICES = (
    *("dlbcl_alizadeh", "golub", "khan_srbct", "leukemia500", "pickrell_counts"),
    *("pbmc68k_reduced", "pbmc68k_sparse"),
)


def load(name):
    """The log values of a matrix's two largest classes, and their sizes."""
    folder = Path(os.environ["OOC_DIFFCORR_SHARED"]) / "data"
    if name.startswith("pbmc"):
        with tempfile.TemporaryDirectory() as cache:
            data = odc.read(folder / f"{name}.h5ad", cache=cache)
            matrix, classes = data.values(data.genes), data.samples["bulk_labels"]
    else:
        matrix = pd.read_csv(folder / f"{name}.tsv.gz", sep="\t", index_col=0)
        sheet = folder / f"{name.removesuffix('_knn10')}.samples.tsv"
        classes = pd.read_csv(sheet, sep="\t", index_col=0)["class"]
    sizes = classes.value_counts()[:2]
    values = matrix[classes.index[classes.isin(sizes.index)]].to_numpy(float)
    if "counts" in name:
        cpm = values / values.sum(axis=0) * 1e6
        values = np.log2(cpm[(cpm > 1).sum(axis=1) > 15] + 1)
    return values[np.nanstd(values, axis=1) > 0], sizes.to_numpy()


def shuffled(values, n_genes, rng):
    return values[rng.permutation(len(values))[:n_genes]][:, rng.permutation(values.shape[1])]


def rescale(values, rng):
    factors = rng.uniform(1.5, 3, (len(values), 1)) ** rng.choice([-1, 1], (len(values), 1))
    values += (factors - 1) * rows.centred(values)


def found(values, sizes, **options):
    """The `change` of each significant gene, by its row."""
    matrix = pd.DataFrame(values).add_prefix("g", axis=0).add_prefix("s", axis=1)
    sheet = pd.DataFrame({"class": np.repeat(["A", "B"], sizes)}, matrix.columns)
    with tempfile.TemporaryDirectory() as cache:
        options |= {"cache": cache, "workers": 1, "progress": False}
        table = odc.rank_genes(matrix, "class", samples=sheet, **options).table
    hits = table[table["significant"]]
    return hits["change"].set_axis(hits["gene"].str[1:].astype(int))


def variances():
    for name, count in [*((name, 90) for name in MATRICES), ("golub", 15)]:
        (pool, sizes), figures = load(name), []
        for seed in range(12):
            rng = np.random.default_rng([7, seed])
            values = shuffled(pool, 300, rng)
            second, sd = values[:, sizes[0] :], np.nanstd(values, axis=1, keepdims=True)
            rescale(second[:count], rng)
            moved = rng.permutation(300)[:90]
            second[moved] += rng.choice([-1, 1], (90, 1)) * rng.uniform(0.5, 3, (90, 1)) * sd[moved]
            for method in ("robust", "pearson"):
                chosen = {"method": method, "transform": "none", "permutations": 899, "seed": seed}
                true = found(values, sizes, **chosen).index < count
                figures.append({"method": method, "false": sum(~true), "true": sum(true)})
        print(f"# {name}, {count} rescaled\n{pd.DataFrame(figures).groupby('method').mean()}")


def panels():
    trials = [("golub", 250, 3), ("dlbcl_alizadeh_knn10", 250, 3), ("pickrell_counts", 250, 2)]
    for (name, count, runs), planted in [
        *((trial, "rescaled") for trial in trials),
        (("pickrell_counts", 500, 3), "shuffled"),
    ]:
        (pool, sizes), figures = load(name), []
        for seed in range(runs):
            rng = np.random.default_rng([11, seed])
            values = shuffled(pool, 5000, rng)
            changed = values[:count, sizes[0] :]
            if planted == "rescaled":
                rescale(changed, rng)
            else:
                changed[:] = rng.permuted(changed, axis=1)
            chosen = {"genes": [f"g{n}" for n in range(count)], "pfer": count / 300, "seed": seed}
            # 2,990 permutations are just too few for a gene to stop as significant.
            for partners, length in [("all", 2990), (1024, 3000), (512, 3000), (256, 3000)]:
                own = chosen | {"partners": partners, "permutations": length, "transform": "none"}
                figures += [(str(partners), change) for change in found(values, sizes, **own)]
        print(f"# {name}, {planted}\n{pd.crosstab(*np.array(figures).T, margins=True)}")


def components():
    for name, sizes in [("golub", [27, 11]), ("khan_srbct", [12, 8])]:
        pool, figures = load(name)[0], []
        for seed in range(40):
            values = shuffled(pool, 300, np.random.default_rng([19, seed]))[:, : sum(sizes)]
            chosen = {"components": 2, "permutations": 299, "seed": seed}
            methods = ("robust", "pearson")
            figures.append(
                {one: len(found(values, sizes, method=one, **chosen)) for one in methods}
            )
        print(f"# {name}, false genes\n{pd.DataFrame(figures).mean()}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", odc.DesignWarning)
    studies = {study.__name__: study for study in (variances, panels, components)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    studies[parser.parse_args().study]()
