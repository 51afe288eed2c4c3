"""Which samples are compared, in which classes, and how their labels may be permuted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.covariates import column_name, covariate_matrix
from ooc_diffcorr.matrix.selection import Exclusions
from ooc_diffcorr.matrix.sheet import as_numbers, as_text, require_column
from ooc_diffcorr.stats.permutations import Permutations

MIN_CLASS_SIZE = 4
MAX_CLASSES = 100


@dataclass(frozen=True)
class Design:
    """The samples in use, grouped by class and otherwise in the matrix's order."""

    by: str
    classes: tuple[str, ...]
    columns: np.ndarray  # of the store
    labels: np.ndarray  # int8 positions in `classes`
    covariates: np.ndarray  # sample x covariate, without an intercept
    strata: np.ndarray  # all 0 without strata
    units: np.ndarray  # 0, 1, 2... without units
    notes: tuple[str, ...] = ()

    @property
    def n_samples(self) -> int:
        return len(self.labels)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.classes))

    @cached_property
    def spans(self) -> list[slice]:
        """Each class's samples."""
        stops = np.cumsum(self.sizes).tolist()
        return [slice(start, stop) for start, stop in zip([0, *stops], stops, strict=False)]

    @cached_property
    def lost(self) -> np.ndarray:
        """The degrees of freedom that covariates take from each class."""
        if not self.covariates.size:
            return np.zeros(len(self.classes), np.int64)
        parts = [self.covariates[span] - self.covariates[span][0] for span in self.spans]
        return np.array([np.linalg.matrix_rank(part) for part in parts], np.int64)

    def permutations(self, seed: int) -> Permutations:
        first = np.unique(self.units, return_index=True)[1]
        return Permutations(self.labels[first], self.strata[first], self.units, seed)

    def with_covariates(self, extra: np.ndarray, note: str) -> "Design":
        covariates = np.column_stack([self.covariates, extra])
        design = replace(self, covariates=covariates, notes=(*self.notes, note))
        _check_sizes(design)
        return design


def make_design(
    samples: pd.DataFrame,
    by: str,
    groups: Sequence[object] | None = None,
    covariates: Sequence[str] = (),
    strata: str | None = None,
    unit: str | None = None,
    excluded: Exclusions | None = None,
) -> Design:
    """Read a design from the sample table, leaving out and counting unusable samples."""
    classes, labels, notes = label_samples(samples, by, groups, excluded or {})
    needed = [("covariates", column_name(name)) for name in covariates]
    for keyword, name in [*needed, ("strata", strata), ("unit", unit)]:
        if name is not None:
            blank = as_text(require_column(samples, name, keyword)).isna().to_numpy()
            notes += _left_out(blank & (labels >= 0), f"no value in {name!r}", samples)
            labels[blank] = -1
    columns = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    used, labels = samples.iloc[columns], labels[columns].astype(np.int8)
    bare = Design(by, classes, columns, labels, np.empty((len(labels), 0)), labels, labels)
    _check_sizes(bare)
    matrix, covariate_notes = covariate_matrix(used, covariates, labels)
    strata_codes, unit_codes = _restrictions(used, labels, strata, unit)
    design = replace(
        bare,
        covariates=matrix,
        strata=strata_codes,
        units=unit_codes,
        notes=(*notes, *covariate_notes),
    )
    _check_sizes(design)
    if design.permutations(0).n_distinct == 1:
        raise UserError(
            f"Each value of {strata!r} holds a single class, so no labels can be exchanged: "
            "it is confounded with the class. Leave out `strata`, or give it as `unit`."
        )
    return design


def label_samples(
    samples: pd.DataFrame, by: str, groups: Sequence[object] | None, excluded: Exclusions
) -> tuple[tuple[str, ...], np.ndarray, list[str]]:
    """The classes; each sample's position among them, or -1; and notes on those left out."""
    kept, notes = np.ones(len(samples), bool), []
    for reason, which in excluded.items():
        notes += _left_out(kept & which, reason, samples)
        kept &= ~which
    column = require_column(samples, by, "by")
    text = as_text(column).where(kept)
    _refuse_measurements(text, by, groups)
    classes = _choose_classes(text, by, groups)
    labels = pd.Index(classes).get_indexer(text)
    notes += _left_out(kept & text.isna().to_numpy(), f"no class in {by!r}", samples)
    notes += _left_out(text.notna().to_numpy() & (labels < 0), "another class", samples)
    return classes, labels, notes


def _refuse_measurements(text: pd.Series, by: str, groups: Sequence[object] | None) -> None:
    sizes = text.value_counts()
    too_fine = len(sizes) > MAX_CLASSES or (len(sizes) > 4 and sizes.min() < MIN_CLASS_SIZE)
    if too_fine and not groups and np.isfinite(as_numbers(sizes.index.to_series())).all():
        raise UserError(
            f"{by!r} holds {len(sizes):,} different numbers, too many to be classes. Cut it into "
            "classes of equal size, as with `bins=2`, or name classes with `groups`."
        )


def _left_out(which: np.ndarray, reason: str, samples: pd.DataFrame) -> list[str]:
    if not (count := int(which.sum())):
        return []
    names = listing(samples.index[which], 3)
    return [f"Left out {count:,} of {len(which):,} samples with {reason}: {names}."]


def _choose_classes(text: pd.Series, by: str, groups: Sequence[object] | None) -> tuple[str, ...]:
    present = sorted(text.dropna().unique())
    named = [str(group).strip() for group in groups or ()]
    for name in named:
        if name not in present:
            raise UserError(f"{by!r} has no class {name!r}. Choose from: {listing(present, 20)}.")
        if named.count(name) > 1:
            raise UserError(f"`groups` names {name!r} twice. Name each class once.")
    classes = tuple(named or present)
    if len(classes) < 2:
        raise UserError(
            f"A comparison needs two classes, but has only: {listing(classes) or 'none'}. "
            f"{by!r} holds: {listing(present, 20) or 'no values'}. "
            "Choose other `by` or `groups` values."
        )
    if len(classes) > MAX_CLASSES:
        raise UserError(
            f"{by!r} has {len(classes):,} classes, and the limit is {MAX_CLASSES}. "
            "Choose another `by` column, or name classes with `groups`."
        )
    for name in classes:
        alike = [other for other in present if other.casefold() == name.casefold()]
        if len(alike) > 1 and len(set(alike) & set(named)) < 2:
            raise UserError(
                f"The classes {listing(alike)} in {by!r} differ only in case. Spell them alike "
                "in the sample sheet or, if they really differ, name each with `groups`."
            )
    return classes


def _check_sizes(design: Design) -> None:
    for name, size in zip(design.classes, design.sizes, strict=True):
        if size < MIN_CLASS_SIZE:
            raise UserError(
                f"Class {name!r} has only {size} usable samples, and a class needs "
                f"{MIN_CLASS_SIZE}. Add samples, or choose the other classes with `groups`."
            )
    for name, size, lost in zip(design.classes, design.sizes, design.lost, strict=True):
        if size - lost < MIN_CLASS_SIZE:
            raise UserError(
                f"Covariates take {lost} degrees of freedom from the {size} samples of class "
                f"{name!r}, and {MIN_CLASS_SIZE} must remain. Use fewer covariates or components."
            )


def _codes(*columns: np.ndarray) -> np.ndarray:
    """Number the distinct combinations in order of appearance, so that spelling is irrelevant."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes = pd.factorize(codes * len(column) + pd.factorize(column)[0])[0]
    return codes


def _varies_within(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """For each sample, whether its `outer` group holds several values of `inner`."""
    return pd.Series(inner).groupby(outer).transform("nunique").to_numpy() > 1


def _restrictions(
    used: pd.DataFrame, labels: np.ndarray, strata: str | None, unit: str | None
) -> tuple[np.ndarray, np.ndarray]:
    batches = np.zeros(len(labels), np.int64)
    if strata is not None:
        batches = _codes(as_text(require_column(used, strata, "strata")).to_numpy())
    if unit is None:
        return batches, np.arange(len(labels))
    names = as_text(require_column(used, unit, "unit"))
    donors = _codes(names.to_numpy())
    if (split := _varies_within(donors, batches)).any():
        raise UserError(
            f"{unit!r} {listing(names[split].unique(), 3)} lies in several values of "
            f"{strata!r}, so it cannot be permuted whole within one. Leave out `strata`, give "
            "each unit a name of its own, or use `unit='none'`."
        )
    # A donor seen in several classes is its own control: its parts swap only with each other.
    paired = np.where(_varies_within(donors, labels), donors, -1)
    return _codes(batches, paired), _codes(donors, labels)
