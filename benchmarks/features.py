"""Each feature through the API and as a command, on shapes that the kernels were not tuned on."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import Shape, api, cli, header, python, row, save

MIDDLE = Shape(6_000, (90, 110), hits=5, seed=12)
SMALL = Shape(500, (30, 35), hits=2, seed=13)
PAIR_SHAPES = {
    "unequal classes": Shape(12_000, (170, 30), hits=3, seed=14),
    "tiny classes": Shape(12_000, (6, 7), seed=15),
    "many samples": Shape(3_000, (2_500, 3_100), seed=16),
    "four classes": Shape(9_000, (40, 50, 50, 60), hits=3, seed=17),
    "many hits": Shape(9_000, hits=250, seed=18),
}
GENE_SHAPES = (Shape(5_000, (150, 35), 20, seed=14), Shape(3_000, (6, 6), seed=15))
# Each option as flags, and as keywords.
SHARED = {
    "--method pearson": {"method": "pearson"},
    "--covariate age": {"covariates": ["age"]},
    "--unit couple": {"unit": "couple"},
    "--where batch=1": {"where": "batch=1"},
    "--within batch": {"within": "batch"},
    "--top-variable 2000": {"top_variable": 2000},
    "--by age --bins 3": {"by": "age", "bins": 3},
}
FOR_GENES = {
    "--partners all": {"partners": "all"},
    "--unit couple": {"unit": "couple"},
}


def shapes():
    header("Other shapes (API, default settings)")
    for name, shape in PAIR_SHAPES.items():
        timing = api("rank_pairs", shape)
        made = timing.outcome["n_permutations"]
        job = f"pairs, {name}, {shape}, {made} permutations"
        row(job, timing, "bare products", shape.pair_floor(made))
    for shape in GENE_SHAPES:
        timing = api("rank_genes", shape)
        job = f"genes, {shape}, {timing.outcome['n_significant']} significant"
        row(job, timing, "bare products", shape.gene_floor(timing.outcome))


def _both(test, words, flags="", shape=MIDDLE, **keywords):
    """Print the seconds of one job through the API, and as a whole command from a TSV file."""
    call = api(f"rank_{test}", shape, **keywords)
    command = cli(test, *words, *flags.split())
    flag = " ".join(Path(word).name for word in flags.split())
    job = f"`{f'{test} {flag}'.strip()}`" + ", on counts" * shape.counts
    print(f"| {job} | {call.seconds:.2f} | {command.seconds:.2f} | {command.peak_mb:,.0f} |")


def _with_files(folder, words):
    """The options that read a second file."""
    symbols, other, earlier = folder / "symbols.tsv", folder / "other.tsv", folder / "out"
    symbols.write_text("".join(f"g{n}\tS{n}\n" for n in range(MIDDLE.n_genes)))
    save(replace(MIDDLE, n_genes=500, seed=19), folder, other.name)
    cli("pairs", *words, folder=folder)
    _both("pairs", words, f"--symbols {symbols}", symbols=symbols)
    _both("pairs", words, f"--with {other}", other=other)
    _both("pairs", words, f"--pairs {earlier}", pairs=earlier)


def options():
    print(f"\n## Options, on {MIDDLE}\n\n| Job | API, seconds | Command, seconds | Its peak MB |")
    print("|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder, counts = Path(name), replace(MIDDLE, counts=True)
        words, of_counts = save(MIDDLE, folder), save(counts, folder, "counts.tsv")
        for test, own in {"pairs": SHARED, "genes": FOR_GENES, "sets": {}}.items():
            _both(test, words)
            _both(test, of_counts, shape=counts)
            for flags, keywords in own.items():
                _both(test, words, flags, **keywords)
            if test == "pairs":
                _with_files(folder, words)


def commands():
    header("Whole commands")
    imports = python("import dask.dataframe, zarr, numba", repeats=3).seconds
    against = "importing dask.dataframe, zarr, numba"
    row("`--help`", cli("--help", repeats=3), against, imports)
    with tempfile.TemporaryDirectory() as name:
        genome = Shape(20_000, hits=10, seed=11)
        usual, small = save(genome, Path(name)), save(SMALL, Path(name), "small.tsv")
        row(f"run, {SMALL}", cli("run", *small, repeats=2), against, imports)
        cold = cli("run", *usual, folder=name)
        row(f"run, {genome}, from TSV to the report", cold, "a minute", 60)
        row("the same, cached", cli("run", *usual, folder=name), "the first time", cold.seconds)
    if shared := os.environ.get("OOC_DIFFCORR_SHARED"):
        for study in ("dlbcl_alizadeh", "golub"):
            data = Path(shared).absolute() / "data" / study
            words = [f"{data}.tsv.gz", "--samples", f"{data}.samples.tsv", "--by", "class"]
            row(f"run, {study}", cli("run", *words, "-o", "out"), "a minute", 60)


def cluster():
    header("A cluster of processes (API)")
    shape = Shape(16_000, hits=3, seed=11)
    for name, keywords in [("rank_pairs", {"permutations": 20}), ("rank_genes", {})]:
        two = api(name, shape, processes=2, **keywords)
        threads = api(name, shape, **keywords)
        row(f"{name}, {shape}, two processes", two, "two threads", threads.seconds)


def main():
    shapes()
    options()
    commands()
    cluster()
