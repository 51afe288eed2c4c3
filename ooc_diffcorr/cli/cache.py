"""`ooc-diffcorr cache`."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ooc_diffcorr.cli.options import flags
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.options.shared import CacheOption

if TYPE_CHECKING:
    from ooc_diffcorr.engine.inventory import Entry


@click.command("cache")
@flags(CacheOption)
@click.option("--prune", is_flag=True, help="Remove what killed runs left half written.")
@click.option("--older-than", metavar="AGE", help="Remove entries unused for this long, as in 30d.")
@click.option(
    "--max-size", metavar="SIZE", help="Remove the longest unused down to this size, as in 5GB."
)
@click.option("--clear", is_flag=True, help="Remove every entry.")
def command(
    cache: str | None, prune: bool, older_than: str | None, max_size: str | None, clear: bool
) -> None:
    """Show what the cache holds, or prune it.

    Only what the cache itself wrote is ever removed. Saved results do not depend on it.
    """
    from dask.utils import format_bytes, parse_bytes, parse_timedelta

    from ooc_diffcorr.engine import inventory
    from ooc_diffcorr.engine.cache import Cache

    age = _amount("--older-than", older_than, parse_timedelta, "30d or 12h")
    size = _amount("--max-size", max_size, parse_bytes, "5GB or 800MB")
    kept = Cache.at(cache)
    if prune or clear or age is not None or size is not None:
        removed = inventory.prune(kept, age, 0 if clear else size)
        freed = format_bytes(sum(entry.size for entry in removed))
        click.echo(f"Removed {len(removed):,} of the cache's entries, {freed}.")
    found = inventory.entries(kept)
    click.echo(f"The cache at {kept.url} {'holds:' if found else 'is empty.'}")
    if found:
        click.echo(f"  {'kind':<18}{'entries':>10}{'size':>13}")
        for kind, count, total in _by_kind(found):
            click.echo(f"  {kind:<18}{count:>10,}{format_bytes(total):>13}")


def _amount(flag: str, text: str | None, parse: Callable[[str], Any], example: str) -> Any:
    """A bare number is refused: 30, meant as days, would remove all but half a minute's work."""
    if text is None:
        return None
    try:
        if text[:1].isdigit() and text[-1:].isalpha():
            return parse(text)
    except (ValueError, KeyError):
        pass
    raise UserError(f"{flag} {text!r} needs a number and a unit. Write it like {example}.")


def _by_kind(found: "list[Entry]") -> list[tuple[str, int, int]]:
    counts, sizes = Counter(entry.kind for entry in found), Counter[str]()
    for entry in found:
        sizes[entry.kind] += entry.size
    rows = [(kind, counts[kind], size) for kind, size in sizes.most_common()]
    return [*rows, ("total", len(found), sizes.total())]
