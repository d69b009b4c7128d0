"""The JSON form of hops, terms and quantities within a step's record. Saved models hold it."""

import typing
from collections.abc import Iterable
from typing import Any

from hoptrail.graph.terms import Direction, Hop, Literal, Node, Path, Quantity, Term, ValueKind

if typing.TYPE_CHECKING:
    from hoptrail.plans.steps import Step

Record = dict[str, Any]

# The field that holds the steps within a step. `plans.records` reads those first.
STEPS = "steps"


def write_steps(steps: Iterable["Step"]) -> Record:
    return {STEPS: [{"step": step.kind, **step.to_record()} for step in steps]}


def write_hop(hop: Hop) -> Record:
    record: Record = {"relation": hop.relation, "direction": hop.direction}
    return record | {"repeat": True} if hop.repeat else record


def read_hop(record: Record) -> Hop:
    direction = one_of(Direction, record["direction"])
    return Hop(record["relation"], direction, bool(record.get("repeat")))


def write_path(path: Path) -> list[Record]:
    return [write_hop(hop) for hop in path]


def read_path(record: Record) -> Path:
    """Read the `path` field of a step's record, which may be left out if it is empty."""
    return tuple(read_hop(hop) for hop in record.get("path", ()))


def write_quantity(quantity: Quantity) -> Record:
    record = {name: getattr(quantity, name) for name in ("kind", "low", "high", "text")}
    return record | {"digits": quantity.digits} if quantity.digits else record


def read_quantity(record: Record) -> Quantity:
    kind = one_of(ValueKind, record["kind"])
    low, high, digits = float(record["low"]), float(record["high"]), record.get("digits", "")
    if digits and float(digits) != low:
        raise ValueError(f"expected the digits of {low}, found {digits!r}")
    return Quantity(kind, low, high, record["text"], digits)


def write_terms(terms: tuple[Term, ...]) -> list[Record]:
    return [{"id": term.id} if isinstance(term, Node) else _write_literal(term) for term in terms]


def _write_literal(literal: Literal) -> Record:
    tags = {"datatype": literal.datatype, "language": literal.language}
    return {"value": literal.text} | {key: tag for key, tag in tags.items() if tag}


def read_terms(records: list[Record]) -> tuple[Term, ...]:
    return tuple(Node(term["id"]) if "id" in term else _read_literal(term) for term in records)


def _read_literal(record: Record) -> Literal:
    return Literal(record["value"], record.get("datatype", ""), record.get("language", ""))


def one_of(choices: object, value: Any) -> Any:
    """Return a value if a `typing.Literal` lists it, and otherwise raise ValueError."""
    if value not in typing.get_args(choices):
        raise ValueError(f"expected one of {typing.get_args(choices)}, found {value!r}")
    return value
