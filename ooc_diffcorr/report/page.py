"""The report: one HTML page that holds its own figures, data, style and script."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ooc_diffcorr.clustering.result import LEVEL
from ooc_diffcorr.credentials import without_credentials
from ooc_diffcorr.report import tables
from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.report.figures import MOST_PANELS, draw_figures
from ooc_diffcorr.report.headlines import headlines
from ooc_diffcorr.stats.methods import METHODS


def render(contents: Contents) -> str:
    first = next(iter(contents.parts.values()))
    summaries = [part.summary for part in contents.parts.values()]
    commands = [summary["command"] for summary in summaries if "command" in summary]
    return (
        _environment()
        .get_template("report.html")
        .render(
            **vars(contents),
            parts=contents.parts,
            first=first,
            shared=first.summary["parameters"],
            headlines=headlines(contents),
            remarks=contents.remarks(),
            commands=list(dict.fromkeys(commands)),
            figures=draw_figures(contents),
            most_panels=MOST_PANELS,
            level=LEVEL,
            methods=METHODS,
            tables=tables,
        )
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ooc_diffcorr.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": _count, "public": without_credentials}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def _count(number: Any, noun: str = "") -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}" if noun else f"{number:,}"
