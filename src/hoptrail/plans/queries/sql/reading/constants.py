"""Read the constants of a query as the graph's literals and quantities."""

from __future__ import annotations

import math

from sqlglot import exp

from hoptrail.graph.iris import XSD
from hoptrail.graph.literals.long_numbers import long_digits
from hoptrail.graph.literals.values import canonical_boolean, parse_value
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop, Literal, Quantity, Term, ValueKind
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sql.parsing import bare
from hoptrail.plans.steps.match import TextTest

_TEXT_TESTS: dict[tuple[bool, bool], TextTest] = {
    (True, True): "contains",
    (False, True): "starts with",
    (True, False): "ends with",
}


def constant_text(node: exp.Expr) -> str | None:
    """Return how a text, a number or a truth value is spelled; None for any other expression."""
    match node := bare(node):
        case exp.Literal():
            return node.name
        case exp.Boolean():
            return "true" if node.this else "false"
        case exp.Neg() if node.this.is_number:
            return f"-{node.this.name}"
        case exp.Cast():
            return constant_text(node.this)
    return None


def quantity(graph: Graph, text: str, kind: ValueKind | None) -> Quantity | None:
    """Return a constant as a value of a kind, or None if it is none. A bare year is a period."""
    if kind == "date" and len(text) == 4 and text.isascii() and text.isdigit():
        start, end = (parse_value(Literal(str(int(text) + n), XSD + "gYear")) for n in (0, 1))
        return Quantity(kind, start[1], end[1], text) if start and end else None
    datatype = XSD + "double" if kind == "number" else ""
    value = parse_value(Literal(text, datatype), graph.schema.day_first)
    if value is None or value[0] != kind:
        return None
    digits = long_digits(Literal(text, XSD + "decimal")) if kind == "number" else ""
    return Quantity(kind, value[1], value[1], text, digits)


def closed_range(low: Quantity, high: Quantity) -> Quantity:
    """Return the period from one value to another, with both."""
    end = high.high if high.high > high.low else math.nextafter(high.low, math.inf)
    return Quantity(low.kind, low.low, end, f"{low.text} to {high.text}")


def stored_literals(graph: Graph, text: str, hop: Hop) -> tuple[Term, ...]:
    """Return the literals of a column that a constant equals. There may be none.

    Args:
        graph: Holds them.
        text: The constant. Case and spaces count.
        hop: The column's relation.
    """
    indexed = [t for t in graph.names.exact(text) if isinstance(t, Literal) and t.text == text]
    # A column of 0 and 1 that was declared as truth values holds those words.
    for spellings in ([Literal(text), *indexed], [Literal(canonical_boolean(text))]):
        held = (t for t in spellings if graph.follow(graph.select([t]), hop.reverse()).size)
        if found := tuple(dict.fromkeys(held)):
            return found
    return ()


def text_pattern(pattern: str) -> tuple[TextTest | None, str]:
    """Return the test that a LIKE pattern stands for, with its text. It is None with no wildcard.

    Raises:
        NotConvertible: It has a wildcard that is not at one of its ends.
    """
    text = pattern.strip("%")
    if not text or "%" in text or "_" in text:
        raise NotConvertible("its LIKE pattern has a wildcard inside it")
    return _TEXT_TESTS.get((pattern.startswith("%"), pattern.endswith("%"))), text
