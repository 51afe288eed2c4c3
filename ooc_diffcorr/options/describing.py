"""Making `help()` and editors show every keyword of a function that takes `**options`."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from ooc_diffcorr.options.declaration import Keyword, keywords_of

Function = TypeVar("Function", bound=Callable[..., Any])

WITHIN = "Repeat the analysis for each value of this sample column, such as each cell type."
# The parameters that are not options, and that several functions share.
_COMMON = {
    "data": "A file, folder, URL or store; a DataFrame, AnnData, array or Dataset.",
    "by": "The sample column that holds the classes.",
    "within": WITHIN,
    "sets": "A GMT file, several, or a mapping from names to ids. Default: co-expression modules.",
    "dry_run": "Return an estimate of the work instead of doing it. Default: False.",
}


def takes(options: type) -> Callable[[Function], Function]:
    """Spell out a function's `**options` in its signature and its docstring."""

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        keywords = keywords_of(options).values()
        spelled = [
            inspect.Parameter(one.name, inspect.Parameter.KEYWORD_ONLY, default=one.option.default)
            for one in keywords
        ]
        # The full types run to several lines each, and would bury the names.
        plain = [one.replace(annotation=inspect.Parameter.empty) for one in named]
        function.__signature__ = signature.replace(parameters=plain + spelled)  # type: ignore[attr-defined]
        entries = [f"{one.name}: {_COMMON[one.name]}" for one in named if one.name in _COMMON]
        entries += map(_entry, keywords)
        lines = [
            textwrap.fill(entry, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
            for entry in entries
        ]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Args:", *lines])
        return function

    return describe


def _entry(keyword: Keyword) -> str:
    sentences = [keyword.option.help]
    if keyword.choices:
        sentences.append(f"One of {', '.join(map(repr, keyword.choices))}.")
    if keyword.option.repeatable:
        sentences.append("Takes one, or a list.")
    if keyword.default_in_words:
        sentences.append(f"Default: {keyword.default_in_words}.")
    return f"{keyword.name}: {' '.join(sentences)}"
