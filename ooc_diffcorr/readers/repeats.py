"""What is done about ids that are missing, repeated or turned into dates."""

import re
from dataclasses import replace

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.readers.conversions import Conversion, Converter
from ooc_diffcorr.readers.ids import distinct_ids, repeated_ids
from ooc_diffcorr.readers.source import Labels

_KEPT = "Repeated gene ids were made distinct"
_DATE = re.compile(r"^(?:\d\d?-(?:Mar|Sep|Oct|Dec|Feb|Nov|Apr)|\d{4}-\d\d-\d\d.*)$", re.M)


def check_ids(labels: Labels, name: str) -> None:
    for ids, what in ((labels.genes, "gene"), (labels.samples, "sample")):
        if "" in ids:
            raise UserError(
                f"{name}: {what} number {ids.index('') + 1} has no id. Give it one, or delete it."
            )
    if repeated := repeated_ids(labels.samples):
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
        if not (repeated := repeated_ids(labels.genes)):
            return found
        note = f"{_KEPT} with .1, .2 and so on ({len(repeated):,}): {listing(repeated)}."
        distinct = distinct_ids(labels.genes)
        labels = replace(labels, genes=distinct, symbols=labels.genes, notes=[*labels.notes, note])
        return replace(found, labels=labels)
    if not (repeated := repeated_ids(labels.symbols or labels.genes)):
        return found
    notes = [note for note in labels.notes if not note.startswith(_KEPT)]
    notes.append(
        f"Repeated gene ids were collapsed by {duplicates} ({len(repeated):,}): "
        f"{listing(repeated)}."
    )
    return converter.collapsed(replace(found, labels=replace(labels, notes=notes)), duplicates)
