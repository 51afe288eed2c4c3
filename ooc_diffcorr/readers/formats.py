"""Finds the reader for a file or a folder, and returns its conversion."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store import Store, read_record
from ooc_diffcorr.matrix.store_format import CHECKSUMS, RECORD
from ooc_diffcorr.readers import (
    annotated,
    cdt,
    fetching,
    frames,
    gct,
    geo,
    hdf5,
    per_sample,
    tenx,
    text,
)
from ooc_diffcorr.readers.annotated import Layer
from ooc_diffcorr.readers.conversions import Conversion, Converter, store_source
from ooc_diffcorr.readers.delimited import open_table
from ooc_diffcorr.readers.guide import Guide
from ooc_diffcorr.readers.numbers import NumberStyle
from ooc_diffcorr.readers.source import Source
from ooc_diffcorr.readers.workbooks import is_workbook

_PARQUET = (".parquet", ".pq")
_FILE_NAME = re.compile(r"\.(txt|[tc]sv|gct|soft|xls.?|parquet|h5(ad)?|loom|gz|bz2|xz|zip)$", re.I)


@dataclass(frozen=True)
class Request:
    """How an input is to be read."""

    layer: Layer
    decimal: str | None
    guide: Guide

    def refuse_layer(self, name: str) -> None:
        if self.layer.name is not None:
            raise UserError(f"{name} has no layers. Leave out `layer`.")


@contextmanager
def located(url: str) -> Iterator[str]:
    """Where to read an input: at `url` or, if it cannot be read there twice, in a copy."""
    try:
        with files.web_errors(url):
            is_folder = tenx.is_matrix(url) or _is_folder(url)
            with nullcontext(url) if is_folder else fetching.rereadable(url) as place:
                yield place
    except FileNotFoundError as error:
        missing = error.filename or error
        raise UserError(f"Cannot read {url}: {missing} was not found. Check the path.") from None


def _is_folder(url: str) -> bool:
    fs, path = files.filesystem(url)
    if not files.is_web(url):
        return bool(fs.isdir(path))
    # The web has no folders. Asking whether a file is one would download it.
    if _FILE_NAME.search(files.split(url)[1]):
        return False
    return _is_web_store(url) or ("?" not in url and bool(fs.isdir(path)))


def _is_web_store(url: str) -> bool:
    try:
        return files.is_web(url) and read_record(url) is not None
    except UserError:  # many servers answer 403 for a name that they do not have
        return False


def from_location(url: str, converter: Converter, request: Request) -> Conversion:
    """`url` is what `located` gave."""
    folder, name = files.split(url)
    if tenx.is_matrix(url):
        request.refuse_layer(url)
        return _from_folder(folder, converter, request, name)
    if _is_folder(url):
        return _from_folder(url, converter, request)
    fs, path = files.filesystem(url)
    if not fs.exists(path):
        raise UserError(f"There is no file or folder {url}. Check the path.")
    watch, layer = fetching.Watch([url], converter.reuse), request.layer
    with ExitStack() as stack:
        if files.has_ending(url, *hdf5.ENDINGS):
            key = [watch.digests, vars(layer)]
            return converter.convert(
                key, lambda: hdf5.open_hdf5(url, layer, stack), watch.has_changed
            )
        if _is_zipped_folder(url):
            return _from_zip(url, converter, request, watch, stack)
        # The sheet may choose a table's columns, so the key is known only once it is open.
        source = _open_table(url, request, stack)
        content = [watch.digests, layer.name, request.decimal]
        return converter.convert_opened(content, source, watch.has_changed)


def _open_table(url: str, request: Request, stack: ExitStack) -> Source:
    if not is_workbook(url):
        request.refuse_layer(url)
    if files.has_ending(url, *_PARQUET):
        return frames.open_parquet(url, stack, request.guide)

    def read() -> Iterator[text.Line]:
        return text.read_lines(url, request.layer.name, request.decimal or ".", is_matrix=True)

    style = None if request.decimal is None else NumberStyle(request.decimal, grouped=True)
    head, lines = text.peek(read(), 4)
    if is_workbook(url):
        return open_table(url, lines, read, style or NumberStyle(), request.guide)
    if gct.is_gct(head):
        return gct.open_gct(url, lines, style)
    if geo.is_series_matrix(head):
        return geo.open_series_matrix(url, lines, style)
    if geo.is_soft(head):
        return geo.open_soft(url, lines, style)
    if cdt.is_cdt(head):
        return cdt.open_cdt(url, lines, style)
    if head[0][1].lstrip().lower().startswith(("<!doctype html", "<html")):
        raise UserError(f"{url} is a web page, not a table. Use the link of the file itself.")
    return open_table(url, lines, read, style, request.guide)


def _is_zipped_folder(url: str) -> bool:
    if not files.has_ending(url, ".zip"):
        return False
    with fetching.open_zip(url) as archive:
        return len(fetching.members(archive)) > 1


def _from_zip(
    url: str, converter: Converter, request: Request, watch: fetching.Watch, stack: ExitStack
) -> Conversion:
    with fetching.open_zip(url) as archive:
        names = ["/".join(part.filename.split("/")[-2:]) for part in fetching.members(archive)]

    def opener() -> Source:
        folder = stack.enter_context(fetching.unpacked(url))
        if _is_store(folder):
            request.refuse_layer(url)
            return store_source(Store.open(folder))
        return _folder_reader(folder, request).open()

    key = [watch.digests, vars(request.layer), per_sample.sheet_names_folders(names, request.guide)]
    return converter.convert(key, opener, watch.has_changed)


def _is_store(url: str) -> bool:
    return read_record(url) is not None or CHECKSUMS.partition("/")[0] in files.names_in(url)


def _from_folder(
    url: str, converter: Converter, request: Request, matrix: str | None = None
) -> Conversion:
    if matrix is None and _is_store(url):
        request.refuse_layer(url)
        return Conversion.of(Store.open(url))
    reader = _folder_reader(url, request, matrix)
    watch = fetching.Watch([files.join(url, part) for part in reader.parts], converter.reuse)
    key = [reader.parts, watch.digests, vars(request.layer), reader.by_folder]
    return converter.convert(key, reader.open, watch.has_changed)


@dataclass(frozen=True)
class _FolderReader:
    parts: list[str]  # the files that it may read
    open: Callable[[], Source]
    by_folder: bool = False  # the sheet names the samples by their subfolders


def _folder_reader(url: str, request: Request, matrix: str | None = None) -> _FolderReader:
    names = files.names_in(url)
    if RECORD in names or ".zgroup" in names:
        parts = files.names_under(url)
        return _FolderReader(parts, lambda: annotated.open_zarr(url, request.layer, parts))
    names = [name for name in names if not name.startswith(".")]
    if parts := tenx.tenx_files(url, names, matrix):
        request.refuse_layer(url)
        return _FolderReader(parts, lambda: tenx.open_tenx(url, parts))
    if matrix is not None:
        raise UserError(f"There is no file {files.join(url, matrix)}. Check the path.")
    parts = per_sample.candidates(url, names)
    by_folder = per_sample.sheet_names_folders(parts, request.guide)
    return _FolderReader(
        parts, lambda: per_sample.open_samples(url, parts, by_folder, request.layer.name), by_folder
    )
