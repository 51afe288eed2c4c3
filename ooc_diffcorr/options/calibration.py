"""The options of the calibration study."""

from collections.abc import Sequence
from typing import Annotated, Literal

from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.shared import (
    GroupOption,
    SharedOptions,
)

MOST_GENES = 2000
TestName = Literal["pairs", "genes"]
ScenarioName = Literal["shuffled", "shifts", "variances", "flips"]


class StudyOptions(GroupOption, total=False):
    replicates: Annotated[int, Option("Shuffles for each scenario.", 100, least=1)]
    n_genes: Annotated[int, Option("Genes drawn for each shuffle.", 300, least=20, most=MOST_GENES)]
    tests: Annotated[
        TestName | Sequence[TestName] | None,
        Option("A test to study.", otherwise="both", repeatable=True, flag="--test"),
    ]
    scenarios: Annotated[
        ScenarioName | Sequence[ScenarioName] | None,
        Option("A scenario to study.", otherwise="all", repeatable=True, python_only=True),
    ]


class CalibrateOptions(StudyOptions, SharedOptions, total=False):
    pass
