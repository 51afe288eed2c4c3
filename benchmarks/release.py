"""Default settings, side by side with release 0.1.0. `ours` runs our side alone, for tuning."""

import json
import subprocess
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.harness import CORES, Shape, Timing, apart, header, python, row

RELEASE = "9022f2d"
ROOT = Path(__file__).parents[1]
USUAL = Shape(20_000, seed=21)
FEW_TRUE = replace(USUAL, hits=10)
_CALL = """
import json, sys, time, warnings
sys.path.insert(0, sys.argv[1])
import ooc_diffcorr as odc
warnings.simplefilter("ignore")
function, store, options = getattr(odc, sys.argv[2]), sys.argv[3], json.loads(sys.argv[4])
data = odc.read(store)
few = data.values(data.genes[:60]).iloc[:, :: max(data.shape[1] // 400, 1)]
few = odc.read(few, data.samples, orientation="genes-in-rows")
function(few, "class", progress=False, cache="warming")  # loads libraries and kernels
start = time.perf_counter()
result = function(data, "class", progress=False, **options)
seconds = time.perf_counter() - start
parts = getattr(result, "parts", None) or {"": result}
found = {kind: part.summary["n_significant"] for kind, part in parts.items()}
print(json.dumps([seconds, found, next(iter(parts.values())).summary], default=str))
"""
_FOLDER = tempfile.TemporaryDirectory()


@cache
def released_code():
    folder = Path(_FOLDER.name, "release")
    folder.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


@cache
def _parquet(shape):
    path = Path(tempfile.mkdtemp(dir=_FOLDER.name))
    shape.matrix().to_parquet(path / "matrix.parquet")
    shape.sheet()[["class"]].to_csv(path / "samples.csv")
    return _stored(path / "matrix.parquet", path / "samples.csv")


def _stored(source, *sheet):
    """As the release converts it, so that both sides read the same store."""
    code = "import sys; sys.path.insert(0, sys.argv[1]); import ooc_diffcorr as odc\n"
    python(code + "odc.convert(*sys.argv[2:])", released_code(), source, f"{source}.zarr", *sheet)
    return f"{source}.zarr"


def call(code, function, store, folder=None, **options):
    options = json.dumps(options | {"workers": CORES})
    whole = python(_CALL, code, function, store, options, folder=folder)
    seconds, found, summary = json.loads(whole.outcome.splitlines()[-1])
    return Timing(seconds, whole.peak_mb, summary | {"found": found})


def _found(timing):
    if "overall_pvalues" in timing.outcome:
        return f"{timing.outcome.get('n_permutations', 199)} draws"  # 0.1.0 always takes 199
    counts = timing.outcome["found"].items()
    return ", ".join(f"{count:,} {kind or 'significant'}" for kind, count in counts)


def _compare(job, function, shape, alone):
    store = _parquet(shape)
    ours = call(ROOT, function, store)
    theirs = ours if alone else call(released_code(), function, store)
    row(f"{job}: {_found(ours)}", ours, f"0.1.0: {_found(theirs)}", theirs.seconds, faster=True)
    return ours, theirs


def pairs(alone=False):
    for shape in (USUAL, replace(USUAL, hits=5), replace(USUAL, module=12)):
        _compare("pairs", "rank_pairs", shape, alone)


def genes(alone=False):
    _, theirs = _compare("genes", "rank_genes", FEW_TRUE, alone)
    ours = call(ROOT, "rank_genes", _parquet(replace(USUAL, hits=1200)))
    # The release gives each true gene all of its 200,000 permutations, at this price at the least.
    busy = theirs
    if not alone:
        short = {"permutations": 32, "early_stop": False}
        busy = call(released_code(), "rank_genes", _parquet(FEW_TRUE), **short)
    each = busy.seconds / (busy.outcome["n_gene_permutations"] + 5 * USUAL.n_genes)
    seconds = each * ours.outcome["n_significant"] * 10 * USUAL.n_genes
    row(f"genes: {_found(ours)}", ours, "0.1.0, extrapolated", seconds, faster=True)


def clustering(alone=False):
    for job, shape in (("no evidence", USUAL), ("with evidence", replace(USUAL, module=12))):
        _compare(f"clustering, {job}", "compare_clusterings", shape, alone)


def run(alone=False):
    _compare("run", "run", FEW_TRUE, alone)


def _write_cells(path, n_genes=5000, n_cells=200_000, n_donors=40):
    """Sparse counts with donors' own levels, and a module that is on in one class."""
    rng, parts = np.random.default_rng(22), []
    level = np.exp(rng.normal(-2.6, 1.2, n_genes))
    level[:30] = 1
    for donor in range(n_donors):
        depth = rng.lognormal(0, 0.4, (n_cells // n_donors, 1))
        rate = depth * level * rng.lognormal(0, 0.15, n_genes)
        rate[:, :30] *= rng.lognormal(0, 0.6 * (donor % 2), depth.shape)
        parts.append(sparse.csr_matrix(rng.poisson(rate).astype(np.float32)))
    donor = np.arange(n_cells) // (n_cells // n_donors)
    sheet = pd.DataFrame({"class": np.where(donor % 2, "B", "A"), "donor": donor.astype(str)})
    anndata.AnnData(sparse.vstack(parts).tocsr(), sheet.rename(str)).write_h5ad(path)


def cells(alone=False):
    path = Path(_FOLDER.name, "cells.h5ad")
    apart(_write_cells, path)
    store, options = _stored(path), {"unit": "donor", "memory": "1.5GB"}
    ours, seconds = call(ROOT, "rank_pairs", store, **options), np.nan
    if not alone:
        with tempfile.TemporaryDirectory() as folder:  # the second call adds ten to the first's
            first, more = (
                call(released_code(), "rank_pairs", store, folder, permutations=count, **options)
                for count in (10, 20)
            )
        seconds = first.seconds + 4 * more.seconds
    job = "5,000 genes x 200,000 sparse cells of 40 donors, 1.5 GB"
    row(f"pairs, {job}: {_found(ours)}", ours, "0.1.0, from 20 of 50 permutations", seconds, True)
    by_gene = call(ROOT, "rank_genes", store, **options)
    row(f"genes on those cells: {_found(by_gene)}", by_gene, "our pairs", ours.seconds)


def gaps(alone=False):
    for function, shape in (("rank_pairs", replace(USUAL, hits=5)), ("rank_genes", FEW_TRUE)):
        complete = call(ROOT, function, _parquet(shape))
        gappy = call(ROOT, function, _parquet(replace(shape, gaps=0.05)))
        job = f"{function.removeprefix('rank_')}, 5% gaps: {_found(gappy)}"
        row(job, gappy, f"no gaps: {_found(complete)}", complete.seconds)


def main(alone=False):
    header(f"Against release 0.1.0 (API, default settings, {USUAL})")
    for part in (pairs, genes, clustering, run, gaps, cells):
        part(alone)


def ours():
    main(alone=True)
