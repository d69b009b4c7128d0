"""Turn columns into literals, once their decimal mark and their way of writing dates are known.

Single values are parsed by `graph.values.parse_value` alone. This module settles what only a whole
column can tell: the decimal mark, the order of day and month, and serial dates.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from hoptrail.graph.notations import (
    DAY_FIRST,
    DECIMAL_COMMA,
    DECIMAL_POINT,
    MONTH_FIRST,
    SERIAL_DATE,
    Amount,
    read_amount,
    usual_spelling,
)
from hoptrail.graph.terms import Literal
from hoptrail.graph.values import DateOrders, date_orders, parse_value
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.tables.cells import PLAIN_DECIMAL, SHORT_YEAR, is_missing, mostly_values
from hoptrail.ingest.tables.columns import Column
from hoptrail.ingest.tables.grid import Grid, TypedNumber
from hoptrail.ingest.tables.layout.headings import heading_words
from hoptrail.store.layout import literal_key

_SAMPLE = 200
_PLAIN = literal_key(Literal(""))

_Amounts = dict[str, Amount]
LIKELY_SERIAL = re.compile(r"[1-6]\d{4}([.,]\d+)?", re.ASCII)  # from 1927 to 2091
_DATE_WORD = re.compile(r"\w*(date|datum)|dob|born|died|birth(day)?|deadline|timestamp|fecha")
_NOT_DATE_WORD = re.compile(r"(candi|up|man|vali|accommo)date|id|key|count|number|total|zip|code")
_EVENT_WORD = re.compile(r"\w{3,}ed|start|end|since|until|due|day|time|when|release|expiry|expires")


def add_literals(columns: Sequence[Column], facts: Facts) -> None:
    """Add every cell as a literal, spelled as it is.

    Args:
        columns: Those of all tables, since one may show another's order of day and month.
        facts: Takes the triples, and that order.

    Raises:
        InputError: Nothing shows which of two values a cell means.
    """
    valued: dict[Column, list[str]] = {}
    for column in (column for column in columns if not column.naming):
        texts = list(dict.fromkeys(column.texts))
        spread = list(islice(texts, 0, None, len(texts) // _SAMPLE + 1))
        if column.declared or mostly_values(spread, 0.5):
            valued[column] = texts
            _mark_serials(column, texts)
    # Most numbers are plain, and all that they have to show is their point.
    with_points = set()
    for column, texts in valued.items():
        decimals = set(filter(PLAIN_DECIMAL.fullmatch, texts))
        valued[column] = [t for t in texts if not (t in decimals or (t.isascii() and t.isdigit()))]
        if any(not isinstance(text, TypedNumber) for text in decimals):
            with_points.add(column)
    _mark_decimals(valued, with_points)
    facts.day_first = _infer_day_first(valued)
    for column, texts in valued.items():
        if not column.declared:
            _warn_of_unparsed(column, texts)
    for column in columns:
        keys = {text: literal_key(Literal(text, kind)) for text, kind in column.datatypes.items()}
        plain = [_PLAIN + text for text in column.texts]
        typed = list(map(keys.get, column.texts, plain)) if keys else plain
        facts.add_values(column.subjects, column.relation, typed)


def _mark_decimals(valued: dict[Column, list[str]], with_points: set[Column]) -> None:
    """Give a datatype to each number that would be misread without its column's decimal mark."""
    amounts = {column: _amounts(column, texts) for column, texts in valued.items()}
    proven = {column: proven_decimal_marks(own) for column, own in amounts.items()}
    in_table: defaultdict[Grid, set[str]] = defaultdict(set)
    for column, marks in proven.items():
        if column in with_points:
            marks.add("point")
        in_table[column.grid] |= marks
    for column, own in amounts.items():
        mark = _decimal_mark(column, own, proven[column] or in_table[column.grid])
        for text, (point, comma, _) in own.items():
            # Such a number as 10.200.100.250 is an address, unless the mark is known to be a comma.
            if comma and point != comma and (mark == "comma" or (not point and "," in text)):
                column.datatypes[text] = DECIMAL_COMMA
            elif point and point != text and not parse_value(Literal(text)):
                column.datatypes[text] = DECIMAL_POINT


def _amounts(column: Column, texts: Sequence[str]) -> _Amounts:
    """Return the numbers that may need a notation. Those in an unusual unit stay text."""
    amounts = {
        text: amount
        for text in texts
        if not (isinstance(text, TypedNumber) or text in column.datatypes)
        and (amount := read_amount(text))
    }
    units = Counter(amount.unit for amount in amounts.values() if amount.unit)
    usual = ("", *(unit for unit, _ in units.most_common(1)))
    return {text: amount for text, amount in amounts.items() if amount.unit in usual}


def proven_decimal_marks(amounts: _Amounts) -> set[str]:
    """Return the decimal marks, "point" and "comma", that some numbers prove to be in use.

    Args:
        amounts: Numbers by their spelling. `12,5` proves a comma, and `1,234` proves nothing.
    """
    return {
        "point" if point else "comma"
        for text, (point, comma, _) in amounts.items()
        if not (point and comma) and (point or "," in text)
    }


def _decimal_mark(column: Column, amounts: _Amounts, proven: set[str]) -> str:
    if (option := column.grid.origin.options.decimal) or len(proven) == 1:
        return option or min(proven)
    doubtful = [
        text for text, (point, comma, _) in amounts.items() if point and comma and point != comma
    ]
    if not doubtful or (column.declared and not proven):
        return "point"
    flags = "--decimal point or --decimal comma"
    if proven or column.grid.delimiter == ";":
        point, comma, _ = amounts[doubtful[0]]
        cause = f"{quote(doubtful[0])} may be {point} or {comma}"
        remedy = f"Say which mark comes before the decimals: {flags}."
        raise column.error(doubtful[0], cause, remedy)
    grouped = next((text for text in doubtful if "," in text), None)
    if grouped and column.grid.delimiter != ",":
        number = amounts[grouped].with_point
        column.warn(grouped, f"{quote(grouped)} is read as {number}. Settle it with {flags}.")
    return "point"


def _warn_of_unparsed(column: Column, texts: Sequence[str]) -> None:
    unparsed = [
        text
        for text in texts
        if not parse_value(Literal(text, column.datatypes.get(text, "")))
        and not (is_missing(text) and not text.startswith("#"))
    ]
    if unparsed:
        others = f", like {len(unparsed) - 1:,} more," if len(unparsed) > 1 else ""
        remedy = "If it is a number or a date, write it as the others are."
        if SHORT_YEAR.fullmatch(unparsed[0]):
            remedy = "Write years with four digits."
        column.warn(
            unparsed[0],
            f"{quote(unparsed[0])}{others} stays text, so it is not compared with other values of "
            f"{quote(column.relation)}. {remedy}",
        )


def _mark_serials(column: Column, texts: Sequence[str]) -> None:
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


def _infer_day_first(valued: Mapping[Column, Sequence[str]]) -> bool | None:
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
