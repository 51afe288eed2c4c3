"""Gene sets, from GMT files or a mapping."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping

from ooc_diffcorr import files
from ooc_diffcorr.errors import NotApplicableError, UserError, listing
from ooc_diffcorr.options.flags import with_flags
from ooc_diffcorr.options.types import GeneSets
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.lists import read_gene_list

_MOST_SETS, _MOST_IDS = 200_000, 20_000_000  # in one file
_FEW_MATCHES = 0.1  # of the matrix's genes or of the sets' ids, whichever are fewer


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


def notes_on_matching(genes: frozenset[str], listed: frozenset[str], matched: int) -> list[str]:
    """A note if hardly any of the `listed` ids are among the `genes`, and an error if none is."""
    if matched >= _FEW_MATCHES * min(len(genes), len(listed)):
        return []
    alike = len({gene.casefold() for gene in genes} & {gene.casefold() for gene in listed})
    remedy = "Use the same kind of id in both, or give the matrix's symbols with `symbols`."
    if alike > 2 * matched:
        remedy = f"{alike:,} would match but for upper and lower case: check the species."
    advice = (
        f"The matrix has ids like {listing(sorted(genes - listed)[:3])}, and the sets "
        f"{listing(sorted(listed - genes)[:3])}. {remedy}"
    )
    if not matched:
        raise NotApplicableError(f"None of the {len(genes):,} genes is in any gene set. {advice}")
    advice = with_flags(advice, {"symbols": "--symbols"})
    return [f"Hardly any ids match: {matched:,} of {len(genes):,} genes are in a set. {advice}"]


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
    for number, line in text.read_whole(
        files.absolute(location), "a GMT file", _MOST_SETS, _MOST_IDS
    ):
        if line.startswith("#"):
            continue
        name, *rest = (field.strip() for field in text.split(line, "\t"))
        if not name or not rest:
            raise UserError(
                f"{location}, line {number}, is not a gene set. A GMT file has one set a line: "
                "its name, a description and its genes, separated by tabs."
            )
        yield name, frozenset(map(sys.intern, filter(None, rest[1:])))  # sets share their ids
