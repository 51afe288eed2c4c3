"""Messages name Python keywords. On the command line, and in reports, they must name flags."""

import re
import shlex
from collections.abc import Mapping

_KEYWORD = re.compile(r"`(?P<name>\w+)(=(?P<quote>['\"]?)(?P<value>[^`]*)(?P=quote))?`")


def with_flags(message: str, flags: Mapping[str, str]) -> str:
    """Write `groups` as --group, and `transform='none'` as --transform none."""

    def as_flag(found: re.Match[str]) -> str:
        if found["name"] not in flags:
            return found[0]
        flag, value = flags[found["name"]], found["value"]
        return flag if value in (None, "True") else f"{flag} {shlex.quote(value)}"

    return _KEYWORD.sub(as_flag, message)
