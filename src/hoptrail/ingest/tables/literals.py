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
            mark_serials(column, texts)
    # Most numbers are plain, and all that they have to show is their point.
    with_points = set()
    for column, texts in valued.items():
        decimals = set(filter(PLAIN_DECIMAL.fullmatch, texts))
        valued[column] = [t for t in texts if not (t in decimals or (t.isascii() and t.isdigit()))]
        if any(not isinstance(text, TypedNumber) for text in decimals):
            with_points.add(column)
    _mark_decimals(valued, with_points)
    facts.day_first = infer_day_first(valued)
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
