"""Ids: making them distinct, and finding one as people spell it elsewhere."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

# What counting programs add to a sample's name.
_PROGRAM_ENDING = re.compile(
    r"[._]?(ReadsPerGene\.out|rna_seq\.augmented_star_gene_counts|(genes|isoforms)\.results"
    r"|quant(\.genes)?\.sf|abundance|featureCounts)$"
)
_ENDINGS = {"gz", "txt", "tsv", "csv", "tab", "count", "counts", "htseq", "bam", "sam", "cel", "sf"}


def stem(path: str) -> str:
    """A file's name without its folder and its usual endings."""
    name = path.replace("\\", "/").rpartition("/")[2]
    while not (found := _PROGRAM_ENDING.search(name)):
        start, dot, ending = name.rpartition(".")
        if not dot or ending.lower() not in _ENDINGS:
            return name
        name = start
    return name[: found.start()]


class IdFinder:
    """Finds the position of an id: as it is, or else by its file name or in another case."""

    def __init__(self, ids: Sequence[str]) -> None:
        self._exact = {name: at for at, name in enumerate(ids)}
        keys = [_alias(name) for name in ids]
        counts = Counter(keys)
        self._aliases = {key: at for at, key in enumerate(keys) if key and counts[key] == 1}

    def find(self, fields: Sequence[str]) -> list[int]:
        """-1 where there is none. An id that is matched exactly is closed to aliases."""
        found = [self._exact.get(field, -1) for field in fields]
        taken = set(found)
        for row in (row for row, at in enumerate(found) if at < 0):
            at = self._aliases.get(_alias(fields[row]), -1)
            found[row] = -1 if at in taken else at
        return found

    def counts(self, columns: Sequence[Collection[str]]) -> list[int]:
        """How many of the ids each column has."""
        exact = [len(self._exact.keys() & set(column)) for column in columns]
        if len(self._exact) in exact:
            return exact  # aliases are slow, and could not do better
        return [len(set(self.find(list(set(column)))) - {-1}) for column in columns]


def _alias(name: str) -> str:
    return (stem(name) if "." in name else name).casefold()


def repeated_ids(ids: list[str]) -> list[str]:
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
