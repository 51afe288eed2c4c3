"""A driver, a scheduler, two workers and an S3 server, each on a host of its own."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from urllib.parse import urlsplit

import pytest

from tests.disturbed import ROOT

# As the first process of its namespace, the driver takes all the others with it when it ends.
APART = ["unshare", "--net", "--mount", "--pid", "--mount-proc", "--fork", "--kill-child"]
SETTINGS = {
    # The kernel notices a dead link, so a worker that is only slow is never taken for lost.
    "DASK_DISTRIBUTED__COMM__TIMEOUTS__TCP": "11s",  # the least that Dask takes
    "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "20s",
    "DASK_DISTRIBUTED__LOGGING__DISTRIBUTED": "warning",
}


def can_make_hosts():
    if sys.platform != "linux" or os.geteuid() or not all(map(shutil.which, ["ip", "unshare"])):
        return False
    trial = "mount -t tmpfs private /run && ip link add type veth && ip link add type bridge"
    return not subprocess.run([*APART, "sh", "-c", trial], capture_output=True).returncode


@pytest.mark.slow
def test_across_hosts_also_when_a_worker_is_cut_off(tmp_path):
    if not all(map(find_spec, ["moto", "s3fs", "cryptography"])):
        pytest.skip("needs the dev extra")
    if not can_make_hosts():
        pytest.skip("needs Linux, iproute2, and root with the right to make namespaces")
    (tmp_path / "scratch").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    environment |= SETTINGS | {"PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path / "scratch")}

    script = [*APART, sys.executable, "-m", "tests.clusters.hosts_run", tmp_path]
    ran = subprocess.run(script, env=environment, capture_output=True, text=True, timeout=900)

    assert ran.returncode == 0, ran.stdout + ran.stderr  # the driver compares the answers
    seen = json.loads(ran.stdout.splitlines()[-1])
    addresses = [urlsplit(address) for address in seen["addresses"]]
    assert {address.scheme for address in addresses} == {"tls"}
    assert len({address.hostname for address in addresses}) == 3
    assert "cannot share the cache" in seen["refusal"]
    assert seen["left after pairs"] == seen["left after genes"] == ["steady"]
    assert not list((tmp_path / "scratch").iterdir())
