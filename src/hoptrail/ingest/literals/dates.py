"""Settle which numbers are a spreadsheet's dates, and whether the day or the month comes first."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from hoptrail.graph.literals.notations import SERIAL_DATE, usual_spelling
from hoptrail.graph.literals.values import parse_value
from hoptrail.graph.terms import Literal
from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.literals.columns import Cell, ValueColumn
from hoptrail.ingest.literals.survey import IS_ISO_DATE, Survey
from hoptrail.ingest.tables.cells import LIKELY_SERIAL

if TYPE_CHECKING:
    from hoptrail.ingest.staging.database import Staging

_SERIAL = r"[1-9][0-9]{0,4}(?:[.,][0-9]+)?"
_DATE_WORD = re.compile(r"\w*(date|datum)|dob|born|died|birth(day)?|deadline|timestamp|fecha")
_NOT_DATE_WORD = re.compile(r"(candi|up|man|vali|accommo)date|id|key|count|number|total|zip|code")
_EVENT_WORD = re.compile(r"\w{3,}ed|start|end|since|until|due|day|time|when|release|expiry|expires")


def hints_at_dates(column: ValueColumn) -> bool:
    """Return whether a column's heading has a word that may head dates, such as `hired`."""
    return any(_DATE_WORD.fullmatch(word) or _EVENT_WORD.fullmatch(word) for word in column.words)


def settle_serials(staging: Staging, column: ValueColumn, survey: Survey) -> None:
    """Mark serial dates, such as 45292, where the options or a declared type say that they are.

    Args:
        staging: Holds the cells.
        column: Gets their pattern, or a warning if its heading only hints at dates.
        survey: Of that column.

    Raises:
        InputError: A file's column is plainly one of dates, and the options say nothing.
    """
    option = column.table.origin.options.serials
    has_dates, is_declared = "date" in survey.kinds, column.declared == "date"
    is_dates = has_dates or is_declared or any(map(_DATE_WORD.fullmatch, column.words))
    if option == "numbers" or column.declared not in (None, "date"):
        return
    if not (is_dates or hints_at_dates(column)):
        return
    if any(map(_NOT_DATE_WORD.fullmatch, column.words)) and not is_declared:
        return
    if (first := _first_serial(staging, column)) is None:
        return
    if option == "dates":
        # Among real dates, four digits are a year.
        column.notation.dates = {LIKELY_SERIAL.pattern if has_dates else _SERIAL: SERIAL_DATE}
        survey.amounts.clear()
        return
    day = usual_spelling(first.text, SERIAL_DATE)[:10]
    cause = f"{first.text} in {quote(column.relation)} may be a spreadsheet's number for {day}"
    choice = how_to_set('serials = "dates" or serials = "numbers"')
    if is_dates and not column.table.from_database:
        remedy = f"Format the column as dates and save it again, or {choice}."
        raise column.table.origin.error(cause, remedy, first.line)
    message = f"{cause}, but is read as a number. To settle it, {choice}."
    column.warn(first, message, needs_decision=True)


def _first_serial(staging: Staging, column: ValueColumn) -> Cell | None:
    """Return the first likely serial date, if most of a column's numbers are and all could be."""
    is_likely = f"regexp_full_match(text, '{LIKELY_SERIAL.pattern}')"
    is_serial = f"regexp_full_match(text, '{_SERIAL}')"
    [(likely, serials, text, line)] = staging.run(
        f"""SELECT count(*) FILTER ({is_likely}), count(*),
            arg_min(text, line) FILTER ({is_likely}), min(line) FILTER ({is_likely})
        FROM (
            SELECT text, min(line) AS line FROM {column.query(staging)}
            WHERE {is_serial} GROUP BY text
        )"""
    )
    if not likely or 2 * likely < serials:
        return None
    others = column.distinct(staging, f"NOT {is_serial} AND NOT {IS_ISO_DATE}")
    values = (parse_value(Literal(cell.text)) for cell in others)
    return None if any(value and value[0] == "number" for value in values) else Cell(text, line)


def settle_date_orders(surveys: Mapping[ValueColumn, Survey]) -> bool | None:
    """Return whether the graph's dates put the day first, or None where no table has such dates.

    A column follows the options, or else its own dates, its table's, or the whole graph's.

    Args:
        surveys: By column. One whose order differs from the graph's gets it as its notation.

    Raises:
        InputError: Nothing shows the order of a file's date such as 03/04/2020.
    """
    found = {column: survey.dates for column, survey in surveys.items() if survey.dates}
    orders = {column: _column_order(column, found) for column in found}
    chosen = {column: order for column, order in orders.items() if order is not None}
    if not chosen:
        return None
    day_first = 2 * sum(chosen.values()) >= len(chosen)
    for column, order in chosen.items():
        if order != day_first:
            column.notation.day_first = order
    return day_first


def _column_order(column: ValueColumn, found: Mapping[ValueColumn, dict[str, Cell]]) -> bool | None:
    """Return whether one column puts the day first, or None if that makes no difference."""
    option, dates = column.table.origin.options.dates, found[column]
    if option:
        if contrary := dates.get("month" if option == "day-first" else "day"):
            column.warn(contrary, f"{contrary.text} cannot be {option}, and is read the other way.")
        return option == "day-first"
    proofs, doubtful = _proofs([dates]), dates.get("doubtful")
    if doubtful and not proofs:
        in_table = (found[other] for other in found if other.table is column.table)
        proofs = _proofs(in_table) or _proofs(found.values())
    if len(proofs) == 1:
        return min(proofs)
    if not doubtful:
        return None
    if not proofs and re.match(r"\d+\.", doubtful.text):
        column.warn(
            doubtful,
            f"{doubtful.text} is read with the day first, as dates with points nearly always are. "
            "If that is wrong, give --dates month-first.",
        )
        return True
    both = proofs and f"there are both {proofs[True]} and {proofs[False]}"
    why = both or "no other date shows which"
    column.stop_or_assume(
        doubtful,
        f"the date {doubtful.text} may have the day or the month first, and {why}",
        "with the day first",
        "Give --dates day-first or --dates month-first, or write dates as 2024-03-31.",
    )
    return True


def _proofs(columns: Iterable[dict[str, Cell]]) -> dict[bool, str]:
    """Return a date that proves each order found in some columns, by whether its day is first."""
    return {
        first == "day": dates[first].text
        for dates in columns
        for first in ("day", "month")
        if first in dates
    }
