"""The Kubernetes and Gateway files, given to the real clients. Nothing connects to anything."""

import asyncio
import inspect
import re
import shutil
import sysconfig
from pathlib import Path
from unittest import mock

import pytest
from dask.utils import parse_bytes
from distributed import Status
from distributed.cli import dask_scheduler, dask_worker

import ooc_diffcorr as odc
from ooc_diffcorr.engine.backends import open_backend
from ooc_diffcorr.engine.cluster_cloud import keywords_of
from ooc_diffcorr.engine.cluster_file import read_cluster_file
from tests.disturbed import CONFIGS

KUBERNETES = (CONFIGS / "kubernetes.yaml").read_text()
GATEWAY = (CONFIGS / "gateway.yaml").read_text()
BARE = "version: 1\nmodule: dask_kubernetes.operator\nclass: KubeCluster\n"


def written(text):
    Path("cluster.yaml").write_text(text)
    return "cluster.yaml"


def with_every_option(text):
    """As a user leaves the file who turns on the settings that are commented out."""
    return re.sub(r"^  # (\s*\w+:( \S+)?)$", r"  \1", text, flags=re.MULTILINE)


def kubernetes(text, workers=None):
    """The file, and the description of the pods that its cluster would send."""
    pytest.importorskip("dask_kubernetes")
    file = read_cluster_file(written(text)).with_workers(workers)
    keywords = keywords_of(file)

    with mock.patch.object(file.cluster_class(), "_start", mock.AsyncMock()):  # which connects
        cluster = file.cluster_class()(**keywords | {"shutdown_on_close": False})
    cluster.status = Status.closed
    spec = keywords["custom_cluster_spec"]
    assert cluster.name == spec["metadata"]["name"]
    assert spec["spec"]["scheduler"]["service"]["selector"]["dask.org/cluster-name"] == cluster.name
    return file, spec["spec"]


def container(spec, part):
    (only,) = spec[part]["spec"]["containers"]
    return only


def options_of(spec, part):
    """A pod's command, as the installed Dask reads it."""
    program, subcommand, *arguments = container(spec, part)["args"]
    assert shutil.which(program, path=sysconfig.get_path("scripts"))
    assert subcommand == part
    command = {"scheduler": dask_scheduler, "worker": dask_worker}[part].main
    return command.make_context(part, arguments).params


@pytest.mark.parametrize(
    "text", [KUBERNETES, with_every_option(KUBERNETES), BARE], ids=["given", "full", "bare"]
)
def test_the_pods_run_commands_that_dask_has(text):
    _, spec = kubernetes(text, workers=5)
    assert options_of(spec, "scheduler")["host"]
    assert options_of(spec, "worker")["name"] == "$(DASK_WORKER_NAME)"
    assert spec["worker"]["replicas"] == 5


def test_the_pods_are_as_the_file_says():
    file, spec = kubernetes(KUBERNETES)
    for part in ("scheduler", "worker"):
        for name in ("image", "env", "resources"):
            assert container(spec, part)[name] == file.kwargs[name]
    assert spec["idleTimeout"] == file.kwargs["idle_timeout"]
    given, limits = options_of(spec, "worker"), file.kwargs["resources"]["limits"]
    assert given["nthreads"] == int(limits["cpu"])
    assert parse_bytes(given["memory_limit"]) == parse_bytes(limits["memory"] + "B")
    inspect.signature(file.cluster_class().adapt).bind(None, **file.adapt)


@pytest.fixture
def requests(monkeypatch):
    """What a gateway's client was about to send. Each request then fails."""
    gateway, made = pytest.importorskip("dask_gateway"), []

    async def refuse(self, method, url, json=None):
        made.append((method, url, json))
        raise ConnectionError("no gateway here")

    monkeypatch.setattr(gateway.Gateway, "_request", refuse)
    monkeypatch.setenv("JUPYTERHUB_API_TOKEN", "dummy")
    return made


@pytest.mark.parametrize("has_options", [False, True])
def test_a_gateway_is_asked_for_the_files_options(requests, has_options):
    path = written(with_every_option(GATEWAY) if has_options else GATEWAY)
    with pytest.raises(odc.UserError, match="no gateway here"), open_backend(path, None, None, []):
        pass
    options = read_cluster_file(path).kwargs.get("cluster_options", {})
    assert len(options) == (3 if has_options else 0)
    url = "https://gateway.example.org/api/v1/clusters/"
    assert requests == [("POST", url, {"cluster_options": options})]


def test_a_gateway_is_asked_to_adapt(requests):
    file = read_cluster_file(written(GATEWAY))

    async def adapt():
        cluster = file.cluster_class()(**keywords_of(file), asynchronous=True)
        try:
            await cluster.adapt(**file.adapt)
        finally:
            await cluster.close()

    with pytest.raises(ConnectionError):
        asyncio.run(adapt())
    assert [body for _, _, body in requests] == [file.adapt | {"active": True}]


@pytest.mark.parametrize("text", [KUBERNETES, GATEWAY], ids=["kubernetes", "gateway"])
@pytest.mark.parametrize("name", ["interval", "wait_count", "target_duration"])
def test_what_neither_class_can_adapt_by_is_refused_before_it_starts(text, name):
    with pytest.raises(odc.UserError, match=f"adapt cannot have '{name}'"):
        read_cluster_file(written(text.replace("adapt:\n", f"adapt:\n  {name}: 3\n")))
