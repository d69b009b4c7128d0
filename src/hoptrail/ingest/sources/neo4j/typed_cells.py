"""Check a cell against the type that its header declares, and give the literal that it means."""

from __future__ import annotations

from datetime import tzinfo

from hoptrail.graph.iris import XSD
from hoptrail.graph.literals.notations import SERIAL_DATE, read_amount, usual_spelling
from hoptrail.graph.literals.values import parse_value
from hoptrail.graph.terms import Literal
from hoptrail.ingest.sources.neo4j.temporal import iso_duration, iso_instant, iso_time

EXAMPLES = {
    "number": "a number such as 1234.5",
    "date": "a date such as 2024-03-31",
    "time": "a time such as 14:30:00",
    "duration": "a duration such as P1DT2H",
}

_NOT_FINITE = {"nan", "inf", "infinity"}


def typed_literal(kind: str, text: str, zone: tzinfo | None, serials: bool) -> Literal | None:
    """Return the literal for a cell, or None if it is not of its kind.

    The spelling is kept wherever it is read rightly, and a datatype is given only where it is
    needed, since SPARQL engines respell typed literals.

    Args:
        kind: One of `fields.KINDS`.
        text: The cell, or an item of it.
        zone: That of a date or time which names none.
        serials: A spreadsheet's number for a day is a date.
    """
    if kind == "boolean":  # neo4j-admin reads every other word as false
        return Literal(text if text.lower() in ("true", "false") else "false")
    if kind == "duration":
        spelled = iso_duration(text)
        return Literal(spelled, XSD + "duration") if spelled else None
    if kind == "number":
        datatype = XSD + ("integer" if text.lstrip("+-").isdigit() else "double")
        is_other = text.lower().lstrip("+-") in _NOT_FINITE or read_amount(text)
        return _of_kind(kind, text, "", datatype) or (Literal(text) if is_other else None)
    written = _of_kind(kind, text, "", XSD + "gYear" if len(text) == 4 else "")
    spelled = iso_instant(text, zone) if kind == "date" else iso_time(text, zone)
    rewritten = spelled and _of_kind(
        kind, spelled, "", XSD + ("dateTime" if "T" in spelled else "date")
    )
    if rewritten and not (written and parse_value(written) == parse_value(rewritten)):
        return rewritten
    is_serial = serials and kind == "date" and usual_spelling(text, SERIAL_DATE)
    return written or (Literal(text) if is_serial else None)


def _of_kind(kind: str, text: str, *datatypes: str) -> Literal | None:
    """Return a text with the first datatype under which it is a value of some kind."""
    literals = (Literal(text, datatype) for datatype in datatypes)
    return next((own for own in literals if (value := parse_value(own)) and value[0] == kind), None)
