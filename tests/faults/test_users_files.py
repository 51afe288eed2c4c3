"""No file that the package did not write is overwritten or deleted."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.analysis import folder
from tests.disturbed import arguments, cli, contents, entries


@pytest.mark.parametrize("name", ["pairs.tsv", "summary.json"])
def test_a_strangers_file_is_refused_before_any_work(name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    refused = cli(*arguments("pairs"))
    assert refused.exit_code == 2
    assert f"out/{name} was not written by ooc-diffcorr" in refused.stderr
    assert contents("out") == {Path("out", name): b"mine"}
    assert not entries()


def test_an_edited_result_is_the_users(undisturbed):
    undisturbed["genes"].write("out")
    with Path("out/genes.tsv").open("a") as table:
        table.write("my remark\n")
    before = contents("out")
    with pytest.raises(odc.UserError, match="edited since"):
        undisturbed["genes"].write("out")
    assert contents("out") == before


def test_only_our_own_outdated_files_go():
    folder.write_files("out", {name: folder.text("old") for name in ("kept", "ours", "edited")})
    for name in ("edited", "theirs", ".kept.partial"):
        Path("out", name).write_text("mine")
    folder.write_files("out", {"kept": folder.text("new")}, ["ours", "edited", "theirs"])
    found = {path.name: text for path, text in contents("out").items()}
    del found[folder.LEDGER]
    assert found == {"kept": b"new"} | dict.fromkeys(["edited", "theirs", ".kept.partial"], b"mine")


def test_a_file_that_appears_while_we_write_is_kept():
    with pytest.raises(odc.UserError, match="not written by"):
        folder.write_files("out", {"table": lambda _: Path("out/table").write_text("mine")})
    assert contents("out") == {Path("out/table"): b"mine"}


def test_a_link_to_nowhere_is_kept():
    Path("out").mkdir()
    Path("out/table").symlink_to("unmounted")
    with pytest.raises(odc.UserError, match="not written by"):
        folder.write_files("out", {"table": folder.text("new")})
    assert Path("out/table").is_symlink()


def test_runs_that_write_at_once_do_not_mix_their_files():
    def write(number):
        folder.write_files("out", dict.fromkeys("abcdef", folder.text(str(number))))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(20)))
    assert len({Path("out", name).read_text() for name in "abcdef"}) == 1
