"""What columns show of their dates: the order of day and month, and spreadsheets' day numbers."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from hoptrail.errors import InputError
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
    """Give a spreadsheet's day numbers their datatype, where the options say that they are dates.

    Raises:
        InputError: The column is plainly one of dates, and the options say nothing.
    """
    origin = column.grid.origin
    likely = list(filter(LIKELY_SERIAL.fullmatch, texts))
    if not likely or origin.options.serials == "numbers" or column.declared == "number":
        return
    serials = [text for text in texts if usual_spelling(text, SERIAL_DATE)]
    kinds = {value[0] for text in {*texts} - {*serials} if (value := parse_value(Literal(text)))}
    words = heading_words(column.relation.rpartition(".")[2] or column.relation)
    if (
        "number" in kinds
        or 2 * len(likely) < len(serials)
        or any(map(_NOT_DATE_WORD.fullmatch, words))
    ):
        return
    plainly = "date" in kinds or column.declared == "date" or any(map(_DATE_WORD.fullmatch, words))
    if not (plainly or any(map(_EVENT_WORD.fullmatch, words))):
        return
    if origin.options.serials == "dates":
        # Among real dates, four digits are a year.
        column.datatypes |= dict.fromkeys(likely if "date" in kinds else serials, SERIAL_DATE)
        return
    line, day = column.line_of(likely[0]), usual_spelling(likely[0], SERIAL_DATE)[:10]
    cause = f"{likely[0]} in {quote(column.relation)} may be a spreadsheet's number for {day}"
    choice = how_to_set('serials = "dates" or serials = "numbers"')
    if plainly:
        raise origin.error(
            cause, f"Format the column as dates and save it again, or {choice}.", line
        )
    origin.warn(f"{cause}, but is read as a number. To settle it, {choice}.", line)


def infer_day_first(valued: Mapping[Column, Sequence[str]]) -> bool | None:
    """Whether the graph's dates put the day first. None where no table has such dates.

    A column follows the options, or else its own dates, its table's, or the whole graph's. One that
    differs from the graph gets datatypes.

    Raises:
        InputError: Nothing shows the order of a date such as 03/04/2020.
    """
    found = {column: date_orders(texts) for column, texts in valued.items()}
    found = {column: orders for column, orders in found.items() if orders.found}
    chosen = {column: order for column in found if (order := _order(column, found)) is not None}
    if not chosen:
        return None
    day_first = 2 * sum(chosen.values()) >= len(chosen)
    for column, own in chosen.items():
        if own != day_first:
            datatype = DAY_FIRST if own else MONTH_FIRST
            column.datatypes |= dict.fromkeys(found[column].doubtful, datatype)
    return day_first


def _order(column: Column, found: Mapping[Column, DateOrders]) -> bool | None:
    origin, own = column.grid.origin, found[column]
    if origin.options.dates:
        day_first = origin.options.dates == "day-first"
        if contrary := (own.month_first if day_first else own.day_first):
            origin.warn(
                f"{contrary[0]} cannot be {origin.options.dates}, and is read the other way.",
                column.line_of(contrary[0]),
            )
        return day_first
    shown = _shown([own])
    if not own.doubtful:
        return min(shown) if len(shown) == 1 else None
    in_table = [orders for other, orders in found.items() if other.grid is column.grid]
    shown = shown or _shown(in_table) or _shown(list(found.values()))
    if len(shown) == 1:
        return min(shown)
    example = own.doubtful[0]
    if not shown and re.match(r"\d+\.", example):
        origin.warn(
            f"{example} is read with the day first, as dates with points nearly always are. "
            "If that is wrong, give --dates month-first.",
            column.line_of(example),
        )
        return True
    raise _ambiguous(column, example, shown)


def _shown(columns: Sequence[DateOrders]) -> dict[bool, str]:
    """An example of each order that some columns prove, by whether its day comes first."""
    return {
        day_first: dates[0]
        for orders in columns
        for day_first, dates in ((True, orders.day_first), (False, orders.month_first))
        if dates
    }


def _ambiguous(column: Column, example: str, shown: Mapping[bool, str]) -> InputError:
    why = (
        f"there are both {shown[True]} and {shown[False]}" if shown else "no other date shows which"
    )
    return column.grid.origin.error(
        f"the date {example} may have the day or the month first, and {why}",
        "Give --dates day-first or --dates month-first, or write dates as 2024-03-31.",
        column.line_of(example),
    )
