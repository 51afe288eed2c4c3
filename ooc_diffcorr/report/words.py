"""Numbers and names in sentences."""

from collections.abc import Iterable, Sequence


def counted(number: int, noun: str = "") -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}" if noun else f"{number:,}"


def series(names: Iterable[str], most: int = 4) -> str:
    """Names as in "A, B and C", with a count in place of those past `most`."""
    *others, last = names
    if len(others) > most:
        others, last = others[:most], f"{len(others) + 1 - most:,} more"
    return f"{', '.join(others)} and {last}" if others else last


def pvalue(value: float) -> str:
    """A value of 0 has only underflowed."""
    if value >= 0.001:
        return f"{value:.3f}"
    return f"{value:.1e}" if value else "<1e-300"


def compared(classes: Sequence[str]) -> str:
    """A title for a comparison."""
    return " vs ".join(classes) if len(classes) <= 5 else f"{len(classes)} classes"
