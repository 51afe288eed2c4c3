import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr import files
from ooc_diffcorr.engine import inventory
from ooc_diffcorr.engine.cache import Cache, content_key
from tests.disturbed import MATRIX, analyse, cli, contents, entries

ARRAYS = {"a": np.arange(6.0).reshape(2, 3).T, "b": np.array([True]), "c": np.empty((0, 2), "<i4")}
KEY = content_key("an entry")


def test_an_entry_comes_back_as_it_went_in():
    cache = Cache.at(None)
    cache.save("kind", KEY, ARRAYS)
    found = cache.load("kind", KEY)
    assert list(found) == list(ARRAYS)
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


def test_any_cut_or_flip_makes_an_entry_missing():
    cache = Cache.at(None)
    cache.save("kind", KEY, ARRAYS)
    path = Path(cache.locate("kind", KEY))
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in (
            whole[:at],
            whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :],
        ):
            path.write_bytes(damaged)
            assert cache.load("kind", KEY) is None


def test_an_entry_under_another_key_is_missing():
    cache, other = Cache.at(None), KEY[:-2] + "zz"
    cache.save("kind", KEY, ARRAYS)
    shutil.copy(cache.locate("kind", KEY), cache.locate("kind", other))
    assert cache.load("kind", other) is None


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_sees_nothing_of_a_cache_but_still_sees_the_users_files():
    subprocess.run(["git", "init", "-q"], check=True)
    odc.read(MATRIX)
    analyse("pairs", cache="named")
    Path("named/notes.txt").touch()
    listing = ["git", "ls-files", "--others", "--exclude-standard"]
    assert subprocess.check_output(listing, text=True).split() == ["named/notes.txt"]


def test_the_command_shows_every_kind_and_byte():
    assert "is empty" in cli("cache").stdout
    assert not Path(".ooc-diffcorr").exists()
    analyse("pairs"), analyse("genes")
    rows = dict(line.split()[:2] for line in cli("cache").stdout.splitlines()[2:])
    kinds = {path.parts[1] for path in entries()}
    assert rows == {kind: str(len(entries(kind))) for kind in kinds} | {
        "total": str(len(entries()))
    }
    on_disk = sum(len(v) for k, v in contents(".ooc-diffcorr").items() if k.name != ".gitignore")
    assert sum(entry.size for entry in inventory.entries(Cache.at(None))) == on_disk


def aged_entries():
    """Four entries of 1 MB, last used 0, 10, 20 and 30 days ago."""
    cache = Cache.at(None)
    paths = [Path(cache.locate("kind", content_key(days))) for days in range(0, 40, 10)]
    for days, path in zip(range(0, 40, 10), paths, strict=True):
        cache.save("kind", path.stem, {"values": np.zeros(10**6, np.uint8)})
        os.utime(path, (time.time() - days * 86400, time.time() - 99 * 86400))
    return paths


@pytest.mark.parametrize(
    ("flags", "kept"),
    [("--prune", 4), ("--older-than=15d", 2), ("--max-size=3.5MB", 3), ("--clear", 0)],
)
def test_pruning_takes_the_longest_unused(flags, kept):
    paths = aged_entries()
    assert f"Removed {4 - kept} " in cli("cache", flags).stdout
    assert [path for path in paths if path.exists()] == paths[:kept]


@pytest.mark.parametrize("flag", ["--older-than=30", "--older-than=-1d", "--max-size=5 buckets"])
def test_an_unclear_amount_removes_nothing(flag):
    paths = aged_entries()
    assert cli("cache", flag).exit_code == 2
    assert all(path.exists() for path in paths)


def test_clearing_a_folder_of_the_users_leaves_all_of_theirs():
    name = f"{KEY[:2]}/{KEY}"
    theirs = ["notes.txt", "stores/list.csv", f"data/{name}.parquet", f"data/{name}.zarr/zarr.json"]
    theirs += [f"prepared/{name}.txt", "prepared/00/chart.odc", f"elsewhere/deep/{name}.odc"]
    theirs += ["prepared/00/.draft.partial"]
    for path in theirs:
        files.write_bytes(files.absolute(f"project/{path}"), path.encode())
    Path("project/linked").symlink_to("elsewhere/deep")
    before = contents("project")
    analyse("pairs", cache="project"), analyse("genes", cache="project")
    (store,) = entries("stores", "project")
    (store / "README").write_bytes(b"mine")
    assert cli("cache", "--cache=project", "--clear").exit_code == 0
    assert contents("project") == before | {store / "README": b"mine"}


def test_what_a_live_run_is_writing_is_not_a_leftover():
    url = Cache.at(None).locate("kind", KEY)
    with files.atomic_writer(url) as stream:
        stream.write(b"half")
        cli("cache", "--clear")
    assert Path(url).read_bytes() == b"half"


def test_another_machines_unfinished_file_is_a_leftover_after_a_day():
    path = Path(f".ooc-diffcorr/kind/{KEY[:2]}/.{KEY}.odc.{'0' * 32}.partial")
    files.write_bytes(str(path.absolute()), b"half")
    cli("cache", "--prune")
    assert path.exists()
    os.utime(path, (time.time() - 2 * 86400,) * 2)
    cli("cache", "--prune")
    assert not path.exists()
