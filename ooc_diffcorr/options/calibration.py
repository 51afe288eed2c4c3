"""The options of the calibration study."""

from collections.abc import Sequence
from typing import Annotated, Literal

from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.shared import (
    GroupOption,
    SharedOptions,
)

MOST_GENES = 2000
TestName = Literal["pairs", "genes", "sets"]
FormName = Literal["default", "published"]
ScenarioName = Literal[
    "shuffled",
    "shifts",
    "variances",
    "flips",
    "decoupled",
    "factor",
    "wild-sample",
    "zeros-for-gaps",
    "donors",
    "depth",
    "levels",
    "fractional-counts",
    "log-counts",
    "dominant-gene",
    "normalised-depth",
    "normalised-decoupled",
]


class StudyOptions(GroupOption, total=False):
    replicates: Annotated[int, Option("Shuffles for each scenario.", 100, least=1)]
    n_genes: Annotated[int, Option("Genes drawn for each shuffle.", 300, least=20, most=MOST_GENES)]
    tests: Annotated[
        TestName | Sequence[TestName] | None,
        Option("A test to study.", otherwise="pairs and genes", repeatable=True, flag="--test"),
    ]
    scenarios: Annotated[
        ScenarioName | Sequence[ScenarioName] | None,
        Option(
            "A scenario to study.",
            otherwise="all that suit the matrix",
            repeatable=True,
            python_only=True,
        ),
    ]
    forms: Annotated[
        FormName | Sequence[FormName] | None,
        Option(
            "A form of the tests to study.", otherwise="both", repeatable=True, python_only=True
        ),
    ]


class CalibrateOptions(StudyOptions, SharedOptions, total=False):
    pass
