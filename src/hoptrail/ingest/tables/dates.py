"""Resolve what only a whole column can tell of its dates: day or month first, and serial dates.

Single dates are parsed by `graph.values.parse_value` alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from hoptrail.graph.notations import DAY_FIRST, MONTH_FIRST, SERIAL_DATE, usual_spelling
from hoptrail.graph.terms import Literal
from hoptrail.graph.values import DateOrders, date_orders, parse_value
from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.tables.columns import Column
from hoptrail.ingest.tables.layout.headings import heading_words

LIKELY_SERIAL = re.compile(r"[1-6]\d{4}([.,]\d+)?", re.ASCII)  # from 1927 to 2091
_DATE_WORD = re.compile(r"\w*(date|datum)|dob|born|died|birth(day)?|deadline|timestamp|fecha")
_NOT_DATE_WORD = re.compile(r"(candi|up|man|vali|accommo)date|id|key|count|number|total|zip|code")
_EVENT_WORD = re.compile(r"\w{3,}ed|start|end|since|until|due|day|time|when|release|expiry|expires")


def mark_serials(column: Column, texts: Sequence[str]) -> None:
    """Mark a spreadsheet's serial dates, such as 45292, where the options say that they are dates.

    Args:
        column: Gets their datatype, or a warning if its heading only hints at dates.
        texts: Its distinct cells.

    Raises:
        InputError: The column is plainly one of dates, and the options say nothing.
    """
    option = column.grid.origin.options.serials
    likely = list(filter(LIKELY_SERIAL.fullmatch, texts))
    if not likely or option == "numbers" or column.declared == "number":
        return
    serials = [text for text in texts if usual_spelling(text, SERIAL_DATE)]
    kinds = {value[0] for text in {*texts} - {*serials} if (value := parse_value(Literal(text)))}
    words = heading_words(column.relation.rpartition(".")[2] or column.relation)
    if "number" in kinds or 2 * len(likely) < len(serials):
        return
    if any(map(_NOT_DATE_WORD.fullmatch, words)):
        return
    is_dates = "date" in kinds or column.declared == "date" or any(map(_DATE_WORD.fullmatch, words))
    if not (is_dates or any(map(_EVENT_WORD.fullmatch, words))):
        return
    if option == "dates":
        # Among real dates, four digits are a year.
        column.datatypes |= dict.fromkeys(likely if "date" in kinds else serials, SERIAL_DATE)
        return
    day = usual_spelling(likely[0], SERIAL_DATE)[:10]
    cause = f"{likely[0]} in {quote(column.relation)} may be a spreadsheet's number for {day}"
    choice = how_to_set('serials = "dates" or serials = "numbers"')
    if is_dates:
        remedy = f"Format the column as dates and save it again, or {choice}."
        raise column.error(likely[0], cause, remedy)
    column.warn(likely[0], f"{cause}, but is read as a number. To settle it, {choice}.")


def infer_day_first(valued: Mapping[Column, Sequence[str]]) -> bool | None:
    """Return whether the graph's dates put the day first, or None where no table has such dates.

    A column follows the options, or else its own dates, its table's, or the whole graph's.

    Args:
        valued: Each column's distinct cells. One that differs from the graph gets datatypes.

    Raises:
        InputError: Nothing shows the order of a date such as 03/04/2020.
    """
    found = {column: own for column, texts in valued.items() if (own := date_orders(texts)).found}
    orders = {column: _column_order(column, found) for column in found}
    chosen = {column: order for column, order in orders.items() if order is not None}
    if not chosen:
        return None
    day_first = 2 * sum(chosen.values()) >= len(chosen)
    for column, order in chosen.items():
        if order != day_first:
            datatype = DAY_FIRST if order else MONTH_FIRST
            column.datatypes |= dict.fromkeys(found[column].doubtful, datatype)
    return day_first


def _column_order(column: Column, found: Mapping[Column, DateOrders]) -> bool | None:
    """Return whether one column puts the day first, or None if that makes no difference."""
    option, orders = column.grid.origin.options.dates, found[column]
    if option:
        if contrary := (orders.month_first if option == "day-first" else orders.day_first):
            message = f"{contrary[0]} cannot be {option}, and is read the other way."
            column.warn(contrary[0], message)
        return option == "day-first"
    proofs = _proofs([orders])
    if orders.doubtful and not proofs:
        in_table = (found[other] for other in found if other.grid is column.grid)
        proofs = _proofs(in_table) or _proofs(found.values())
    if len(proofs) == 1:
        return min(proofs)
    if not orders.doubtful:
        return None
    example = orders.doubtful[0]
    if not proofs and re.match(r"\d+\.", example):
        column.warn(
            example,
            f"{example} is read with the day first, as dates with points nearly always are. "
            "If that is wrong, give --dates month-first.",
        )
        return True
    both = proofs and f"there are both {proofs[True]} and {proofs[False]}"
    why = both or "no other date shows which"
    raise column.error(
        example,
        f"the date {example} may have the day or the month first, and {why}",
        "Give --dates day-first or --dates month-first, or write dates as 2024-03-31.",
    )


def _proofs(columns: Iterable[DateOrders]) -> dict[bool, str]:
    """Return a date that proves each order found in some columns, by whether its day is first."""
    return {
        day_first: dates[0]
        for orders in columns
        for day_first, dates in ((True, orders.day_first), (False, orders.month_first))
        if dates
    }
