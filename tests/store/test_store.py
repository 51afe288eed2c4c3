import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import zarr
from scipy import sparse

from ooc_diffcorr.errors import DamagedStoreError, UserError
from ooc_diffcorr.matrix import store_format, store_writer
from ooc_diffcorr.matrix.store import Store
from ooc_diffcorr.matrix.store_writer import StoreWriter


def written(values, name="store", piece=100):
    with StoreWriter(str(Path(name).absolute())) as writer:
        pieces = (values[at : at + piece] for at in range(0, len(values), piece))
        writer.write_genes(pieces, values.shape[1], values.dtype)
        return writer.finish({})


def random_values(shape, seed=0, gaps=0.05):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(shape) < gaps, np.nan, rng.normal(size=shape))


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(store_format, "_MAX_BAND", 8)
    monkeypatch.setattr(store_format, "_MAX_WIDTH", 10)
    monkeypatch.setattr(store_writer, "PIECE_BYTES", 1500)


@pytest.mark.parametrize("seed", range(12))
def test_any_selection_equals_numpy(seed, small_chunks):
    rng = np.random.default_rng(seed)
    values = random_values(rng.integers(1, 40, 2), seed).astype(rng.choice(["f4", "f8"]))
    store = written(values, piece=int(rng.integers(1, 20)))
    genes = np.flatnonzero(rng.random(len(values)) < 0.6)
    samples = rng.integers(0, values.shape[1], rng.integers(0, 30))
    np.testing.assert_array_equal(store.read(genes), values[genes], strict=True)
    np.testing.assert_array_equal(store.read(genes, samples), values[np.ix_(genes, samples)])
    np.testing.assert_allclose(store.library_sizes(), np.nansum(values.astype(float), axis=0))
    assert (store.n_missing, store.minimum) == (np.isnan(values).sum(), np.nanmin(values))
    assert Store.open(store.url) == store == pickle.loads(pickle.dumps(store))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("rate", [0.2, 9])
def test_sample_pieces_give_the_store_that_gene_pieces_give(form, rate, small_chunks):
    values = np.random.default_rng(0).poisson(rate, (37, 25)).astype(float)
    with StoreWriter(str(Path("cells").absolute())) as writer:
        writer.write_samples(form(values.T), float, sparse=form is not np.asarray)
        store = writer.finish({})
    assert store.band_digests == written(values).band_digests
    assert store.is_counts and store.compressed == (rate < 1)
    group = zarr.open_group(store.url, mode="r")
    np.testing.assert_array_equal(group["values"][:], values)
    np.testing.assert_array_equal(group["library_sizes"][:], values.sum(axis=0))
    assert group["checksums"][:].shape == (5, 3)


@pytest.mark.parametrize(
    ("n_samples", "size"), [(1, 512), (7812, 512), (7813, 256), (100_000, 32), (5_000_000, 1)]
)
def test_band_size(n_samples, size):
    assert store_format.band_size(n_samples) == size


def test_digests_follow_the_values_band_by_band(small_chunks):
    values = random_values((20, 5))
    first = written(values, "a")
    assert written(np.where(np.isnan(values), -np.nan, values), "b").digest == first.digest
    longer = written(np.vstack([values, np.full(5, np.nan)]), "c")
    assert longer.band_digests[:2] == first.band_digests[:2]
    assert longer.band_digests[2] != first.band_digests[2]


@pytest.mark.parametrize(
    ("last", "is_counts"), [(3, True), (np.nan, True), (0.5, False), (-1, False)]
)
def test_one_value_decides_whether_these_are_counts(last, is_counts, small_chunks):
    values = np.ones((20, 15))
    values[-1, -1] = last
    assert written(values).is_counts is is_counts


def flip(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 4
    path.write_bytes(content)


DAMAGE = {
    "missing": Path.unlink,
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "flipped": lambda path: flip(path, 20),
    "swapped": lambda path: path.write_bytes((path.parents[1] / "0/0").read_bytes()),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(("n_samples", "zeros"), [(6, 0), (25, 0), (25, 0.9)])
def test_a_damaged_chunk_is_named_and_the_others_still_read(damage, n_samples, zeros, small_chunks):
    values = np.random.default_rng(0).random((20, n_samples))
    values[values < zeros] = 0
    store = written(values)
    DAMAGE[damage](Path(store.url, "values/c/1/0"))
    for action in (store.verify, lambda: store.read(np.array([9]))):
        with pytest.raises(DamagedStoreError, match="values/c/1/0"):
            action()
    np.testing.assert_array_equal(store.read(np.array([0, 19])), values[[0, 19]])
    if n_samples > 10:
        assert store.read(np.array([9]), np.array([24])) == values[9, 24]


@pytest.mark.parametrize("name", ["checksums/c.0.0", "library_sizes/c.0", "labels/zarr.json"])
def test_side_files_are_checked(name):
    store = written(random_values((5, 5)))
    flip(Path(store.url, name), 3)
    with pytest.raises(DamagedStoreError, match=name):
        store.verify()


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 2}, "Upgrade"), ({"n_genes": 4}, "checksum")]
)
def test_a_newer_or_altered_record_is_refused(change, message):
    path = Path(written(random_values((5, 5))).url, "zarr.json")
    document = json.loads(path.read_text())
    document["attributes"]["ooc_diffcorr"].update(change)
    path.write_text(json.dumps(document))
    with pytest.raises(UserError, match=message):
        Store.open("store")


def test_a_failed_write_leaves_nothing(small_chunks):
    values = np.ones((30, 3))
    values[25, 1] = -np.inf
    with pytest.raises(UserError, match="row 26, column 2 is infinite"):
        written(values)
    assert not list(Path().iterdir())


def test_workers_import_neither_pandas_nor_zarr():
    code = "import sys, ooc_diffcorr.matrix.store; assert not {'pandas', 'zarr'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_store_opens_inside_an_archive():
    values = random_values((5, 5))
    archive = shutil.make_archive("packed", "zip", ".", Path(written(values).url).name)
    store = Store.open(f"zip://store::{archive}")
    store.verify()
    np.testing.assert_array_equal(store.read(np.arange(5)), values)
