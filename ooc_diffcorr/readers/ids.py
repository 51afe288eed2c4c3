"""Making gene ids distinct, and checking that no id is missing."""

import re
from collections import Counter
from dataclasses import replace

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.readers.conversions import Conversion, Converter
from ooc_diffcorr.readers.source import Labels

DUPLICATES = ("keep", "mean", "sum", "max-mean")
_KEPT = "Repeated gene ids were made distinct"
_DATE = re.compile(r"^(?:\d\d?-(?:Mar|Sep|Oct|Dec|Feb|Nov|Apr)|\d{4}-\d\d-\d\d.*)$", re.M)


def check_ids(labels: Labels, name: str) -> None:
    for ids, what in ((labels.genes, "gene"), (labels.samples, "sample")):
        if "" in ids:
            raise UserError(
                f"{name}: {what} number {ids.index('') + 1} has no id. Give it one, or delete it."
            )
    if repeated := _repeated(labels.samples):
        raise UserError(
            f"{name} repeats the sample id {listing(repeated)}. Give each sample its own id."
        )


def date_notes(genes: list[str]) -> list[str]:
    dates = _DATE.findall("\n".join(gene for gene in genes if "-" in gene))
    if not dates:
        return []
    return [f"Gene ids that look like symbols a spreadsheet turned into dates: {listing(dates)}."]


def without_repeats(found: Conversion, duplicates: str, converter: Converter) -> Conversion:
    labels = found.labels
    if duplicates == "keep":
        if not (repeated := _repeated(labels.genes)):
            return found
        note = f"{_KEPT} with .1, .2 and so on ({len(repeated):,}): {listing(repeated)}."
        distinct = distinct_ids(labels.genes)
        labels = replace(labels, genes=distinct, symbols=labels.genes, notes=[*labels.notes, note])
        return replace(found, labels=labels)
    if not (repeated := _repeated(labels.symbols or labels.genes)):
        return found
    notes = [note for note in labels.notes if not note.startswith(_KEPT)]
    notes.append(
        f"Repeated gene ids were collapsed by {duplicates} ({len(repeated):,}): "
        f"{listing(repeated)}."
    )
    return converter.collapsed(replace(found, labels=replace(labels, notes=notes)), duplicates)


def _repeated(ids: list[str]) -> list[str]:
    if len(set(ids)) == len(ids):
        return []
    return [name for name, count in Counter(ids).items() if count > 1]


def distinct_ids(ids: list[str]) -> list[str]:
    """The first keeps its id. A suffix never makes an id that the input already has."""
    taken, result = set(ids), []
    suffixes: dict[str, int] = {}
    for name in ids:
        new = name
        if name in suffixes:
            while new in taken:
                suffixes[name] += 1
                new = f"{name}.{suffixes[name]}"
            taken.add(new)
        suffixes.setdefault(name, 0)
        result.append(new)
    return result
