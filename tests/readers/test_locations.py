"""Pipes, the web, odd names, Windows paths, and inputs that change while they are read."""

import gzip
import os
import threading
import traceback
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PureWindowsPath

import dask.array as da
import numpy as np
import pytest
from click.testing import CliRunner

import ooc_diffcorr as odc
from ooc_diffcorr import files
from ooc_diffcorr.cli.main import main
from ooc_diffcorr.matrix.store_writer import StoreWriter
from ooc_diffcorr.readers import formats

SIGNATURE = "sig=SEC%2FRET%3D"


class Handler(SimpleHTTPRequestHandler):
    """Like an object store: no listings, and under /signed only GET with the exact signature."""

    def send_head(self):
        self.server.requests.append(self.path)
        if self.path.startswith("/signed") and not self.path.endswith(f"?{SIGNATURE}"):
            return self.send_error(403)
        return self.send_error(403) if self.command == "HEAD" else super().send_head()

    def list_directory(self, path):
        self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture
def web(tmp_path):
    pytest.importorskip("aiohttp")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path))
    server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_signed_address_takes_one_request(web, frame, save, assert_holds):
    save(gzip.compress(frame.to_csv().encode()), "signed/m.csv.gz")
    save("sample,class\n" + "".join(f"{sample},a\n" for sample in frame), "signed/s.csv")
    matrix, sheet = (f"{web.url}/signed/{name}?{SIGNATURE}" for name in ("m.csv.gz", "s.csv"))
    assert_holds(odc.read(matrix, sheet), frame)
    assert len(web.requests) == 2


def test_a_store_needs_no_listing_and_no_ranges(web, frame, assert_holds, monkeypatch):
    monkeypatch.setattr("ooc_diffcorr.matrix.store_format._MAX_WIDTH", 2)
    monkeypatch.setattr("ooc_diffcorr.matrix.store_format._MAX_BAND", 2)
    odc.convert(frame, "open.v2")
    odc.convert(f"{web.url}/open.v2/", "signed/study.zarr")
    data = odc.read(f"{web.url}/signed/study.zarr?{SIGNATURE}")
    data.store.verify()
    assert_holds(data, frame)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("signed/m.csv", r"refused it \(403\)"),
        ("signed/study.zarr", r"refused it \(403\)"),
        ("absent.csv", "no file"),
        ("absent/matrix.mtx", "not found"),
        ("bad.csv", r"bad\.csv.*line 3"),
    ],
)
def test_web_errors_are_one_message_without_secrets(path, message, web, save):
    save("gene,a\ng,1\nh,x\n", "bad.csv")
    url = f"{web.url}/{path}?sig=SECRET".replace("//", "//me:SECRET@")
    with pytest.raises(odc.UserError, match=message) as caught:
        odc.read(url)
    assert "SECRET" not in "".join(traceback.format_exception(caught.value, limit=0))
    result = CliRunner().invoke(main, ["info", url])
    assert result.exit_code == 2 and "SECRET" not in result.output


def test_a_server_that_is_gone(web):
    web.shutdown()
    web.server_close()
    with pytest.raises(odc.UserError, match="connection failed"):
        odc.read(f"{web.url}/m.csv")


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_pipes(frame, assert_holds):
    ends = []
    for content in (frame.to_csv(), "".join(f"{sample},a\n" for sample in frame)):
        out, into = os.pipe()
        os.write(into, content.encode())
        os.close(into)
        ends.append(out)
    assert_holds(odc.read(*(f"/dev/fd/{end}" for end in ends)), frame)
    for end in ends:
        os.close(end)


def test_a_name_that_starts_with_a_tilde(frame, save, assert_holds, monkeypatch):
    save(frame.to_csv(), "~m.csv")
    save((frame + 1).to_csv(), "home/m.csv")
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    for name in ("~m.csv", "./~m.csv", Path("~m.csv")):
        assert_holds(odc.read(name), frame)
    assert_holds(odc.read("~/m.csv"), frame + 1)


def test_convert_into_the_current_folder(frame, assert_holds, monkeypatch):
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    for table in (frame + 1, frame):
        odc.convert(table, ".")
        assert_holds(odc.read("."), table)
    assert [path.name for path in Path("..").iterdir()] == ["empty"]


def test_windows_paths(monkeypatch):
    monkeypatch.setattr(files, "PurePath", PureWindowsPath)
    assert files.split(r"C:\data\my run\m.tsv") == ("C:/data/my run", "m.tsv")
    assert files.split(r"C:\m.tsv") == ("C:/", "m.tsv")
    assert files.split(r"\\host\share\m.tsv") == ("//host/share/", "m.tsv")
    assert files.join(r"C:\data", "values/c/0") == "C:/data/values/c/0"
    assert files.has_ending(r"C:\a.zip\M.XLSX", ".xlsx")
    hidden = PureWindowsPath(files.partial_name(r"C:\data\study.zarr"))
    assert hidden.parent == PureWindowsPath(r"C:\data")
    assert files.PARTIAL.fullmatch(hidden.name)["name"] == "study.zarr"


def test_addresses_are_split_and_joined_around_their_query():
    assert files.split("zip://a.tsv::s3://bucket/b.zip") == ("zip://::s3://bucket/b.zip", "a.tsv")
    assert files.join("zip://::b.zip", "a.tsv") == "zip://a.tsv::b.zip"
    assert files.split("simplecache::s3://bucket/a.tsv") == ("simplecache::s3://bucket", "a.tsv")
    assert files.split("s3://bucket/a/b?.tsv") == ("s3://bucket/a", "b?.tsv")
    assert files.split("https://host/a/b.tsv?k=x/y") == ("https://host/a?k=x/y", "b.tsv")
    assert files.join("https://host/a?k=x/y", "b.tsv") == "https://host/a/b.tsv?k=x/y"


@pytest.mark.parametrize("restored", [False, True])
def test_a_file_replaced_after_its_digest_spoils_nothing(
    restored, frame, save, assert_holds, monkeypatch
):
    open_table = formats._open_table

    def open_while_replaced(*arguments):
        Path(save((frame + 1).to_csv(), "new")).replace("m.csv")
        source = open_table(*arguments)
        if restored:
            Path(save(frame.to_csv(), "new")).replace("m.csv")
            os.utime("m.csv", (0, 0))
        return source

    with monkeypatch.context() as patch, pytest.raises(odc.UserError, match="changed while"):
        patch.setattr(formats, "_open_table", open_while_replaced)
        odc.read(save(frame.to_csv(), "m.csv"))
    assert_holds(odc.read(save(frame.to_csv(), "first.csv")), frame)


def test_a_lazy_array_rewritten_after_its_digest_spoils_nothing(monkeypatch):
    values, enter = np.zeros((3, 4)), StoreWriter.__enter__
    lazy = da.zeros((3, 4)).map_blocks(lambda _: values.copy())
    with monkeypatch.context() as patch, pytest.raises(odc.UserError, match="changed while"):
        patch.setattr(StoreWriter, "__enter__", lambda self: values.fill(1) or enter(self))
        odc.read(lazy)
    assert not odc.read(np.zeros((3, 4))).values(["0"]).any(axis=None)
