"""The CDT and PCL tables of Cluster, TreeView and the Stanford Microarray Database."""

from collections.abc import Iterator

from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.columns import Columns
from ooc_diffcorr.readers.delimited import Body
from ooc_diffcorr.readers.numbers import NumberStyle
from ooc_diffcorr.readers.source import GENES_IN_ROWS, Source
from ooc_diffcorr.readers.text import Line

_GENE_FIELDS = {"NAME", "GWEIGHT", "GORDER"}
_SAMPLE_FIELDS = {"AID", "EWEIGHT", "EORDER"}


def is_cdt(head: list[Line]) -> bool:
    names = text.split(head[0][1][:1000], "\t")
    return "GWEIGHT" in names or any(_is_field(line) for line in head[1:4])


def open_cdt(url: str, lines: Iterator[Line], style: NumberStyle | None) -> Source:
    names = text.split(next(lines)[1].rstrip("\t"), "\t")
    gene = 1 if names[0] == "GID" and len(names) > 1 else 0  # GID is a node of the tree
    last = max([gene, *(at for at, name in enumerate(names) if name in _GENE_FIELDS)])
    columns = Columns(names, gene, list(range(last + 1, len(names))))
    rows = (line for line in lines if not _is_field(line))
    source = Body(url, "\t", columns).source(rows, style)
    source.labels.lies = GENES_IN_ROWS
    return source


def _is_field(line: Line) -> bool:
    # AID is a gene too, but the row of that name holds tree nodes.
    name, _, rest = line[1].partition("\t")
    return name in _SAMPLE_FIELDS and (name != "AID" or "ARRY" in rest)
