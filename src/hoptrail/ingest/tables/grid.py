"""Rows of text cells from any tabular format, before anything is known of their meaning."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property
from itertools import islice
from pathlib import PurePath
from typing import Literal

from hoptrail.graph.sources import SourcePropertyGraph
from hoptrail.ingest.files.messages import Origin

Row = tuple[int, list[str]]

SAMPLE_ROWS = 500

_LARGEST_EXACT_FLOAT = 2**53


class TypedNumber(str):
    """The text of a number that its format stores as one, so that no decimal mark is in doubt."""

    __slots__ = ()


class ListCell(str):
    """The text of a cell that its format stores as a list, with the list's `items`."""

    items: Sequence[str]


@dataclass(eq=False)
class Grid:
    """A table's rows that are not blank, each with its number. Cells are stripped of padding.

    Attributes:
        origin: How messages name it, and its read options.
        path: Its file, if it has one.
        name: Its file's bare name, or its sheet's.
        stored: The rows, unless a subclass reads them on demand.
        discovered: It was found in a folder, archive or workbook, so it may be no part of the
            graph.
        row_type: Whether its rows are edges or nodes, where its format says so.
        delimiter: Empty unless it is delimited text.
        source: How the property graph that it is a part of is held, if it is such a part.
    """

    origin: Origin
    path: PurePath
    name: str
    stored: Sequence[Row] = field(default=(), repr=False)
    discovered: bool = False
    row_type: Literal["edges", "nodes", None] = None
    delimiter: str = ""
    source: SourcePropertyGraph | None = field(default=None, repr=False)

    def rows(self) -> Iterator[Row]:
        """Read the rows from the start."""
        return iter(self.stored)

    @cached_property
    def sample(self) -> list[Row]:
        """The first rows, from which the layout is worked out."""
        return list(islice(self.rows(), SAMPLE_ROWS))


def headed_grid(
    origin: Origin, path: PurePath, name: str, header: Sequence[object], rows: Iterable[Row]
) -> Grid:
    """Return a grid for a format that keeps its headings apart from its rows. They become row 0."""
    origin = replace(origin, options=origin.options.model_copy(update={"header": True}))
    stored = [(0, list(map(cell_text, header))), *(row for row in rows if any(row[1]))]
    return Grid(origin, path, name, stored)


def cell_text(value: object) -> str:
    """Return a typed cell as text. A missing one is empty, and 2001.0 is "2001"."""
    if isinstance(value, str):
        return value.strip().replace("\0", "").encode(errors="replace").decode()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_EXACT_FLOAT:
        value = int(value)
    if isinstance(value, int | float | Decimal):
        return TypedNumber(value)
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        value = value.date()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return cell_text(value.decode(errors="replace"))
    if isinstance(value, dict):
        return json.dumps(
            {str(key): cell_text(item) for key, item in value.items()}, ensure_ascii=False
        )
    if isinstance(value, list | tuple | set | frozenset):
        items = [text for text in map(cell_text, value) if text]
        cell = ListCell("|".join(items if isinstance(value, list | tuple) else sorted(items)))
        cell.items = items
        return cell
    return cell_text(value.tolist() if hasattr(value, "tolist") else str(value))


def used_width(cells: Sequence[str]) -> int:
    """Return the number of columns up to the last filled cell of a row that is not blank."""
    return max(width for width, cell in enumerate(cells, 1) if cell)


def column_cells(rows: Iterable[Sequence[str]], col: int) -> list[str]:
    """Return the filled cells of one column. Rows may be too short to have it."""
    return [cells[col] for cells in rows if col < len(cells) and cells[col]]


def cell_items(cell: str, separator: str | None) -> Sequence[str]:
    """Return the values in a cell: none, one, a stored list's, or those between separators."""
    if isinstance(cell, ListCell):
        return cell.items
    if separator and separator in cell:
        return [item.strip() for item in cell.split(separator) if item.strip()]
    return (cell,) if cell else ()
