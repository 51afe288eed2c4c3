"""The options that say what is done to the values."""

from typing import Annotated, Literal, TypedDict

from ooc_diffcorr.options.declaration import Option

TransformName = Literal[
    "auto", "counts", "intensities", "proportions", "log", "none", "log2", "log-cpm"
]
MethodName = Literal["robust", "pearson", "spearman", "bicor"]
Centring = Literal["auto", "mean"]


class TransformOption(TypedDict, total=False):
    transform: Annotated[
        TransformName,
        Option(
            "What the values are; 'auto' recognises it. The last three correct nothing.", "auto"
        ),
    ]


class ValueOptions(TransformOption, total=False):
    min_cpm: Annotated[
        float, Option("For counts, the level at which a gene is expressed; 0 keeps all.", 1.0)
    ]
    min_variance: Annotated[
        float, Option("Leave out genes with less variance, after the transform.", 0.0)
    ]
    max_missing: Annotated[
        float, Option("Leave out genes with a larger share of gaps.", 1.0, most=1)
    ]
    impute: Annotated[Literal["knn"] | None, Option("Fill gaps from the 10 nearest genes.")]
    method: Annotated[
        MethodName | None,
        Option("The kind of correlation.", otherwise="robust; pearson in the papers' form"),
    ]


class FormOptions(TypedDict, total=False):
    center: Annotated[
        Centring | None, Option("How classes are aligned before permuting.", otherwise="auto")
    ]
    as_published: Annotated[bool, Option("Use the papers' own form of every test.", False)]
