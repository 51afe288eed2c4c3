"""Computing one step, or all of them, on one reading of the input and one set of workers."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ooc_diffcorr.analysis.confounders import find_confounders
from ooc_diffcorr.analysis.context import Analysis, Study, open_study
from ooc_diffcorr.analysis.estimate import Estimate
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.step import Settings
from ooc_diffcorr.errors import DesignWarning, NotApplicableError, UserError
from ooc_diffcorr.kinds import KINDS, STEPS, Kind
from ooc_diffcorr.options.checks import checked
from ooc_diffcorr.options.declaration import keywords_of
from ooc_diffcorr.options.enrichment import EnrichOptions
from ooc_diffcorr.options.flags import with_flags
from ooc_diffcorr.options.run import RunOptions
from ooc_diffcorr.options.types import MatrixSource
from ooc_diffcorr.workflow.requests import Request
from ooc_diffcorr.workflow.result import RunResult
from ooc_diffcorr.workflow.within import WithinResult, for_each_level


@dataclass(frozen=True, repr=False)
class RunEstimate:
    """The plans of a run that has not been made."""

    steps: dict[str, Estimate]
    notes: list[str]

    @classmethod
    def total(cls, job: str, runs: list["RunEstimate"]) -> "RunEstimate":
        steps = {}
        for name, kind in STEPS.items():
            if parts := [run.steps[name] for run in runs if name in run.steps]:
                steps[name] = Estimate.total(f"the {kind.noun} in {job}", parts)
        return cls(steps, list(dict.fromkeys(note for run in runs for note in run.notes)))

    def __repr__(self) -> str:
        return "\n".join([*map(repr, self.steps.values()), *self.notes])


def analyse(
    kind: Kind | None, data: MatrixSource, request: Request, within: str | None, dry_run: bool
) -> Any:
    """The result or the estimate of one kind of analysis or, for None, of a whole run."""

    def one(study: Study, level: str | None = None) -> Any:
        analysis = _begin(study, level)
        if kind is None:
            return _run(analysis, request, dry_run)
        settings = request.settings(kind, analysis.options)
        return (kind.step.estimate if dry_run else kind.step.compute)(analysis, settings)

    with open_study(data, request.options) as study:
        if within is None:
            return one(study)
        outcomes, skipped = for_each_level(study, within, one)
    skipped = {level: _as_note(reason) for level, reason in skipped.items()}
    if not dry_run:
        return WithinResult(within, outcomes, skipped)
    job = f"{len(outcomes):,} values of {within!r}"
    if kind is not None:
        return Estimate.total(job, list(outcomes.values()))
    return RunEstimate.total(job, list(outcomes.values()))


def _begin(study: Study, level: str | None) -> Analysis:
    """The analysis, with its doubts said now, before the work."""
    analysis = study.analysis()
    analysis.doubts.extend(find_confounders(analysis))
    for doubt in analysis.doubts:
        warnings.warn(doubt if level is None else f"{level}: {doubt}", DesignWarning, stacklevel=5)
    return analysis


def _run(analysis: Analysis, request: Request, dry_run: bool) -> RunResult | RunEstimate:
    steps = _chosen_steps(request, analysis.options)
    notes = _drop_inapplicable(analysis, request, steps)
    if dry_run:
        plans = {kind.name: kind.step.estimate(analysis.for_step(), steps[kind]) for kind in steps}
        return RunEstimate(plans, notes)
    result = RunResult(notes=notes)
    for kind, settings in steps.items():
        with _optional(kind, result, is_last=kind == list(steps)[-1]), request.naming(kind):
            setattr(result, kind.name, kind.step.compute(analysis.for_step(), settings))
    if gene_sets := request.chosen["sets"]:
        from ooc_diffcorr.enrichment.entry import find_enriched

        with _optional(KINDS["enrichment"], result, is_last=True):
            defaults = checked(EnrichOptions, {})
            result.enrichment = find_enriched(result.parts.values(), gene_sets, **defaults)
    return result


def _chosen_steps(request: Request, options: Options) -> dict[Kind, Settings]:
    skipped = request.chosen["skip"] or []
    kinds = [kind for name, kind in STEPS.items() if name not in skipped]
    if not kinds:
        raise UserError("`skip` leaves nothing to run. Keep at least one step.")
    fixed = {"sets": {"fdr": request.chosen["fdr"]}, "pairs": {"modules": True}}
    return {kind: request.settings(kind, options, **fixed.get(kind.name, {})) for kind in kinds}


def _drop_inapplicable(
    analysis: Analysis, request: Request, steps: dict[Kind, Settings]
) -> list[str]:
    """Check every step now, since a mistake in the last would otherwise show after all others."""
    notes = []
    for kind, settings in list(steps.items()):
        try:
            with request.naming(kind), warnings.catch_warnings():
                warnings.simplefilter("ignore", DesignWarning)  # each step gives its own
                kind.step.check(analysis.for_step(), settings)
        except NotApplicableError as error:
            if len(steps) == 1:
                raise
            del steps[kind]
            notes.append(_skipped(kind, error))
    return notes


@contextmanager
def _optional(kind: Kind, result: RunResult, is_last: bool) -> Iterator[None]:
    """A step that depends on what is found may turn out not to apply."""
    try:
        yield
    except NotApplicableError as error:
        if is_last and not result.parts:
            raise
        result.notes.append(_skipped(kind, error))


def _skipped(kind: Kind, error: NotApplicableError) -> str:
    return f"The {kind.noun} was skipped. {_as_note(str(error))}"


def _as_note(message: str) -> str:
    return with_flags(message, {name: one.flag for name, one in keywords_of(RunOptions).items()})
