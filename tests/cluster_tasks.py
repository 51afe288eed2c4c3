"""Tasks that report on the worker that runs them. Workers import them by this module's name."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import distributed
import numpy as np
import threadpoolctl

from ooc_diffcorr import version
from ooc_diffcorr.engine import cluster_worker


def blas_threads(*_):
    pools = threadpoolctl.threadpool_info()
    return max(pool["num_threads"] for pool in pools if pool["user_api"] == "blas")


def openmp_threads(*_):
    import_module("sklearn.cluster")  # which loads OpenMP
    pools = threadpoolctl.threadpool_info()
    return max(pool["num_threads"] for pool in pools if pool["user_api"] == "openmp")


def use_blas_threads(count):
    """In a thread that ends, since threadpoolctl obeys no other while the first one lives."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(threadpoolctl.threadpool_limits, count, "blas").result()


def item_itself(job, item):
    return item


def die(job, item):
    os._exit(1)


def meet(folder, item):
    """Ends well only if another process is running the other item at the same time."""
    Path(folder, str(item)).touch()
    for _ in range(2000):
        if Path(folder, str(1 - item)).exists():
            return os.getpid()
        time.sleep(0.01)
    raise TimeoutError


def results_held(job, item):
    return len(distributed.get_worker().data)


def save_value(job, key):
    cache, value = job
    cache.load("values", key)  # as every task looks first
    cache.save("values", key, {"value": np.array(value)})


def load_values(cache, keys):
    return [entry["value"].item() for entry in cache.load_all("values", keys)]


def buffers_held():
    return len(cluster_worker._buffers)


def set_version(text):
    version.__version__ = text


class Counting:
    """A job that notes in a file each time that it is unpacked."""

    def __init__(self, log):
        self.log = log

    def __setstate__(self, state):
        self.log = state["log"]
        with Path(self.log).open("a") as stream:
            stream.write("x")
