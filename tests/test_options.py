"""What follows from declaring each option once."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.analysis.context import open_analysis
from ooc_diffcorr.kinds import STEPS
from ooc_diffcorr.options.declaration import keywords_of
from ooc_diffcorr.options.pairs import RankPairsOptions
from ooc_diffcorr.options.run import RunOptions, StepName
from ooc_diffcorr.options.shared import SharedOptions
from ooc_diffcorr.options.values import MethodName
from ooc_diffcorr.stats.methods import METHODS
from ooc_diffcorr.workflow.requests import Request
from tests import plain
from tests.disturbed import ROOT, arguments, cli

GENES = ["g0", "g1", "g5", "g6", "g7"]
# Another value than the default, where the declaration does not suggest one.
OTHER = {
    "groups": ["B", "A"],
    "where": "batch=0",
    "other_transform": "log2",
    "covariates": "age",
    "strata": "batch",
    "unit": "couple",
    "genes": GENES,
    "sets": {"set": GENES},
    "against": GENES,
    "pairs": [("g0", "g5")],
    "true_clusters": dict(zip(GENES, "aabbb", strict=True)),
    "permutations": 77,
    "pfer": 0.3,
    "trim": 0.3,
    "top_pairs": 4,
    "k": 3,
    "transform": "log2",
    "score": "covariance",
}
# These need inputs of their own, and change the store or the labels, which every key holds.
OF_THE_STORE = {"bins", "layer", "orientation", "decimal"}


def other_value(keyword):
    default = keyword.option.default
    if keyword.name in OTHER:
        return OTHER[keyword.name]
    if keyword.choices:
        return [choice for choice in keyword.choices if choice != default][-1]
    if keyword.members[0] is bool:
        return not default
    if keyword.members[0] is float:
        return default / 2 or 0.01
    return (default or 20) + 1 if default != 0 else 1


def changes(*declarations):
    keywords = [one for options in declarations for one in keywords_of(options).values()]
    deciding = [one for one in keywords if one.option.changes_numbers]
    return [{one.name: other_value(one)} for one in deciding if one.name not in OF_THE_STORE]


@pytest.fixture
def study():
    matrix, sheet = plain.dataset(24, (16, 16))
    number = np.arange(32)
    sheet = sheet.assign(age=np.cos(number), batch=number % 2, couple=number // 2)
    return matrix.abs(), sheet


@pytest.mark.parametrize("kind", STEPS.values(), ids=STEPS)
def test_every_option_that_changes_numbers_changes_the_key(kind, study):
    class Both(kind.options, SharedOptions):
        pass

    def key(**given):
        request = Request.of(Both, "class", given | {"samples": study[1]})
        with open_analysis(study[0], request.options) as analysis:
            return request.settings(kind, analysis.options).key(analysis)

    usual = key()
    assert [change for change in changes(Both) if key(**change) == usual] == []
    assert key(workers=1, memory="2GB", cache="elsewhere", progress=False) == usual


@pytest.mark.filterwarnings("ignore::ooc_diffcorr.errors.DesignWarning")
def test_no_option_is_served_a_stale_table(study):
    def table(**options):
        return odc.rank_pairs(study[0], "class", samples=study[1], **options).top(999)

    table()
    for number, change in enumerate(changes(RankPairsOptions)):
        pd.testing.assert_frame_equal(table(**change), table(cache=str(number), **change))


def test_choices_are_those_of_the_records():
    assert set(METHODS) <= set(get_args(MethodName))
    assert set(get_args(StepName)) == set(STEPS)


@pytest.mark.parametrize(
    "name", ["rank_sets", "rank_pairs", "rank_genes", "compare_clusterings", "run"]
)
def test_help_names_every_keyword_with_its_default(name):
    function = getattr(odc, name)
    parameters = inspect.signature(function).parameters
    assert set(keywords_of(SharedOptions)) < set(parameters)
    assert re.findall(r"^    (\w+): ", function.__doc__, re.MULTILINE) == list(parameters)
    assert parameters["seed"].default == 0 and "Default: 0." in function.__doc__


def test_run_gives_each_step_its_own_keywords():
    given = {"fdr_permutations": 7, "gene_permutations": 8, "clustering_permutations": 9}
    request = Request.of(RunOptions, "class", given | {"clustering_genes": iter(GENES)})
    pairs, genes, clustering = (
        request.settings(STEPS[name], request.options) for name in ("pairs", "genes", "clustering")
    )
    assert [step.permutations for step in (pairs, genes, clustering)] == [7, 8, 9]
    assert (pairs.genes, genes.genes, clustering.genes) == (None, None, GENES)


@pytest.mark.parametrize(
    ("function", "keywords", "error", "message"),
    [
        (odc.rank_pairs, {"permutatons": 5}, TypeError, "Did you mean 'permutations'"),
        (odc.rank_genes, {"pfre": 5}, TypeError, "Did you mean 'pfer'"),
        (odc.run, {"permutations": 5}, TypeError, "'fdr_permutations' or 'gene_permutations'"),
        (odc.rank_pairs, {"method": "sperman"}, odc.UserError, "Did you mean 'spearman'"),
        (odc.rank_pairs, {"fdr": "high"}, odc.UserError, "`fdr` must be above 0"),
        (odc.run, {"gene_permutations": 0}, odc.UserError, "`gene_permutations` must"),
        (odc.run, {"clustering_genes": ["g0"]}, odc.UserError, "`clustering_genes` names 1 "),
    ],
)
def test_errors_name_keywords_and_the_nearest(function, keywords, error, message, study):
    with pytest.raises(error, match=message) as raised:
        function(study[0], "class", samples=study[1], **keywords)
    assert "--" not in str(raised.value)


def test_the_command_line_names_flags():
    said = cli(*arguments("pairs", "--group=A", "--group=A")).output
    assert "--group names 'A' twice" in said
    assert "Use --memory " in cli(*arguments("pairs", "--memory=10MB")).output


def test_a_type_checker_sees_the_keywords():
    right = [
        "odc.rank_pairs('m.tsv', 'class', fdr=0.1, method='bicor').hubs()",
        "odc.run('m.tsv', 'class', gene_permutations=5, dry_run=True).steps",
        "odc.pl.network(odc.read_result('out'))",
    ]
    wrong = [
        "odc.no_such_name",
        "odc.rank_pairs('m.tsv', 'class', fdr='high')",
        "odc.rank_pairs('m.tsv', 'class', permutatons=5)",
        "odc.rank_genes('m.tsv', 'class', method='kendall')",
        "odc.rank_genes('m.tsv', 'class').hubs()",
    ]
    script = Path("script.py").absolute()
    script.write_text("\n".join(["import ooc_diffcorr as odc", *right, *wrong]))
    said = subprocess.run(
        [sys.executable, "-m", "mypy", script],
        cwd=ROOT,
        env=os.environ | {"MYPYPATH": str(ROOT)},
        capture_output=True,
        text=True,
    ).stdout
    lines = {int(number) for number in re.findall(r"script.py:(\d+): error", said)}
    assert lines == set(range(2 + len(right), 2 + len(right) + len(wrong))), said
