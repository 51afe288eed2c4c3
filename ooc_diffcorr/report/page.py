"""The report: one HTML page that holds its own figures, data, style and script."""

from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.credentials import without_credentials
from ooc_diffcorr.report.citations import cited_in
from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.report.figures import MOST_PANELS, drawn
from ooc_diffcorr.report.sections import section_of
from ooc_diffcorr.report.words import counted


def render(contents: Contents) -> str:
    first = next(iter(contents.parts.values()))
    summaries = [part.summary for part in contents.parts.values()]
    commands = [summary["command"] for summary in summaries if "command" in summary]
    methods = [section_of(kind).methods(part) for kind, part in contents.parts.items()]
    return (
        _environment()
        .get_template("report.html")
        .render(
            parts=[_shown(part) for part in contents.parts.values()],
            first=first,
            shared=first.summary["parameters"],
            remarks=contents.remarks(),
            commands=list(dict.fromkeys(commands)),
            most_panels=MOST_PANELS,
            methods=methods,
            references=cited_in(" ".join(methods)),
        )
    )


def _shown(result: Result) -> dict[str, object]:
    section = section_of(result.kind)
    return {
        "kind": result.kind,
        "result": result,
        "title": section.title,
        "card": section.card(result),
        "headline": section.headline(result),
        "figures": drawn(partial(section.figures, result)),
        "tables": section.tables(result),
        "extras": section.extras(result),
    }


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ooc_diffcorr.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": counted, "public": without_credentials}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
