"""Against the peers, plain NumPy and the bare products."""

import os
import tempfile
from pathlib import Path

import numpy as np
from scipy import special, stats
from threadpoolctl import threadpool_limits

from benchmarks.harness import CORES, Shape, apart, api, header, python, row, timed

PEERS = Path(os.environ.get("OOC_DIFFCORR_PEERS", ".venv-peers")).absolute() / "bin/python"
_LOAD = "import sys, time, numpy as np, pandas as pd; values = np.load(sys.argv[1])\n"
_CORALS = """
from corals.correlation.topkdiff.default import cor_topkdiff
a, b = (np.ascontiguousarray(half.T) for half in np.hsplit(values, 2))
start = time.perf_counter()
cor_topkdiff(a, b, k=1000, n_jobs=int(sys.argv[2]))
print(time.perf_counter() - start)
"""
_DCONA = """
import dcona
frame = pd.DataFrame(values).add_prefix("g", axis=0).add_prefix("s", axis=1)
sheet = pd.DataFrame({"Sample": frame.columns, "Group": np.repeat(["A", "B"], len(frame.T) // 2)})
start = time.perf_counter()
dcona.ztest(frame, sheet, "A", "B", correlation="pearson", process_number=int(sys.argv[2]))
print(time.perf_counter() - start)
"""


def peer(code, shape, cores=CORES):
    """A peer's own time, without its imports, and its peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/values.npy", shape.matrix().to_numpy())
        timing = python(_LOAD + code, f"{folder}/values.npy", cores, interpreter=PEERS)
    return float(timing.outcome.split()[-1]), timing.peak_mb


def plain_pairs(shape):
    a, b = np.hsplit(shape.matrix().to_numpy(), 2)

    def compute():
        upper = np.triu_indices(len(a), 1)
        d = (np.arctanh(np.corrcoef(a)[upper]) - np.arctanh(np.corrcoef(b)[upper])) / np.sqrt(
            2 / (a.shape[1] - 3)
        )
        stats.false_discovery_control(2 * special.ndtr(-np.abs(d)))

    return timed(compute)


def plain_genes(shape, permutations=2):
    """Seconds for one permutation, in cache-sized panels, as if the cores shared it perfectly."""
    values, rng = shape.matrix().to_numpy(), np.random.default_rng(0)
    kept = len(values) - len(values) // 2

    def distances(part, variances, rows):
        squares = variances[rows, None] + variances - 2 * (part[rows] @ part.T)
        return np.sqrt(np.maximum(squares, 0))

    def permute():
        halves = np.hsplit(values[:, rng.permutation(values.shape[1])], 2)
        parts = [(x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.shape[1] - 1) for x in halves]
        sides = [(part, np.square(part).sum(axis=1)) for part in parts]
        for start in range(0, len(values), 128):
            a, b = (distances(*side, slice(start, start + 128)) for side in sides)
            np.sqrt(np.partition((a - b) ** 2, kept - 1, axis=1)[:, :kept].sum(axis=1))

    with threadpool_limits(1):
        return min(timed(permute).seconds for _ in range(permutations)) / CORES


def pairs():
    shape = Shape(8000, hits=2)
    normal, default = api("rank_pairs", shape, 5, null="normal"), api("rank_pairs", shape, 3)
    plain = apart(plain_pairs, shape)
    job, by_numpy = f"pairs, {shape}", f"corrcoef + arctanh + BH ({plain.peak_mb:,.0f} MB)"
    row(f"{job}, normal null", normal, by_numpy, plain.seconds, True)
    if PEERS.exists():
        corals, peak = min(peer(_CORALS, shape, cores) for cores in (1, CORES))
        row(f"{job}, normal null", normal, f"CorALS `cor_topkdiff` ({peak:,.0f} MB)", corals, True)
        row(f"{job}, default", default, "that one CorALS pass", corals, True)
        small = Shape(2000, hits=2)
        dcona, peak = peer(_DCONA, small)
        ours = api("rank_pairs", small, 5, null="normal")
        row(f"pairs, {small}, normal null", ours, f"DCoNA `ztest` ({peak:,.0f} MB)", dcona, True)
    usual = Shape(20_000, hits=2)
    normal = api("rank_pairs", usual, 3, null="normal")
    row(f"pairs, {usual}, normal null", normal, "bare products", usual.pair_floor())
    default = api("rank_pairs", usual, 2)
    made = default.outcome["n_permutations"]
    job = f"pairs, {usual}, default: {made} permutations"
    row(job, default, "bare products", usual.pair_floor(made))


def genes():
    shape, count = Shape(7084, (79, 79), hits=300), 128
    one = apart(plain_genes, shape)
    every = {"permutations": count, "early_stop": False, "pfer": 100, "as_published": True}
    published = api("rank_genes", shape, 2, **every)
    job = f"genes, {shape}, as published, {count} permutations of every gene"
    row(job, published, "NumPy with `np.partition`", one * (count + 1), True)
    row(job, published, "bare products", shape.gene_floor(published.outcome))
    default = api("rank_genes", shape)
    job = f"genes, {shape}, default, {default.outcome['n_significant']} significant"
    row(job, default, "NumPy's full run, extrapolated", one * (10 * shape.n_genes + 1), True)
    row(job, default, "bare products", shape.gene_floor(default.outcome))


def main():
    header("Headlines")
    pairs()
    genes()
