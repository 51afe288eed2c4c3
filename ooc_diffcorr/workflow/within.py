"""The same analysis for each level of a column, such as each cell type, and its folder."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import pandas as pd

from ooc_diffcorr.analysis import folder
from ooc_diffcorr.analysis.context import Study
from ooc_diffcorr.analysis.results import (
    FORMAT_VERSION,
    REPORT,
    SUMMARY,
    Result,
    Savable,
    find_summary,
    summary_digest,
)
from ooc_diffcorr.analysis.samples import choose_design, exclusions
from ooc_diffcorr.analysis.tables import table_writers
from ooc_diffcorr.errors import NotApplicableError, UserError
from ooc_diffcorr.kinds import KINDS, STEPS
from ooc_diffcorr.matrix.selection import remaining
from ooc_diffcorr.matrix.sheet import as_text, require_column
from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.workflow.result import RunResult

MAX_LEVELS = 200
Outcome = TypeVar("Outcome")
Part = TypeVar("Part", bound=Result | RunResult)


def for_each_level(
    study: Study, column: str, analyse: Callable[[Study, str], Outcome]
) -> tuple[dict[str, Outcome], dict[str, str]]:
    """Each level's outcome, and the reason for each level that has none."""
    outcomes, skipped = dict[str, Outcome](), dict[str, str]()
    for level in _levels(study, column):
        options = replace(study.options, where=study.options.where | {column: [level]})
        try:
            _check_design(own := replace(study, options=options))
            outcomes[level] = analyse(own, level)
        except NotApplicableError as error:
            skipped[level] = str(error)
    if not outcomes:
        level, reason = next(iter(skipped.items()))
        raise UserError(f"No value of {column!r} can be analysed. In {level!r}: {reason}")
    return outcomes, skipped


def _levels(study: Study, name: str) -> list[str]:
    samples = study.data.aligned_samples()
    column = require_column(samples, name, "within")
    if column.name == require_column(samples, study.options.by, "by").name:
        raise UserError("`within` and `by` name the same column. Name another in one of them.")
    kept = remaining(len(samples), exclusions(study.data, study.options))
    levels = sorted(as_text(column)[kept].dropna().unique())
    if not 0 < len(levels) <= MAX_LEVELS:
        raise UserError(
            f"{name!r} has {len(levels):,} values, and `within` takes 1 to {MAX_LEVELS}. Choose "
            "another column, or fewer values with `where`."
        )
    return levels


def _check_design(study: Study) -> None:
    """A level that lacks the samples for the design must not stop the others."""
    try:
        choose_design(study.data, study.options, exclusions(study.data, study.options))
    except UserError as error:
        raise NotApplicableError(str(error)) from error


@dataclass(eq=False, repr=False)
class WithinResult(Savable, Mapping[str, Part], Generic[Part]):
    """A result for each level of `column`, as in `result["B cells"]`. `.table` sums them up."""

    kind = "within"

    column: str
    results: dict[str, Part]
    skipped: dict[str, str]  # the levels that could not be analysed, and why

    def __getitem__(self, level: str) -> Part:
        return self.results[level]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    @property
    def contents(self) -> dict[str, Contents]:
        return {level: Contents.of(result) for level, result in self.results.items()}

    @property
    def table(self) -> pd.DataFrame:
        """One row a level: its classes' sizes, and the count of each kind of finding."""
        contents, folders = self.contents, self._folders()
        sizes = pd.DataFrame([_sizes(own) for own in contents.values()], dtype="Int64")
        found = pd.DataFrame([_found(own) for own in contents.values()]).convert_dtypes()
        found = found.astype({name: float for name in found if name.endswith("pvalue")})
        sizes = sizes.rename(columns=lambda name: f"{name} (class)" if name in found else name)
        table = sizes.join(found).assign(folder=list(folders.values())).set_axis(list(contents))
        table = table.reindex([*contents, *self.skipped])
        table["note"] = [self.skipped.get(level) for level in table.index]
        return table.reset_index(names="level")

    def __repr__(self) -> str:
        shown = self.table.drop(columns=["folder", "note"]).iloc[: len(self)]
        lines = [
            *(f"{level}: {one}" for level, own in self.contents.items() for one in own.doubts()),
            f"Significant findings within each {self.column!r}:",
            shown.to_string(index=False, na_rep="", float_format="{:.2g}".format),
            *(f"Skipped {level!r}. {reason}" for level, reason in self.skipped.items()),
            *self._notes(),
        ]
        return "\n".join(lines)

    def _notes(self) -> list[str]:
        """What holds for every level. Each level's own summary has the rest."""
        first, *others = (own.remarks() for own in self.contents.values())
        common = [note for note in first if all(note in own for own in others)]
        return [*common, f"Error rates hold for each {self.column!r} on its own."]

    @classmethod
    def own_files(cls) -> list[str]:
        return [SUMMARY, REPORT, "within.parquet", "within.tsv"]

    def changes(self, url: str) -> list[folder.Change]:
        inner, levels, folders = [], {}, self._folders()
        for level, result in self.results.items():
            result.check_target(place := f"{url}/{folders[level]}")
            inner += result.changes(place)
            levels[level] = {"folder": folders[level], "digest": summary_digest(inner)}
        summary = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "column": self.column,
            "levels": levels,
            "skipped": self.skipped,
        }
        writers = table_writers("within", self.table) | {REPORT: self.overview_writer()}
        return [*inner, *self._clearing_others(url), self._with_summary(url, writers, summary)]

    def overview_writer(self) -> folder.Writer:
        from ooc_diffcorr.report.exports import overview_writer

        return overview_writer(self.column, self.table, self.contents, self._notes())

    def record(self, command: str) -> None:
        for result in self.results.values():
            result.record(command)

    def note_saved(self, url: str) -> None:
        for level, name in self._folders().items():
            self.results[level].note_saved(f"{url}/{name}")

    def _folders(self) -> dict[str, str]:
        """Names that are safe, and distinct also where case does not count."""
        names: dict[str, str] = {}
        for level in self.results:
            name = re.sub(r"[^\w+-]+", "_", level).strip("_-")[:50] or "level"
            while name.casefold() in map(str.casefold, names.values()):
                name += "_"
            names[level] = name
        return names

    def _clearing_others(self, url: str) -> list[folder.Change]:
        """For the levels of an earlier result here that this one lacks."""
        earlier = (find_summary(url) or {}).get("levels", {})
        gone = {one["folder"] for one in earlier.values()} - set(self._folders().values())
        changes = []
        for name in sorted(gone):
            kind = (find_summary(f"{url}/{name}") or {}).get("kind")
            changes += (KINDS[kind].result if kind in KINDS else RunResult).clearing(
                f"{url}/{name}"
            )
        return changes


def _sizes(contents: Contents) -> dict[str, int]:
    classes = next(iter(contents.parts.values())).summary["classes"]
    return {f"n_{name}": size for name, size in classes.items()}


def _found(contents: Contents) -> dict[str, float]:
    found = {}
    for kind, part in contents.parts.items():
        if "overall_pvalue" in part.summary:
            found["overall_pvalue"] = part.summary["overall_pvalue"]
        if "overall_pvalues" in part.summary:  # one for each class, adjusted together
            found[f"{kind}_pvalue"] = min(part.summary["overall_pvalues"].values())
        elif kind in STEPS:
            found[f"n_{kind}"] = part.summary["n_significant"]
    return found
