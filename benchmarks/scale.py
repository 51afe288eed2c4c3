"""Inputs larger than the memory budget, through the command line."""

import json
import shutil
import tempfile
from pathlib import Path

import anndata
import dask.array as da
import h5py
import numpy as np

import ooc_diffcorr as odc
from benchmarks.harness import Shape, apart, cli, header, python, row, timed

BUDGET = ["--memory", "1.5GB"]
_GROUP = """
import ooc_diffcorr as odc
table = odc.read_result("out").table
print(len(table[table.sign_reversed & (table.qvalue < 1e-3)].groupby("gene_a").size().compute()))
"""


def _write_store(shape, folder):
    with (folder / "values.raw").open("wb") as stream:
        for band in shape.bands(128, np.float32):
            band.tofile(stream)
    values = np.memmap(
        folder / "values.raw", np.float32, "r", shape=(shape.n_genes, sum(shape.sizes))
    )
    sheet = shape.sheet()
    lazy = da.from_array(values, chunks=(128, -1), name=False)
    odc.convert(lazy, folder / "store.zarr", sheet, sample_ids=sheet.index)
    (folder / "values.raw").unlink()


def _run(folder, command, *options):
    timing = cli(
        command, "store.zarr", "--by", "class", "-o", "out", *BUDGET, *options, folder=folder
    )
    return timing, json.loads((folder / "out/summary.json").read_text())


def _pairs(shape):
    with tempfile.TemporaryDirectory() as name:
        apart(_write_store, shape, Path(name))
        timing, summary = _run(Path(name), "pairs")
    made = summary["n_permutations"]
    row(f"pairs, {shape}, {made} permutations", timing, "bare products", shape.pair_floor(made))


def many_genes():
    _pairs(Shape(60_000, (500, 500), hits=5))
    _pairs(Shape(100_000, hits=5))


def many_hits():
    shape = Shape(20_000, hits=1300)
    with tempfile.TemporaryDirectory() as name:
        apart(_write_store, shape, Path(name))
        timing, summary = _run(Path(name), "pairs")
        job = f"pairs, {shape}, {summary['n_significant']:,} significant"
        row(job, timing, "bare products", shape.pair_floor(summary["n_permutations"]))
        floor = python(
            "import pyarrow.parquet as pq; pq.read_table('out/pairs.parquet')", folder=name
        )
        row(
            "filter and group that table with Dask",
            python(_GROUP, folder=name),
            "reading it with Arrow",
            floor.seconds,
        )


def _write_h5ad(shape, path):

    with h5py.File(path, "w") as file:
        anndata.io.write_elem(
            file,
            "/",
            anndata.AnnData(obs=shape.sheet()[["class"]], var={"n": range(shape.n_genes)}),
        )
        values = file.create_dataset("X", (sum(shape.sizes), shape.n_genes), np.float32)
        values.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        values[...] = np.concatenate(list(shape.bands(128, np.float32))).T


def copy_seconds(path):
    """Reading a file's bytes and writing them again."""

    copy = path.with_suffix(".copy")
    with path.open("rb") as source, copy.open("wb") as target:
        seconds = timed(shutil.copyfileobj, source, target, 1 << 22).seconds
    copy.unlink()
    return seconds


def many_samples():
    shape = Shape(10_000, (50_000, 50_000))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        apart(_write_h5ad, shape, folder / "cells.h5ad")
        floor = copy_seconds(folder / "cells.h5ad")
        row(
            f"convert, {shape}, dense h5ad of 4 GB",
            cli("convert", "cells.h5ad", "store.zarr", folder=folder),
            "copying the file",
            floor,
        )
        (folder / "cells.h5ad").unlink()
        row(
            f"pairs, {shape}, normal null",
            _run(folder, "pairs", "--null", "normal")[0],
            "bare products",
            shape.pair_floor(),
        )


def main():
    header("Larger than memory (whole commands, `--memory 1.5GB`)")
    many_genes()
    many_hits()
    many_samples()
