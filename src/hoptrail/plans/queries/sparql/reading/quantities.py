"""The numbers, dates and times in a query, and the periods that pairs of them enclose."""

from __future__ import annotations

import math
import re

from hoptrail.graph.iris import XSD
from hoptrail.graph.terms import Comparison, Literal, Quantity, ValueKind
from hoptrail.graph.values import parse_value

DAY = 86_400.0

_NUMBERS = re.compile(
    r"decimal|double|float|(?:\w+I|i)nteger|(?:unsigned)?(?i:int|long|short|byte)"
)
_MOMENTS: dict[str, ValueKind] = {
    "dateTime": "date",
    "dateTimeStamp": "date",
    "date": "date",
    "gYearMonth": "date",
    "gYear": "date",
    "time": "time",
}
_DATATYPES = {"number": "double", "date": "dateTime", "time": "time"}


def datatype_kind(datatype: str) -> ValueKind | None:
    """The kind of an XSD datatype's values."""
    name = datatype.removeprefix(XSD) if datatype.startswith(XSD) else ""
    return "number" if _NUMBERS.fullmatch(name) else _MOMENTS.get(name)


def read_quantity(literal: Literal, cast: ValueKind | None = None) -> Quantity | None:
    """A literal as a point. A plain string is read as `cast`, or else as what it looks like."""
    kind = datatype_kind(literal.datatype) or cast
    kinds: tuple[ValueKind, ...] = (kind,) if kind else ("number", "date", "time")
    for candidate in kinds:
        if (value := _value(literal.text.strip(), candidate)) is not None:
            return Quantity(candidate, value, value, literal.text)
    return None


def period(
    lower: tuple[Comparison, Quantity], upper: tuple[Comparison, Quantity]
) -> Quantity | None:
    """The period between a `>` or `>=` test and a `<` or `<=` test, unless it is empty."""
    (after, first), (before, last) = lower, upper
    low = _next(first) if after == ">" else first.low
    high = _next(last) if before == "<=" else last.low
    if first.kind != last.kind or low >= high:
        return None
    text = first.text if first.text == last.text else f"{first.text} to {last.text}"
    year = first.text[:4]
    if first.kind == "date" and year.isdigit():
        bounds = _value(year, "date"), _value(f"{int(year) + 1:04}", "date")
        text = year if (low, high) == bounds else text
    return Quantity(first.kind, low, high, text)


def _next(point: Quantity) -> float:
    """The first value that is told apart from a point."""
    return math.nextafter(point.low, math.inf) if point.kind == "number" else point.low + 0.001


def _value(text: str, kind: ValueKind) -> float | None:
    parsed = parse_value(Literal(text, XSD + _DATATYPES[kind]))
    return parsed[1] if parsed and parsed[0] == kind else None
