"""Turn columns into literals, once their decimal mark and their way of writing dates are known."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice

from hoptrail.graph.notations import DECIMAL_COMMA, DECIMAL_POINT, Amount, read_amount
from hoptrail.graph.terms import Literal
from hoptrail.graph.values import parse_value
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.files.messages import quote
from hoptrail.ingest.tables.cells import PLAIN_DECIMAL, SHORT_YEAR, is_missing, mostly_values
from hoptrail.ingest.tables.columns import Column
from hoptrail.ingest.tables.dates import infer_day_first, mark_serials
from hoptrail.ingest.tables.grid import Grid, TypedNumber
from hoptrail.store.layout import literal_key

_SAMPLE = 200
_PLAIN = literal_key(Literal(""))

_Amounts = dict[str, Amount]


def add_literals(columns: Sequence[Column], facts: Facts) -> None:
    """Add every cell as a literal, spelled as it is.

    Raises:
        InputError: Nothing shows which of two values a cell means.
    """
    valued: dict[Column, list[str]] = {}
    for column in (column for column in columns if not column.naming):
        texts = list(dict.fromkeys(column.texts))
        spread = list(islice(texts, 0, None, len(texts) // _SAMPLE + 1))
        if column.declared or mostly_values(spread, 0.5):
            valued[column] = texts
    for column, texts in valued.items():
        mark_serials(column, texts)
    # Most numbers are plain, and all that they have to show is their point.
    pointed = set()
    for column, texts in valued.items():
        decimals = set(filter(PLAIN_DECIMAL.fullmatch, texts))
        valued[column] = [text for text in texts if not (text in decimals or _is_integer(text))]
        if any(not isinstance(text, TypedNumber) for text in decimals):
            pointed.add(column)
    _settle_decimal_marks(valued, pointed)
    facts.day_first = infer_day_first(valued)
    for column, texts in valued.items():
        if not column.declared:
            _warn_of_texts(column, texts)
    for column in columns:
        keys = {text: literal_key(Literal(text, kind)) for text, kind in column.datatypes.items()}
        plain = [_PLAIN + text for text in column.texts]
        typed = list(map(keys.get, column.texts, plain)) if keys else plain
        facts.add_values(column.subjects, column.relation, typed)


def _settle_decimal_marks(valued: dict[Column, list[str]], pointed: set[Column]) -> None:
    amounts = {column: _amounts(column, texts) for column, texts in valued.items()}
    shown = {column: _marks_shown(own) for column, own in amounts.items()}
    in_table: defaultdict[Grid, set[str]] = defaultdict(set)
    for column, marks in shown.items():
        if column in pointed:
            marks.add("point")
        in_table[column.grid] |= marks
    for column, own in amounts.items():
        mark = _decimal_mark(column, own, shown[column] or in_table[column.grid])
        for text, (point, comma, _) in own.items():
            # Such a number as 10.200.100.250 is an address, unless the mark is known to be a comma.
            if comma and point != comma and (mark == "comma" or (not point and "," in text)):
                column.datatypes[text] = DECIMAL_COMMA
            elif point and point != text and not parse_value(Literal(text)):
                column.datatypes[text] = DECIMAL_POINT


def _amounts(column: Column, texts: Sequence[str]) -> _Amounts:
    """The cells that may need a notation. Those in a unit other than the column's stay text."""
    amounts = {
        text: amount
        for text in texts
        if not (isinstance(text, TypedNumber) or text in column.datatypes)
        and (amount := read_amount(text))
    }
    units = Counter(amount.unit for amount in amounts.values() if amount.unit)
    usual = ("", *(unit for unit, _ in units.most_common(1)))
    return {text: amount for text, amount in amounts.items() if amount.unit in usual}


def _is_integer(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _marks_shown(amounts: _Amounts) -> set[str]:
    return {
        "point" if point else "comma"
        for text, (point, comma, _) in amounts.items()
        if not (point and comma) and (point or "," in text)
    }


def _decimal_mark(column: Column, amounts: _Amounts, shown: set[str]) -> str:
    origin = column.grid.origin
    if origin.options.decimal or len(shown) == 1:
        return origin.options.decimal or min(shown)
    doubtful = [
        text for text, (point, comma, _) in amounts.items() if point and comma and point != comma
    ]
    if not doubtful or (column.declared and not shown):
        return "point"
    remedy = "--decimal point or --decimal comma"
    if shown or column.grid.delimiter == ";":
        point, comma, _ = amounts[doubtful[0]]
        raise origin.error(
            f"{quote(doubtful[0])} may be {point} or {comma}",
            f"Say which mark comes before the decimals: {remedy}.",
            column.line_of(doubtful[0]),
        )
    grouped = next((text for text in doubtful if "," in text), None)
    if grouped and column.grid.delimiter != ",":
        origin.warn(
            f"{quote(grouped)} is read as {amounts[grouped].with_point}. Settle it with {remedy}.",
            column.line_of(grouped),
        )
    return "point"


def _warn_of_texts(column: Column, texts: Sequence[str]) -> None:
    unread = [
        text
        for text in texts
        if not parse_value(Literal(text, column.datatypes.get(text, "")))
        and not (is_missing(text) and not text.startswith("#"))
    ]
    if unread:
        others = f", like {len(unread) - 1:,} more," if len(unread) > 1 else ""
        column.grid.origin.warn(
            f"{quote(unread[0])}{others} stays text, so it is not compared with other values of "
            f"{quote(column.relation)}. "
            + (
                "Write years with four digits."
                if SHORT_YEAR.fullmatch(unread[0])
                else "If it is a number or a date, write it as the others are."
            ),
            column.line_of(unread[0]),
        )
