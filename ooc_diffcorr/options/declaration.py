"""How an option is declared.

An option is one key of a TypedDict, annotated with its type and an `Option`. Type checkers read
the TypedDict. Flags, checks, docstrings, the routing in `run` and cache keys are derived from it.
"""

from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin


@dataclass(frozen=True, eq=False)
class Option:
    help: str  # names other options in backticks, which the command line shows as flags
    default: Any = None
    otherwise: str = ""  # the default in words, where it depends on other things
    least: float | None = None
    above: float | None = None
    most: float | None = None
    repeatable: bool = False  # takes one value or several
    flag: str | None = None  # if it is not the keyword with hyphens
    metavar: str | None = None
    python_only: bool = False
    # An option that only says where data and work are changes no result, and may hold
    # credentials. It stays out of summaries and cache keys.
    changes_numbers: bool = True


@dataclass(frozen=True)
class Keyword:
    """An option under the name that one function gives it."""

    name: str
    option: Option
    members: tuple[Any, ...]  # of its type, without None. The first is the type of one value.

    @property
    def flag(self) -> str:
        return self.option.flag or f"--{self.name.replace('_', '-')}"

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.members[0]) if get_origin(self.members[0]) is Literal else ()

    @property
    def default_in_words(self) -> str:
        default = self.option.default
        return self.option.otherwise or ("" if default is None else str(default))


@cache
def keywords_of(options: type) -> dict[str, Keyword]:
    """The keywords of a TypedDict of options, in the order of their declaration."""
    found = {}
    for name, annotation in options.__annotations__.items():
        kind, option = get_args(annotation)
        members = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
        found[name] = Keyword(name, option, tuple(one for one in members if one is not NoneType))
    return found


def deciding_values(settings: object, options: type) -> dict[str, Any]:
    """The values that a settings object has for the options that change numbers."""
    keywords = keywords_of(options).values()
    return {one.name: getattr(settings, one.name) for one in keywords if one.option.changes_numbers}
