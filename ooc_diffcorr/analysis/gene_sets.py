"""Gene sets, from GMT files or a mapping."""

import os
from collections.abc import Iterable, Iterator, Mapping

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.options.types import GeneSets
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.lists import read_gene_list


def read_gene_sets(source: GeneSets) -> dict[str, frozenset[str]]:
    """Name -> ids, from a mapping, a GMT file or several GMT files."""
    sources = [source] if isinstance(source, str | os.PathLike | Mapping) else source
    found = [entry for one in sources for entry in _entries(one)]
    sets: dict[str, frozenset[str]] = {}
    for name, genes in found:
        if sets.setdefault(name, genes) != genes:
            raise UserError(f"Two different gene sets are called {name!r}. Rename one of them.")
    if not any(sets.values()):
        raise UserError(
            "The gene sets hold no genes. A GMT file has one set a line: its name, a description "
            "and its genes, separated by tabs."
        )
    return sets


def _entries(
    source: files.Location | Mapping[str, Iterable[str]],
) -> Iterable[tuple[str, frozenset[str]]]:
    if isinstance(source, Mapping):
        return [(str(name), _members(name, genes)) for name, genes in source.items()]
    return _read_gmt(source)


def _members(name: object, genes: Iterable[str]) -> frozenset[str]:
    if isinstance(genes, str):
        raise UserError(f"The gene set {name!r} is one piece of text. Give a list of ids.")
    return frozenset(read_gene_list(list(genes)))


def _read_gmt(location: files.Location) -> Iterator[tuple[str, frozenset[str]]]:
    for number, line in text.read_lines(files.absolute(location)):
        if line.startswith("#"):
            continue
        name, *rest = (cell.strip() for cell in text.split(line, "\t"))
        if not name or not rest:
            raise UserError(
                f"{location}, line {number}, is not a gene set. A GMT file has one set a line: "
                "its name, a description and its genes, separated by tabs."
            )
        yield name, frozenset(filter(None, rest[1:]))
