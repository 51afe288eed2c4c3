"""Each kind's part of the report: `SECTION` in sections/NAME.py, beside templates/NAME.html."""

import pkgutil
from typing import Any

from ooc_diffcorr.report.section import Section


def section_of(kind: str) -> Section[Any]:
    found: Section[Any] = pkgutil.resolve_name(f"{__name__}.{kind}:SECTION")
    return found
