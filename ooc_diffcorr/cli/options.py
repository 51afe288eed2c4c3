"""Flags, made from the declarations in `ooc_diffcorr.options`."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import click

from ooc_diffcorr.options.declaration import Keyword, keywords_of
from ooc_diffcorr.options.describing import WITHIN
from ooc_diffcorr.options.flags import with_flags

Command = TypeVar("Command", bound=Callable[..., Any])

input_argument = click.argument("source", metavar="INPUT")
output_option = click.option(
    "-o", "--output", metavar="DIR", required=True, help="Folder or URL for the results."
)
by_option = click.option(
    "--by", metavar="COLUMN", required=True, help="The sample column that holds the classes."
)
within_option = click.option("--within", metavar="COLUMN", help=WITHIN)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Print tasks, memory, disk and time, and stop."
)


def flags(*declarations: type) -> Callable[[Command], Command]:
    """Give a command a flag for each option. One that comes twice keeps its first place."""
    keywords = {name: one for options in declarations for name, one in keywords_of(options).items()}
    names = {name: keyword.flag for name, keyword in keywords.items()}

    def declare(command: Command) -> Command:
        for keyword in reversed(keywords.values()):
            if not keyword.option.python_only:
                command = _flag(keyword, with_flags(_help(keyword), names))(command)
        return command

    return declare


def _flag(keyword: Keyword, text: str) -> Callable[[Command], Command]:
    option, flag, kind = keyword.option, keyword.flag, keyword.members[0]
    if kind is bool:
        both = f"{flag}/--no-{flag.removeprefix('--')}" if option.default else flag
        return click.option(both, keyword.name, is_flag=True, default=option.default, help=text)
    if keyword.choices:
        kind = click.Choice(keyword.choices)
    elif kind not in (int, float):
        kind = str
    return click.option(
        flag,
        keyword.name,
        type=kind,
        default=option.default,
        multiple=option.repeatable,
        metavar=option.metavar,
        help=text,
    )


def _help(keyword: Keyword) -> str:
    text = keyword.option.help + (" Repeatable." if keyword.option.repeatable else "")
    shown = keyword.default_in_words and keyword.option.default is not False
    return f"{text}  [default: {keyword.default_in_words}]" if shown else text


def flags_of(command: click.Command) -> Iterator[tuple[str, str]]:
    """The keyword and the flag of each option of a command and its subcommands."""
    for parameter in command.params:
        if isinstance(parameter, click.Option) and parameter.name:
            yield parameter.name, parameter.opts[-1]
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            yield from flags_of(subcommand)
