"""Simulated inputs, floors, and timing with peak memory in a process of its own."""

import multiprocessing
import re
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ooc_diffcorr.stats.panel import aligned

CORES = 2
_FASTEST = {}  # seconds per pair, by the number of samples
LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
_PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))\n"
COMMAND = "from ooc_diffcorr.cli.main import main; main()"


@dataclass(frozen=True)
class Shape:
    """Genes on five common factors. In the first class, `hits` of them turn against the rest, and
    the first `module` genes, which are otherwise independent, share a factor of their own.
    """

    n_genes: int
    sizes: tuple[int, ...] = (100, 100)
    hits: int = 0
    gaps: float = 0.0
    seed: int = 0
    module: int = 0
    counts: bool = False

    def __str__(self):
        return f"{self.n_genes:,} x ({' + '.join(f'{size:,}' for size in self.sizes)})"

    @property
    def n_pairs(self):
        return self.n_genes * (self.n_genes - 1) // 2

    def sheet(self):
        labels = np.repeat(list("ABCDEF")[: len(self.sizes)], self.sizes)
        number = np.arange(len(labels))
        columns = {
            "class": labels,
            "age": np.cos(number),
            "batch": number // 2 % 4,
            "couple": number // 2,
        }
        return pd.DataFrame(columns, pd.Index([f"s{n}" for n in number], name="sample"))

    def bands(self, size=512, dtype=np.float64):
        rng, n = np.random.default_rng([self.seed, self.n_genes]), sum(self.sizes)
        factors = rng.standard_normal((5, n), dtype)
        hit = rng.permutation(self.n_genes) < self.hits
        for start in range(0, self.n_genes, size):
            own = hit[start : start + size]
            loadings = 0.25 * rng.standard_normal((len(own), 5), dtype)
            loadings[:, 0] += 1
            values = loadings @ factors + rng.standard_normal((len(own), n), dtype)
            values[own, : self.sizes[0]] *= -1
            if self.module and start == 0:
                shared = np.random.default_rng(self.seed).standard_normal(self.sizes[0])
                values[: self.module] = rng.standard_normal((self.module, n))
                values[: self.module, : self.sizes[0]] += 2 * shared
            if self.gaps:
                values[rng.random(values.shape) < self.gaps] = np.nan
            yield rng.poisson(np.exp(values / 2 + 3)) if self.counts else values + 8

    def matrix(self):
        values = np.concatenate(list(self.bands()))
        genes = pd.Index([f"g{number}" for number in range(self.n_genes)], name="gene")
        return pd.DataFrame(values, genes, self.sheet().index.rename(None), copy=False)

    def pair_floor(self, permutations=0):
        """Each class's product, and for each permutation those of all but the largest class."""
        observed = sum(product_seconds(self.n_pairs, size) for size in self.sizes)
        permuted = sum(product_seconds(self.n_pairs, size) for size in sorted(self.sizes)[:-1])
        return observed + permutations * permuted

    def gene_floor(self, summary):
        """Both classes once, and the smaller for each permutation that a gene needed."""
        partners = summary["n_partners"]
        observed = sum(product_seconds(self.n_genes * partners, size) for size in self.sizes)
        n_pairs = summary["n_gene_permutations"] * partners
        return observed + product_seconds(n_pairs, min(self.sizes))


def product_seconds(n_pairs, n_samples):
    """The time of bare float32 products on all cores, scaled up from a sample at the best tile."""
    depth = min(n_samples, 2048)
    # A busy moment would raise the floor and flatter us, so the best of the whole run counts.
    _FASTEST[depth] = min(_seconds_per_pair(depth), _FASTEST.get(depth, np.inf))
    return n_pairs * _FASTEST[depth] * n_samples / depth


def _seconds_per_pair(depth):
    operand = aligned((depth, 2048), np.float32)
    np.random.default_rng(0).standard_normal(dtype=np.float32, out=operand)

    def work(height, width, count):
        out = aligned((height, width), np.float32)
        for _ in range(count):
            np.matmul(operand[:, -height:].T, operand[:, :width], out=out)

    times = []
    with threadpool_limits(1), ThreadPoolExecutor(CORES) as pool:
        for height, width in [(256, 1024), (512, 2048)] * 3:
            count = max(int(4e9 / (height * width * (depth + 20))), 2)
            start = time.perf_counter()
            list(pool.map(work, *([value] * CORES for value in (height, width, count))))
            times.append((time.perf_counter() - start) / (CORES * count * height * width))
    return min(times)


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float
    outcome: object = None


def _peak_mb(status):
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6


def timed(function, *arguments, **keywords):
    start = time.perf_counter()
    outcome = function(*arguments, **keywords)
    seconds = time.perf_counter() - start
    return Timing(seconds, _peak_mb(Path("/proc/self/status").read_text()), outcome)


def apart(function, *arguments, **keywords):
    """Call a function in a new process, so that the peak memory that it reports is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **keywords).result()


def api(name, shape, repeats=1, processes=0, **options):
    """The best time of a function of the package on data in memory, from an empty cache."""
    if processes:
        return apart(_on_cluster, processes, name, shape, repeats, options)
    return apart(_api, name, shape, repeats, options)


def _on_cluster(processes, *arguments):
    from distributed import Client

    with Client(n_workers=processes, threads_per_worker=1, **LOOPBACK):
        return _api(*arguments[:-1], arguments[-1] | {"workers": None})


def _api(name, shape, repeats, options):
    import ooc_diffcorr as odc

    warnings.simplefilter("ignore", odc.DesignWarning)

    def call(matrix, folder, **more):
        shared = {"samples": sheet, "cache": folder, "workers": CORES, "progress": False}
        result = getattr(odc, name)(matrix, **shared | {"by": "class"} | options | more)
        return None if "within" in options else result.summary

    matrix, sheet, timings = shape.matrix(), shape.sheet(), []
    with tempfile.TemporaryDirectory() as folder:  # loads libraries and kernels
        few = matrix if "pairs" in options else matrix[:300]
        call(few, folder, permutations=50, block_size=64)
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            timings.append(timed(call, matrix, folder))
    return min(timings, key=lambda timing: timing.seconds)


def python(code, *arguments, repeats=1, folder=None, interpreter=sys.executable):
    """The best time of a whole Python process, from start to exit."""
    timings = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as fresh:
            command = [interpreter, "-c", _PEAK + code, *map(str, arguments)]
            start = time.perf_counter()
            done = subprocess.run(
                command, cwd=folder or fresh, capture_output=True, text=True, check=False
            )
            if done.returncode:
                raise RuntimeError(done.stderr)
            seconds = time.perf_counter() - start
            timings.append(Timing(seconds, _peak_mb(done.stdout), done.stdout.split("Name:\t")[0]))
    return min(timings, key=lambda timing: timing.seconds)


def cli(*arguments, **settings):
    """The command line, in an empty folder unless one is given."""
    return python(COMMAND, *arguments, **settings)


def save(shape, folder, name="matrix.tsv"):
    """Write a shape's matrix and sheet, and return the arguments that name them."""
    shape.matrix().to_csv(folder / name, sep="\t", float_format="%.5f")
    shape.sheet().to_csv(folder / f"{name}.samples.tsv", sep="\t")
    return [
        folder / name,
        "--samples",
        folder / f"{name}.samples.tsv",
        "--by",
        "class",
        "-o",
        "out",
    ]


def header(title):
    print(f"\n## {title}\n\n| Job | Seconds | Peak MB | Compared with | Its seconds | Ratio |")
    print("|---|--:|--:|---|--:|--:|", flush=True)


def row(job, timing, against, seconds, faster=False):
    """Print a row. The ratio is ours over a floor, or with `faster` a peer's over ours."""
    ratio = (
        f"{seconds / timing.seconds:,.1f}x faster" if faster else f"{timing.seconds / seconds:,.2f}"
    )
    fields = [
        job,
        _figure(timing.seconds),
        f"{timing.peak_mb:,.0f}",
        against,
        _figure(seconds),
        ratio,
    ]
    print(f"| {' | '.join(fields)} |", flush=True)


def _figure(seconds):
    return f"{seconds:,.0f}" if seconds >= 100 else f"{seconds:.3g}"
