"""The shared options of one analysis, once checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ooc_diffcorr.analysis.values import ValueSettings
from ooc_diffcorr.matrix.selection import read_conditions
from ooc_diffcorr.options.checks import checked, only
from ooc_diffcorr.options.declaration import keywords_of
from ooc_diffcorr.options.reading import ReadOptions
from ooc_diffcorr.options.shared import SharedOptions
from ooc_diffcorr.options.types import ClusterSource, Location, PairList, SheetSource


@dataclass(kw_only=True)
class Options(ValueSettings):
    """Each is described where it is declared, in `ooc_diffcorr.options`."""

    by: str
    samples: SheetSource | None
    reading: dict[str, Any]  # the keywords of `read`
    groups: Sequence[str] | None
    bins: int | None
    where: dict[str, list[str]]
    covariates: Sequence[str]
    components: int
    strata: str | None
    unit: str | None  # once there is a design, the column that it uses
    top_variable: int | None
    symbols: PairList | Mapping[str, str] | None
    seed: int
    workers: int | None
    memory: int | str | None
    cache: Location | None
    cluster: ClusterSource | None
    block_size: int | None
    progress: bool

    @classmethod
    def of(cls, by: str, given: Mapping[str, Any], normal_null: bool = False) -> "Options":
        """Options from a public function's shared keywords."""
        chosen = checked(SharedOptions, given)
        reading = only(ReadOptions, chosen)
        others = {name: value for name, value in chosen.items() if name not in reading}
        others["where"] = read_conditions(others["where"] or ())
        return cls(by=by, reading=reading, normal_null=normal_null, **others)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.groups = [str(name) for name in self.groups] if self.groups else None
        self.covariates = [str(name) for name in self.covariates or ()]

    def recorded(self) -> dict[str, Any]:
        """The options that change numbers, for summaries and cache keys."""
        values, keywords = vars(self) | self.reading, keywords_of(SharedOptions).values()
        kept = {one.name: values[one.name] for one in keywords if one.option.changes_numbers}
        return {"by": self.by} | kept | {"symbols": self.symbols is not None}
