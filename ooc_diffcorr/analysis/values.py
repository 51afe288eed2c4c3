"""From the options to the values that are analysed."""

from dataclasses import dataclass

from ooc_diffcorr.analysis.imputation import NEIGHBOURS, impute
from ooc_diffcorr.engine.cache import Cache
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.matrix.expression import Expression, Filters, samples_that_must_express
from ooc_diffcorr.options.values import Centring, MethodName, TransformName
from ooc_diffcorr.stats.methods import METHODS, Method


@dataclass(kw_only=True)
class ValueSettings:
    """The options of `ooc_diffcorr.options.values`, once checked."""

    transform: TransformName
    min_cpm: float
    min_variance: float
    max_missing: float
    impute: str | None
    method: MethodName
    center: Centring
    as_published: bool
    normal_null: bool  # whether the pair test is asked for in the paper's form

    def __post_init__(self) -> None:
        self.center = self.center or ("mean" if self.as_published else "auto")

    @property
    def prefers_counts(self) -> bool:
        """Whether an AnnData's counts are read in place of its normalised X."""
        return self.transform == "auto"


@dataclass(frozen=True)
class Values:
    expression: Expression
    filters: Filters
    method: Method
    notes: list[str]
    doubts: tuple[str, ...] = ()  # about the data. Summaries say them first.


def choose_values(
    settings: ValueSettings, data: Dataset, design: Design, runner: Runner, cache: Cache
) -> Values:
    expression = Expression.of(data.store, design.columns, settings.transform)
    _refuse_empty_libraries(expression, data)
    transform = expression.transform
    filters = Filters(
        settings.min_cpm if transform.per_million else 0.0,
        samples_that_must_express(design.sizes),
        settings.min_variance,
        settings.max_missing,
    )
    notes = [transform.note] if transform.note else []
    if settings.impute and data.store.n_missing:
        expression = impute(expression, data, settings.max_missing, cache, runner.budget)
        notes.append(f"Each gap was filled with the mean of the {NEIGHBOURS} nearest genes.")
    return Values(expression, filters, METHODS[settings.method], notes)


def _refuse_empty_libraries(expression: Expression, data: Dataset) -> None:
    if expression.library_sizes is not None and (empty := expression.library_sizes <= 0).any():
        names = listing(data.samples.index[expression.columns[empty]], 5)
        raise UserError(
            f"There are no counts at all in {names}, so counts per million do not exist. "
            "Remove such samples from the sample sheet."
        )
