"""The options that every analysis shares."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.expression import TRANSFORMS
from ooc_diffcorr.readers.entry import ReadOptions

METHODS = ("pearson", "spearman", "bicor")
# These say where data and work are. They never change a result, and may hold credentials.
_UNRECORDED = {"samples", "workers", "memory", "cache", "cluster", "block_size", "progress"}


@dataclass
class Options:
    """Each is described under its flag in docs/reference.md."""

    by: str
    samples: Any = None
    groups: Sequence[str] | None = None
    transform: str = "auto"
    min_cpm: float = 1.0
    min_variance: float = 0.0
    max_missing: float = 1.0
    impute: str | None = None
    method: str = "pearson"
    covariates: Sequence[str] = ()
    components: int = 0
    strata: str | None = None
    unit: str | None = None
    center: str | None = None
    seed: int = 0
    as_published: bool = False
    workers: int | None = None
    memory: int | str | None = None
    cache: files.Location | None = None
    cluster: Any = None
    block_size: int | None = None
    progress: bool = True
    reading: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, by: str, keywords: dict[str, Any]) -> "Options":
        """Options from the keywords of a public function, those of `read` among them."""
        keywords = dict(keywords)
        reading = {key: keywords.pop(key) for key in ReadOptions.__annotations__ if key in keywords}
        known = [part.name for part in fields(cls)]
        for name in keywords.keys() - known:
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1))
            raise TypeError(f"There is no keyword {name!r}.{hint}")
        return cls(by, reading=reading, **keywords)

    def __post_init__(self) -> None:
        self.groups = None if self.groups is None else _names(self.groups) or None
        self.covariates = _names(self.covariates or ())
        self.center = self.center or ("mean" if self.as_published else "auto")
        check_choice("transform", self.transform, TRANSFORMS)
        check_choice("method", self.method, METHODS)
        check_choice("center", self.center, ("auto", "mean"))
        check_choice("impute", self.impute or "knn", ("knn",))
        check_number("min_cpm", self.min_cpm, 0)
        check_number("min_variance", self.min_variance, 0)
        check_number("max_missing", self.max_missing, 0, 1)
        check_count("components", self.components, 0)
        check_count("seed", self.seed, 0)
        self.seed = self.seed or 0
        check_count("workers", self.workers, 1)
        check_count("block_size", self.block_size, 1, 8192)

    def recorded(self) -> dict[str, Any]:
        """The options that a summary keeps."""
        skipped = {*_UNRECORDED, "reading"}
        kept = {
            part.name: getattr(self, part.name) for part in fields(self) if part.name not in skipped
        }
        return kept | self.reading


def _names(given: Any) -> list[str]:
    return [given] if isinstance(given, str) else [str(name) for name in given]


def check_choice(flag: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise UserError(f"`{flag}` cannot be {value!r}. Choose from: {', '.join(choices)}.")


def check_number(
    flag: str, value: Any, low: float, high: float = 1e12, above: bool = False
) -> None:
    """`above` rules out `low` itself."""
    if not isinstance(value, Real) or not low <= float(value) <= high or (above and value == low):
        limit = f" and at most {high:,.10g}" if high < 1e12 else ""
        least = "above" if above else "at least"
        raise UserError(f"`{flag}` must be {least} {low:g}{limit}, but is {value!r}.")


def check_count(flag: str, value: Any, low: int, high: float = 1e12) -> None:
    """None, which stands for the default, always passes."""
    if value is None:
        return
    if not isinstance(value, Integral):
        raise UserError(f"`{flag}` must be a whole number, but is {value!r}.")
    check_number(flag, value, low, high)
