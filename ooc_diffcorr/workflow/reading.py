"""`read_result`: a saved result or run."""

from typing import Any

from ooc_diffcorr import files
from ooc_diffcorr.analysis.results import SUMMARY, Result, find_summary
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.kinds import KINDS, STEPS
from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.workflow.result import RUN, RunResult


def read_result(folder: files.Location) -> Any:
    """The result saved in a folder or at a URL; a `RunResult` if `run` wrote it."""
    url = files.absolute(folder)
    summary = _whole(url, (*KINDS, RUN))
    if summary["kind"] != RUN:
        return KINDS[summary["kind"]].result.open(url, summary)
    run = RunResult(notes=list(summary["notes"]))
    for kind, digest in summary["parts"].items():
        if kind in STEPS:
            setattr(run, kind, _part_of_run(url, kind, digest))
    return _with_enrichment(run, url)


def read_contents(folder: files.Location) -> Contents:
    """All that a folder has to report: its result or run, and the enrichment made from it."""
    result = read_result(folder)
    if isinstance(result, RunResult):
        return result
    return _with_enrichment(Contents.of(result), files.absolute(folder))


def _whole(url: str, kinds: tuple[str, ...]) -> dict[str, Any]:
    summary = find_summary(url)
    if summary is None or summary["kind"] not in kinds:
        raise UserError(
            f"{url} holds no whole result: its summary.json is missing or damaged. Name the "
            "output folder of an analysis or, if that was interrupted, run it again."
        )
    return summary


def _part_of_run(url: str, kind: str, digest: str) -> Result:
    summary = _whole(f"{url}/{kind}", (kind,))
    if files.file_digest(f"{url}/{kind}/{SUMMARY}") != digest:
        raise UserError(
            f"{url}/{kind} was replaced after the run, so {url} no longer holds one analysis. "
            "Name a subfolder on its own, or repeat `run`, which reuses finished work."
        )
    return KINDS[kind].result.open(f"{url}/{kind}", summary)


def _with_enrichment(contents: Contents, url: str) -> Contents:
    """`enrich` adds its subfolder later, and that may outlive the result it was made from."""
    summary = find_summary(f"{url}/enrichment")
    if summary is not None and summary["kind"] == "enrichment":
        found: Any = KINDS["enrichment"].result.open(f"{url}/enrichment", summary)
        if all(_is_current(contents, found, query) for query in summary["queries"]):
            contents.enrichment = found
        else:
            contents.notes.append("The saved enrichment is of other genes, and was left out.")
    return contents


def _is_current(contents: Contents, enrichment: Any, query: str) -> bool:
    source: Any = contents.genes if query == "significant genes" else contents.pairs
    if source is None or any(
        source.summary[key] != enrichment.summary[key] for key in ("input_hash", "classes")
    ):
        return False
    if query == "significant genes":
        genes = source.table.query("significant")["gene"]
    elif query == "hubs":
        genes = source.hubs()["gene"]
    else:
        modules = source.modules()
        genes = modules["gene"][modules["module"].map("module {}".format) == query]
    symbols = set(source.tested.set_index("gene")["symbol"].loc[genes])
    # The table joins ids with commas, which an id may hold too.
    listed = ", ".join(enrichment.table["genes"][enrichment.table["query"] == query])
    known = {"", *", ".join(symbols).split(", ")}
    return len(symbols) == enrichment.summary["queries"][query] and set(listed.split(", ")) <= known
