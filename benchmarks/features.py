"""Each feature on shapes that the kernels were not tuned on."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import Shape, api, cli, header, python, row, save

USUAL = Shape(20_000, hits=3, seed=11)
MIDDLE = Shape(9_000, (90, 110), hits=3, seed=12)
PAIR_SHAPES = {
    "small": Shape(500, (30, 35), hits=2, seed=13),
    "unequal classes": Shape(12_000, (170, 30), hits=3, seed=14),
    "tiny classes": Shape(12_000, (6, 7), seed=15),
    "many samples": Shape(3_000, (2_500, 3_100), seed=16),
    "four classes": Shape(9_000, (40, 50, 50, 60), hits=3, seed=17),
    "many hits": Shape(9_000, hits=250, seed=18),
}
OPTIONS = [
    {"method": "spearman"},
    {"method": "bicor"},
    {"covariates": ["age", "factor(batch)"]},
    {"components": 3},
    {"strata": "batch"},
    {"unit": "donor"},
]
FLAGS = ["--method spearman", "--method bicor", "--covariate age", "--strata batch", "--unit donor"]
GENE_FLAGS = ["--score correlation", "--score covariance", "--trim-curve"]


def _flags(options):
    return ", ".join(f"{name}={value}" for name, value in options.items())


def pairs():
    header("Pairs (API, 50 permutations)")
    for name, shape in PAIR_SHAPES.items():
        row(
            f"{name}, {shape}",
            api("rank_pairs", shape, 1 + 2 * (name == "small")),
            "bare products",
            shape.pair_floor(50),
        )
    plain = api("rank_pairs", MIDDLE, 2)
    row(f"Pearson, {MIDDLE}", plain, "bare products", MIDDLE.pair_floor(50))
    for options in OPTIONS:
        row(_flags(options), api("rank_pairs", MIDDLE, 2, **options), "Pearson", plain.seconds)
    row("5% gaps", api("rank_pairs", replace(MIDDLE, gaps=0.05)), "no gaps", plain.seconds)
    row("cached", api("rank_pairs", MIDDLE, cached=True), "cold", plain.seconds)
    some = [f"g{number}" for number in range(30)]
    row(
        "30 genes against all",
        api("rank_pairs", MIDDLE, genes=some, against="all"),
        "all pairs",
        plain.seconds,
    )
    fewer = replace(MIDDLE, n_genes=3000)
    complete = api("rank_pairs", fewer, 2)
    for method in ("spearman", "bicor"):
        row(
            f"{method} with 5% gaps, {fewer}",
            api("rank_pairs", replace(fewer, gaps=0.05), method=method),
            "Pearson, no gaps",
            complete.seconds,
        )


def genes():
    header("Genes (API)")
    for shape in (
        Shape(500, (30, 35), 5, seed=13),
        Shape(5_000, (150, 35), 20, seed=14),
        Shape(3_000, (6, 6), seed=15),
        USUAL,
    ):
        timing = api("rank_genes", shape)
        row(
            f"default, {shape}, {timing.outcome['n_significant']} significant",
            timing,
            "bare products",
            shape.gene_floor(timing.outcome),
        )
    shape, short = (
        Shape(5_000, (90, 110), 50, seed=19),
        {"permutations": 128, "early_stop": False, "pfer": 100},
    )
    plain = api("rank_genes", shape, **short)
    row(
        f"distance, {shape}, 128 permutations of every gene",
        plain,
        "bare products",
        shape.gene_floor(plain.outcome),
    )
    for options in [
        {"score": "correlation"},
        {"score": "covariance"},
        {"subgroups": 4},
        {"trim_curve": True},
        *OPTIONS,
    ]:
        row(
            _flags(options), api("rank_genes", shape, **short, **options), "distance", plain.seconds
        )
    row("5% gaps", api("rank_genes", replace(shape, gaps=0.05), **short), "no gaps", plain.seconds)
    row("cached", api("rank_genes", shape, cached=True, **short), "cold", plain.seconds)


def many_true_genes():
    """The default would take 200,000 permutations. Past the first few, each costs the same."""
    header("Genes, with a thousand true ones (API)")
    shape = replace(USUAL, hits=1200)
    for count in (2_000, 6_000):
        timing = api("rank_genes", shape, permutations=count, pfer=20 * 2_000 / count)
        job = f"{shape}, {count:,} permutations, {timing.outcome['n_significant']:,} significant"
        row(job, timing, "bare products", shape.gene_floor(timing.outcome))


def commands():
    header("Whole commands")
    frames = python("import dask.dataframe", repeats=5).seconds
    imports = python("import dask.dataframe, zarr, numba", repeats=5).seconds
    row("`--help`", cli("--help", repeats=5), "importing dask.dataframe", frames)
    against = "importing dask.dataframe, zarr, numba"
    if shared := os.environ.get("OOC_DIFFCORR_SHARED"):
        data = Path(shared).absolute() / "data/dlbcl_alizadeh"
        dlbcl = [f"{data}.tsv.gz", "--samples", f"{data}.samples.tsv", "--by", "class", "-o", "out"]
        row(
            "pairs, DLBCL, normal null",
            cli("pairs", *dlbcl, "--null", "normal", repeats=4),
            against,
            imports,
        )
    with tempfile.TemporaryDirectory() as name:
        usual, small = save(USUAL, Path(name)), save(PAIR_SHAPES["small"], Path(name), "small.tsv")
        row(
            f"pairs, {USUAL}, from TSV",
            cli("pairs", *usual, folder=name),
            "bare products",
            USUAL.pair_floor(50),
        )
        row("the same, cached", cli("pairs", *usual, folder=name, repeats=3), against, imports)
        row("report of that result", cli("report", "out", folder=name, repeats=2), against, imports)
        for command in ("pairs", "genes", "clustering", "run"):
            row(
                f"{command}, {PAIR_SHAPES['small']}",
                cli(command, *small, repeats=2),
                against,
                imports,
            )
        row(
            f"clustering, {USUAL}, 199 selections",
            cli("clustering", *usual),
            "bare products",
            USUAL.pair_floor(199),
        )


def flags():
    """Each shape and option again, as a command that starts from a TSV file."""
    header("Shapes and flags (whole commands)")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for label, shape in list(PAIR_SHAPES.items())[1:]:
            timing = cli("pairs", *save(shape, folder))
            row(f"pairs, {label}, {shape}", timing, "bare products", shape.pair_floor(50))
        short = "--permutations 64 --no-early-stop --pfer 200"
        local = Path(__file__).parents[1] / "cluster_configs/local.yaml"
        for command, own in {"pairs": [], f"genes {short}": GENE_FLAGS}.items():
            words = [*command.split(), *save(MIDDLE, folder)]
            plain = cli(*words, repeats=2)
            for flag in [*own, *FLAGS]:
                row(f"{words[0]} `{flag}`", cli(*words, *flag.split()), "no flag", plain.seconds)
            timing = cli(*words, "--cluster", local, "--workers", 2)
            row(f"{words[0]}, two processes", timing, "no flag", plain.seconds)
            timing = cli(*command.split(), *save(replace(MIDDLE, gaps=0.05), folder))
            row(f"{words[0]}, 5% gaps", timing, "no gaps", plain.seconds)


def cluster():
    header("A cluster of processes (API)")
    shape = replace(USUAL, n_genes=16_000)
    for name, options in [
        ("rank_pairs", {}),
        ("rank_genes", {"permutations": 64, "early_stop": False, "pfer": 999}),
    ]:
        one, two = (api(name, shape, processes=count, **options) for count in (1, 2))
        row(f"{name}, {shape}, two processes", two, "one process", one.seconds, True)
        row(
            f"{name}, {shape}, two processes",
            two,
            "two threads",
            api(name, shape, **options).seconds,
        )


def main():
    pairs()
    genes()
    many_true_genes()
    commands()
    flags()
    cluster()
