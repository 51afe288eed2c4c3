"""Filling the templates, with what a page holds beside its text."""

import gzip
import json
from base64 import b64encode
from collections.abc import Mapping
from io import BytesIO

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ooc_diffcorr.analysis.tables import tsv_writer
from ooc_diffcorr.credentials import without_credentials
from ooc_diffcorr.report.words import compared, counted

_COMPACT = (",", ":")


def fill(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("ooc_diffcorr.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": counted, "compared": compared, "public": without_credentials}
    environment.policies["json.dumps_kwargs"] = {"separators": _COMPACT}
    return environment.get_template(template).render(**values)


def packed(downloads: Mapping[str, pd.DataFrame], genes: object = None) -> str:
    """The tables to download and the gene look-up, compressed. script/page.js unpacks them."""
    data = {"files": {name: _as_tsv(table) for name, table in downloads.items()}, "genes": genes}
    text = json.dumps(data, separators=_COMPACT, allow_nan=False)
    return b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def _as_tsv(table: pd.DataFrame) -> str:
    stream = BytesIO()
    tsv_writer(table)(stream)
    return stream.getvalue().decode()
