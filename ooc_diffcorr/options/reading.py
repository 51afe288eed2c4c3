"""The options that say how an input is read."""

from collections.abc import Iterable
from typing import Annotated, Literal, TypedDict

from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.types import SheetSource


class ReadOptions(TypedDict, total=False):
    layer: Annotated[
        str | None,
        Option(
            "AnnData layer to read instead of X ('raw' for raw.X), or sheet of a workbook.",
            metavar="NAME",
        ),
    ]
    orientation: Annotated[
        Literal["genes-in-rows", "samples-in-rows"] | None,
        Option("Which way the input lies.", otherwise="found by matching sample ids"),
    ]
    duplicates: Annotated[
        Literal["keep", "mean", "sum", "max-mean"],
        Option("Repeated gene ids: keep each row under a distinct id, or collapse them.", "keep"),
    ]
    decimal: Annotated[
        Literal[".", ","] | None,
        Option("Decimal mark of a text file.", otherwise="found from the numbers"),
    ]
    gene_ids: Annotated[
        Iterable[str | int] | None,
        Option("The ids of a bare array's genes.", python_only=True, changes_numbers=False),
    ]
    sample_ids: Annotated[
        Iterable[str | int] | None,
        Option("The ids of a bare array's samples.", python_only=True, changes_numbers=False),
    ]


class SheetOption(TypedDict, total=False):
    # What the sheet decides reaches cache keys through the design.
    samples: Annotated[
        SheetSource | None,
        Option(
            "Sample sheet (CSV, TSV, xlsx or CLS), if the input carries no sample table.",
            metavar="FILE",
            changes_numbers=False,
        ),
    ]


class InputOptions(SheetOption, ReadOptions, total=False):
    pass
