"""Messages name Python keywords. On the command line they must name flags."""

import re
import shlex
from collections.abc import Iterator

import click

_KEYWORD = re.compile(r"`(?P<name>\w+)(=(?P<quote>['\"]?)(?P<value>[^`]*)(?P=quote))?`")


def with_flags(message: str, command: click.Command) -> str:
    """Write `groups` as --group, and `transform='none'` as --transform none."""
    flags = dict(_flags(command))

    def as_flag(found: re.Match[str]) -> str:
        if found["name"] not in flags:
            return found[0]
        flag, value = flags[found["name"]], found["value"]
        return flag if value in (None, "True") else f"{flag} {shlex.quote(value)}"

    return _KEYWORD.sub(as_flag, message)


def _flags(command: click.Command) -> Iterator[tuple[str | None, str]]:
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            yield parameter.name, parameter.opts[-1]
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            yield from _flags(subcommand)
