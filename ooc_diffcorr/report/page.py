"""The report: one HTML page that holds its own figures, data, style and script."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.report.citations import cited_in
from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.report.figures import MOST_PANELS, Image, drawn
from ooc_diffcorr.report.filling import fill, packed
from ooc_diffcorr.report.lookup import Lookup
from ooc_diffcorr.report.methods import paragraphs
from ooc_diffcorr.report.sections import section_of
from ooc_diffcorr.report.summary import summary_of
from ooc_diffcorr.report.tables import Table

_GENE_LIST = "significant-genes.tsv"


@dataclass(frozen=True)
class _Part:
    """What a section's template is given."""

    result: Result
    title: str
    figures: dict[str, list[Image]]
    tables: dict[str, Table]
    extras: Mapping[str, object]

    @classmethod
    def of(cls, result: Result) -> "_Part":
        section = section_of(result.kind)
        figures = drawn(partial(section.figures, result))
        return cls(result, section.title, figures, section.tables(result), section.extras(result))


def render(contents: Contents) -> str:
    results = list(contents.parts.values())
    parts = [_Part.of(result) for result in results]
    lookup, methods = Lookup.of(results), paragraphs(results)
    downloads = {table.download: table.frame for part in parts for table in part.tables.values()}
    if len(significant := lookup.significant()):
        downloads[_GENE_LIST] = significant
    commands = [result.summary["command"] for result in results if "command" in result.summary]
    return fill(
        "report.html",
        first=results[0],
        doubts=contents.doubts(),
        summary=summary_of(contents),
        remarks=contents.remarks(),
        gene_list=_GENE_LIST,
        n_significant_genes=len(significant),
        n_known_genes=len(lookup.genes),
        parts=parts,
        most_panels=MOST_PANELS,
        methods=methods,
        references=cited_in(" ".join(methods)),
        commands=list(dict.fromkeys(commands)),
        packed=packed(downloads, lookup.as_data() if len(lookup.genes) else None),
    )
