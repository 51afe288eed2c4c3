"""Checking what a user passed against the declarations."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.options.declaration import Keyword, keywords_of

_NO_LIMIT = 1e12


def checked(options: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """A value for every keyword. None stands for the default, and repeatable ones become lists."""
    keywords = keywords_of(options)
    for name in given:
        if name not in keywords:
            raise TypeError(f"There is no keyword {name!r}.{nearest(name, keywords)}")
    return {name: _checked(keyword, given.get(name)) for name, keyword in keywords.items()}


def only(options: type, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the chosen values that belong to these options."""
    return {name: chosen[name] for name in keywords_of(options) if name in chosen}


def nearest(word: object, known: Iterable[str]) -> str:
    """A question that offers the known words most like this one, if any is."""
    words, text = list(known), str(word)
    longer = [name for name in words if name.endswith(f"_{text}")]
    alike = longer or get_close_matches(text, words, 1)
    return f" Did you mean {' or '.join(map(repr, alike))}?" if alike else ""


def _checked(keyword: Keyword, value: Any) -> Any:
    if value is None:
        return keyword.option.default
    if not keyword.option.repeatable:
        _check_one(keyword, value)
        return value
    several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    values = list(value) if several else [value]
    for one in values:
        _check_one(keyword, one)
    return values or keyword.option.default


def _check_one(keyword: Keyword, value: Any) -> None:
    option, name = keyword.option, keyword.name
    low = (option.least or 0) if option.above is None else option.above
    if keyword.choices:
        check_choice(name, value, keyword.choices)
    elif keyword.members[0] is int:
        check_count(name, value, low, option.most or _NO_LIMIT)
    elif keyword.members[0] is float:
        check_number(name, value, low, option.most or _NO_LIMIT, above=option.above is not None)


def check_choice(keyword: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise UserError(
            f"`{keyword}` cannot be {value!r}.{nearest(value, choices)} "
            f"Choose from: {', '.join(choices)}."
        )


def check_number(
    keyword: str, value: object, low: float, high: float = _NO_LIMIT, above: bool = False
) -> None:
    """`above` rules out `low` itself."""
    if not isinstance(value, Real) or not low <= float(value) <= high or (above and value == low):
        limit = f" and at most {high:,.10g}" if high < _NO_LIMIT else ""
        least = "above" if above else "at least"
        raise UserError(f"`{keyword}` must be {least} {low:g}{limit}, but is {value!r}.")


def check_count(keyword: str, value: object, low: float, high: float = _NO_LIMIT) -> None:
    """None, which stands for the default, always passes."""
    if value is None:
        return
    if not isinstance(value, Integral):
        raise UserError(f"`{keyword}` must be a whole number, but is {value!r}.")
    check_number(keyword, value, low, high)
