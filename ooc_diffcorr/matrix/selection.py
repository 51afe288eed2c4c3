"""Choosing samples by their values in the sheet, and cutting a number into classes."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.sheet import as_numbers, as_text, require_column
from ooc_diffcorr.options.checks import nearest

Conditions = dict[str, list[str]]  # for each column, the values that are kept
Exclusions = dict[str, np.ndarray]  # for each reason, a mask of the samples that it leaves out


def read_conditions(given: Iterable[str | Mapping[str, object]]) -> Conditions:
    conditions: Conditions = {}
    for item in given:
        if not isinstance(item, Mapping):
            column, equals, value = str(item).partition("=")
            if not equals:
                raise UserError(f"`where` cannot be {item!r}. Write it like tissue=liver.")
            item = {column.strip(): value}
        for column, wanted in item.items():
            several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
            values = list(wanted) if several else [wanted]  # type: ignore[call-overload]
            conditions.setdefault(column, []).extend(map(str, values))
    return conditions


def failing(samples: pd.DataFrame, conditions: Conditions) -> Exclusions:
    found = {}
    for name, wanted in conditions.items():
        column = require_column(samples, name, "where")
        # Tidied together, so that 1 finds 1.0.
        both = as_text(pd.Series([*column, *wanted], dtype=object))
        values, chosen = both.iloc[: len(column)], both.iloc[len(column) :]
        present = sorted(values.dropna().unique())
        for given, value in zip(wanted, chosen, strict=True):
            if value not in present:
                raise UserError(
                    f"No sample has {given!r} in {column.name!r}.{nearest(given, present)} "
                    f"Choose from: {listing(present, 20)}."
                )
        reason = f"a {column.name!r} other than {listing(chosen)}"
        found[reason] = ~values.isin(chosen).to_numpy()
    return found


def remaining(n_samples: int, exclusions: Exclusions) -> np.ndarray:
    return ~np.any([np.zeros(n_samples, bool), *exclusions.values()], axis=0)


def binned(column: pd.Series, count: int, kept: np.ndarray) -> pd.Categorical:
    """Classes of the `kept` samples, as equal in size as ties allow, and named by their ranges."""
    numbers, text = as_numbers(column), as_text(column)
    if (faulty := kept & text.notna().to_numpy() & ~np.isfinite(numbers)).any():
        raise UserError(
            f"`bins` needs numbers, but {column.name!r} has {listing(text[faulty].unique(), 3)}. "
            "Correct those or leave them blank, or leave out `bins`."
        )
    known = kept & np.isfinite(numbers)
    distinct, place, sizes = np.unique(numbers[known], return_inverse=True, return_counts=True)
    # A value goes to the class in which the middle of its samples falls.
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    homes = (middles * count).astype(np.int64)
    if len(np.unique(homes)) < count:
        raise UserError(
            f"{column.name!r} has {len(distinct):,} distinct values, too few or too uneven for "
            f"{count} classes of equal size. Use fewer `bins`."
        )
    codes = np.full(len(column), -1)
    codes[known] = homes[place]
    ends = [distinct[homes == home][[0, -1]] for home in range(count)]
    return pd.Categorical.from_codes(codes, _range_names(np.array(ends)))


def _range_names(ends: np.ndarray) -> list[str]:
    """With as few digits as tell all the ends apart."""
    for digits in range(4, 18):
        words = [[f"{end:.{digits}g}" for end in own] for own in ends]
        if len(np.unique(words)) == len(np.unique(ends)) and "e+" not in str(words):
            break
    return [" to ".join(dict.fromkeys(own)) for own in words]
