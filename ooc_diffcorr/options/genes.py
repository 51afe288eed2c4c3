"""The options of the gene test."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.shared import SharedOptions
from ooc_diffcorr.options.types import GeneList

ScoreName = Literal["distance", "correlation", "covariance"]
GenePermutations = Annotated[
    int | None,
    Option(
        "Label permutations of the gene test.",
        otherwise="10 x genes / pfer, at least 10,000",
        least=1,
    ),
]


class GeneOptionsOfRun(TypedDict, total=False):
    """Those that `run` takes under the same names."""

    score: Annotated[
        ScoreName | None,
        Option(
            "The association between two genes.",
            otherwise="distance; correlation with Spearman or bicor",
        ),
    ]
    trim: Annotated[
        float | None,
        Option(
            "Share of each gene's most changed partners to ignore.",
            otherwise="0.5 for distance, else 0",
            most=1,
        ),
    ]
    partners: Annotated[
        str | int | None,
        Option(
            "How many random genes each gene is compared with, or all.",
            otherwise="1024; all with `method='pearson'` or a `trim` under 0.25",
            metavar="N|all",
        ),
    ]
    pfer: Annotated[
        float | None,
        Option(
            "Expected number of false genes that is tolerated.",
            otherwise="1, at most genes / 20",
            above=0,
        ),
    ]
    early_stop: Annotated[bool, Option("Stop permuting a gene once its answer is settled.", True)]
    subgroups: Annotated[
        int, Option("Number of vectors that each class gives.", 1, least=1, most=50)
    ]
    trim_curve: Annotated[
        bool | Sequence[int],
        Option(
            "Also count the significant genes at 20 trims. In Python, also a list of the numbers "
            "of partners to trim.",
            False,
        ),
    ]


class GeneOptions(GeneOptionsOfRun, total=False):
    permutations: GenePermutations
    genes: Annotated[
        GeneList | None, Option("Test only these genes, against the same partners.", metavar="FILE")
    ]


class RankGenesOptions(GeneOptions, SharedOptions, total=False):
    pass
