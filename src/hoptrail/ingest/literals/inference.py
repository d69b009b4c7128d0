"""Work out the notation of every column of an import, and check cells against declared types."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from hoptrail.graph.iris import XSD
from hoptrail.graph.literals.values import parse_value
from hoptrail.graph.terms import Literal
from hoptrail.ingest.files.messages import quote
from hoptrail.ingest.literals.codes import holds_codes
from hoptrail.ingest.literals.columns import Cell, ValueColumn
from hoptrail.ingest.literals.dates import settle_date_orders, settle_serials
from hoptrail.ingest.literals.decimals import settle_decimals
from hoptrail.ingest.literals.survey import (
    IS_ISO_DATE,
    IS_OTHER,
    IS_PLAIN_NUMBER,
    Survey,
    sample_cells,
    survey_column,
)
from hoptrail.ingest.tables.cells import SHORT_YEAR, is_missing, mostly_values

if TYPE_CHECKING:
    from hoptrail.ingest.staging.database import Staging

# For each declared type, an SQL condition that shows a cell to fit it.
_FITS = {
    "number": IS_PLAIN_NUMBER,
    "date": f"({IS_ISO_DATE} OR regexp_full_match(text, '[0-9]{{4}}'))",
    "time": "false",
    "boolean": "lower(text) IN ('true', 'false', 't', 'f', 'yes', 'no', 'y', 'n', '1', '0')",
}


def infer_notations(staging: Staging, columns: Sequence[ValueColumn]) -> bool | None:
    """Set each column's `notation`, and warn of cells that cannot be compared with their column.

    Args:
        staging: Holds the cells.
        columns: Those of all tables, since one may show another's order of day and month.

    Returns:
        Whether the graph's dates put the day first, or None where that makes no difference.

    Raises:
        InputError: Nothing shows which of two values a file's cell means.
    """
    surveys: dict[ValueColumn, Survey] = {}
    for column in columns:
        content = _content(staging, column)
        column.notation.is_text = content == "codes"
        if content == "values":
            surveys[column] = survey_column(staging, column)
            settle_serials(staging, column, surveys[column])
        if column.declared == "date" and not column.notation.dates:
            column.notation.dates = {"[0-9]{4}": XSD + "gYear"}
    settle_decimals(surveys)
    day_first = settle_date_orders(surveys)
    for column, survey in surveys.items():
        if column.declared:
            _warn_of_misfits(staging, column)
        elif survey.has_text:
            _warn_of_text(staging, column)
    return day_first


def _content(staging: Staging, column: ValueColumn) -> str:
    """Return what a column holds: "values", "codes" that must not be read as values, or "text"."""
    if column.declared:
        return "codes" if column.declared == "text" else "values"
    if column.naming:
        return "text"
    is_stored = column.column.type in ("number", "date", "time")
    sample = [] if is_stored else sample_cells(staging, column)
    has_values = is_stored or mostly_values(sample, 0.5)
    if (has_values or any(map(str.isdigit, sample))) and holds_codes(staging, column, has_values):
        return "codes"
    return "values" if has_values else "text"


def _kind(column: ValueColumn, cell: Cell) -> str | None:
    value = parse_value(Literal(cell.text, column.datatype(cell.text)))
    return value and value[0]


def _first_of_all(cells: Iterator[Cell]) -> tuple[Cell, str] | None:
    """Return the first of some cells, and words for it and the others, if there are any."""
    if (first := next(cells, None)) is None:
        return None
    more = sum(1 for _ in cells)
    return first, quote(first.text) + (f", like {more:,} more," if more else "")


def _warn_of_text(staging: Staging, column: ValueColumn) -> None:
    found = _first_of_all(
        cell
        for cell in column.distinct(staging, IS_OTHER)
        if not _kind(column, cell) and (cell.text.startswith("#") or not is_missing(cell.text))
    )
    if found:
        first, cells = found
        remedy = "If it is a number or a date, write it as the others are."
        if SHORT_YEAR.fullmatch(first.text):
            remedy = "Write years with four digits."
        column.warn(
            first,
            f"{cells} stays text, so it is not compared with other values of "
            f"{quote(column.relation)}. {remedy}",
        )


def _warn_of_misfits(staging: Staging, column: ValueColumn) -> None:
    declared = str(column.declared)
    found = _first_of_all(
        cell
        for cell in column.distinct(staging, f"text <> '' AND NOT {_FITS[declared]}")
        if _kind(column, cell) != declared and not is_missing(cell.text)
    )
    if found:
        first, cells = found
        column.warn(
            first,
            f"{cells} is no {declared}, although that is the type of {quote(column.relation)}. "
            "It is kept as it is written. Correct the cell, or the column's type.",
            needs_decision=True,
        )
