"""From the options to the values that are analysed, and what a summary says of them."""

from dataclasses import asdict, dataclass, field, replace

import numpy as np

from ooc_diffcorr.analysis.depth import Counted, count, keys_of
from ooc_diffcorr.analysis.detection import measure_detection
from ooc_diffcorr.analysis.factor import uneven_factor
from ooc_diffcorr.analysis.imputation import NEIGHBOURS, impute
from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Runner
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.matrix.dropouts import Dropouts
from ooc_diffcorr.matrix.expression import Expression, refuse_negatives
from ooc_diffcorr.matrix.filters import Filters, samples_that_must_express
from ooc_diffcorr.matrix.recognition import Nature, nature_of, sample_values
from ooc_diffcorr.matrix.transforms import FOR_KIND, NONE, TRANSFORMS
from ooc_diffcorr.options.values import Centring, MethodName, TransformName
from ooc_diffcorr.stats.methods import METHODS, Method

_LEAST_EXPRESSED = 0.01  # of the samples, where these are very many
_UNEVEN_SHARE = (
    "These genes are a small part of each library, and their joint share of it varies more in one "
    "class than in another. That raises their correlations there, and counts as a finding."
)
_DROPOUTS = (
    "Where a gene was clearly detected more often in one class, its weakest values there were "
    "taken as undetected too."
)
_SCORES_OF_OTHERS = (
    "For correlations, each gene's values were replaced by the normal scores of their ranks, taken "
    "within each class if the classes clearly differed in level or spread, and otherwise over all."
)
_SCORES_OF_COUNTS = (
    "For correlations, counts were replaced by their Pearson residuals, which were clipped at ±2 "
    "for sparse genes, and replaced by the normal scores of their ranks for the others."
)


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
        self.method = self.method or ("pearson" if self.papers_form else "robust")

    @property
    def prefers_counts(self) -> bool:
        """Whether an AnnData's counts are read in place of its normalised X."""
        return self.transform in ("auto", "counts")

    @property
    def papers_form(self) -> bool:
        return self.as_published or self.normal_null


@dataclass(frozen=True)
class Treatment:
    """What the values were taken for and what was done to them, as a summary records it."""

    taken_for: str | None  # None if a transform was named that treats every matrix alike
    transform: str
    zeros_are_gaps: bool = False
    counts_given_up: float | None = None  # the share that thinning removed
    common_factor: str | None = None  # "removed" or "evened"
    detection_rates: dict[str, float] | None = None  # by class, if they clearly differ


@dataclass(frozen=True)
class Values:
    expression: Expression
    filters: Filters
    method: Method
    treatment: Treatment
    notes: list[str] = field(default_factory=list)
    doubts: tuple[str, ...] = ()  # about the data. Summaries say them first.

    @property
    def recorded(self) -> dict[str, object]:
        """The keys that go into every summary."""
        return {"values": asdict(self.treatment), "preparation": [*self.notes, *self._scoring]}

    @property
    def _scoring(self) -> list[str]:
        if not self.method.scored:
            return []
        residuals = self.expression.depths is not None
        return [_SCORES_OF_COUNTS if residuals else _SCORES_OF_OTHERS]


def choose_values(
    settings: ValueSettings, data: Dataset, design: Design, runner: Runner, cache: Cache
) -> Values:
    if settings.transform in TRANSFORMS:
        expression = Expression.of(data.store, design.columns, settings.transform)
        values = _named(settings, expression, data, design)
    else:
        nature = _nature(settings.transform, data, design, cache)
        values = _recognised(settings, nature, data, design, runner, cache)
    if settings.impute and values.expression.has_gaps:
        filled = impute(values.expression, data, settings.max_missing, cache, runner.budget)
        note = f"Each gap was filled with the mean of the {NEIGHBOURS} nearest genes."
        values = replace(values, expression=filled, notes=[*values.notes, note])
    return values


def _nature(transform: str, data: Dataset, design: Design, cache: Cache) -> Nature:
    def compute() -> Arrays:
        nature = nature_of(sample_values(data.store, design.columns), transform)
        return {name: np.array([value]) for name, value in asdict(nature).items()}

    if transform == "counts":
        refuse_negatives(data.store, design.columns, transform)
    key = content_key(data.store.digest, np.sort(design.columns), transform)
    found = cache.fetch("nature", key, compute)[0]
    return Nature(**{name: value.item() for name, value in found.items()})


def _named(
    settings: ValueSettings, expression: Expression, data: Dataset, design: Design
) -> Values:
    """Values that are transformed, and no more."""
    transform = expression.transform
    if transform.per_million:
        _refuse_empty(data.store.library_sizes()[design.columns], data, design)
    filters = Filters(
        settings.min_cpm if transform.per_million else 0.0,
        samples_that_must_express(design.sizes, 0 if transform.per_million else _LEAST_EXPRESSED),
        settings.min_variance,
        settings.max_missing,
    )
    treatment = Treatment(None, transform.name, expression.zeros_are_gaps)
    notes = [transform.note]
    if expression.zeros_are_gaps:
        notes.append("Zeros were taken as not measured, since no other value is near them.")
    return Values(expression, filters, METHODS[settings.method], treatment, notes)


def _recognised(
    settings: ValueSettings,
    nature: Nature,
    data: Dataset,
    design: Design,
    runner: Runner,
    cache: Cache,
) -> Values:
    corrected = not settings.papers_form or settings.transform != "auto"
    if corrected and nature.kind not in FOR_KIND:
        values = _counted(
            settings, nature, count(nature, data, design, runner, cache), data, design
        )
    else:
        expression = Expression.of_nature(data.store, design.columns, nature)
        values = _named(settings, expression, data, design)
        if corrected:
            values = _without_factor(values, design, runner, cache)
    if corrected and nature.has_floor and nature.kind != "counts":
        values = _with_detection(values, data, design, runner, cache)
    return replace(values, treatment=replace(values.treatment, taken_for=nature.kind))


def _with_detection(
    values: Values, data: Dataset, design: Design, runner: Runner, cache: Cache
) -> Values:
    """For normalised values of which many are undetected."""
    expression, recovered = values.expression, values.expression.counting is not None
    as_given = Expression(data.store, design.columns, NONE) if recovered else expression
    detection = measure_detection(as_given, design, runner, cache)
    if not recovered:
        scheme, keys = design.permutations(0), keys_of(data, design)
        dropouts = Dropouts(detection.offsets, design.spans, scheme, *keys)
        expression = replace(expression, dropouts=dropouts)
        values = replace(values, expression=expression, notes=[*values.notes, _DROPOUTS])
    if detection.rates is None:
        return values
    treatment = replace(values.treatment, detection_rates=detection.rates)
    doubt = _on_detection(detection.rates, recovered)
    return replace(values, treatment=treatment, doubts=(doubt, *values.doubts))


def _without_factor(values: Values, design: Design, runner: Runner, cache: Cache) -> Values:
    if (factor := uneven_factor(values.expression, design, runner, cache)) is None:
        return values
    removed = factor.shares is None
    note = "A factor common to all of a sample's genes varied " + (
        "clearly more in one class than in another, and was subtracted from every sample."
        if removed
        else "somewhat more in one class than in another, and was rescaled to match."
    )
    return replace(
        values,
        expression=replace(values.expression, factor=factor),
        treatment=replace(values.treatment, common_factor="removed" if removed else "evened"),
        notes=[*values.notes, note],
    )


def _counted(
    settings: ValueSettings, nature: Nature, counted: Counted, data: Dataset, design: Design
) -> Values:
    _refuse_empty(counted.totals, data, design)
    total, depths = counted.totals.sum(), counted.expression.depths
    lost = max(float(total - counted.thinned_totals.sum()), 0.0)
    filters = Filters(
        settings.min_cpm,
        samples_that_must_express(design.sizes, _LEAST_EXPRESSED),
        settings.min_variance,
        settings.max_missing,
        one_cpm=float(np.median(counted.thinned_totals / depths)) / 1e6,
        thinned=lost > 0,
    )
    notes = [_counts_note(nature)]
    if lost:
        alike = "depth and in each gene's level" if counted.depths_differ else "each gene's level"
        notes.append(
            f"To make the classes alike in {alike}, counts were thinned at random, which gave up "
            f"{lost:,.0f} of {total:,.0f} counts ({lost / total:.1%})."
        )
    else:
        notes.append("No class clearly differs in depth or in a gene's level, so none was thinned.")
    treatment = Treatment(nature.kind, "counts", counts_given_up=round(lost / float(total), 6))
    doubts = (_UNEVEN_SHARE,) if counted.uneven_share else ()
    return Values(counted.expression, filters, METHODS[settings.method], treatment, notes, doubts)


def _counts_note(nature: Nature) -> str:
    given: str = nature.kind
    if nature.log_base:
        logarithm = {2.0: "log2", 10.0: "log10"}.get(nature.log_base, "ln")
        given = f"{logarithm}(1 + {given})"
    if given == "counts":
        return "Values were taken as counts, and corrected for each sample's depth."
    return (
        f"Values were taken as {given}. The counts were recovered from them, and corrected for "
        "each sample's depth."
    )


def _on_detection(rates: dict[str, float], recovered: bool) -> str:
    ends = min(rates, key=rates.__getitem__), max(rates, key=rates.__getitem__)
    shares = ", ".join(f"{rates[name]:.1%} in {name!r}" for name in ends)
    remedy = (
        "The counts were recovered from the normalised values, and thinned to correct for it."
        if recovered
        else "In normalised values this can be corrected only in part: give counts if you can."
    )
    return (
        f"The detection rates differ between the classes ({shares}), which by itself changes "
        f"correlations. {remedy}"
    )


def _refuse_empty(totals: np.ndarray, data: Dataset, design: Design) -> None:
    if (empty := totals <= 0).any():
        names = listing(data.samples.index[design.columns[empty]], 5)
        raise UserError(
            f"There are no counts at all in {names}, so counts per million do not exist. "
            "Remove such samples from the sample sheet."
        )
