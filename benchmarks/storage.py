"""What an object store costs: two worker processes, with the store and the cache on S3."""

import os
import subprocess
import sys
import tempfile
import uuid
import warnings
from contextlib import contextmanager

from benchmarks import object_store
from benchmarks.harness import CORES, LOOPBACK, Shape, timed

LATENCY = 0.03
JOBS = [
    ("rank_pairs", Shape(35_000, hits=10), {}),
    ("rank_genes", Shape(10_000, hits=10), {}),
]


@contextmanager
def _server():
    command = [sys.executable, "-m", "benchmarks.object_store", "127.0.0.1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            for name in [name for name in os.environ if name.startswith("AWS_")]:
                del os.environ[name]
            os.environ.update(object_store.environment(address))
            yield address
        finally:
            server.terminate()


def _new_bucket():
    from ooc_diffcorr import files

    fs, name = files.filesystem(f"s3://{uuid.uuid4().hex}")
    fs.mkdir(name)
    return f"s3://{name}"


def _measure(client, address, root, latency, job):
    """The seconds and the requests of a job, from a finished store and an empty cache."""
    import ooc_diffcorr as odc

    name, shape, options = job
    store = f"{root}/data.zarr"
    odc.convert(shape.matrix(), store, shape.sheet())
    options = options | {"cache": f"{root}/cache", "cluster": client, "progress": False}
    object_store.take_counts(address, latency)
    with warnings.catch_warnings(action="ignore", category=odc.DesignWarning):
        timing = timed(lambda: getattr(odc, name)(store, "class", **options).write(f"{root}/out"))
    return timing.seconds, object_store.take_counts(address)


def _compare(client, address, job):
    name, shape, _ = job
    warming = name, Shape(300), {"permutations": 50}  # loads libraries and kernels
    _measure(client, address, _new_bucket(), 0, warming)
    with tempfile.TemporaryDirectory() as folder:
        local, _ = _measure(client, address, folder, 0, job)
    near, _ = _measure(client, address, _new_bucket(), 0, job)
    far, counts = _measure(client, address, _new_bucket(), LATENCY, job)
    fields = [f"`{name}`, {shape}", *(f"{seconds:.1f}" for seconds in (local, near, far))]
    fields += [f"{far / near:.2f}", f"{far / local:.2f}", f"{counts['requests']:,}"]
    fields += [f"{counts[way] / 1e6:,.0f}" for way in ("down", "up")]
    print(f"| {' | '.join(fields)} |", flush=True)


def main(jobs=JOBS):
    from distributed import Client

    print("\n## An object store (two processes; the server shares their cores)\n")
    print(
        f"| Job | Seconds on a local disk | On S3 | With {LATENCY * 1000:.0f} ms a request "
        "| Over S3 | Over the local disk | Requests | MB read | MB written |"
    )
    print("|---" + "|--:" * 8 + "|", flush=True)
    with (
        _server() as address,
        Client(n_workers=CORES, threads_per_worker=1, **LOOPBACK) as client,
    ):
        for job in jobs:
            _compare(client, address, job)
