"""The options of the pair test."""

from typing import Annotated, Literal, TypedDict

from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.shared import SharedOptions
from ooc_diffcorr.options.types import GeneList, MatrixSource, PairList, Writable
from ooc_diffcorr.options.values import TransformName

PairNull = Literal["permutation", "normal"]
FdrPermutations = Annotated[
    int | None,
    Option(
        "Label permutations behind the pairs' FDR.",
        otherwise="as many as settle the answer, usually up to 2.5 / fdr",
        least=1,
    ),
]


class PairOptionsOfRun(TypedDict, total=False):
    """Those that `run` takes under the same names."""

    null: Annotated[
        PairNull | None,
        Option("The pairs' null; 'normal' is the paper's q-value.", otherwise="permutation"),
    ]
    fdr: Annotated[
        float,
        Option("False discovery rate at which findings are significant.", 0.05, above=0, most=1),
    ]
    top: Annotated[int, Option("List at least this many pairs.", 1000, least=1)]
    pair_permutations: Annotated[
        int, Option("Also give each top pair a p-value from this many permutations.", 0)
    ]


class PairOptions(PairOptionsOfRun, total=False):
    permutations: FdrPermutations
    genes: Annotated[
        GeneList | None, Option("Test only the pairs among these genes.", metavar="FILE")
    ]
    against: Annotated[
        GeneList | None,
        Option("Test `genes` against these genes instead, or 'all'.", metavar="FILE_OR_all"),
    ]
    pairs: Annotated[
        PairList | Writable | None,
        Option(
            "Test only these pairs, one a row; or replicate those of an earlier result.",
            metavar="FILE_OR_DIR",
        ),
    ]
    # Its values reach cache keys through the joined matrix.
    other: Annotated[
        MatrixSource | None,
        Option(
            "Test the pairs between the input and this second matrix, on the samples in both.",
            flag="--with",
            metavar="MATRIX",
            changes_numbers=False,
        ),
    ]
    other_transform: Annotated[
        TransformName | None,
        Option(
            "The `transform` of the second matrix.",
            otherwise="auto; none if the input's is",
            flag="--with-transform",
        ),
    ]
    modules: Annotated[bool, Option("Also find communities among the significant pairs.", False)]


class RankPairsOptions(PairOptions, SharedOptions, total=False):
    pass
