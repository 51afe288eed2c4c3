"""The methods, as paragraphs to paste into a manuscript."""

from collections.abc import Iterator, Sequence

from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.report.sections import section_of
from ooc_diffcorr.report.words import counted, series


def paragraphs(results: Sequence[Result]) -> list[str]:
    """What all the analyses share, then a paragraph for each."""
    first = results[0]
    version = first.summary["versions"]["ooc_diffcorr"]
    opening = [f"We compared {first.compared()} with ooc-diffcorr {version}."]
    if "by" in first.summary["parameters"]:  # an enrichment on its own has read no data
        opening += [*_preparation(results), *_design(first)]
    return [" ".join(opening), *(_paragraph(result) for result in results)]


def _paragraph(result: Result) -> str:
    own = section_of(result.kind).methods(result)
    dropped = result.summary.get("dropped_genes", {})
    reasons = [f"{counted(count, 'gene')} with {why}" for why, count in dropped.items()]
    return f"{own} This analysis left out {series(reasons, len(reasons))}." if reasons else own


def _preparation(results: Sequence[Result]) -> list[str]:
    told = [sentence for result in results for sentence in result.summary.get("preparation", ())]
    return list(dict.fromkeys(told))


def _design(result: Result) -> Iterator[str]:
    chosen = result.summary["parameters"]
    if chosen["covariates"]:
        yield f"We regressed out {series(chosen['covariates'], 99)} within each class."
    if chosen["components"]:
        components = counted(chosen["components"], "principal component")
        yield f"We regressed out the top {components} within each class."
    if chosen["strata"]:
        yield f"Class labels were permuted only within each “{chosen['strata']}”."
    if chosen["unit"]:
        yield f"The samples of one “{chosen['unit']}” were permuted together."
    yield f"Random numbers came from seed {chosen['seed']}."
