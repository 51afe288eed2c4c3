"""What all results share: a summary, tables, and their form on disk."""

import json
from abc import ABC, abstractmethod
from html import escape
from typing import Any, ClassVar, Self

import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.analysis import folder
from ooc_diffcorr.analysis.tables import parquet_writer, read_table
from ooc_diffcorr.errors import UserError

FORMAT_VERSION = 1
SUMMARY, LEFT_OUT = "summary.json", "left_out.parquet"
# These are made from results, and outdated by new ones.
EXPORTS = REPORT, WORKBOOK, NETWORK = "report.html", "results.xlsx", "network.graphml"


class Savable(ABC):
    """What is saved as a folder, with a summary.json that says it is whole."""

    kind: ClassVar[str]

    @classmethod
    @abstractmethod
    def own_files(cls) -> list[str]:
        """All that `write` may put directly into the folder."""

    @abstractmethod
    def changes(self, url: str) -> list[folder.Change]:
        """What saving at `url` takes, with that folder's own change last."""

    @abstractmethod
    def record(self, command: str) -> None:
        """Keep the command line that made this."""

    def note_saved(self, url: str) -> None:  # noqa: B027
        """Told once this lies whole at `url`."""

    @classmethod
    def check_target(cls, target: files.Location) -> None:
        """Raise now if `write` would refuse this folder."""
        folder.check_writable(target, cls.own_files())
        earlier = find_summary(files.absolute(target))
        if earlier is not None and earlier["kind"] != cls.kind:
            raise UserError(
                f"{target} holds a {earlier['kind']} result, whose summary would be lost. "
                f"Choose another output folder for the {cls.kind} result."
            )

    def write(self, target: files.Location) -> None:
        """Save into a folder or URL. An earlier result of this kind is replaced whole."""
        url = files.absolute(target)
        self.check_target(url)
        folder.apply(self.changes(url))
        self.note_saved(url)

    @classmethod
    def clearing(cls, url: str) -> list[folder.Change]:
        """What it takes to remove our files of such a result, if the folder is there."""
        fs, path = files.filesystem(url)
        return [folder.Change(url, {}, [*cls.own_files(), *EXPORTS])] if fs.exists(path) else []

    def _with_summary(
        self, url: str, writers: dict[str, folder.Writer], summary: dict[str, Any]
    ) -> folder.Change:
        text = json.dumps(summary | {"files": list(writers)}, indent=2, default=_plain)
        marked = writers | {SUMMARY: folder.text(text + "\n")}
        return folder.Change(url, marked, [*self.own_files(), *EXPORTS])


class Result(Savable):
    """A finished analysis. `print(result)` says what was found."""

    file_names: ClassVar[
        tuple[str, ...]
    ]  # all that `write` may produce, besides what all results share
    summary: dict[str, Any]
    # The `gene`, `symbol` and `reason` of the genes that were not tested, if the result says.
    left_out: pd.DataFrame | None = None

    @property
    def doubts(self) -> list[str]:
        return list(self.summary.get("doubts", ()))

    @property
    def classes(self) -> list[str]:
        return list(self.summary["classes"])

    @abstractmethod
    def findings(self) -> list[str]:
        """What was tested and found, in sentences."""

    @abstractmethod
    def top(self, n: int = 10) -> pd.DataFrame:
        """The first rows of the table."""

    @abstractmethod
    def _writers(self) -> dict[str, folder.Writer]: ...

    @classmethod
    @abstractmethod
    def load(cls, url: str, summary: dict[str, Any]) -> Self:
        """The result, from the kind's own files."""

    @classmethod
    def open(cls, url: str, summary: dict[str, Any]) -> Self:
        """The result in a folder whose summary has been read. Users call `read_result`."""
        result = cls.load(url, summary)
        if LEFT_OUT in summary["files"]:
            result.left_out = read_table(f"{url}/{LEFT_OUT}")
        return result

    @classmethod
    def own_files(cls) -> list[str]:
        return [SUMMARY, *cls.file_names, LEFT_OUT]

    def changes(self, url: str) -> list[folder.Change]:
        writers = self._writers()
        if self.left_out is not None:
            writers[LEFT_OUT] = parquet_writer(self.left_out)
        return [self._with_summary(url, writers, self.summary)]

    def record(self, command: str) -> None:
        self.summary["command"] = command

    def compared(self) -> str:
        """The classes and their sizes, as a phrase."""
        *others, last = [f"{name} ({n:,} samples)" for name, n in self.summary["classes"].items()]
        return f"{', '.join(others)} and {last}"

    def __repr__(self) -> str:
        first, *rest = self.findings()
        return "\n".join([*self.doubts, first, *self.summary["notes"], *rest])

    def _repr_html_(self) -> str:
        lines = "<br>".join(escape(line) for line in repr(self).splitlines())
        return f"<p>{lines}</p>{self.top(5).to_html(index=False)}"


def summary_digest(changes: list[folder.Change]) -> str:
    """By which an enclosing result will know that this one has not been replaced."""
    return folder.digest_of(changes[-1].writers[SUMMARY])


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def find_summary(url: str) -> dict[str, Any] | None:
    """The summary of the whole result in a folder; None if there is none."""
    fs, path = files.filesystem(url)
    try:
        summary = json.loads(fs.cat_file(f"{path}/{SUMMARY}"))
        version, names, _ = summary["format_version"], summary["files"], summary["kind"]
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None
    if version > FORMAT_VERSION:
        raise UserError(
            f"{url} has result format {version}, and this ooc-diffcorr reads format "
            f"{FORMAT_VERSION}. Upgrade ooc-diffcorr."
        )
    return dict(summary, files=list(names))
