"""Matching a sample sheet to a matrix by id, which also tells which way the matrix lies."""

import re

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.sheet import CONFLICTS, as_text
from ooc_diffcorr.readers.ids import IdFinder
from ooc_diffcorr.readers.names import is_id_name, is_row_numbers, plain
from ooc_diffcorr.readers.sheets import Grid, Sheet, other_columns
from ooc_diffcorr.readers.source import GENES_IN_ROWS, SAMPLES_IN_ROWS, Labels

NOTE = "Sample sheet: "
UNLISTED = f"{NOTE}samples that it does not list"


def samples_are_rows(sheet: Sheet | Grid, labels: Labels, name: str) -> bool:
    if isinstance(sheet, Sheet) and sheet.positional:
        return False
    # Row numbers match by chance, so they only count when nothing else matches.
    columns = sheet.columns
    numbered = [is_row_numbers(fields) or is_row_numbers(fields[1:]) for fields in columns]
    sides = set(labels.samples), set(labels.genes)
    for use_numbered in (False, True):
        chosen = [set(c) for c, flag in zip(columns, numbered, strict=True) if flag == use_numbered]
        across, down = (max((len(side & c) for c in chosen), default=0) for side in sides)
        if max(across, down) > min(map(len, sides)) / 2:
            break
        if not use_numbered:
            without = across, down
    else:
        across, down = without
    if down < len(sides[1]) and any(sides[0] <= set(fields) for fields in columns):
        across = len(sides[0])  # but a match of every column is weighed against one of some rows
    if min(across, down) > max(across, down) / 2:
        raise UserError(
            f"{sheet.name} has ids of both the columns ({across}) and the rows ({down}) of "
            f"{name}. Say which are samples: `orientation='{GENES_IN_ROWS}'` or {SAMPLES_IN_ROWS}."
        )
    # A stray match, such as an age that is also a gene id, must not turn the matrix round.
    return down > across and down > min(len(labels.genes), len(columns[0])) / 4


def match(
    sheet: Sheet | Grid, labels: Labels, name: str
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """One row of the sheet for each sample of the matrix, the samples it lacks, and notes."""
    samples, finder = labels.samples, IdFinder(labels.samples)
    if isinstance(sheet, Grid):
        sheet = sheet.sheet(finder)
    if sheet.positional:
        if len(sheet.table) != len(samples):
            raise UserError(
                f"{sheet.name} has {len(sheet.table)} labels, but {name} has {len(samples)} "
                "samples. Use the CLS file of this matrix, or a sample sheet with ids."
            )
        return sheet.table.set_axis(samples), [], [f"{NOTE}CLS labels were matched by position."]
    column, found = _id_column(sheet, finder, labels, name)
    ids = sheet.columns[column]
    rows = np.flatnonzero(found >= 0)
    table = other_columns(sheet, column).iloc[rows].set_axis(found[rows])
    table, conflicts, notes = _one_row_each(table, samples, sheet.name)
    table = table.reindex(range(len(samples))).set_axis(samples)
    table.attrs = {CONFLICTS: conflicts} if conflicts else {}
    extra = list(dict.fromkeys(ids[row] for row in np.flatnonzero(found < 0)))
    absent = [samples[at] for at in np.setdiff1d(range(len(samples)), found)]
    _refuse_near_misses(sheet.name, extra, absent, labels.skipped, name)
    if loose := [ids[row] for row in rows if ids[row] != samples[found[row]]]:
        notes.append(f"{NOTE}ids matched by file name or in another case: {listing(loose)}.")
    if extra:
        notes.append(f"{NOTE}rows with no sample in the matrix ({len(extra):,}): {listing(extra)}.")
    if absent:
        notes.append(f"{UNLISTED} ({len(absent):,}): {listing(absent)}.")
    return table, absent, notes


def _one_row_each(
    table: pd.DataFrame, samples: list[str], sheet: str
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """Merge the rows of a sample, such as one for each lane. The index has positions in `samples`.

    A column in which they differ says nothing about the sample, so it is left out.
    """
    if not table.index.has_duplicates:
        return table, {}, []
    repeated = table[table.index.duplicated(keep=False)]
    conflicts = {}
    for name, column in repeated.items():
        n_values = as_text(column).groupby(level=0).nunique()
        if n_values.max() > 1:
            conflicts[str(name)] = samples[n_values.idxmax()]
    if conflicts and len(conflicts) == table.shape[1]:
        name, sample = next(iter(conflicts.items()))
        raise UserError(
            f"{sheet} repeats the sample {sample!r} with different values of {name!r}. "
            "Keep one row for each sample."
        )
    names = [samples[at] for at in repeated.index.unique()]
    notes = [f"{NOTE}samples whose rows were merged ({len(names):,}): {listing(names)}."]
    if conflicts:
        notes.append(f"{NOTE}columns left out, as one sample's rows differ: {listing(conflicts)}.")
    return table.drop(columns=list(conflicts)).groupby(level=0).first(), conflicts, notes


def _id_column(sheet: Sheet, finder: IdFinder, labels: Labels, name: str) -> tuple[int, np.ndarray]:
    names, ranks = sheet.names, []
    for at, matched in enumerate(finder.counts(sheet.columns)):
        if sheet.is_row_numbers(at):
            # They are ids only as a last resort, and only if they fit exactly.
            ranks.append((0.5 * (matched == len(sheet.table) == len(labels.samples)), False))
        else:
            ranks.append((matched, is_id_name(names[at])))
    top = max(ranks, default=(0, False))
    best = [at for at, rank in enumerate(ranks) if rank == top]
    if not top[0]:
        shown = next((c for at, c in enumerate(sheet.columns) if not sheet.is_row_numbers(at)), [])
        turned = not set(labels.genes).isdisjoint(shown)
        raise UserError(
            f"{sheet.name} and {name} have no sample id in common. The sheet has "
            f"{listing(shown) or 'no ids'}; the matrix has {listing(labels.samples)}. "
            + ("They match its rows: set `orientation`." if turned else "Use the same ids in both.")
        )
    found = finder.find(sheet.columns[best[0]])
    if any(finder.find(sheet.columns[at]) != found for at in best[1:]):
        raise UserError(
            f"{sheet.name}: the columns {listing(names[at] for at in best)} could each be the "
            "sample ids. Name only the right one 'sample'."
        )
    return best[0], np.array(found, int)


def _refuse_near_misses(
    sheet: str, extra: list[str], absent: list[str], skipped: list[str], name: str
) -> None:
    """Leaving such samples out would hide a mistake."""
    if wordy := sorted(set(extra) & set(skipped) - {""}):
        raise UserError(
            f"{sheet} lists the sample {listing(wordy)}, but in {name} that column holds text or "
            "has the name of a gene annotation. Write NA for its gaps, or rename it."
        )
    mangled = {_unmangled(sample): sample for sample in [*skipped, *absent]}
    for field in extra:
        if field and (sample := mangled.get(_unmangled(field))) is not None:
            raise UserError(
                f"{sheet} has the sample {field!r} where {name} has {sample!r}: Excel or R may "
                "have changed one of them. Spell the ids the same way in both."
            )


def _unmangled(name: str) -> str:
    """An id without what Excel drops (leading zeros) and R adds or changes (X, punctuation)."""
    return re.sub(r"^x?0*(?=\d)", "", plain(name.removesuffix(".0")))
