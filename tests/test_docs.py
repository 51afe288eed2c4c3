"""The manual's commands and examples run, its links lead somewhere, and it names every flag."""

import re
import shlex
from pathlib import Path

import click
import numpy as np
import pytest

from ooc_diffcorr.cli.main import main
from tests import plain
from tests.disturbed import ROOT, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(block):
    lines = re.findall(r"^ooc-diffcorr (.*)", block.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def parse(command, words):
    with command.make_context("ooc-diffcorr", list(words)) as context:
        if isinstance(command, click.Group) and words[0] in command.list_commands(context):
            parse(command.get_command(context, words[0]), words[1:])


@pytest.fixture
def files():
    """The files that the examples name."""
    matrix, sheet = plain.dataset(n_genes=40, sizes=(24, 24))
    matrix.index = ["CD38", "IRF4", "PRDM1", *matrix.index[3:]]
    matrix.to_csv("expr.tsv", sep="\t", index_label="gene")
    sheet["subtype"] = sheet.pop("class").map({"A": "GCB", "B": "ABC"})
    sheet = sheet.assign(age=np.arange(48) % 13 + 40, batch=np.arange(48) % 2)
    sheet["tissue"] = np.tile(["node", "node", "blood", "blood"], 12)
    plain.dataset(6, (24, 24), seed=1)[0].to_csv("mirna.tsv", sep="\t", index_label="gene")
    Path("symbols.tsv").write_text("g3\tBCL6\ng4\tMYC\n")
    sheet.to_csv("samples.tsv", sep="\t", index_label="sample")
    Path("pathway.txt").write_text("\n".join(matrix.index[:12]))
    Path("factors.txt").write_text("IRF4\nPRDM1\n")
    Path("interactions.tsv").write_text("CD38\tg9\nIRF4\tg20\n")
    Path("pathways.gmt").write_text("\t".join(["B cells", "", *matrix.index[:8]]) + "\n")


@each_page
def test_examples_run(page, files):
    names = {}
    for language, block in blocks(page):
        assert language in ("sh", "python", "console", "text", "r", "snakemake")
        if language == "python":
            exec(block, names)
        for words in commands(block):
            if language == "sh":
                outcome = cli(*words)
                assert outcome.exit_code == 0, outcome.output
            else:
                parse(main, words)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["guide.md", "single-cell.md"])
def test_the_studies_print_what_their_pages_quote(name, shared):
    for file in [*(shared / "data").glob("*.*"), *(shared / "data/formats").glob("*.*")]:
        Path(file.name).symlink_to(file)
    printed = ""
    for language, block in blocks(ROOT / "docs" / name):
        if language == "console":
            printed = "".join(cli(*words).output for words in commands(block))
        elif language == "text":
            assert [line for line in block.splitlines() if line not in printed] == []


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_every_flag_is_described():
    manual = "".join(page.read_text() for page in PAGES)
    named = set(re.findall(r"--[a-z][a-z-]*", manual))
    found = [main.get_command(None, name) for name in main.list_commands(None)]
    for command in [*found, main.get_command(None, "reproduce").commands["calibration"]]:
        flags = [flag for flag in command.params if isinstance(flag, click.Option)]
        assert [f.opts for f in flags if not named & {*f.opts, *f.secondary_opts}] == []
