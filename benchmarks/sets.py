"""The speed and memory of the set test. benchmarks/set_studies.py has its error rates and power."""

import tempfile
import time
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

import ooc_diffcorr as odc
from benchmarks.harness import CORES, Shape, apart, header, row, timed
from benchmarks.set_studies import gsnca

PERMUTATIONS, PLAIN_PERMUTATIONS = 1000, 10


@dataclass(frozen=True)
class Collection:
    """Random sets, whose sizes are log-uniform: a mean of 140 genes for 15 to 500."""

    count: int
    smallest: int = 15
    largest: int = 500

    def rows(self, n_genes):
        rng = np.random.default_rng(0)
        sizes = np.exp(rng.uniform(np.log(self.smallest), np.log(self.largest), self.count))
        return [rng.choice(n_genes, round(size), replace=False) for size in sizes]


def package(shape, collection=None, **options):
    """From data in memory and an empty cache, after a small call that loads the kernels."""
    matrix, sheet = shape.matrix(), shape.sheet()
    rows = collection.rows(shape.n_genes) if collection else []
    sets = {f"set {n}": matrix.index[own].tolist() for n, own in enumerate(rows)} or None

    def call(data, **more):
        with tempfile.TemporaryDirectory() as cache:
            shared = {"samples": sheet, "cache": cache, "workers": CORES, "progress": False}
            return odc.rank_sets(data, "class", **shared | more).summary

    call(matrix.iloc[:300, :: max(len(sheet) // 100, 1)])
    return timed(call, matrix, sets=sets, **options)


def plain_seconds(shape, collection):
    """Two correlation matrices and their leading eigenvectors, for each set and permutation."""
    values, rng = shape.matrix().to_numpy(), np.random.default_rng(0)
    sets = [values[rows] for rows in collection.rows(shape.n_genes)]
    start = time.perf_counter()
    with threadpool_limits(1):
        for _ in range(PLAIN_PERMUTATIONS):
            first, second = np.split(rng.permutation(values.shape[1]), [shape.sizes[0]])
            for own in sets:
                gsnca(np.corrcoef(own[:, first]), np.corrcoef(own[:, second]))
    return (time.perf_counter() - start) * PERMUTATIONS / PLAIN_PERMUTATIONS


def found(timing):
    summary = timing.outcome
    return f"{summary['n_significant']:,} significant, {summary['n_set_permutations']:,} labellings"


def many(n_genes=20_000, count=5000):
    for hits in (0, n_genes // 10):
        shape = Shape(n_genes, hits=hits)
        timing = apart(package, shape, Collection(count))
        job = f"{count:,} sets, {shape}, {hits:,} genes reversed ({found(timing)})"
        row(job, timing, "a minute", 60)


def fifty(n_genes=8000):
    """Sized like the Hallmark sets. Nearly all change, so that early stopping saves nothing."""
    shape, collection = Shape(n_genes, (24, 24), hits=n_genes // 3), Collection(50, 100, 200)
    timing = apart(package, shape, collection, permutations=PERMUTATIONS, workers=1)
    job = f"50 sets, {shape}, one thread ({found(timing)})"
    row(job, timing, "a plain loop", plain_seconds(shape, collection), faster=True)


def modules(scale=1):
    for shape, options in [
        (Shape(20_000 // scale, hits=2000 // scale), {}),
        (Shape(100_000 // scale, hits=10_000 // scale), {"memory": "1.5GB"}),
        (Shape(1000 // scale, (100_000 // scale,) * 2), {"memory": "1.5GB"}),
    ]:
        timing = apart(from_store, shape, **options)
        job = f"Modules, {shape}, {shape.hits:,} genes reversed ({found(timing)})"
        row(job, timing, "one product of all pairs", shape.pair_floor())


def from_store(shape, **options):
    """The matrix is made in another process, so that the peak memory is the test's own."""
    with tempfile.TemporaryDirectory() as folder:
        apart(save_store, shape, f"{folder}/store.zarr")
        package(Shape(300))
        shared = {"cache": f"{folder}/cache", "workers": CORES, "progress": False}
        return timed(
            lambda: odc.rank_sets(f"{folder}/store.zarr", "class", **shared | options).summary
        )


def save_store(shape, path):
    odc.convert(shape.matrix(), path, samples=shape.sheet())


def main():
    header("Sets (API)")
    many()
    fifty()
    modules()
