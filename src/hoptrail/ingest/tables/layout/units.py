"""Recognise a row under a header that gives the columns' units, and no data."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.graph.literals.notations import read_amount
from hoptrail.ingest.tables.cells import is_missing, looks_like_value, mostly_values
from hoptrail.ingest.tables.grid import column_cells

_MAX_UNIT_LENGTH = 30
_DASHES = re.compile("[-–—]*")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_LABEL = re.compile(r"#? ?(units?|einheit|unité|unidad|text|string|#):?", re.IGNORECASE)
_SPELLED_UNIT = re.compile(
    r"in .+|per .+|\S+/\S+|(year|month|week|day|hour|minute|second|percent|euro|dollar)s?"
    r"|[ymd]{2,4}([-/.][ymd]{2,4}){1,2}|hh?:mm(:ss)?",
    re.IGNORECASE,
)


def holds_units(first: Sequence[str], below: Sequence[list[str]]) -> bool:
    """Return whether the first row under a header holds units.

    It does if it has words only over columns of values, and either says nothing where every other
    row has an id or a name, or has a well-known unit. Dashes alone stand for no units, or
    underline the header.

    Args:
        first: Its cells.
        below: Some of the rows that follow it.
    """
    units, has_gap = [], False
    for col, cell in enumerate(first):
        cells = column_cells(below, col)
        if not cell or is_missing(cell) or _LABEL.fullmatch(cell):
            has_gap |= len(cells) == len(below)
        elif len(cell) > _MAX_UNIT_LENGTH or looks_like_value(cell) or cell in cells:
            return False
        elif mostly_values(cells, 0.8):
            units.append(cell)
        elif not _BRACKETED.fullmatch(cell):
            return False
    if not units:
        return has_gap and all(map(_DASHES.fullmatch, first))
    return has_gap or any(map(_is_unit, units))


def _is_unit(text: str) -> bool:
    is_spelled = _BRACKETED.fullmatch(text) or _SPELLED_UNIT.fullmatch(text)
    return bool(is_spelled or read_amount(f"1 {text}"))
