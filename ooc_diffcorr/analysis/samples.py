"""From the options to the samples that are compared."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.engine.memory import Budget, fit
from ooc_diffcorr.matrix.covariates import column_name
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.matrix.design import Design, label_samples, make_design
from ooc_diffcorr.matrix.individuals import find_unit
from ooc_diffcorr.matrix.selection import Exclusions, binned, failing, remaining
from ooc_diffcorr.matrix.sheet import as_numbers, as_text, require_column

NO_UNIT = "none"
_LEAST_SPLITS = 20  # for a p-value of 0.05
# A sample's id as Python text and in indexes, with its entries in the design's arrays.
_BYTES_PER_SAMPLE = 400
_BYTES_PER_FIELD = 80  # of the sample table, as Python text
# Of the covariates' matrix: those that finding its rank takes, and a regression's in each task.
_SHARED_COPIES, _TASK_COPIES = 4, 3


def exclusions(data: Dataset, options: Options) -> Exclusions:
    unlisted = {"no row in the sample sheet": data.unlisted()}
    return unlisted | failing(data.aligned_samples(), options.where)


def with_bins(data: Dataset, options: Options) -> tuple[Dataset, Options]:
    """The data with `by` cut into classes, and the options with those in ascending order."""
    if not options.bins:
        return data, options
    samples = data.aligned_samples()
    column = require_column(samples, options.by, "by")
    classes = binned(column, options.bins, remaining(len(samples), exclusions(data, options)))
    cut = samples.assign(**{str(column.name): classes})
    unlisted = tuple(data.sample_ids[data.unlisted()])
    groups = options.groups or list(classes.categories)
    return replace(data, samples=cut, unlisted_ids=unlisted), replace(options, groups=groups)


def choose_design(
    data: Dataset, options: Options, excluded: Exclusions
) -> tuple[Design, str | None, list[str]]:
    """The design, the column of its units, and any doubt about those."""
    samples, unit, notes, doubts = data.aligned_samples(), options.unit, [], []
    if unit is None and (found := _individuals(samples, options, excluded)):
        if options.as_published or options.normal_null:
            doubts.append(
                f"Several samples share one {found!r}, but the papers' tests take each as "
                "independent, and so report false findings. The default tests allow for it."
            )
        else:
            unit = found
            notes.append(
                f"Several samples share one {found!r}, so each {found!r} was permuted whole. "
                "--unit none takes every sample as independent."
            )
    unit = None if unit == NO_UNIT else unit
    design = make_design(
        samples, options.by, options.groups, options.covariates, options.strata, unit, excluded
    )
    if unit and design.permutations(0).n_splits < _LEAST_SPLITS:
        doubts.append(
            f"There are too few values of {unit!r} for any finding to be significant at 5%, "
            "however many samples each has. With --unit none the samples count as independent, "
            "and findings then describe these individuals only."
        )
    return replace(design, notes=(*design.notes, *notes)), unit, doubts


def _individuals(samples: pd.DataFrame, options: Options, excluded: Exclusions) -> str | None:
    labels = label_samples(samples, options.by, options.groups, excluded)[1]
    # To compare individuals, or to permute within them, is the user's own design.
    named = {"by": options.by, "strata": options.strata}
    taken = [require_column(samples, name, key).name for key, name in named.items() if name]
    return find_unit(samples.drop(columns=taken)[labels >= 0], labels[labels >= 0])


def with_room_for_samples(budget: Budget, data: Dataset, options: Options) -> Budget:
    """The budget, less what the samples take. Refuses covariates too large for it."""
    samples = data.aligned_samples()
    n_columns = options.components + sum(_width(samples, name) for name in options.covariates)
    table = len(samples) * (_BYTES_PER_SAMPLE + _BYTES_PER_FIELD * samples.shape[1])
    covariates = 8 * len(samples) * n_columns
    task, shared = _TASK_COPIES * covariates, table + _SHARED_COPIES * covariates
    if covariates:  # otherwise the step's own plan refuses, with a figure that would do for it
        budget = fit(budget, [None], lambda _: (task, shared))[1]
    return replace(budget, held=shared + budget.threads * task)


def _width(samples: pd.DataFrame, covariate: str) -> int:
    column = require_column(samples, column_name(covariate), "covariates")
    plain = covariate == column_name(covariate) and column.dtype != "category"
    is_number = plain and np.isfinite(as_numbers(column)).mean() > 0.5
    return 1 if is_number else int(as_text(column).nunique())
