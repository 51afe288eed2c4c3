"""A cluster's YAML file: dask-ctl's keys, and `scale`, `adapt` and `wait`."""

import logging
import signal
from collections.abc import Collection
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml
from dask.utils import parse_timedelta

from ooc_diffcorr.errors import UserError

_QUEUES = ("SLURM", "PBS", "SGE", "LSF", "Moab", "OAR", "HTCondor")
_CLASSES = {
    "distributed": ["LocalCluster"],
    "dask.distributed": ["LocalCluster"],
    "dask_jobqueue": [f"{queue}Cluster" for queue in _QUEUES],
    "dask_kubernetes.operator": ["KubeCluster"],
    "dask_gateway": ["GatewayCluster"],
}
_KEYS = ("version", "module", "class", "args", "kwargs", "scale", "adapt", "wait")
_ADAPT = ("minimum", "maximum")
# Kubernetes and a gateway adapt on the server's side, at a pace of their own.
_ADAPT_PACE = ("interval", "wait_count", "target_duration")
_CLOUD = ("KubeCluster", "GatewayCluster")
# Dask's other keywords can name code to import, or open a local cluster to the network.
_LOCAL = (
    *("n_workers", "threads_per_worker", "memory_limit", "processes", "local_directory", "name"),
    *("scheduler_port", "dashboard_address", "security", "silence_logs"),
)
_SCHEDULER = (
    *("host", "port", "interface", "contact_address", "dashboard", "dashboard_address"),
    *("idle_timeout", "allowed_failures"),
)
_GATEWAY_AUTH = ("basic", "kerberos", "jupyterhub")
_LOOPBACK = "127.0.0.1"

Settings = dict[str, Any]  # as YAML gives them; only the cluster's class knows their types


@dataclass(frozen=True)
class ClusterFile:
    path: str
    module: str
    name: str
    kwargs: Settings  # with the safe defaults filled in
    scale: int | None
    adapt: Settings | None
    wait: float | None  # seconds without any worker before giving up

    @property
    def most_workers(self) -> int:
        """As far as the file says; 0 if it leaves that to the cluster."""
        return int((self.adapt or {}).get("maximum") or self.scale or 0)

    @property
    def first_workers(self) -> int:
        return self.scale or (0 if self.adapt is None else self.adapt.get("minimum") or 1)

    def with_workers(self, count: int | None) -> "ClusterFile":
        """Exactly `count` workers or, for an adaptive cluster, at most that many."""
        if count is None:
            return self
        kwargs = {key: value for key, value in self.kwargs.items() if key != "n_workers"}
        if self.name in ("LocalCluster", "KubeCluster"):  # which would start a default number
            kwargs["n_workers"] = count
        if self.adapt is None:
            return replace(self, kwargs=kwargs, scale=count)
        limits = {"minimum": min(self.adapt.get("minimum", 0), count), "maximum": count}
        return replace(self, kwargs=kwargs, adapt=self.adapt | limits)

    def cluster_class(self) -> type:
        on_interrupt = signal.getsignal(signal.SIGINT)
        try:
            return getattr(import_module(self.module), self.name)
        except ImportError as error:
            package = self.module.partition(".")[0].replace("_", "-")
            wanted = '".[hpc]", in the project folder' if "jobqueue" in package else package
            raise UserError(f"{self.path} needs {package}. Run: pip install {wanted}.") from error
        except ValueError as error:  # dask-jobqueue sets a signal handler as it is imported
            raise UserError(f"Import {self.module} in the main thread first ({error}).") from error
        finally:
            # Importing dask-jobqueue turns Ctrl-C into an exit that claims success.
            if signal.getsignal(signal.SIGINT) is not on_interrupt:
                signal.signal(signal.SIGINT, on_interrupt)


def read_cluster_file(path: str) -> ClusterFile | str:
    """The cluster that a file describes or, for a scheduler file, the scheduler's address."""
    try:
        content = yaml.safe_load(Path(path).read_bytes())
    except OSError as error:
        raise UserError(
            f"`cluster` {path} is neither a readable file ({error.strerror}) nor an address such "
            "as tcp://host:8786. Start from a file in cluster_configs/."
        ) from error
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not plain YAML: {' '.join(str(error).split())}") from error
    if isinstance(content, dict) and content.get("type") == "Scheduler" and "address" in content:
        return str(content["address"])
    try:
        return _described(path, content)
    except ValueError as error:
        raise UserError(f"{path}: {error}. The files in cluster_configs/ show the form.") from None


def _described(path: str, document: object) -> ClusterFile:
    content = _mapping("the file", document, _KEYS)
    module, name = str(content.get("module")), str(content.get("class"))
    if content.get("version") != 1:
        raise ValueError("version must be 1")
    if name not in _CLASSES.get(module, ()):
        known = ", ".join(f"{home}.{one}" for home, names in _CLASSES.items() for one in names)
        raise ValueError(f"{module}.{name} is not one of the Dask cluster classes: {known}")
    if content.get("args"):
        raise ValueError("give the class its arguments by name, under kwargs")
    kwargs = _safe_kwargs(module, name, _mapping("kwargs", content.get("kwargs") or {}))
    scale, adapt, wait = (content.get(key) for key in ("scale", "adapt", "wait"))
    if scale is not None and adapt is not None:
        raise ValueError("give scale or adapt, not both")
    if adapt is not None:
        adapt = _mapping("adapt", adapt, _ADAPT if name in _CLOUD else _ADAPT + _ADAPT_PACE)
        _check_count("adapt's minimum", adapt.get("minimum", 0), 0)
        _check_count("adapt's maximum", adapt.get("maximum"), max(adapt.get("minimum", 0), 1))
    elif scale is not None:
        _check_count("scale", scale, 1)
    return ClusterFile(path, module, name, kwargs, scale, adapt, _seconds(wait))


def _mapping(what: str, value: object, allowed: Collection[str] | None = None) -> Settings:
    if not isinstance(value, dict):
        raise ValueError(f"{what} must consist of 'name: value' lines")
    if allowed and (others := [key for key in value if key not in allowed]):
        raise ValueError(f"{what} cannot have {others[0]!r}, only {', '.join(allowed)}")
    return value


def _check_count(what: str, value: object, least: int) -> None:
    if type(value) is not int or value < least:
        raise ValueError(f"{what} must be a whole number of workers, at least {least}")


def _seconds(wait: object) -> float | None:
    try:
        return None if wait is None else float(parse_timedelta(str(wait)))
    except (ValueError, KeyError, IndexError):
        raise ValueError(f"wait must be a time such as 30m or 12h, not {wait!r}") from None


def _safe_kwargs(module: str, name: str, kwargs: Settings) -> Settings:
    if name == "LocalCluster":
        return _local(_mapping("a local cluster's kwargs", kwargs, _LOCAL))
    for key in ("job_cls", "scheduler_cls"):
        if key in kwargs:
            raise ValueError(f"{key} would run other code than Dask's; leave it out")
    if name == "GatewayCluster" and kwargs.get("auth", "basic") not in _GATEWAY_AUTH:
        raise ValueError(f"auth must be one of {', '.join(_GATEWAY_AUTH)}")
    if name == "GatewayCluster":
        _mapping("cluster_options", kwargs.get("cluster_options") or {})
    return _queued(kwargs) if module == "dask_jobqueue" else kwargs


def _local(kwargs: Settings) -> Settings:
    host, _, port = str(kwargs.get("dashboard_address") or ":0").rpartition(":")
    if host not in ("", "localhost", _LOOPBACK):
        raise ValueError(f"a local cluster's dashboard listens on {_LOOPBACK} only")
    defaults = {
        "protocol": "tls://" if kwargs.get("security") else "tcp://",
        "preload": ["ooc_diffcorr.engine.cluster_worker"],
        "silence_logs": logging.CRITICAL,  # a task's error reaches the user once, through us
    }
    return defaults | kwargs | {"host": _LOOPBACK, "dashboard_address": f"{_LOOPBACK}:{port}"}


def _queued(kwargs: Settings) -> Settings:
    """Nodes are shared, so TLS is on and web pages are on loopback, unless the file says not."""
    scheduler = _mapping("scheduler_options", kwargs.get("scheduler_options") or {}, _SCHEDULER)
    extra = kwargs.get("worker_extra_args") or []
    if not isinstance(extra, list):
        raise ValueError("worker_extra_args must be a list")
    if "walltime" in kwargs and not isinstance(kwargs["walltime"], str):
        raise ValueError("put walltime in quotes, since YAML reads 4:00:00 as a number")
    return (
        {"shared_temp_directory": "~", "silence_logs": "critical"}
        | kwargs
        | {
            "security": kwargs.get("security", True) or None,
            "scheduler_options": {"dashboard_address": f"{_LOOPBACK}:0"} | scheduler,
            "worker_extra_args": ["--dashboard-address", f"{_LOOPBACK}:0", *extra],
        }
    )
