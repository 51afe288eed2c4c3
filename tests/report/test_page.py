"""What the report says, and where it may be written."""

import gzip
import re
import shutil
from base64 import b64decode
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest
from click.testing import CliRunner

import ooc_diffcorr as odc
from ooc_diffcorr.cli.main import main
from ooc_diffcorr.credentials import without_credentials
from ooc_diffcorr.report import scatter
from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.report.sections import section_of
from ooc_diffcorr.report.summary import summary_of
from tests.report.study import CLASSES, NAMES, study


def report(result):
    odc.write_report(result, "report.html")
    return Path("report.html").read_text(encoding="utf-8")


def words(page):
    text = re.sub("(?s)<(script|style).*?</\\1>|<[^>]+>", "", page)
    return " ".join(unescape(text).split())


def test_it_is_rebuilt_the_same_from_saved_results_whatever_the_users_style(saved):
    shutil.copytree(saved, "moved")
    Path("moved/report.html").unlink()
    with matplotlib.rc_context({"text.color": "white", "text.usetex": True}):
        before = dict(matplotlib.rcParams)
        done = CliRunner().invoke(main, ["report", "moved", "--xlsx", "--graphml"])
        assert dict(matplotlib.rcParams) == before
    assert done.exit_code == 0, done.output
    assert Path("moved/report.html").read_bytes() == (saved / "report.html").read_bytes()
    assert Path("moved/results.xlsx").exists() and Path("moved/network.graphml").exists()


def test_it_tells_the_findings_and_methods_but_names_no_sample(saved, run):
    page = (saved / "report.html").read_text(encoding="utf-8")
    for phrase in (
        f"{run.pairs.summary['n_significant']} gene pairs change their correlation",
        f"estimated from {run.pairs.summary['n_permutations']} permutations",
        "200 permutations of the labels",
        "Class-specific correlations of gene expressions",
        "A new gene selection procedure based on the covariance distance",
        f"ooc-diffcorr {odc.__version__}",
    ):
        assert phrase in words(page)
    packed = re.search('id="packed">([^<]+)', page)[1]
    assert "patient" not in page + gzip.decompress(b64decode(packed)).decode()
    assert "paper" not in words(page)


def test_the_methods_say_what_was_done_to_the_values_and_list_what_they_cite(saved, run):
    page = (saved / "report.html").read_text(encoding="utf-8")
    text, _, references = page.partition('id="methods-text">')[2].partition('<p class="hint ref')
    assert run.pairs.summary["preparation"]
    assert all(sentence in words(text) for sentence in run.pairs.summary["preparation"])
    cited = set(re.findall(r"(\w+) (?:et al\.|and \w+), (\d{4})\)", text))
    listed = set(re.findall(r'erence">(\w+) [^(]+\((\d{4})\)\..+?doi:10\.', references))
    assert cited == listed and len(cited) >= 5
    assert "--" not in text


def test_it_leads_with_doubts_and_then_with_the_coarsest_clear_finding(run):
    def order(n_genes):
        run.genes.summary["n_correlation_changes"] = n_genes
        both = Contents(pairs=run.pairs, genes=run.genes)
        return [entry.kind for entry in summary_of(both)]

    assert order(5) == ["genes", "pairs"]
    assert order(2) == ["pairs", "genes"]  # a PFER of 1 gives two genes in a quarter of all runs
    run.genes.summary["doubts"] = ["The classes differ in <batch>."]
    text = words(report(run.genes))
    assert text.index("The classes differ in <batch>.") < text.index("What was found")


def test_the_headline_separates_correlation_from_variance(run):
    table = run.genes.table
    table["significant"], table["change"] = table.index < 3, ""
    table.loc[:2, "change"] = ["variance", "correlation", "variance"]
    first, second, third = table["gene"][:3]
    headline = section_of("genes").headline(run.genes)
    assert f"One gene changes its correlations with the other genes: {second}." in headline
    assert f"own variance explains 2 more findings: {first} and {third}." in headline


def test_names_are_plain_text_in_the_figures(saved):
    images = re.findall('base64,([^"]+)', (saved / "report.html").read_text(encoding="utf-8"))
    texts = {text for i in images for text in ElementTree.fromstring(b64decode(i)).itertext()}
    assert {"<script>ale…/script>", *NAMES[1:], *CLASSES} <= texts


def test_with_nothing_significant_the_candidates_are_marked():
    values, samples = study(list("ABC"), planted=False)
    pairs = odc.rank_pairs(values, "class", samples=samples, method="spearman", top=30)
    page = report(pairs)
    assert "No pair is significant" in page and "Top candidates (not significant)" in page
    assert page.count('<tr class="candidate') == 30
    assert "Spearman's correlation" in words(page) and 'id="genes"' not in page


@pytest.mark.parametrize("kind", ["genes", "clustering", "enrichment"])
def test_a_single_result_has_a_report_of_its_own(saved, kind):
    assert CliRunner().invoke(main, ["report", str(saved / kind), "-o", "out"]).exit_code == 0
    sections = re.findall('<section id="([a-z]+)', Path("out/report.html").read_text("utf-8"))
    assert [name for name in sections if name != "lookup"] == ["summary", kind, "methods"]


def test_the_command_is_shown_as_text_and_without_credentials(run):
    run.genes.summary["command"] = (
        "ooc-diffcorr genes 'https://me:hunter2@host/x?sig=abc' --by '<u>'"
    )
    page = report(run.genes)
    assert "'https://***@host/x?***' --by '<u>'" in words(page)
    assert "hunter2" not in page and "sig=abc" not in page and "<u>" not in page


@pytest.mark.parametrize(
    "text",
    [
        "s3://key:SEC/RET@bucket/x",
        "--samples=ftp://me:SEC@RET@host/x",
        "https://me:SEC?RET@host/x",
        "https://host/x?to=a@b&token=SECRET",
        "zip://a.tsv::https://me:SECRET@host/a.zip",
        "https://host/x#SECRET",
    ],
)
def test_no_part_of_a_secret_survives(text):
    assert not re.search("SEC|RET", without_credentials(text))
    assert without_credentials("s3://bucket/x.tsv -o a@b") == "s3://bucket/x.tsv -o a@b"


def test_a_file_of_the_users_is_never_overwritten(run):
    Path("report.html").write_text("mine")
    with pytest.raises(odc.UserError, match="not written by"):
        odc.write_report(run.genes, "report.html")
    assert Path("report.html").read_text() == "mine"


def test_many_samples_are_thinned_and_tiny_values_keep_their_digits():
    values, samples = study(list("ABCD"), size=400)
    data = scatter.scatter_data(
        odc.rank_pairs(values * 1e-9, "class", samples=samples, null="normal")
    )
    assert data["thinned"] and {len(gene["steps"]) for gene in data["genes"]} == {1000}
    assert all(len(set(gene["steps"])) > 300 for gene in data["genes"])
