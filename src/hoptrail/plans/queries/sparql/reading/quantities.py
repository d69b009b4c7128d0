"""The numbers, dates and times in a query, and the periods that pairs of them enclose."""

import math
import re

from hoptrail.graph.iris import XSD
from hoptrail.graph.literals.durations import DURATION_TYPES
from hoptrail.graph.literals.long_numbers import long_digits
from hoptrail.graph.literals.values import parse_value
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Quantity, Term, ValueKind
from hoptrail.plans.queries.sparql.reading.pattern import Bound, Compare

DAY = 86_400.0

_NUMBERS = re.compile(
    r"decimal|double|float|(?:\w+I|i)nteger|(?:unsigned)?(?i:int|long|short|byte)"
)
_DATES = ("dateTime", "dateTimeStamp", "date", "gYearMonth", "gYear")
_DATATYPES = {"number": "double", "date": "dateTime", "time": "time", "duration": "duration"}


def datatype_kind(datatype: str) -> ValueKind | None:
    """Return the kind of an XSD datatype's values."""
    name = datatype.removeprefix(XSD) if datatype.startswith(XSD) else ""
    if _NUMBERS.fullmatch(name):
        return "number"
    if name in DURATION_TYPES:
        return "duration"
    return "date" if name in _DATES else "time" if name == "time" else None


def read_quantity(literal: Literal, cast: ValueKind | None = None) -> Quantity | None:
    """Return a literal as a point. A plain string is read as `cast`, or else by its form."""
    kind = datatype_kind(literal.datatype) or cast
    kinds: tuple[ValueKind, ...] = (kind,) if kind else ("number", "date", "time")
    for candidate in kinds:
        if (value := _value(literal.text.strip(), candidate)) is not None:
            digits = long_digits(literal) if candidate == "number" else ""
            return Quantity(candidate, value, value, literal.text, digits)
    return None


def equal_terms(graph: Graph, literal: Literal) -> list[Term]:
    """Return the graph's literals that have the same value as a literal, however spelled."""
    quantity = read_quantity(literal)
    equal = graph.compare(None, "=", quantity) if quantity else graph.select(())
    return graph.members(equal, equal.size).items


def period(lower: Compare | Bound, upper: Compare | Bound) -> Quantity | None:
    """Return the period between a `>` or `>=` test and a `<` or `<=` test, unless it is empty."""
    first, last = lower.quantity, upper.quantity
    low = _next(first) if lower.test == ">" else first.low
    high = _next(last) if upper.test == "<=" else last.low
    if first.kind != last.kind or low >= high:
        return None
    text = first.text if first.text == last.text else f"{first.text} to {last.text}"
    year = first.text[:4]
    if first.kind == "date" and year.isdigit():
        bounds = _value(year, "date"), _value(f"{int(year) + 1:04}", "date")
        text = year if (low, high) == bounds else text
    return Quantity(first.kind, low, high, text)


def _next(point: Quantity) -> float:
    """Return the first value that is told apart from a point."""
    return math.nextafter(point.low, math.inf) if point.kind == "number" else point.low + 0.001


def _value(text: str, kind: ValueKind) -> float | None:
    parsed = parse_value(Literal(text, XSD + _DATATYPES[kind]))
    return parsed[1] if parsed and parsed[0] == kind else None
