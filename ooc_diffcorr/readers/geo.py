"""GEO series matrix files. The sample characteristics become the sample table."""

from collections.abc import Iterator

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.columns import Columns
from ooc_diffcorr.readers.delimited import Body
from ooc_diffcorr.readers.numbers import NumberStyle
from ooc_diffcorr.readers.source import GENES_IN_ROWS, Cells, Source, label_or_gap
from ooc_diffcorr.readers.text import Line

_KEPT = ("title", "source_name_ch1", "source_name_ch2", "description", "platform_id")


def is_series_matrix(head: list[Line]) -> bool:
    return head[0][1].lower().startswith(("!series_", "!sample_"))


def open_series_matrix(url: str, lines: Iterator[Line], style: NumberStyle | None) -> Source:
    fields = []
    for _, line in lines:
        if line.startswith("!series_matrix_table_begin"):
            break
        if line.startswith("!Sample_"):
            fields.append(text.split(line.removeprefix("!Sample_"), "\t"))
    head, rows = text.peek(_table_lines(url, lines), 2)
    if len(head) < 2:
        raise UserError(
            f"{url} describes samples but has no data rows, as is usual for sequencing studies. "
            "Download the counts from the supplementary files on the series' GEO page."
        )
    names = text.split(next(rows)[1].rstrip("\t"), "\t")
    source = Body(url, "\t", Columns(names, 0, list(range(1, len(names))))).source(rows, style)
    source.labels.table = _sample_table(fields, names[1:], url)
    source.labels.lies = GENES_IN_ROWS
    return source


def _table_lines(url: str, lines: Iterator[Line]) -> Iterator[Line]:
    for line in lines:
        if line[1].startswith("!series_matrix_table_end"):
            return
        yield line
    raise UserError(f"{url} is truncated: !series_matrix_table_end is missing. Download it again.")


def _sample_table(fields: list[list[str]], samples: list[str], url: str) -> Cells:
    accessions = next((cells for name, *cells in fields if name == "geo_accession"), samples)
    if not set(samples) <= set(accessions):
        raise UserError(
            f"{url}: the table has samples that !Sample_geo_accession lacks. Download it again."
        )
    table: dict[str, dict[str, str]] = {}
    for field, *cells in fields:
        is_characteristic = field.startswith("characteristics")
        if not is_characteristic and field not in _KEPT:
            continue
        unnamed = _free_name(field, table)
        for sample, cell in zip(accessions, cells, strict=False):
            # One line may hold different characteristics for different samples.
            name, colon, value = cell.partition(":")
            if not (is_characteristic and colon):
                name, value = unnamed, cell
            elif field.endswith("ch2"):
                name += " ch2"
            if value := value.strip():
                column = table.setdefault(name.strip(), {})
                column[sample] = f"{column[sample]}; {value}" if sample in column else value
    return {
        name: [label_or_gap(column.get(sample, "")) for sample in samples]
        for name, column in table.items()
    }


def _free_name(name: str, taken: dict[str, dict[str, str]]) -> str:
    candidates = [name, *(f"{name}.{number}" for number in range(1, len(taken) + 1))]
    return next(candidate for candidate in candidates if candidate not in taken)
