"""GEO's series matrix and SOFT files. What they say of the samples becomes the sample table."""

import re
from collections.abc import Iterator

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_writer import StoreWriter
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.columns import Columns
from ooc_diffcorr.readers.delimited import Body
from ooc_diffcorr.readers.merging import SampleColumn, write_merged
from ooc_diffcorr.readers.numbers import NumberStyle
from ooc_diffcorr.readers.source import GENES_IN_ROWS, Labels, Source, Table, label_or_gap
from ooc_diffcorr.readers.text import Line

_KEPT = ("title", "source_name_ch1", "source_name_ch2", "description", "platform_id")
_ONE_PLATFORM = "Use the series matrix file of one platform, from the series' GEO page"


def is_series_matrix(head: list[Line]) -> bool:
    return head[0][1].lower().startswith(("!series_", "!sample_"))


def is_soft(head: list[Line]) -> bool:
    return re.match(r"\^(DATABASE|DATASET|SERIES|PLATFORM|SAMPLE) *=", head[0][1], re.I) is not None


class _Facts:
    """Gathers what a file says about each sample."""

    def __init__(self) -> None:
        self._columns: dict[str, dict[str, str]] = {}

    def add(self, sample: str, name: str, value: str) -> None:
        if value := value.strip():
            column = self._columns.setdefault(name.strip(), {})
            column[sample] = f"{column[sample]}; {value}" if sample in column else value

    def add_attribute(self, sample: str, attribute: str, value: str, unnamed: str) -> None:
        """A characteristic `key: value` goes under `key`, and all else under `unnamed`."""
        key, colon, rest = value.partition(":")
        if attribute.startswith("characteristics") and colon:
            self.add(sample, f"{key} ch2" if attribute.endswith("ch2") else key, rest)
        elif attribute.startswith("characteristics") or attribute in _KEPT:
            self.add(sample, unnamed, value)

    def free_name(self, name: str) -> str:
        taken = self._columns
        choices = [name, *(f"{name}.{number}" for number in range(1, len(taken) + 1))]
        return next(choice for choice in choices if choice not in taken)

    def table(self, samples: list[str]) -> Table:
        return {
            name: [label_or_gap(column.get(sample, "")) for sample in samples]
            for name, column in self._columns.items()
        }


def open_series_matrix(url: str, lines: Iterator[Line], style: NumberStyle | None) -> Source:
    attributes = []
    for _, line in lines:
        if line.startswith("!series_matrix_table_begin"):
            break
        if line.startswith("!Sample_"):
            attributes.append(text.split(line.removeprefix("!Sample_"), "\t"))
    names, rows = _table(url, lines, "series_matrix")
    samples = names[1:]
    accessions = next((rest for name, *rest in attributes if name == "geo_accession"), samples)
    if not set(samples) <= set(accessions):
        raise UserError(
            f"{url}: the table has samples that !Sample_geo_accession lacks. Download it again."
        )
    facts = _Facts()
    for attribute, *values in attributes:
        unnamed = facts.free_name(attribute)
        # One line may hold different characteristics for different samples.
        for sample, value in zip(accessions, values, strict=False):
            facts.add_attribute(sample, attribute, value, unnamed)
    return _source(url, Columns(names, 0, list(range(1, len(names)))), rows, style, facts)


def open_soft(url: str, lines: Iterator[Line], style: NumberStyle | None) -> Source:
    """A DataSet has one table. A series' family file has one for each sample."""
    facts, subset = _Facts(), {}
    for _, line in lines:
        key, value = _entry(line)
        if key == "!dataset_table_begin":
            names, rows = _table(url, lines, "dataset")
            # The full form has annotation after the samples.
            samples = [at for at, name in enumerate(names) if re.fullmatch(r"GSM\d+", name)]
            first = 2 if names[1:2] == ["IDENTIFIER"] else 1
            columns = Columns(names, 0, samples or list(range(first, len(names))))
            return _source(url, columns, rows, style, facts)
        if key == "^sample":
            return _family(url, value, lines)
        if key in ("!subset_type", "!subset_description", "!subset_sample_id"):
            subset[key.removeprefix("!subset_")] = value
        if len(subset) == 3:
            for sample in subset["sample_id"].split(","):
                facts.add(sample.strip(), subset["type"], subset["description"])
            subset = {}
    raise _no_values(url)


def _family(url: str, first_sample: str, lines: Iterator[Line]) -> Source:
    labels, facts = Labels([], [], lies=GENES_IN_ROWS), _Facts()
    labels.notes.append("Merged the samples' tables, by their column 'VALUE'.")

    def columns() -> Iterator[SampleColumn]:
        sample = first_sample
        for _, line in lines:
            key, value = _entry(line)
            if key == "^sample":
                sample = value
            elif key == "!sample_table_begin":
                names, rows = _table(url, lines, "sample")
                if "VALUE" not in names:
                    raise UserError(f"{url}: {sample!r} has no column VALUE. {_ONE_PLATFORM}.")
                yield SampleColumn.read(sample, url, rows, "\t", len(names), names.index("VALUE"))
            elif key.startswith("!sample_"):
                attribute = key.removeprefix("!sample_")
                facts.add_attribute(sample, attribute, value, attribute)
        if not labels.samples:
            raise _no_values(url)

    def write(writer: StoreWriter) -> None:
        write_merged(writer, columns(), labels, _ONE_PLATFORM)
        labels.table = facts.table(labels.samples)

    return Source(labels, write)


def _entry(line: str) -> tuple[str, str]:
    key, _, value = line.partition("=")
    return key.strip().lower(), value.strip()


def _table(url: str, lines: Iterator[Line], kind: str) -> tuple[list[str], Iterator[Line]]:
    """The header and the rows of a table whose beginning has just been read."""

    def until_end() -> Iterator[Line]:
        for line in lines:
            if line[1].startswith(f"!{kind}_table_end"):
                return
            yield line
        raise UserError(f"{url} is truncated: !{kind}_table_end is missing. Download it again.")

    head, rows = text.peek(until_end(), 2)
    if len(head) < 2:
        raise _no_values(url)
    return text.split(next(rows)[1].rstrip("\t"), "\t"), rows


def _source(
    url: str, columns: Columns, rows: Iterator[Line], style: NumberStyle | None, facts: _Facts
) -> Source:
    source = Body(url, "\t", columns).source(rows, style)
    source.labels.table, source.labels.lies = facts.table(source.labels.samples), GENES_IN_ROWS
    return source


def _no_values(url: str) -> UserError:
    return UserError(
        f"{url} describes samples but has no data rows, as is usual for sequencing studies. "
        "Download the counts from the supplementary files on the series' GEO page."
    )
