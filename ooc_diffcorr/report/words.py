"""Numbers and names in sentences."""

from collections.abc import Iterable


def counted(number: int, noun: str = "") -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}" if noun else f"{number:,}"


def series(names: Iterable[str], most: int = 4) -> str:
    """Names as in "A, B and C", with a count in place of those past `most`."""
    *others, last = names
    if len(others) > most:
        others, last = others[:most], f"{len(others) + 1 - most:,} more"
    return f"{', '.join(others)} and {last}" if others else last
