"""One reversible rule between the ids of a graph and the IRIs of its export.

An id that is an IRI stays as it is. Any other, blank nodes included, is percent-encoded under a
`urn:hoptrail:` prefix. In a graph with no RDF source, only an id with `://` counts as an IRI.
"""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from hoptrail.graph.literals.durations import iso_duration
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import ValueKind

if TYPE_CHECKING:
    from decimal import Decimal

    import pyoxigraph

PREFIX = "urn:hoptrail:"
NODE_PREFIX = PREFIX + "node:"
RELATION_PREFIX = PREFIX + "relation:"
PARSED_PREFIX = PREFIX + "parsed:"

XSD = "http://www.w3.org/2001/XMLSchema#"
RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
RDFS_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
SKOS_LABEL = "http://www.w3.org/2004/02/skos/core#prefLabel"

# The calendar repeats every 400 years, which takes dates beyond the years that `datetime` holds.
CYCLE_YEARS = 400
CYCLE_SECONDS = 146_097 * 86_400

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# Some parsers expand \u before they look for strings, so no u may follow an escaped backslash.
_UNSAFE = re.compile(r'[\\"\x00-\x1f\x7f\x85\u2028\u2029]|(?<=\\)[uU]')


def quote_text(text: str) -> str:
    """Return a SPARQL string literal.

    Args:
        text: Any text. Nothing in it can end the string.
    """
    return '"' + _UNSAFE.sub(lambda m: _ESCAPES.get(m[0]) or f"\\U{ord(m[0]):08X}", text) + '"'


def node_iri(schema: Schema, id: str) -> str:
    """Return the IRI by which SPARQL names a node.

    Args:
        schema: Says whether the graph came from RDF.
        id: A `Node.id`.
    """
    return id if _is_iri(schema, id) else NODE_PREFIX + quote(id, safe="")


def relation_iri(schema: Schema, id: str) -> str:
    """Return the IRI by which SPARQL names a relation.

    Args:
        schema: Says whether the graph came from RDF.
        id: A `Relation.id`.
    """
    return id if _is_iri(schema, id) else RELATION_PREFIX + quote(id, safe="")


def node_id(schema: Schema, iri: str) -> str:
    """Return the id of a node: the inverse of `node_iri`.

    Args:
        schema: The graph's. The result is the same for any.
        iri: From a query or its result.
    """
    return decode(iri, NODE_PREFIX)


def relation_id(schema: Schema, iri: str) -> str:
    """Return the id of a relation: the inverse of `relation_iri`.

    Args:
        schema: The graph's. The result is the same for any.
        iri: From a query or its result.
    """
    return decode(iri, RELATION_PREFIX)


def parsed_iri(schema: Schema, relation_id: str) -> str:
    """Return the IRI under which an export holds the typed copies of a relation's values.

    Args:
        schema: The graph's. The result is the same for any.
        relation_id: Of a relation that is not `Relation.native`.
    """
    return PARSED_PREFIX + quote(relation_id, safe="")


def decode(iri: str, prefix: str) -> str:
    """Return the id that an IRI stands for.

    Args:
        iri: Without the prefix, it is its own id.
        prefix: `NODE_PREFIX`, `RELATION_PREFIX` or `PARSED_PREFIX`.
    """
    return unquote(iri[len(prefix) :]) if iri.startswith(prefix) else iri


def typed_literal(kind: ValueKind, value: float) -> pyoxigraph.Literal:
    """Return a parsed value as an `xsd:double`, `dateTime` (in UTC), `time` or `dayTimeDuration`.

    Args:
        kind: Chooses the datatype.
        value: In the units of `Quantity`.
    """
    import pyoxigraph

    if kind == "number":
        text, datatype = repr(float(value) + 0.0), "double"
    elif kind == "duration":
        text, datatype = iso_duration(float(value)), "dayTimeDuration"
    elif kind == "date":
        cycles, seconds = divmod(int(value // 1), CYCLE_SECONDS)
        moment = datetime(1970, 1, 1) + timedelta(seconds=seconds + value % 1)
        year = moment.year + cycles * CYCLE_YEARS
        sign = "-" if year < 0 else ""
        text, datatype = f"{sign}{abs(year):04d}{moment.isoformat()[4:]}Z", "dateTime"
    else:
        # A period may end at midnight, which `xsd:time` would read as the start of the day.
        moment = datetime.min + timedelta(seconds=min(max(value, 0.0), 86_399.999999))
        text, datatype = moment.time().isoformat(), "time"
    return pyoxigraph.Literal(text, datatype=pyoxigraph.NamedNode(XSD + datatype))


def exact_literal(number: Decimal) -> pyoxigraph.Literal:
    """Return a number as an `xsd:decimal`, or as an `xsd:double` if stores could not hold that.

    Args:
        number: Oxigraph's decimals have up to 20 digits before the point and 18 after it.
    """
    import pyoxigraph

    whole, _, fraction = f"{number:f}".partition(".")
    fraction = fraction.rstrip("0") or "0"
    if len(whole.lstrip("-")) > 20 or len(fraction) > 18:
        return typed_literal("number", float(number))
    return pyoxigraph.Literal(f"{whole}.{fraction}", datatype=pyoxigraph.NamedNode(XSD + "decimal"))


def is_valid(iri: str) -> bool:
    """Return whether a text is an absolute IRI, which can stand between angle brackets as it is.

    Args:
        iri: Without the brackets.
    """
    import pyoxigraph

    try:
        pyoxigraph.NamedNode(iri)
    except ValueError:
        return False
    return True


def _is_iri(schema: Schema, id: str) -> bool:
    return (":" if schema.iris else "://") in id and not id.startswith(PREFIX) and is_valid(id)
