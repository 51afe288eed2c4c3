"""Damaged caches and stores, full disks and shared caches."""

import resource
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.engine.cache import Cache
from tests.disturbed import (
    MATRIX,
    analyse,
    arguments,
    assert_same,
    cli,
    command,
    contents,
    entries,
    leftovers,
)


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 4
    path.write_bytes(content)


DAMAGE = pytest.mark.parametrize("damage", [truncate, flip, Path.unlink])


@DAMAGE
@pytest.mark.parametrize("kind", ["pairs", "genes"])
def test_each_kind_of_entry_is_made_again(kind, damage):
    gappy = MATRIX.mask(MATRIX > 10)
    keywords = {"impute": "knn", "components": 1} | ({"block_size": 24} if kind == "pairs" else {})
    expected = analyse(kind, gappy, cache="clean", **keywords)
    kinds = {path.parts[1] for path in entries(cache="clean")}
    assert kinds >= {"stores", "imputed", "components", "prepared", f"{kind}-permuted"}
    for name in sorted(kinds):
        shutil.copytree("clean", name)
        for path in contents(f"{name}/{name}"):
            damage(path)
        if name != "pairs-tables":  # a finished table would hide the blocks behind it
            shutil.rmtree(f"{name}/pairs-tables", ignore_errors=True)
        assert_same(analyse(kind, gappy, cache=name, **keywords), expected)


@DAMAGE
def test_one_file_of_a_table_or_of_a_cached_store(undisturbed, damage):
    analyse("pairs")
    for pattern in ("pairs-tables/*/*.parquet", "stores/*/*/values/c/0/0"):
        (path,) = Path(".ooc-diffcorr").glob(pattern)
        whole = path.read_bytes()
        damage(path)
        assert_same(analyse("pairs"), undisturbed["pairs"])
        assert path.read_bytes() == whole


@DAMAGE
@pytest.mark.parametrize("kind", ["pairs", "genes"])
def test_entries_damaged_as_soon_as_they_are_written(kind, damage, monkeypatch):
    """This reaches what lives only within a run, such as the sorted parts of the table."""
    keywords = {"block_size": 24} if kind == "pairs" else {}
    expected, save = analyse(kind, cache="clean", workers=1, **keywords), Cache.save

    def save_badly(cache, kind, key, arrays):
        save(cache, kind, key, arrays)
        damage(Path(cache.locate(kind, key)))

    monkeypatch.setattr(Cache, "save", save_badly)
    assert_same(analyse(kind, workers=1, **keywords), expected)


@DAMAGE
def test_a_damaged_chunk_of_the_users_store_is_named(undisturbed, damage):
    odc.convert(MATRIX, "data.zarr")
    undisturbed["pairs"].write("out")
    before = contents("out")
    damage(Path("data.zarr/values/c/0/0"))
    kind, _, *rest = arguments("pairs")
    refused = cli(kind, "data.zarr", *rest)
    assert refused.exit_code == 2
    assert "data.zarr is damaged: values/c/0/0" in refused.stderr
    assert contents("out") == before


@contextmanager
def no_file_over(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("lost", ["stores", "prepared", "pairs-observed", "pairs-tables", None])
def test_a_full_disk_at_each_stage(undisturbed, lost):
    words = arguments("pairs")
    cli(*words)
    cli(*words, "--seed=1")
    before = contents("out")
    if lost:
        shutil.rmtree(f".ooc-diffcorr/{lost}")
    with no_file_over(1000):
        refused = cli(*words)
    assert refused.exit_code == 2
    assert "disk is full" in refused.stderr
    assert contents("out") == before
    assert not leftovers()
    assert cli(*words).exit_code == 0
    assert_same(odc.read_result("out"), undisturbed["pairs"])


def test_two_processes_share_a_cache_and_an_output_folder(undisturbed):
    # Each waits for the other with its libraries loaded, so that the two really overlap.
    together = (
        "import os, time, pathlib, ooc_diffcorr.pairs.entry\n"
        "pathlib.Path(f'ready-{os.getpid()}').touch()\n"
        "while len(list(pathlib.Path().glob('ready-*'))) < 2: time.sleep(0.001)"
    )
    words = arguments("pairs")
    with command(*words, prelude=together) as one, command(*words, prelude=together) as other:
        for child in (one, other):
            errors = child.communicate(timeout=120)[1]
            assert child.returncode == 0, errors
    assert_same(odc.read_result("out"), undisturbed["pairs"])
    assert analyse("pairs").summary["blocks_computed"] == 0
    assert not leftovers()


@pytest.mark.parametrize("kind", ["pairs", "genes"])
def test_runs_with_different_settings_share_a_cache(kind):
    counts = (130, 600, 470)
    keywords = {"block_size": 16} if kind == "pairs" else {}
    with ThreadPoolExecutor(len(counts)) as pool:
        found = list(pool.map(lambda n: analyse(kind, permutations=n, **keywords), counts))
    for count, result in zip(counts, found, strict=True):
        alone = analyse(kind, permutations=count, cache=f"own-{count}", **keywords)
        assert_same(result, alone)
