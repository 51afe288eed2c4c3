"""The results that one report or workbook shows."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.kinds import KINDS

if TYPE_CHECKING:
    from ooc_diffcorr.clustering.result import ClusteringResult
    from ooc_diffcorr.enrichment.result import EnrichmentResult
    from ooc_diffcorr.genes.result import GeneResult
    from ooc_diffcorr.pairs.result import PairResult
    from ooc_diffcorr.sets.result import SetResult

R = TypeVar("R", bound=Result)


@dataclass(eq=False, repr=False)
class Contents:
    pairs: "PairResult | None" = None
    genes: "GeneResult | None" = None
    clustering: "ClusteringResult | None" = None
    enrichment: "EnrichmentResult | None" = None
    notes: list[str] = field(default_factory=list)  # such as why a step was skipped
    sets: "SetResult | None" = None

    @staticmethod
    def of(result: "Results") -> "Contents":
        """The contents of a run, or of a single result."""
        if isinstance(result, Contents):
            return result
        if not isinstance(result, Result):
            raise UserError(
                f"A result is needed, not a {type(result).__name__}. Pass what an analysis "
                "returned, or open a folder with `read_result`."
            )
        single: dict[str, Any] = {result.kind: result}
        return Contents(**single)

    @property
    def parts(self) -> dict[str, Result]:
        """The results that are there, by kind."""
        return {kind: part for kind in KINDS if (part := getattr(self, kind)) is not None}

    def doubts(self) -> list[str]:
        """Reasons to distrust the findings, each said once."""
        return list(dict.fromkeys(doubt for part in self.parts.values() for doubt in part.doubts))

    def remarks(self) -> list[str]:
        """What was left out or changed on the way, each said once."""
        noted = [note for part in self.parts.values() for note in part.summary["notes"]]
        return list(dict.fromkeys([*noted, *self.notes]))


# What the report, the exports and the plots take: one result, or a run.
Results: TypeAlias = Result | Contents


def part(result: Results, wanted: type[R]) -> R:
    """The result of this class, which may be inside a run."""
    found = Contents.of(result).parts.get(wanted.kind)
    if not isinstance(found, wanted):
        raise UserError(
            f"This needs a {wanted.kind} result, or a run that has one, and there is none."
        )
    return found
