import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml

import ooc_diffcorr as odc
from tests.disturbed import CONFIGS, ROOT, analyse, assert_same, entries

PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare")


def test_a_job_cancelled_mid_run_is_replaced(shared, tmp_path):
    if not find_spec("dask_jobqueue"):
        pytest.skip("needs the hpc extra")
    tool = shared / "tools" / "with-slurm"
    if not (tool.exists() and all(map(shutil.which, PROGRAMS)) and os.geteuid() == 0):
        pytest.skip("needs tools/with-slurm, Slurm's programs and root")
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        pytest.skip("may not make a private network here")
    expected = analyse("pairs", cache="other", permutations=200)
    content = yaml.safe_load((CONFIGS / "slurm.yaml").read_text())
    content["wait"] = "90s"
    content["kwargs"] |= {"cores": 1, "memory": "2GB", "shared_temp_directory": str(tmp_path)}
    content["kwargs"] |= {"interface": "lo"}
    Path("slurm.yaml").write_text(yaml.safe_dump(content))
    settings = {"PYTHONPATH": str(ROOT), "DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT": "200ms"}

    script = [tool, sys.executable, "-m", "tests.clusters.slurm_run"]
    ran = subprocess.run(script, env=os.environ | settings, capture_output=True, text=True)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    seen = json.loads(ran.stdout.splitlines()[-1])
    assert len(seen["cancelled"]) == 1
    assert 0 < seen["done_by_then"] < len(entries("pairs-permuted"))
    assert seen["left"] == []
    logs = [path.read_text() for path in Path("dask-logs").glob("*.err")]
    assert sum("tls://127.0.0.1" in log for log in logs) == 2
    assert not list(tmp_path.glob(".dask-jobqueue*"))
    assert_same(odc.read_result("out"), expected)
