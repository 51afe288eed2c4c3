"""Store, cache and results on s3://, served by moto on loopback."""

import os
import threading
import uuid

import numpy as np
import pytest

import ooc_diffcorr as odc
from benchmarks import object_store
from ooc_diffcorr import files
from ooc_diffcorr.engine.backends import open_backend
from ooc_diffcorr.engine.cache import Cache, content_key
from ooc_diffcorr.engine.runner import Runner
from tests import cluster_tasks as tasks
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
    pytest.importorskip("moto.server")
    server, address = object_store.make_server("127.0.0.1")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield object_store.environment(address)
    server.shutdown()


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


@pytest.fixture(params=["threads", "processes"])
def where(request, environment):
    if request.param == "threads":
        return None
    client = request.getfixturevalue("client")
    client.run(exec, f"import os; os.environ.update({environment!r})")
    return client


def test_every_task_sees_what_the_graph_before_saved(bucket, environment, where):
    cache, keys = Cache(bucket), [content_key(number) for number in range(4)]
    with open_backend(where, None, None, [bucket]) as backend:
        runner = Runner(backend)
        object_store.take_counts(environment["AWS_ENDPOINT_URL"], latency=0.1)
        for value in (1, 2):  # the second time, other processes hold the first
            runner.map("", tasks.save_value, (cache, value), keys)
            assert runner.map("", tasks.load_values, cache, [keys] * 4) == [[value] * 4] * 4
            assert tasks.load_values(cache, keys) == [value] * 4
        tasks.save_value((cache, 3), keys[0])
        assert runner.map("", tasks.load_values, cache, [keys[:1]] * 4) == [[3]] * 4
        tasks.save_value((cache, 4), keys[0])
    object_store.take_counts(environment["AWS_ENDPOINT_URL"])
    assert tasks.load_values(cache, keys) == [4, 2, 2, 2]
    if where:
        assert not any(where.run(tasks.buffers_held).values())


def test_a_write_that_fails_fails_the_run(bucket, where):
    missing = Cache(f"{bucket}-that-is-not-there")
    with pytest.raises(FileNotFoundError), open_backend(where, None, None, [bucket]) as backend:
        Runner(backend).map("", tasks.save_value, (missing, 1), [content_key()])


def test_an_entry_is_fetched_once_in_a_run_and_again_in_the_next(bucket, environment):
    cache, key = Cache(bucket), content_key()
    cache.save("values", key, {"value": np.array(5)})
    for _ in range(2):
        object_store.take_counts(environment["AWS_ENDPOINT_URL"])
        with open_backend(None, 1, None, [bucket]) as backend:
            assert Runner(backend).map("", tasks.load_values, cache, [[key]] * 9) == [[5]] * 9
        assert object_store.take_counts(environment["AWS_ENDPOINT_URL"])["requests"] == 1


def test_a_result_that_is_not_yet_there_costs_two_requests(bucket, environment):
    object_store.take_counts(environment["AWS_ENDPOINT_URL"])
    with open_backend(None, 1, None, [bucket]) as backend:
        Runner(backend).map("", tasks.save_value, (Cache(bucket), 1), [content_key()])
    counts = object_store.take_counts(environment["AWS_ENDPOINT_URL"])
    assert (counts["requests"], counts["GET"], counts["PUT"]) == (2, 1, 1)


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
