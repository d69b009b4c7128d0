"""The sheets of an xlsx workbook, as grids."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta
from typing import Any
from zipfile import ZipFile

from hoptrail.errors import InputError
from hoptrail.ingest.files.formats import bare_name
from hoptrail.ingest.files.limits import BYTES_PER_CELL, too_large
from hoptrail.ingest.files.messages import Origin, how_to_set
from hoptrail.ingest.files.unpacking import CHUNK, File, unpacking
from hoptrail.ingest.tables.grid import Grid, Row, cell_text

_MAX_ROWS = 2**20
_UNNAMED = re.compile(r"(sheet|tabelle|feuil|hoja|blad|foglio|planilha|лист|data|table) ?\d*", re.I)
_ZERO_PADDED = re.compile("00+")
_NEVER_COMPUTED = re.compile(rb"</f>\s*(<v\s*/>|<v></v>|</c>)")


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
    import openpyxl

    _check_formulas(file.origin, archive)
    try:
        with ExitStack() as stack, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of styles and extensions, which hold no facts
            book = openpyxl.load_workbook(
                file.seekable(stack), read_only=True, data_only=True, keep_links=False
            )
            stack.enter_context(closing(book))
            grids = [_grid(file, sheet) for sheet in _sheets_to_read(file.origin, book.worksheets)]
    except InputError:
        raise
    except Exception as error:  # openpyxl has no one kind of error for a damaged workbook
        raise file.origin.error(
            f"the workbook is damaged ({str(error)[:100]})",
            "Open it in a spreadsheet and save it again, as .xlsx or .csv.",
        ) from error
    grids = [grid for grid in grids if grid.stored]
    if not grids:
        raise file.origin.error("the workbook is empty", "Check that it was saved.")
    for grid in grids:
        grid.discovered = file.discovered or len(grids) > 1
    return grids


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


def _grid(file: File, sheet: Any) -> Grid:
    origin = replace(file.origin, label=f"{file.origin.label}, sheet {sheet.title!r}", unit="row")
    sheet.reset_dimensions()  # writers often state them wrongly
    rows: list[Row] = []
    seen = width = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = ["" if cell.value is None else _excel_text(cell) for cell in row]
        seen += len(cells)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
            width = max(width, len(cells))
        if number > _MAX_ROWS or max(seen, width * len(rows)) * BYTES_PER_CELL > file.limit:
            raise too_large(origin)
    for _, cells in rows:
        cells += [""] * (width - len(cells))
    name = bare_name(file.path) if _UNNAMED.fullmatch(sheet.title) else sheet.title
    return Grid(origin, file.path, name, rows)


def _excel_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float):
        value = float(f"{value:.15g}")  # as a spreadsheet shows it: 0.1 + 0.2 is 0.3
    elif isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02d}:{seconds:02d}"
    elif type(value) is int and _ZERO_PADDED.fullmatch(cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return cell_text(value)


def _check_formulas(origin: Origin, archive: ZipFile) -> None:
    """Warn of formulas with no saved result, which openpyxl gives as empty cells."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with unpacking(origin), archive.open(name) as stream:
                while chunk := stream.read(CHUNK):
                    if _NEVER_COMPUTED.search(chunk):
                        origin.warn(
                            "some formulas have no saved result, and are read as empty cells. "
                            "Open the workbook in a spreadsheet and save it again."
                        )
                        return
