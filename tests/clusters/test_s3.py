"""Store, cache and results on s3://, served by moto on loopback."""

import os
import uuid

import pytest

import ooc_diffcorr as odc
from ooc_diffcorr import files
from tests.disturbed import MATRIX, analyse, arguments, assert_same, cli


def use(environment):
    """Point this process at the server. An fsspec file system keeps the settings it began with."""
    import s3fs

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(environment)
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture(scope="module")
def environment():
    pytest.importorskip("s3fs")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    server.stop()


@pytest.fixture
def bucket(environment):
    before = dict(os.environ)
    use(environment)
    fs, name = files.filesystem(f"s3://{uuid.uuid4().hex}")
    fs.mkdir(name)
    yield f"s3://{name}"
    os.environ.clear()
    use(before)


def test_everything_on_s3_from_worker_processes(bucket, environment, client):
    client.run(exec, f"import os; os.environ.update({environment!r})")
    odc.convert(MATRIX, f"{bucket}/data.zarr")
    remote = {"data": f"{bucket}/data.zarr", "cache": f"{bucket}/cache", "cluster": client}
    for kind, own in (("pairs", {"block_size": 24}), ("genes", {})):
        analyse(kind, **remote, **own).write(f"{bucket}/{kind}")
        assert_same(odc.read_result(f"{bucket}/{kind}"), analyse(kind, **own))
    assert analyse("genes", **remote).summary["blocks_computed"] == 0


def test_pruning_on_s3(bucket):
    odc.read(MATRIX, cache=bucket)
    files.write_bytes(f"{bucket}/stores/notes.txt", b"mine")
    assert "stores" in cli("cache", "--cache", bucket, "--older-than", "1d").stdout
    assert "is empty" in cli("cache", "--cache", bucket, "--clear").stdout
    fs, path = files.filesystem(bucket)
    assert fs.find(path) == [f"{path}/stores/notes.txt"]


def test_missing_credentials_are_one_message(bucket, environment):
    use({name: value for name, value in environment.items() if "ACCESS_KEY" not in name})
    refused = cli(*arguments("pairs", "--cache", bucket))
    assert refused.exit_code == 2
    assert "credentials" in refused.stderr
