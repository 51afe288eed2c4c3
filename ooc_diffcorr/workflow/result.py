"""The result of `run`, and its folder."""

from html import escape

from ooc_diffcorr import files
from ooc_diffcorr.analysis import folder
from ooc_diffcorr.analysis.results import (
    FORMAT_VERSION,
    REPORT,
    SUMMARY,
    Savable,
    summary_digest,
)
from ooc_diffcorr.kinds import KINDS
from ooc_diffcorr.report.contents import Contents


class RunResult(Contents, Savable):
    """The results of one run: `.sets`, `.pairs`, `.genes`, `.clustering` and `.enrichment`.

    A step that did not run is None, and `.notes` says why. `print(result)` says what was found.
    """

    kind = "run"

    @classmethod
    def own_files(cls) -> list[str]:
        return [SUMMARY, REPORT]

    @classmethod
    def check_target(cls, target: files.Location) -> None:
        super().check_target(target)
        for name, kind in KINDS.items():
            kind.result.check_target(f"{files.absolute(target)}/{name}")

    def changes(self, url: str) -> list[folder.Change]:
        """Each result goes into a subfolder, and what an earlier run had besides is cleared."""
        from ooc_diffcorr.report.exports import report_writer

        inner, digests = [], {}
        for name, kind in KINDS.items():
            if name in self.parts:
                inner += self.parts[name].changes(f"{url}/{name}")
                digests[name] = summary_digest(inner)
            else:
                inner += kind.result.clearing(f"{url}/{name}")
        summary = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "parts": digests,
            "notes": self.notes,
        }
        return [*inner, self._with_summary(url, {REPORT: report_writer(self)}, summary)]

    @classmethod
    def clearing(cls, url: str) -> list[folder.Change]:
        inner = [
            one for name, kind in KINDS.items() for one in kind.result.clearing(f"{url}/{name}")
        ]
        return [*inner, *super().clearing(url)]

    def record(self, command: str) -> None:
        for part in self.parts.values():
            part.record(command)

    def note_saved(self, url: str) -> None:
        for name, part in self.parts.items():
            part.note_saved(f"{url}/{name}")

    def __repr__(self) -> str:
        paragraphs = [
            self.doubts(),
            self.remarks(),
            *(part.findings() for part in self.parts.values()),
        ]
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)

    def _repr_html_(self) -> str:
        paragraphs = escape(repr(self)).split("\n\n")
        return "".join(f"<p>{'<br>'.join(text.splitlines())}</p>" for text in paragraphs)
