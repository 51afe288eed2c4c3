"""The result of `run`, and its folder.

The run's summary.json is removed first and written last, so that a folder with a mix of old and
new parts is never taken for a whole run.
"""

import json
from html import escape

from ooc_diffcorr import files
from ooc_diffcorr.analysis import folder
from ooc_diffcorr.analysis.results import (
    EXPORTS,
    FORMAT_VERSION,
    REPORT,
    SUMMARY,
    Result,
    find_summary,
)
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.kinds import KINDS
from ooc_diffcorr.report.contents import Contents

RUN = "run"


class RunResult(Contents):
    """The results of one run: `.pairs`, `.genes`, `.clustering` and `.enrichment`.

    A step that did not run is None, and `.notes` says why. `print(result)` says what was found.
    """

    @staticmethod
    def check_target(target: files.Location) -> None:
        """Raise now if `write` would refuse this folder."""
        url = files.absolute(target)
        folder.check_writable(url, [REPORT, SUMMARY])
        earlier = find_summary(url)
        if earlier is not None and earlier["kind"] != RUN:
            raise UserError(
                f"{target} holds a {earlier['kind']} result, whose summary would be lost. "
                "Choose another output folder for the run."
            )
        for kind in KINDS:
            KINDS[kind].result.check_target(f"{url}/{kind}")

    def write(self, target: files.Location) -> None:
        """Save each result in a subfolder, and report.html. An earlier run is replaced whole."""
        from ooc_diffcorr.report.exports import report_writer

        url = files.absolute(target)
        self.check_target(url)
        folder.write_files(url, {}, [SUMMARY, *EXPORTS])
        for kind in KINDS:
            _replace(f"{url}/{kind}", kind, getattr(self, kind))
        summary = {
            "format_version": FORMAT_VERSION,
            "kind": RUN,
            "parts": {kind: files.file_digest(f"{url}/{kind}/{SUMMARY}") for kind in self.parts},
            "notes": self.notes,
            "files": [REPORT],
        }
        marker = folder.text(json.dumps(summary, indent=2) + "\n")
        folder.write_files(url, {REPORT: report_writer(self), SUMMARY: marker})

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


def _replace(url: str, kind: str, part: Result | None) -> None:
    """Write one part, or clear away what an earlier run left in its place."""
    fs, path = files.filesystem(url)
    if part is not None:
        part.write(url)
    elif fs.exists(path):
        folder.write_files(url, {}, [*KINDS[kind].result.own_files(), *EXPORTS])
