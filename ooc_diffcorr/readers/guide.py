"""What a sample sheet's ids say about a table: its header, its samples, and which way it lies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ooc_diffcorr.readers.ids import IdFinder
from ooc_diffcorr.readers.names import (
    Row,
    describes_samples,
    is_id_name,
    is_row_numbers,
    is_text,
    may_name_ids,
)
from ooc_diffcorr.readers.numbers import looks_numeric
from ooc_diffcorr.readers.source import GENES_IN_ROWS, SAMPLES_IN_ROWS

Fields = Mapping[int, Sequence[str]]  # some columns of a table, by their positions


@dataclass(frozen=True)
class Finding:
    """Where a table has the sheet's ids: in its header, or down one column."""

    orientation: str
    listed: Sequence[int] = ()  # the columns that the sheet lists
    id_column: int | None = None


@dataclass(frozen=True)
class Guide:
    """Without a sheet it knows no ids, and leaves everything to the table's own looks."""

    id_sets: tuple[frozenset[str], ...] = ()  # each column of the sheet that could be its ids
    column_names: frozenset[str] = frozenset()
    orientation: str | None = None
    keep_unlisted: bool = False

    @staticmethod
    def possible_ids(columns: Sequence[tuple[str, Sequence[str]]]) -> tuple[frozenset[str], ...]:
        """Of a sheet's named columns. Ages and row numbers would match by chance."""
        return tuple(
            frozenset(fields) - {""}
            for name, fields in columns
            if is_text(fields[:50])
            or (may_name_ids(name) and (name or not is_row_numbers([f for f in fields if f])))
        )

    def header(self, rows: list[Row]) -> int | None:
        """The row of words that has the most ids."""
        best, most = None, 1
        for at, (_, fields) in enumerate(rows if self.id_sets else ()):
            distinct = set(fields)
            count = max(len(ids & distinct) for ids in self.id_sets)
            if count > most and sum(map(looks_numeric, fields)) < len(fields) / 2:
                best, most = at, count
        return best

    def listed(self, names: Sequence[str]) -> list[int]:
        """The positions of the names that the sheet has as its ids."""
        if not self.id_sets:
            return []
        # The sheet's own header, such as `sample`, is no id.
        distinct = [name for name in dict.fromkeys(names) if not is_id_name(name)]
        finder = IdFinder(distinct)
        found = [set(finder.find(list(ids))) - {-1} for ids in self.id_sets]
        most = max(map(len, found))
        chosen = {distinct[at] for hits in found if len(hits) == most for at in hits}
        return [at for at, name in enumerate(names) if name in chosen]

    def find(self, names: list[str], labels: Fields, whole: Callable[[], Fields]) -> Finding:
        """`labels` are the starts of the columns that could hold ids; `whole` reads all of them."""
        across = [] if self.orientation == SAMPLES_IN_ROWS else self.listed(names)
        if across[:1] == [0] and 0 in labels and is_text(labels[0]):
            across = across[1:]  # both files have the same title over their ids
        if self.orientation == GENES_IN_ROWS or not self.id_sets:
            return Finding(self.orientation or GENES_IN_ROWS, across)
        column, down = self._id_column(labels)
        n_ids = max(map(len, self.id_sets))
        if len(labels) > 1 and not down and len(across) < min(n_ids, len(names)) / 2:
            column, down = self._id_column(whole())  # the sheet may list only later rows
        if down > len(across) or self.orientation == SAMPLES_IN_ROWS:
            return Finding(SAMPLES_IN_ROWS, id_column=column)
        return Finding(GENES_IN_ROWS, across)

    def _id_column(self, labels: Fields) -> tuple[int | None, int]:
        best, most = None, 0
        for at, fields in labels.items():
            distinct = set(fields)
            count = max(len(ids & distinct) for ids in self.id_sets)
            # A few classes, each on many rows, are in both tables too.
            if count > most and len(distinct) > len(fields) / 2:
                best, most = at, count
        return best, most

    def value_columns(self, finding: Finding, names: list[str], numeric: list[int]) -> list[int]:
        """The columns to read, given those that look like numbers."""
        if finding.orientation == SAMPLES_IN_ROWS:
            shared = {at for at in numeric if names[at] in self.column_names}
            if len(shared) > len(numeric) / 2:
                shared = set()  # the table is its own sheet
            return [at for at in numeric if at not in shared and not describes_samples(names[at])]
        if finding.listed and not self.keep_unlisted:
            return list(finding.listed)
        return sorted({*finding.listed, *numeric})
