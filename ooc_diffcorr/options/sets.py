"""The options of the set test."""

from typing import Annotated, TypedDict

from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.shared import SharedOptions
from ooc_diffcorr.options.types import GeneSets

SetPermutations = Annotated[
    int | None,
    Option(
        "Most label permutations of the set test.",
        otherwise="2 x sets / fdr, at least 5,000",
        least=1,
    ),
]


class SetOptionsOfRun(TypedDict, total=False):
    """Those that `run` takes under the same names."""

    sets: Annotated[
        GeneSets | None,
        Option(
            "Test the gene sets of this GMT file.",
            otherwise="co-expression modules, found in the data",
            repeatable=True,
            metavar="FILE",
        ),
    ]


class SetOptionsWithoutSets(TypedDict, total=False):
    fdr: Annotated[
        float, Option("False discovery rate at which sets are significant.", 0.05, above=0, most=1)
    ]
    permutations: SetPermutations
    min_size: Annotated[int, Option("Leave out sets with fewer tested genes.", 5, least=2)]
    max_size: Annotated[
        int | None,
        Option(
            "Leave out sets with more tested genes. A module keeps its most central ones.",
            otherwise="500; 50 for modules",
            least=2,
        ),
    ]
    n_modules: Annotated[
        int | None,
        Option(
            "Without `sets`, look for this many modules.",
            otherwise="genes / 25, at most 40",
            least=1,
            most=500,
        ),
    ]


class SetOptions(SetOptionsOfRun, SetOptionsWithoutSets, total=False):
    pass


class RankSetsKeywords(SetOptionsWithoutSets, SharedOptions, total=False):
    """`rank_sets` also takes `sets` by position."""


class RankSetsOptions(SetOptions, SharedOptions, total=False):
    pass
