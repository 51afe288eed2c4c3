"""The files in cluster_configs/, and files that must be refused."""

import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
import yaml
from dask.utils import parse_timedelta

import ooc_diffcorr as odc
from ooc_diffcorr.engine.backends import open_backend
from ooc_diffcorr.engine.cluster_file import read_cluster_file
from tests.disturbed import CONFIGS

DIRECTIVES = {
    "slurm": ["#SBATCH --cpus-per-task=8", "#SBATCH --mem=15G", "#SBATCH -t 01:00:00"],
    "pbs": ["#PBS -l select=1:ncpus=8:mem=15GB", "#PBS -l walltime=01:00:00"],
    "sge": ["#$ -pe smp 8", "#$ -l m_mem_free=2G", "#$ -l h_rt=01:00:00"],
    "lsf": ["#BSUB -n 8", '#BSUB -R "span[hosts=1]"', "#BSUB -W 01:00"],
}
LOCAL = "version: 1\nmodule: distributed\nclass: LocalCluster\n"
SLURM = "version: 1\nmodule: dask_jobqueue\nclass: SLURMCluster\n"


def needs_jobqueue():
    if not find_spec("dask_jobqueue"):  # importing it here would take Ctrl-C from pytest
        pytest.skip("needs the hpc extra")


def config(name):
    return read_cluster_file(str(CONFIGS / f"{name}.yaml"))


@pytest.mark.parametrize("name", DIRECTIVES)
def test_job_scripts(name, tmp_path):
    needs_jobqueue()
    from distributed.cli.dask_worker import main as worker_command

    file = config(name)
    kwargs = file.kwargs | {"shared_temp_directory": str(tmp_path)}
    kwargs["scheduler_options"] |= {"host": "127.0.0.1"}
    with file.cluster_class()(**kwargs) as cluster:
        lines = cluster.job_script().splitlines()
        assert cluster.scheduler_address.startswith("tls://")
        given = worker_command.make_context("worker", shlex.split(lines[-1])[3:]).params
        assert Path(given["tls_key"]).stat().st_mode & 0o077 == 0
    assert set(DIRECTIVES[name]) <= set(lines)
    assert parse_timedelta(given["lifetime"]) + parse_timedelta(given["lifetime_stagger"]) < 3500
    assert given["dashboard_address"].startswith("127.0.0.1:")
    assert given["nthreads"] == 8
    assert file.adapt["maximum"] > file.adapt["minimum"]


def test_workers_sets_the_size_or_the_ceiling():
    assert config("gateway").with_workers(5).adapt == {"minimum": 1, "maximum": 5}
    assert config("local").with_workers(5).kwargs["n_workers"] == 5


def test_the_local_file_listens_on_loopback_and_is_closed():
    me = psutil.Process()
    before = set(me.children(recursive=True))
    known = {one.laddr for one in me.net_connections()}
    with pytest.raises(KeyboardInterrupt), open_backend(CONFIGS / "local.yaml", 1, None, []) as own:
        assert own.budget.slots == 1
        started = [one for one in set(me.children()) - before if one.net_connections()]
        sockets = [one for process in (me, *started) for one in process.net_connections()]
        listening = {one.laddr for one in sockets if one.status == "LISTEN"} - known
        raise KeyboardInterrupt
    assert len(listening) >= 4  # scheduler, dashboard, nanny and worker
    assert {address.ip for address in listening} == {"127.0.0.1"}
    assert len(started) == 1
    assert not psutil.wait_procs(started, timeout=30)[1]


def test_a_queue_that_takes_no_jobs_is_an_error_at_once(tmp_path, monkeypatch):
    needs_jobqueue()
    content = yaml.safe_load((CONFIGS / "pbs.yaml").read_text())
    content["kwargs"] |= {"shared_temp_directory": ".", "scheduler_options": {"host": "127.0.0.1"}}
    Path("pbs.yaml").write_text(yaml.safe_dump(content))
    monkeypatch.setenv("PATH", str(tmp_path))  # so that no real queue is reached
    with pytest.raises(odc.UserError, match="qsub"), open_backend("pbs.yaml", None, None, []):
        pass


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 1\nmodule: os\nclass: mkdir\nargs: [ran]", "not one of the Dask cluster"),
        ("!!python/object/apply:os.mkdir [ran]", "not plain YAML"),
        (LOCAL + "kwargs: {preload: [ran.py]}", "cannot have 'preload'"),
        (LOCAL + "kwargs: {worker_class: os.mkdir}", "cannot have 'worker_class'"),
        (LOCAL + "kwargs: {interface: lo}", "cannot have 'interface'"),
        (LOCAL + "args: [name]", "by name"),
        (LOCAL + "scale: 2\nadapt: {maximum: 3}", "not both"),
        (LOCAL + "scale: many", "whole number"),
        (LOCAL + "adapt: {minimum: 4, maximum: 3}", "at least 4"),
        (LOCAL + "wait: 3 fortnights", "wait must be a time"),
        (LOCAL + "scael: 2", "cannot have 'scael'"),
        (SLURM + "kwargs: {scheduler_cls: os.mkdir}", "other code"),
        (SLURM + "kwargs: {scheduler_options: {preload: [ran.py]}}", "cannot have 'preload'"),
        (SLURM + "kwargs: {walltime: 4:00:00}", "in quotes"),
        (SLURM + "kwargs: {cores: 1, memory: 2GB}", "asks for no workers"),
        ("", "'name: value' lines"),
        (None, "neither a readable file"),
    ],
)
def test_bad_files_are_refused(text, message):
    if text is not None:
        Path("cluster.yaml").write_text(text)
    with (
        pytest.raises(odc.UserError, match=re.escape(message)),
        open_backend("cluster.yaml", None, None, []),
    ):
        pass
    assert not Path("ran").exists()


def test_an_open_dashboard_is_refused_for_a_local_cluster():
    Path("cluster.yaml").write_text(LOCAL + "kwargs: {dashboard_address: '0.0.0.0:8787'}")
    with pytest.raises(odc.UserError, match="listens on"):
        read_cluster_file("cluster.yaml")
