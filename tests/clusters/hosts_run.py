"""Run by test_hosts.py as the driver, in namespaces of its own. Its last line says what it saw."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import distributed

import ooc_diffcorr as odc
from benchmarks import object_store
from ooc_diffcorr import files
from tests.clusters.hosts import Host, become_first_host, cut_off_in_permutations
from tests.disturbed import MATRIX, analyse, assert_same

STORE = "s3://bucket/data.zarr"
TESTS = {"pairs": {"block_size": 16}, "genes": {}}


def start_storage(host):
    server = host.python("-m", "benchmarks.object_store", host.address, stdout=subprocess.PIPE)
    os.environ.update(object_store.environment(server.stdout.readline().decode().strip()))
    fs, bucket = files.filesystem("s3://bucket")
    fs.mkdir(bucket)


def start_dask(host, tls, *words):
    own = [f"--host={host.address}", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    keys = [f"--tls-ca-file={tls.tls_ca_file}", f"--tls-cert={tls.tls_client_cert}"]
    keys += [f"--tls-key={tls.tls_client_key}", "--protocol=tls"]
    host.python("-m", "dask", *words, *own, *keys)


def start_worker(host, tls, scheduler):
    words = ["worker", scheduler, "--no-nanny", "--nthreads=1", "--memory-limit=4GB"]
    start_dask(host, tls, *words, f"--name={host.name}")


def keys_in(folder):
    """Before the run, each host is given the keys, as it is given the program."""
    made = distributed.Security.temporary()
    (folder / "cert.pem").write_text(made.tls_ca_file)
    (folder / "key.pem").write_text(made.tls_client_key)
    cert, key = str(folder / "cert.pem"), str(folder / "key.pem")
    return distributed.Security(
        tls_ca_file=cert, tls_client_cert=cert, tls_client_key=key, require_encryption=True
    )


def workers(client):
    known = client.scheduler_info(n_workers=-1)["workers"]
    return {worker["name"]: address for address, worker in known.items()}


def gives_the_answer_of_threads(client, kind, name):
    remote = f"s3://bucket/{name}-{kind}"
    found = analyse(kind, STORE, cluster=client, cache=f"{remote}/cache", **TESTS[kind])
    found.write(f"{remote}/result")
    assert_same(odc.read_result(f"{remote}/result"), analyse(kind, **TESTS[kind]))


def refusal_of_a_local_cache(client):
    try:
        analyse("pairs", STORE, cluster=client, cache="cache")
    except odc.UserError as error:
        return str(error)


def main(folder):
    tls, seen = keys_in(folder), {}
    become_first_host(tempfile.gettempdir())
    storage, scheduler = Host.make("storage", 2), Host.make("scheduler", 3)
    address = f"tls://{scheduler.address}:8786"
    start_storage(storage)
    start_dask(scheduler, tls, "scheduler", "--port=8786")
    start_worker(Host.make("steady", 4), tls, address)
    start_worker(Host.make("pairs", 5), tls, address)
    odc.convert(MATRIX, STORE)
    with distributed.Client(address, security=tls, timeout=120, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        seen["addresses"] = [address, *workers(client).values()]
        seen["refusal"] = refusal_of_a_local_cache(client)
        for kind in TESTS:
            gives_the_answer_of_threads(client, kind, "whole")
        # Each test loses the worker that is named after it.
        for kind in TESTS:
            if kind not in workers(client):
                start_worker(Host.make(kind, 6), tls, address)
                client.wait_for_workers(2, timeout=120)
            client.run(cut_off_in_permutations, workers=[workers(client)[kind]])
            gives_the_answer_of_threads(client, kind, "cut")
            seen[f"left after {kind}"] = list(workers(client))
    print(json.dumps(seen), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
