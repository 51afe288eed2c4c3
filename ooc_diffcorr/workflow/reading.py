"""`read_result`: a saved result or run."""

from typing import Any

from ooc_diffcorr import files
from ooc_diffcorr.analysis.results import SUMMARY, find_summary
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.kinds import KINDS, STEPS
from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.workflow.result import RunResult
from ooc_diffcorr.workflow.within import WithinResult

_ALL_KINDS = (*KINDS, RunResult.kind, WithinResult.kind)


def read_result(folder: files.Location) -> Any:
    """The result saved in a folder or at a URL, of the class that `write` was called on."""
    url = files.absolute(folder)
    summary = _whole(url, _ALL_KINDS)
    result = _opened(url, summary)
    if find_summary(url) != summary:
        raise UserError(f"{url} was replaced while it was being read. Read it again.")
    return result


def read_contents(folder: files.Location) -> Contents | WithinResult:
    """All that a folder has to report: its result or run, and the enrichment made from it."""
    result = read_result(folder)
    if isinstance(result, RunResult | WithinResult):
        return result
    return _with_enrichment(Contents.of(result), files.absolute(folder))


def _opened(url: str, summary: dict[str, Any]) -> Any:
    if summary["kind"] == WithinResult.kind:
        levels = summary["levels"].items()
        results = {level: _part(url, own["folder"], own["digest"]) for level, own in levels}
        return WithinResult(summary["column"], results, summary["skipped"])
    if summary["kind"] == RunResult.kind:
        parts = {k: _part(url, k, digest) for k, digest in summary["parts"].items() if k in STEPS}
        return _with_enrichment(RunResult(**parts, notes=list(summary["notes"])), url)
    return KINDS[summary["kind"]].result.open(url, summary)


def _whole(url: str, kinds: tuple[str, ...]) -> dict[str, Any]:
    summary = find_summary(url)
    if summary is None or summary["kind"] not in kinds:
        raise UserError(
            f"{url} holds no whole result: its summary.json is missing or damaged. Name the "
            "output folder of an analysis or, if that was interrupted, run it again."
        )
    return summary


def _part(url: str, name: str, digest: str) -> Any:
    summary = _whole(f"{url}/{name}", _ALL_KINDS)
    if files.file_digest(f"{url}/{name}/{SUMMARY}") != digest:
        raise UserError(
            f"{url}/{name} was replaced afterwards, so {url} no longer holds one analysis. Name "
            "a subfolder on its own, or repeat the analysis, which reuses finished work."
        )
    return _opened(f"{url}/{name}", summary)


def _with_enrichment(contents: Contents, url: str) -> Contents:
    """`enrich` adds its subfolder later, and that may outlive the result it was made from."""
    summary = find_summary(f"{url}/enrichment")
    if summary is not None and summary["kind"] == "enrichment":
        found: Any = KINDS["enrichment"].result.open(f"{url}/enrichment", summary)
        from ooc_diffcorr.enrichment.queries import is_current

        if is_current(found, contents.parts.values()):
            contents.enrichment = found
        else:
            contents.notes.append("The saved enrichment is of other genes, and was left out.")
    return contents
