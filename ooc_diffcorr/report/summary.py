"""What was found, in the order in which a reader should meet it."""

from dataclasses import dataclass

from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.report.section import Card
from ooc_diffcorr.report.sections import section_of


@dataclass(frozen=True)
class Entry:
    kind: str
    title: str
    found: bool
    card: Card
    headline: str
    findings: list[str]


def summary_of(contents: Contents) -> list[Entry]:
    """The results that found something, then the others, each from coarse to fine."""
    entries = [_entry(result) for result in contents.parts.values()]
    return sorted(entries, key=lambda entry: (not entry.found, section_of(entry.kind).fineness))


def _entry(result: Result) -> Entry:
    section = section_of(result.kind)
    headline = section.headline(result)
    return Entry(
        result.kind,
        section.title,
        section.has_findings(result),
        section.card(result),
        headline,
        [line for line in result.findings() if line not in headline],
    )
