"""From sample columns to the matrix that is regressed out."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.sheet import as_numbers, as_text, require_column

_FACTOR = re.compile(r"factor\((.+)\)")
_MAX_LEVELS = 1000


def column_name(covariate: str) -> str:
    """`factor(batch)` names the column `batch`, to be read as categories even if numeric."""
    match = _FACTOR.fullmatch(covariate)
    return match[1] if match else covariate


def covariate_matrix(
    samples: pd.DataFrame, covariates: Sequence[str], labels: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Sample x covariate, with categories as indicator columns, and how each was read."""
    parts, notes = [np.empty((len(samples), 0))], []
    for covariate in covariates:
        column = require_column(samples, column_name(covariate), "covariates")
        part, reading = _encode(column, bool(_FACTOR.fullmatch(covariate)))
        _refuse_confounding(part, labels, f"The covariate {covariate!r} is")
        parts.append(part)
        notes.append(f"Regressed out {column.name!r} within each class, as {reading}.")
    matrix = np.column_stack(parts)
    if len(covariates) > 1:
        _refuse_confounding(
            matrix, labels, f"Together, the covariates {listing(covariates, 20)} are"
        )
    return matrix, notes


def _encode(column: pd.Series, as_factor: bool) -> tuple[np.ndarray, str]:
    text = as_text(column)
    if not as_factor and not isinstance(column.dtype, pd.CategoricalDtype):
        numbers = as_numbers(column)
        if np.isfinite(numbers).all():
            return ((numbers - numbers.mean()) / (numbers.std() or 1))[:, None], "a number"
        if text.str.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", case=False).mean() > 0.5:
            raise UserError(
                f"The covariate {column.name!r} mixes numbers with "
                f"{listing(text[~np.isfinite(numbers)].unique(), 3)}. Write numbers with a decimal "
                f"point and leave gaps blank, or give 'factor({column.name})' for categories."
            )
    codes, levels = pd.factorize(text)
    if len(levels) > _MAX_LEVELS:
        raise UserError(
            f"The covariate {column.name!r} has {len(levels):,} categories, and the limit is "
            f"{_MAX_LEVELS:,}. Choose a coarser column."
        )
    return (codes[:, None] == np.arange(1, len(levels))).astype(float), f"{len(levels)} categories"


def _refuse_confounding(matrix: np.ndarray, labels: np.ndarray, subject: str) -> None:
    """Refuse covariates from which some contrast between the classes can be read exactly."""
    known = np.column_stack([np.ones(len(labels)), matrix])
    classes = labels[:, None] == np.arange(1, labels.max() + 1)
    added = np.linalg.matrix_rank(np.column_stack([known, classes])) - np.linalg.matrix_rank(known)
    if added < classes.shape[1]:
        raise UserError(
            f"{subject} confounded with the class: its values alone tell classes apart, so the "
            "two effects cannot be separated. Leave it out, or compare classes that share values."
        )
