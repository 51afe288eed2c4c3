"""From whatever `cluster` was to a client, and closing again what we opened."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import distributed

from ooc_diffcorr.engine.cluster_cloud import keywords_of
from ooc_diffcorr.engine.cluster_file import ClusterFile, read_cluster_file
from ooc_diffcorr.errors import UserError

_ADDRESS = re.compile(r"(tcp|tls|ws|wss|ucx|inproc)://.+|[\w.\[\]:-]+:\d+")
_log = logging.getLogger("ooc_diffcorr")


class DaskCluster(Protocol):
    """What we ask of a cluster object. Dask Gateway's is no `distributed` cluster."""

    @property
    def scheduler_address(self) -> str: ...


ClusterLike = str | os.PathLike[str] | distributed.Client | DaskCluster


@dataclass(frozen=True)
class Connection:
    client: distributed.Client
    file: ClusterFile | None = None  # if the cluster is ours

    def replace_lost_jobs(self) -> None:
        """Dask forgets a job whose worker is gone, and submits another only when next resized."""
        cluster = self.client.cluster
        is_ours = self.file and isinstance(cluster, distributed.SpecCluster)
        if is_ours and len(cluster.workers) < len(cluster.worker_spec):
            try:
                cluster.sync(_submitted, cluster)
            except (OSError, RuntimeError) as error:  # the other workers can still finish
                _log.info(f"A worker could not be started: {_one_line(error)}")


@contextmanager
def open_connection(cluster: ClusterLike, workers: int | None) -> Iterator[Connection]:
    target = _described(os.fspath(cluster)) if isinstance(cluster, str | os.PathLike) else cluster
    with ExitStack() as stack:
        file = None
        if isinstance(target, ClusterFile):
            file = target.with_workers(workers)
            target = _start(file, stack)
        elif workers:
            _log.info("`workers` is ignored: a cluster that was already running keeps its size.")
        if isinstance(target, distributed.Client):
            client = target
        else:
            client = _client_of(target)
            stack.enter_context(_quiet_once_lost(client))
            stack.callback(client.close)
        if client.status != "running" or client.asynchronous:
            raise UserError("This Dask client is closed or asynchronous. Make a new Client().")
        yield Connection(client, file)


def _described(text: str) -> ClusterFile | str:
    """A cluster to start, or the address of one that is running."""
    if _ADDRESS.fullmatch(text) and not Path(text).is_file():
        return text
    return read_cluster_file(str(Path(text).expanduser()))


def _client_of(cluster: str | DaskCluster) -> distributed.Client:
    if not isinstance(cluster, str) and not hasattr(cluster, "scheduler_address"):
        raise UserError(
            f"cluster cannot be a {type(cluster).__name__}. Give a Client, a Dask cluster, "
            "a scheduler's address or a file."
        )
    try:
        return distributed.Client(cluster, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise UserError(
            f"Cannot reach the Dask scheduler at {cluster}: {error}. Check the address, that the "
            "scheduler is running and, for tls://, Dask's TLS settings."
        ) from error


@contextmanager
def _quiet_once_lost(client: distributed.Client) -> Iterator[None]:
    """Dask logs tracebacks for a lost scheduler, of which our own message says all."""

    def is_news(record: logging.LogRecord) -> bool:
        is_closed_line = record.name == "distributed.batched" and record.levelno == logging.INFO
        return client.status == "running" and not is_closed_line

    with ExitStack() as stack:
        for log in map(logging.getLogger, ["distributed.client", "distributed.batched"]):
            log.addFilter(is_news)
            stack.callback(log.removeFilter, is_news)
        yield


def _start(file: ClusterFile, stack: ExitStack) -> DaskCluster:
    if file.module == "dask_jobqueue" and not (file.first_workers or file.kwargs.get("n_workers")):
        raise UserError(f"{file.path} asks for no workers. Add scale or adapt, or give `workers`.")
    cluster_class = file.cluster_class()
    with _starting(file):
        cluster = cluster_class(**keywords_of(file))
        stack.callback(_close, cluster)
        if isinstance(cluster, distributed.SpecCluster):
            cluster.sync(_submitted, cluster, file.first_workers)
        elif file.scale:
            cluster.scale(file.scale)
        if file.adapt is not None:
            cluster.adapt(**file.adapt)
    return cluster


def _close(cluster: distributed.deploy.Cluster) -> None:
    try:
        cluster.close()
    except AssertionError:  # after closing everything, Dask trips over a job that was refused
        cluster.status = distributed.Status.closed


async def _submitted(cluster: distributed.SpecCluster, workers: int = 0) -> None:
    """`scale` alone only logs that the queue refused a job. Awaiting the cluster raises it."""
    if workers:
        cluster.scale(workers)
    await cluster


@contextmanager
def _starting(file: ClusterFile) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each kind of cluster fails in its own way
        raise UserError(
            f"Cannot start the {file.name} of {file.path}: {_one_line(error)}. Check that file, "
            "and that this machine may start such workers."
        ) from error


def _one_line(error: BaseException) -> str:
    return " ".join(str(error.__cause__ or error).split())
