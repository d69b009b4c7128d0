"""The sheets of an xlsx workbook, as grids."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import IO, Any
from zipfile import ZipFile

from hoptrail.errors import HoptrailError
from hoptrail.ingest.files.formats import bare_name
from hoptrail.ingest.files.limits import BYTES_PER_CELL, too_large
from hoptrail.ingest.files.messages import Origin, how_to_set
from hoptrail.ingest.files.spool import Spool
from hoptrail.ingest.files.unpacking import CHUNK, File, unpacking
from hoptrail.ingest.sources.workbook.formats import shown_text, unescape
from hoptrail.ingest.sources.workbook.merged import Merge, unmerge
from hoptrail.ingest.tables.grid import Grid, Row

_MAX_ROWS = 2**20
_UNNAMED = re.compile(r"(sheet|tabelle|feuil|hoja|blad|foglio|planilha|лист|data|table) ?\d*", re.I)
_SPOOLED_CELLS = 1 << 14
_MAX_TAG_BYTES = 200
_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref\s*=\s*["']([A-Z]+\d+:[A-Z]+\d+)["']""")
_NEVER_COMPUTED = re.compile(rb"</f>\s*(<v\s*/>|<v></v>|</c>)")


@dataclass(eq=False, kw_only=True)
class SheetGrid(Grid):
    """A sheet. Parsing it is slow, so its rows are kept in a temporary file.

    Attributes:
        spool: Its rows that are not blank, in groups.
        used: The columns in which any row has a value.
        merges: Its ranges of merged cells.
    """

    spool: Spool[list[Row]]
    used: set[int]
    merges: list[Merge]

    def rows(self) -> Iterator[Row]:
        width = max(self.used, default=0) + 1
        rows = (
            (line, cells + [""] * (width - len(cells)))
            for group in self.spool
            for line, cells in group
        )
        return unmerge(rows, self.merges, self.used) if self.merges else rows


def is_workbook(archive: ZipFile) -> bool:
    """Return whether a zip archive is an xlsx workbook.

    Args:
        archive: Judged by the names of its files.
    """
    return "xl/workbook.xml" in archive.namelist()


def read_sheets(file: File, archive: ZipFile) -> list[Grid]:
    """Read the sheet that the options name, or else every visible one that has cells.

    Args:
        file: The workbook. A formula gives its saved result.
        archive: The same, from `open_zip`.

    Raises:
        InputError: It is damaged, empty or over a limit, or lacks the named sheet.
    """
    try:
        with ExitStack() as stack, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of styles and extensions, which hold no facts
            book = stack.enter_context(closing(_load(file.seekable(stack))))
            sheets = _sheets_to_read(file.origin, book.worksheets)
            read = [_grid(file, sheet, archive) for sheet in sheets]
    except HoptrailError:
        raise
    except Exception as error:  # openpyxl has no one kind of error for a damaged workbook
        raise file.origin.error(
            f"the workbook is damaged ({str(error)[:100]})",
            "Open it in a spreadsheet and save it again, as .xlsx or .csv.",
        ) from error
    grids: list[Grid] = [grid for grid in read if grid.used]
    if not grids:
        raise file.origin.error("the workbook is empty", "Check that it was saved.")
    for grid in grids:
        grid.discovered = file.discovered or len(grids) > 1
    return grids


def _load(stream: IO[bytes]) -> Any:
    """Open a workbook with openpyxl, to be streamed."""
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS

    reader: Any = ExcelReader(stream, read_only=True, data_only=True, keep_links=False)

    # openpyxl's own drops `x005F_`, after which an escape cannot be told from text like one.
    def read_strings() -> None:
        if (part := reader.package.find(SHARED_STRINGS)) is not None:
            with reader.archive.open(part.PartName[1:]) as source:
                reader.shared_strings = list(_shared_strings(source))

    reader.read_strings = read_strings
    reader.read()
    return reader.wb


def _shared_strings(source: IO[bytes]) -> Iterator[str]:
    """Yield each text of a table of shared strings, without its phonetic reading."""
    from openpyxl.xml.functions import iterparse

    for _, node in iterparse(source):
        if node.tag.endswith("}si"):
            parts = (*node.iterfind("{*}t"), *node.iterfind("{*}r/{*}t"))
            yield "".join(part.text or "" for part in parts)
            node.clear()


def _sheets_to_read(origin: Origin, sheets: list[Any]) -> Iterator[Any]:
    wanted = origin.options.sheet
    if wanted is not None and wanted.casefold() not in (sheet.title.casefold() for sheet in sheets):
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise origin.error(f"there is no sheet {wanted!r}", f"Choose one of {titles}.")
    for sheet in sheets:
        if wanted is None and sheet.sheet_state != "visible":
            remedy = how_to_set(f'sheet = "{sheet.title}"')
            origin.warn(f"a hidden sheet is left out. To read it, unhide it or {remedy}.")
        elif wanted is None or wanted.casefold() == sheet.title.casefold():
            yield sheet


def _grid(file: File, sheet: Any, archive: ZipFile) -> SheetGrid:
    origin = replace(file.origin, label=f"{file.origin.label}, sheet {sheet.title!r}", unit="row")
    merges = _scan(file.origin, archive, sheet._worksheet_path)
    sheet.reset_dimensions()  # writers often state them wrongly
    spool, used, group = Spool[list[Row]](), set[int](), list[Row]()
    seen = spooled = filled = width = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = ["" if c.value is None else shown_text(c.value, c.number_format) for c in row]
        seen += len(cells)
        if own := [col for col, cell in enumerate(cells) if cell]:
            used.update(own)
            group.append((number, cells[: own[-1] + 1]))
            filled, width = filled + 1, max(width, own[-1] + 1)
        if number > _MAX_ROWS or max(seen, width * filled) * BYTES_PER_CELL > file.limit:
            raise too_large(origin)
        if seen >= spooled + _SPOOLED_CELLS:
            spool.append(group)
            group, spooled = [], seen
    spool.append(group)
    name = bare_name(file.path) if _UNNAMED.fullmatch(sheet.title) else unescape(sheet.title)
    return SheetGrid(origin, file.path, name, spool=spool, used=used, merges=merges)


def _scan(origin: Origin, archive: ZipFile, path: str) -> list[Merge]:
    """Return a sheet's merged ranges, and warn of formulas that have no saved result.

    While it streams, openpyxl tells of neither.
    """
    from openpyxl.utils.cell import range_boundaries

    ranges, chunk = set[bytes](), b""
    with unpacking(origin), archive.open(path) as stream:
        while more := stream.read(CHUNK):
            chunk = chunk[-_MAX_TAG_BYTES:] + more
            ranges.update(_MERGE.findall(chunk))
            if _NEVER_COMPUTED.search(chunk):
                origin.warn(
                    "some formulas have no saved result, and are read as empty cells. "
                    "Open the workbook in a spreadsheet and save it again."
                )
    bounds: Iterator[Any] = (range_boundaries(cells.decode()) for cells in sorted(ranges))
    return [Merge(top, bottom, left - 1, right - 1) for left, top, right, bottom in bounds]
