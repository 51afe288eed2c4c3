"""The errors and warnings that users are meant to read."""

from collections.abc import Iterable

from ooc_diffcorr.credentials import without_credentials


class UserError(ValueError):
    """Something the user can put right. The message names the cause and the remedy.

    It names keywords in backticks, as in `fdr` or `transform='none'`. The command line shows
    those as flags. URLs in it lose their passwords and signatures, since people share errors.
    """

    def __init__(self, message: str) -> None:
        super().__init__(without_credentials(message))


class DamagedStoreError(UserError):
    """A part of a store is missing or fails its checksum."""


class NotApplicableError(UserError):
    """A step cannot use what an earlier one found. `run` skips the step, and says why."""


class DesignWarning(UserWarning):
    """The analysis will run, but cannot answer the question as it was put."""


def listing(names: Iterable[object], most: int = 5) -> str:
    """The first few names, quoted, for a message."""
    names = list(names)
    shown = ", ".join(repr(str(name)[:80]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
