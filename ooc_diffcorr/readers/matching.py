"""Matching a sample sheet to a matrix by id, which also tells which way the matrix lies."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.columns import is_id_name, is_row_numbers, plain
from ooc_diffcorr.readers.sheets import Grid, Sheet, other_columns
from ooc_diffcorr.readers.source import GENES_IN_ROWS, SAMPLES_IN_ROWS, Labels

NOTE = "Sample sheet: "
UNLISTED = f"{NOTE}samples that it does not list"


class _Finder:
    """Finds the position of an id: as it is, or else by its file name or in another case."""

    def __init__(self, ids: list[str]) -> None:
        self._exact = {name: at for at, name in enumerate(ids)}
        keys = [_alias(name) for name in ids]
        counts = Counter(keys)
        self._aliases = {key: at for at, key in enumerate(keys) if counts[key] == 1}

    def find(self, cells: list[str]) -> list[int]:
        """-1 where there is none. An id that is matched exactly is closed to aliases."""
        found = [self._exact.get(cell, -1) for cell in cells]
        taken = set(found)
        for row in (row for row, at in enumerate(found) if at < 0):
            at = self._aliases.get(_alias(cells[row]), -1)
            found[row] = -1 if at in taken else at
        return found


def _alias(name: str) -> str:
    return (text.stem(name) if "." in name else name).casefold()


def samples_are_rows(sheet: Sheet | Grid, labels: Labels, name: str) -> bool:
    if isinstance(sheet, Sheet) and sheet.positional:
        return False
    # Row numbers match by chance, so they only count when nothing else matches.
    columns = sheet.columns
    numbered = [is_row_numbers(cells) or is_row_numbers(cells[1:]) for cells in columns]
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
    samples, finder = labels.samples, _Finder(labels.samples)
    if isinstance(sheet, Grid):
        sheet = sheet.sheet([[at >= 0 for at in finder.find(cells)] for _, cells in sheet.rows])
    if sheet.positional:
        if len(sheet.table) != len(samples):
            raise UserError(
                f"{sheet.name} has {len(sheet.table)} labels, but {name} has {len(samples)} "
                "samples. Use the CLS file of this matrix, or a sample sheet with ids."
            )
        return sheet.table.set_axis(samples), [], [f"{NOTE}CLS labels were matched by position."]
    column, found = _id_column(sheet, finder, labels, name)
    ids = sheet.columns[column]
    counts = Counter(samples[at] if at >= 0 else cell for cell, at in zip(ids, found, strict=True))
    if repeated := [cell for cell, count in counts.items() if count > 1 and cell]:
        raise UserError(
            f"{sheet.name} repeats the sample {listing(repeated)}. Keep one row for each."
        )
    rows = np.flatnonzero(found >= 0)
    table = other_columns(sheet, column).iloc[rows].set_axis(found[rows])
    table = table.reindex(range(len(samples))).set_axis(samples)
    extra = [ids[row] for row in np.flatnonzero(found < 0)]
    absent = [samples[at] for at in np.setdiff1d(range(len(samples)), found)]
    _refuse_near_misses(sheet.name, extra, absent, labels.skipped, name)
    notes = []
    if loose := [ids[row] for row in rows if ids[row] != samples[found[row]]]:
        notes.append(f"{NOTE}ids matched by file name or in another case: {listing(loose)}.")
    if extra:
        notes.append(f"{NOTE}rows with no sample in the matrix ({len(extra):,}): {listing(extra)}.")
    if absent:
        notes.append(f"{UNLISTED} ({len(absent):,}): {listing(absent)}.")
    return table, absent, notes


def _id_column(sheet: Sheet, finder: _Finder, labels: Labels, name: str) -> tuple[int, np.ndarray]:
    names = list(sheet.table.columns)
    found = [np.array(finder.find(cells), int) for cells in sheet.columns]
    ranks = []
    for at, positions in enumerate(found):
        matched = len(set(positions.tolist()) - {-1})
        if sheet.is_row_numbers(at):
            # They are ids only as a last resort, and only if they fit exactly.
            ranks.append((0.5 * (matched == len(positions) == len(labels.samples)), False))
        else:
            ranks.append((matched, is_id_name(names[at])))
    best = [at for at, rank in enumerate(ranks) if rank == max(ranks)]
    if not best or not ranks[best[0]][0]:
        shown = next((c for at, c in enumerate(sheet.columns) if not sheet.is_row_numbers(at)), [])
        turned = not set(labels.genes).isdisjoint(shown)
        raise UserError(
            f"{sheet.name} and {name} have no sample id in common. The sheet has "
            f"{listing(shown) or 'no ids'}; the matrix has {listing(labels.samples)}. "
            + ("They match its rows: set `orientation`." if turned else "Use the same ids in both.")
        )
    if any(not np.array_equal(found[at], found[best[0]]) for at in best):
        raise UserError(
            f"{sheet.name}: the columns {listing(names[at] for at in best)} could each be the "
            "sample ids. Name only the right one 'sample'."
        )
    return best[0], found[best[0]]


def _refuse_near_misses(
    sheet: str, extra: list[str], absent: list[str], skipped: list[str], name: str
) -> None:
    """Leaving such samples out would hide a mistake."""
    if wordy := [cell for cell in extra if cell in set(skipped)]:
        raise UserError(
            f"{sheet} lists the sample {listing(wordy)}, but in {name} that column holds text or "
            "has the name of a gene annotation. Write NA for its gaps, or rename it."
        )
    mangled = {_unmangled(sample): sample for sample in absent}
    for cell in extra:
        if cell and (sample := mangled.get(_unmangled(cell))) is not None:
            raise UserError(
                f"{sheet} has the sample {cell!r} where {name} has {sample!r}: Excel or R may "
                "have changed one of them. Spell the ids the same way in both."
            )


def _unmangled(name: str) -> str:
    """An id without what Excel drops (leading zeros) and R adds or changes (X, punctuation)."""
    return re.sub(r"^x?0*(?=\d)", "", plain(name.removesuffix(".0")))
