from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import ooc_diffcorr as odc
from ooc_diffcorr.cli.main import main


def test_conversions_are_keyed_by_content(frame, save):
    first = odc.read(save(frame.to_csv(), "a.csv"))
    chunk = Path(first.store.url, "values/c/0/0")
    written = chunk.stat().st_ino
    assert odc.read(save(frame.to_csv(), "b.csv")).store == first.store
    assert chunk.stat().st_ino == written
    assert odc.read(save((frame + 1).to_csv(), "a.csv")).store.digest != first.store.digest
    assert odc.read(frame).store.digest == first.store.digest


@pytest.mark.parametrize("part", ["values/c/0/0", "zarr.json", "labels/zarr.json"])
def test_a_damaged_conversion_is_rebuilt(part, frame, assert_holds):
    Path(odc.read(frame).store.url, part).write_bytes(b"lost")
    data = odc.read(frame)
    data.store.verify()
    assert_holds(data, frame)


def test_runs_converting_at_once_all_succeed(frame, save, assert_holds):
    name = save(frame.to_csv())
    with ThreadPoolExecutor(6) as pool:
        for data in pool.map(odc.read, [name] * 6):
            assert_holds(data, frame)
    assert not list(Path().rglob("*.partial"))


def test_a_store_keeps_its_samples_and_can_be_replaced(frame, save, assert_holds):
    sheet = pd.Series(["01", "b"], ["S4", "S3"])
    odc.convert(frame * 2, "out [1].zarr")
    odc.convert(frame, "out [1].zarr", sheet)
    with pytest.raises(odc.UserError, match="is empty"):
        odc.convert(save(""), "out [1].zarr")
    odc.convert("out [1].zarr", "out [1].zarr")
    data = odc.read("out [1].zarr")
    assert_holds(data, frame)
    assert data.samples["class"].dropna().to_dict() == {"S3": "b", "S4": "01"}
    assert sorted(path.name for path in Path().iterdir()) == ["matrix.txt", "out [1].zarr"]


@pytest.mark.parametrize("mine", ["out", "out/zarr.json", "store/notes.txt"])
def test_nothing_of_the_users_is_overwritten(mine, frame, save):
    odc.convert(frame, "store")
    with pytest.raises(odc.UserError, match="Choose another name"):
        odc.convert(frame, save("mine", mine).partition("/")[0])
    assert Path(mine).read_text() == "mine"


def test_commands(frame, save):
    save(frame.to_csv())
    save("sample,state\nS3,ill\nS4,ill\nS5,well\n", "sheet.csv")
    run = CliRunner().invoke
    assert run(main, "convert matrix.txt out.zarr --samples sheet.csv").exit_code == 0
    output = run(main, "info out.zarr --verify").output
    assert "6 genes x 5 samples" in output and "ill (2), well (1), 2 without a value" in output
    Path("out.zarr/values/c/0/0").unlink()
    result = run(main, "info out.zarr --verify")
    assert result.exit_code == 2 and "values/c/0/0 is missing" in result.output


@pytest.fixture
def bucket(monkeypatch):
    s3fs = pytest.importorskip("s3fs")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
    s3fs.S3FileSystem.clear_instance_cache()
    fs = s3fs.S3FileSystem(use_listings_cache=False)
    fs.mkdir("readers")
    yield fs
    s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


def test_inputs_caches_and_stores_on_s3(bucket, frame, assert_holds):
    bucket.pipe_file("readers/m.csv", frame.to_csv().encode())
    cached = odc.read("s3://readers/m.csv", cache="s3://readers/cache")
    bucket.rm_file(f"{cached.store.url}/values/c/0/0")
    assert_holds(odc.read("s3://readers/m.csv", cache="s3://readers/cache"), frame)
    odc.convert(frame * 2, "s3://readers/out.zarr")
    odc.convert(cached, "s3://readers/out.zarr")
    assert_holds(odc.read("s3://readers/out.zarr"), frame)
    with pytest.raises(odc.UserError, match="Choose another name"):
        odc.convert(frame, "s3://readers/m.csv")
    assert not list(Path().iterdir())
