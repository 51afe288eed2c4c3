"""Naming, before the work, the sample columns that may explain what the tests will find.

A column that moves many genes makes them correlate. That becomes a difference between classes if
the column is spread unevenly over them, or if it moves the genes differently in each.
"""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.matrix.covariates import column_name
from ooc_diffcorr.matrix.sheet import as_numbers, as_text, require_column
from ooc_diffcorr.stats import robust
from ooc_diffcorr.stats.explained import share_explained

_GENES, _BANDS, _SAMPLES_A_CLASS = 300, 8, 600  # what is looked at, to keep the check quick
_MOST_CATEGORIES, _MOST_COLUMNS, _MOST_NAMED = 40, 200, 3
_LEAST_SHARE = 0.02  # of the variation within classes, for a column to matter
_LEAST_UNEQUAL_SHARE = 0.002  # for its effects to count as different between classes
_UNEVEN_PVALUE = 0.01
_TECHNICAL = re.compile(r"batch|study|plate|\brun\b|site|lane|cent(er|re)|cohort|platform|flowcell")


def find_confounders(analysis: Analysis) -> list[str]:
    """A sentence for each of the worst columns, with the flag to use; none if all is well."""
    chosen = analysis.shown_values.samples(_SAMPLES_A_CLASS)
    columns = _other_columns(analysis, chosen)
    look = _Look(analysis, chosen)
    found = [verdict for column in columns if (verdict := _judge(column, look))]
    return [sentence for _, sentence in sorted(found, reverse=True)[:_MOST_NAMED]]


@dataclass(frozen=True)
class _Column:
    name: str
    known: np.ndarray  # which of the samples have a value
    labels: np.ndarray  # their classes
    text: pd.Series  # their values
    numbers: np.ndarray | None  # the same, if the column is a measurement
    numbered: bool  # whether its categories are written as numbers

    @cached_property
    def matrix(self) -> np.ndarray:
        if self.numbers is not None:
            return robust.ranks(self.numbers[None]).T
        return pd.get_dummies(self.text).to_numpy(float)

    @cached_property
    def counts(self) -> pd.DataFrame:
        """Class x category."""
        return pd.crosstab(self.labels, self.text.to_numpy())


@dataclass(frozen=True)
class _Look:
    analysis: Analysis
    samples: np.ndarray  # places in the design

    @cached_property
    def values(self) -> np.ndarray:
        """Sample x gene: the ranks within each class of some genes, from a few bands."""
        analysis, labels = self.analysis, self.analysis.design.labels[self.samples]
        rng, bands = np.random.default_rng(0), analysis.genes // analysis.expression.store.band_size
        near = analysis.genes[np.isin(bands, rng.permutation(np.unique(bands))[:_BANDS])]
        genes = np.sort(rng.permutation(near)[:_GENES])
        values = analysis.table_of(genes, _SAMPLES_A_CLASS).to_numpy(copy=True)
        for label in np.unique(labels):
            values[:, labels == label] = robust.ranks(values[:, labels == label])
        return np.nan_to_num(values).T

    def shares(self, column: _Column) -> tuple[float, float]:
        """What the column explains within classes, and what its unequal effects explain."""
        classes, values = pd.get_dummies(column.labels).to_numpy(float), self.values[column.known]
        covariates = self.analysis.design.covariates[self.samples][column.known]
        known = np.hstack([classes, covariates])
        in_each = np.hstack([column.matrix * member[:, None] for member in classes.T])
        if known.shape[1] + np.count_nonzero(in_each.any(axis=0)) > 0.6 * len(values):
            return 0.0, 0.0  # too few samples to tell
        if (share := share_explained(values, known, in_each)) < _LEAST_SHARE:
            return 0.0, 0.0
        return share, share_explained(values, np.hstack([known, column.matrix]), in_each)


def _other_columns(analysis: Analysis, chosen: np.ndarray) -> list[_Column]:
    options, sheet = analysis.options, analysis.data.aligned_samples()
    used = [options.by, options.strata, options.unit, *map(column_name, options.covariates)]
    taken = {require_column(sheet, name, "by").name for name in used if name}
    # A table that is its own sheet has every gene as a column.
    others = sheet.columns[~sheet.columns.isin([*taken, *analysis.data.genes])][:_MOST_COLUMNS]
    rows, labels = sheet.iloc[analysis.design.columns[chosen]], analysis.design.labels[chosen]
    return [column for name in others if (column := _column(rows[name], labels))]


def _column(values: pd.Series, labels: np.ndarray) -> _Column | None:
    """None for one that is mostly blank, constant, or too varied to be categories."""
    text = as_text(values)
    known, n_distinct = text.notna().to_numpy(), text.nunique()
    if known.mean() < 0.5 or n_distinct < 2 or len(np.unique(labels[known])) < 2:
        return None
    numbers = as_numbers(text)[known]
    numbered, few = bool(np.isfinite(numbers).all()), n_distinct <= known.sum() / 3
    if numbered and (n_distinct > 12 or not few or (numbers % 1).any()):
        return _Column(str(values.name), known, labels[known], text[known], numbers, True)
    if not few or n_distinct > _MOST_CATEGORIES:
        return None
    return _Column(str(values.name), known, labels[known], text[known], None, numbered)


def _judge(column: _Column, look: _Look) -> tuple[float, str] | None:
    """How much the column matters, and what to say."""
    analysis, name = look.analysis, column.name
    nested = column.numbers is None and (np.count_nonzero(column.counts, axis=0) == 1).all()
    if nested and _TECHNICAL.search(name.casefold().replace("_", " ")):
        return 1.0, (
            f"No value of {name!r} is shared between the classes, so its effects cannot be told "
            "from theirs. No flag can mend that: check the findings in other samples."
        )
    if nested and (analysis.options.unit or len(column.counts) == column.counts.shape[1]):
        return None
    share, unequal = look.shares(column)
    explains = f"{name!r} may be a confounder: it explains {share:.0%} of the variation in a class"
    if not share:
        return None
    if nested:
        remedy = f"--unit {shlex.quote(name)}"
        return share, f"{explains}, and each value lies in one class. Check with {remedy}."
    if _is_uneven(column):
        return share, f"{explains}, and {_unevenness(column, analysis)}. {_remedy(column)}"
    if unequal >= _LEAST_UNEQUAL_SHARE:
        return share, f"{explains}, and moves genes differently in each. {_remedy(column)}"
    return None


def _is_uneven(column: _Column) -> bool:
    """By a χ² test on the categories or, for a number, on its level and on its spread."""
    if column.numbers is None:
        counts = column.counts.to_numpy()
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        free = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        pvalue = special.chdtrc(free, (np.square(counts - expected) / expected).sum())
        return bool(pvalue <= _UNEVEN_PVALUE)
    ranks = pd.Series(column.matrix[:, 0])
    pvalues = []
    for trait in (ranks, ranks.abs()):
        means = trait.groupby(column.labels).transform("mean")
        between = len(trait) * means.var() / (trait.var() or np.inf)
        pvalues.append(special.chdtrc(len(np.unique(column.labels)) - 1, between))
    return bool(min(pvalues) <= _UNEVEN_PVALUE / 2)


def _unevenness(column: _Column, analysis: Analysis) -> str:
    if column.numbers is not None:
        return "its values differ between the classes"
    shares = column.counts.div(column.counts.sum(axis=1), axis=0)
    value = (shares.max() - shares.min()).idxmax()
    most, least = (analysis.design.classes[at] for at in shares[value].agg(["idxmax", "idxmin"]))
    return (
        f"{value!r} makes up {shares[value].max():.0%} of {most} but {shares[value].min():.0%} of "
        f"{least}"
    )


def _remedy(column: _Column) -> str:
    if column.numbers is not None:
        return f"Check with --covariate {shlex.quote(column.name)}."
    covariate = f"factor({column.name})" if column.numbered else column.name
    commonest = column.counts.min().idxmax()  # in the class that has fewest of it
    return (
        f"Check with --covariate {shlex.quote(covariate)}, or within one value, as with "
        f"--where {shlex.quote(f'{column.name}={commonest}')}."
    )
