"""From the plain settings of a cluster file to what the Kubernetes and Gateway clients need."""

import getpass
import os
import uuid

import dask

from ooc_diffcorr.engine.cluster_file import ClusterFile, Settings

# The keywords of KubeCluster that go into its description of the pods, and their Dask settings.
_POD_SETTINGS = {
    "name": "name",
    "image": "image",
    "n_workers": "count.start",
    "resources": "resources",
    "env": "env",
    "worker_command": "worker-command",
    "scheduler_service_type": "scheduler-service-type",
    "idle_timeout": "idle-timeout",
    "jupyter": "scheduler-jupyter",
}
_OLD_COMMANDS = {"dask-scheduler": ["dask", "scheduler"], "dask-worker": ["dask", "worker"]}


def keywords_of(file: ClusterFile) -> Settings:
    """What to call the file's class with."""
    if file.name == "KubeCluster" and "custom_cluster_spec" not in file.kwargs:
        return file.kwargs | {"custom_cluster_spec": _kubernetes_spec(file.kwargs)}
    if file.name == "GatewayCluster":
        # The class refuses its options as a dict, but takes any keyword unknown to it as one.
        own = dict(file.kwargs)
        return (own.pop("cluster_options", None) or {}) | own
    return file.kwargs


def _kubernetes_spec(kwargs: Settings) -> Settings:
    """What KubeCluster would make, but without the commands that distributed 2026.6 dropped."""
    from dask_kubernetes.operator import make_cluster_spec

    settings = {
        keyword: dask.config.get(f"kubernetes.{name}", override_with=kwargs.get(keyword))
        for keyword, name in _POD_SETTINGS.items()
    }
    fields = {**os.environ, "user": getpass.getuser(), "uuid": uuid.uuid4().hex[:10]}
    spec: Settings = make_cluster_spec(**settings | {"name": settings["name"].format(**fields)})
    for part in ("scheduler", "worker"):
        container = spec["spec"][part]["spec"]["containers"][0]
        program, *arguments = container["args"]
        container["args"] = _OLD_COMMANDS.get(program, [program]) + arguments
    return spec
