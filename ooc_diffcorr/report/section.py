"""What a kind of analysis gives to the report and the workbook."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import pandas as pd

from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.report.figures import Figures
from ooc_diffcorr.report.tables import Table

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Card:
    """A count at the top of the page."""

    number: int
    what: str
    detail: str
    instead: str = ""  # of the number, where something else was found, such as a p-value


@dataclass(frozen=True)
class GeneFacts:
    """What a result says of single genes, for the look-up and the list of significant genes."""

    sentences: Mapping[str, str] = field(default_factory=dict)  # by id
    significant: pd.DataFrame | None = None  # indexed by id, with columns for that list
    partners: pd.DataFrame | None = None  # as `strongest_partners` gives them


@dataclass(frozen=True)
class Section(Generic[R]):
    """Its template is given `result`, `figures`, `tables` and `extras`."""

    title: str
    card: Callable[[R], Card]
    # A sentence or two, for a reader who does not know the methods.
    headline: Callable[[R], str]
    figures: Callable[[R], Figures]
    tables: Callable[[R], dict[str, Table]]
    sheets: Callable[[R], dict[str, pd.DataFrame]]
    # A paragraph for a manuscript. Whatever it cites from `citations` is listed below it.
    methods: Callable[[R], str]
    # Whether anything is significant. By default, whether the card counts anything.
    found: Callable[[R], bool] | None = None
    # The summary leads with the least fine of the sections that found something.
    fineness: int = 0
    genes: Callable[[R], GeneFacts] = lambda result: GeneFacts()
    # For the gene look-up: the ids in each set that the section shows, by a label for that set.
    members: Callable[[R], Mapping[str, Sequence[str]]] = lambda result: {}
    # Whatever else its template needs.
    extras: Callable[[R], Mapping[str, object]] = lambda result: {}

    def has_findings(self, result: R) -> bool:
        return self.card(result).number > 0 if self.found is None else self.found(result)
