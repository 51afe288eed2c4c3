"""Finding the column of the sheet that says which samples come from one individual."""

import re

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.sheet import as_text

_WHO = (
    "donor|patient|subject|subj|participant|individual|indiv|ind|person|volunteer|animal|mouse"
    "|mice|rat|pig|monkey|macaque|dog|fish|embryo"
)
_ID = "id|ids|identifier|name|number|num|no|nr|code|barcode|uuid|label"
# "donor", "bcr_patient_barcode" and "MouseID" name individuals; "donor_sex" does not.
_NAME = re.compile(rf"(.* )?(({_WHO})s? ?({_ID})?|(case|pt|pat)( submitter)? ?({_ID}))( ch1)?")
_YES_OR_NO = {"true", "false", "yes", "no", "y", "n"}


def names_individuals(name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return _NAME.fullmatch(" ".join(re.findall(r"[a-z0-9]+", spaced.casefold()))) is not None


def find_unit(samples: pd.DataFrame, labels: np.ndarray) -> str | None:
    """The column that names individuals, if one of them has several samples in a class."""
    groupings = {}
    for name in samples.columns:
        if names_individuals(str(name)):
            ids = as_text(samples[name])
            if _are_ids(ids) and _repeat_in_a_class(ids, labels):
                groupings[name] = pd.factorize(ids)[0]
    if not groupings:
        return None
    first, *others = groupings
    if any(not np.array_equal(groupings[first], groupings[name]) for name in others):
        raise UserError(
            f"The columns {listing(groupings)} each name individuals with several samples, but "
            f"they group the samples differently. Name the right one, as in `unit={first!r}`, or "
            "take every sample as independent with `unit='none'`."
        )
    return str(first)


def _are_ids(ids: pd.Series) -> bool:
    distinct = {value.casefold() for value in ids.dropna().unique()}
    return len(distinct) > 1 and not distinct <= _YES_OR_NO and ids.notna().mean() > 0.5


def _repeat_in_a_class(ids: pd.Series, labels: np.ndarray) -> bool:
    return bool(pd.DataFrame({"id": ids.to_numpy(), "class": labels}).dropna().duplicated().any())
