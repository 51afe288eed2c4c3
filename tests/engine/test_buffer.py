"""The buffer before an object store, here fsspec's in memory."""

import random
import threading
import uuid
from contextlib import closing

import pytest

from ooc_diffcorr import files
from ooc_diffcorr.engine import buffer as module
from ooc_diffcorr.engine.buffer import Buffer, read_file


@pytest.fixture
def urls():
    return [f"memory://{uuid.uuid4().hex}" for _ in range(12)]


@pytest.fixture
def buffer(monkeypatch):
    monkeypatch.setattr(module, "_KEPT_BYTES", 20_000)
    monkeypatch.setattr(module, "_MOVING_BYTES", 12_000)
    with closing(Buffer()) as small:
        yield small


@pytest.mark.parametrize("seed", range(5))
def test_it_behaves_like_a_dict_within_its_memory(buffer, urls, seed):
    rng, expected = random.Random(seed), {}
    for _ in range(400):
        url = rng.choice(urls)
        action = rng.choice(["write", "write", "remove", "read", "read all"])
        if action in ("write", "remove"):
            size = rng.choice([0, 10, 5000, 30_000])
            expected[url] = rng.randbytes(size) if action == "write" else None
            buffer.write(url, expected[url])
        elif action == "read":
            assert buffer.read(url) == expected.get(url)
            assert buffer.has(url) == (expected.get(url) is not None)
        else:
            assert list(buffer.read_all(urls)) == [expected.get(url) for url in urls]
        assert sum(map(len, buffer._kept.values())) <= 20_000
        assert sum(len(change.content or b"") for change in buffer._unsent.values()) <= 12_000
    buffer.flush()
    assert [read_file(url) for url in urls] == [expected.get(url) for url in urls]


def test_a_write_returns_before_the_store_answers(buffer, urls, monkeypatch):
    answer, write = threading.Event(), files.write_bytes
    monkeypatch.setattr(files, "write_bytes", lambda *given: answer.wait(60) and write(*given))
    buffer.write(urls[0], b"first")
    buffer.write(urls[0], b"second")
    assert (read_file(urls[0]), buffer.read(urls[0])) == (None, b"second")
    answer.set()
    assert buffer.flush() == {urls[0]}
    assert read_file(urls[0]) == b"second"


def test_reads_after_the_first_are_made_together(buffer, urls, monkeypatch):
    together = threading.Barrier(4)

    def read(url):
        if url != urls[0]:
            together.wait(60)
        return url.encode()

    monkeypatch.setattr(module, "read_file", read)
    assert list(buffer.read_all(urls[:5])) == [url.encode() for url in urls[:5]]
