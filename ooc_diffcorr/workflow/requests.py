"""From a public function's keywords to the shared options and each step's settings."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ooc_diffcorr.analysis.gene_sets import read_gene_sets
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.step import Settings
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.kinds import Kind
from ooc_diffcorr.options.checks import checked, only
from ooc_diffcorr.options.declaration import keywords_of
from ooc_diffcorr.options.shared import SharedOptions


@dataclass(frozen=True)
class Request:
    """What one call asks for."""

    declaration: type  # the function's TypedDict of options
    chosen: dict[str, Any]  # a checked value for each
    options: Options

    @classmethod
    def of(cls, declaration: type, by: str, given: Mapping[str, Any]) -> "Request":
        chosen = checked(declaration, given)
        # Several steps or levels may need what can be read only once.
        chosen |= {name: list(one) for name, one in chosen.items() if isinstance(one, Iterator)}
        if chosen.get("sets"):
            chosen["sets"] = read_gene_sets(chosen["sets"])
        options = Options.of(by, only(SharedOptions, chosen), chosen.get("null") == "normal")
        return cls(declaration, chosen, options)

    def settings(self, kind: Kind, options: Options, **fixed: object) -> Settings:
        """A step's settings, under the `options` that the design has settled.

        What the function does not offer is `fixed`, or has its default.
        """
        given = {own: self.chosen[public] for own, public in self._public_names(kind).items()}
        settings: Settings = kind.step.settings(**checked(kind.options, given | fixed))
        with self.naming(kind):
            settings.settle(options)
        return settings

    @contextmanager
    def naming(self, kind: Kind) -> Iterator[None]:
        """Make a step's errors name its options as this function does."""
        names = self._public_names(kind)
        try:
            yield
        except UserError as error:
            renamed = re.sub(r"(?<=`)\w+(?=[`=])", lambda m: names.get(m[0], m[0]), str(error))
            error.args = (renamed,)
            raise

    def _public_names(self, kind: Kind) -> dict[str, str]:
        public = {one.option: one.name for one in keywords_of(self.declaration).values()}
        own = keywords_of(kind.options).values()
        return {one.name: public[one.option] for one in own if one.option in public}
