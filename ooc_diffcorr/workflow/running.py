"""Computing one step, or all of them, on one reading of the input and one set of workers."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ooc_diffcorr.analysis.context import Analysis, open_analysis
from ooc_diffcorr.analysis.estimate import Estimate
from ooc_diffcorr.analysis.gene_sets import read_gene_sets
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

_FIXED_IN_A_RUN = {"pairs": {"modules": True}}


@dataclass(frozen=True, repr=False)
class RunEstimate:
    """The plans of a run that has not been made."""

    steps: dict[str, Estimate]
    notes: list[str]

    def __repr__(self) -> str:
        return "\n".join([*map(repr, self.steps.values()), *self.notes])


def run_one(kind: Kind, data: MatrixSource, request: Request, dry_run: bool) -> Any:
    """The kind's result, or its estimate."""
    settings = request.settings(kind)
    with open_analysis(data, request.options) as analysis:
        return (kind.step.estimate if dry_run else kind.step.compute)(analysis, settings)


def run_all(data: MatrixSource, request: Request, dry_run: bool) -> RunResult | RunEstimate:
    steps = _chosen_steps(request)
    gene_sets = read_gene_sets(request.chosen["sets"]) if request.chosen["sets"] else None
    with open_analysis(data, request.options) as analysis:
        notes = _drop_inapplicable(analysis, request, steps)
        if dry_run:
            plans = {k.name: k.step.estimate(analysis.for_step(), steps[k]) for k in steps}
            return RunEstimate(plans, notes)
        result = RunResult(notes=notes)
        for kind, settings in steps.items():
            with _optional(kind, result), request.naming(kind):
                setattr(result, kind.name, kind.step.compute(analysis.for_step(), settings))
    if gene_sets:
        from ooc_diffcorr.enrichment.entry import find_enriched

        with _optional(KINDS["enrichment"], result):
            defaults = checked(EnrichOptions, {})
            result.enrichment = find_enriched(result.parts.values(), gene_sets, **defaults)
    return result


def _chosen_steps(request: Request) -> dict[Kind, Settings]:
    skipped = request.chosen["skip"] or []
    kinds = [kind for name, kind in STEPS.items() if name not in skipped]
    if not kinds:
        raise UserError("`skip` leaves nothing to run. Keep at least one step.")
    return {kind: request.settings(kind, **_FIXED_IN_A_RUN.get(kind.name, {})) for kind in kinds}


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
def _optional(kind: Kind, result: RunResult) -> Iterator[None]:
    """A step that depends on what is found may turn out not to apply."""
    try:
        yield
    except NotApplicableError as error:
        if not result.parts:
            raise
        result.notes.append(_skipped(kind, error))


def _skipped(kind: Kind, error: NotApplicableError) -> str:
    flags = {name: keyword.flag for name, keyword in keywords_of(RunOptions).items()}
    return f"The {kind.noun} was skipped. {with_flags(str(error), flags)}"
