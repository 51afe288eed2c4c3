"""What a kind of analysis provides: its settings, a plan, and the computation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.engine.cache import content_key
from ooc_diffcorr.options.declaration import deciding_values


class Settings:
    """A kind's own options, as a dataclass with a field for each."""

    declaration: ClassVar[type]

    def settle(self, options: Options) -> None:
        """Read any lists, refuse what does not go together, and fill in dependent defaults."""

    def recorded(self) -> dict[str, Any]:
        """What a summary keeps of them."""
        return deciding_values(self, self.declaration)

    def key(self, analysis: Analysis) -> str:
        """A cache key for a whole answer. It holds every option that changes numbers."""
        return content_key(analysis.identity, deciding_values(self, self.declaration))


SettingsT = TypeVar("SettingsT", bound=Settings)
ResultT = TypeVar("ResultT", bound=Result)


@dataclass(frozen=True)
class Step(Generic[SettingsT, ResultT]):
    settings: Callable[..., SettingsT]
    # Finds, without any real work, the mistakes that would otherwise show after earlier steps.
    check: Callable[[Analysis, SettingsT], object]
    estimate: Callable[[Analysis, SettingsT], Estimate]
    compute: Callable[[Analysis, SettingsT], ResultT]
