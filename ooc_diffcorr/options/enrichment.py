"""The options of the enrichment test."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from ooc_diffcorr.options.declaration import Option

QueryName = Literal["genes", "hubs", "modules"]


class EnrichOptions(TypedDict, total=False):
    of: Annotated[
        QueryName | Sequence[QueryName] | None,
        Option(
            "Which genes to test: the significant ones, the hubs, or each module on its own.",
            otherwise="genes and hubs, as far as the result has them",
            repeatable=True,
        ),
    ]
    fdr: Annotated[
        float, Option("False discovery rate at which sets are significant.", 0.05, above=0, most=1)
    ]
    min_size: Annotated[int, Option("Leave out sets with fewer tested genes.", 3, least=1)]
    max_size: Annotated[int | None, Option("Leave out sets with more tested genes.", least=1)]
