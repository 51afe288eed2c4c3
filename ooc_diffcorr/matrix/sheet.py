"""Looking things up in the sample table."""

import pandas as pd

from ooc_diffcorr.errors import UserError, listing


def require_column(samples: pd.DataFrame, name: str, keyword: str) -> pd.Series:
    if samples.columns.empty:
        raise UserError(
            f"The input carries no sample table, so `{keyword}={name!r}` cannot be looked up. "
            "Give a sample sheet with `samples`."
        )
    if not isinstance(name, str) or name not in samples.columns:
        given = repr(name) if isinstance(name, str) else f"of type {type(name).__name__}"
        raise UserError(
            f"The sample table has no column {given} for `{keyword}`. "
            f"Choose from: {listing(samples.columns, 20)}."
        )
    return samples[name]


def as_text(column: pd.Series) -> pd.Series:
    """Labels as text with single inner spaces; blanks become missing, and 1.0 becomes "1"."""
    codes, values = pd.factorize(column)
    whole = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
    names = pd.Series(
        [" ".join(str(value).split()) or None for value in whole] + [None], dtype=object
    )
    return pd.Series(names.to_numpy()[codes], index=column.index, dtype=object)
