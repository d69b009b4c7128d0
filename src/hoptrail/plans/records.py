"""Plans as JSON. Saved models hold this form, so it only ever gains fields."""

from __future__ import annotations

import typing
from typing import Any

from hoptrail.errors import InputError
from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import (
    Direction,
    Hop,
    Literal,
    Measure,
    Node,
    Path,
    Quantity,
    Term,
    ValueKind,
)
from hoptrail.plans.steps import (
    During,
    Follow,
    Keep,
    Operand,
    Plan,
    Reduce,
    Reduction,
    Start,
    Step,
    Stop,
    Test,
    Top,
    ValueOf,
)

Record = dict[str, Any]


def plan_to_json(plan: Plan) -> list[Record]:
    """An object for each step. Options that are not in use are left out."""
    return [_step_record(step) for step in plan]


def plan_from_json(data: Any) -> Plan:
    """The inverse of `plan_to_json`.

    Raises:
        InputError: The data is not a plan.
    """
    try:
        return tuple(_step(record, number) for number, record in enumerate(data))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"it lacks the field {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"a stored plan cannot be read: {cause}.\n"
            "The file is damaged or from a newer hoptrail: restore it, or upgrade."
        ) from error


def _step_record(step: Step) -> Record:
    match step:
        case Start(terms, instances):
            return {"step": "start", "types" if instances else "terms": _term_records(terms)}
        case Follow(hop, exclude):
            record = {"step": "follow", **_hop_record(hop)}
            return record if exclude is None else record | {"exclude": exclude}
        case Keep(path, test, operand):
            record = {"step": "keep", "path": _path_record(path), "test": test}
            return record | _operand_record(operand)
        case During(begin, end, when):
            bounds = {k: _hop_record(hop) for k, hop in (("begin", begin), ("end", end)) if hop}
            return {"step": "during", **bounds, "when": _quantity_record(when)}
        case Top(order, first, last):
            key = order._asdict() | {"path": _path_record(order.path)}
            return {"step": "top", **key, "first": first, "last": last}
        case Reduce(reduction, path):
            record = {"step": "reduce", "reduction": reduction}
            return record | {"path": _path_record(path)} if path else record
    return {"step": "stop"}


def _operand_record(operand: Operand) -> Record:
    if isinstance(operand, Quantity):
        return {"quantity": _quantity_record(operand)}
    if isinstance(operand, ValueOf):
        return {"value_of": _term_records(operand.terms)}
    return {} if operand is None else {"terms": _term_records(operand)}


def _quantity_record(quantity: Quantity) -> Record:
    return {name: getattr(quantity, name) for name in ("kind", "low", "high", "text")}


def _path_record(path: Path) -> list[Record]:
    return [_hop_record(hop) for hop in path]


def _hop_record(hop: Hop) -> Record:
    record = {"relation": hop.relation, "direction": hop.direction}
    return {**record, "repeat": True} if hop.repeat else record


def _term_records(terms: tuple[Term, ...]) -> list[Record]:
    records = []
    for term in terms:
        if isinstance(term, Node):
            records.append({"id": term.id})
        else:
            tags = {"datatype": term.datatype, "language": term.language}
            records.append({"value": term.text} | {k: v for k, v in tags.items() if v})
    return records


def _step(record: Record, number: int) -> Step:
    match record["step"]:
        case "start":
            instances = "types" in record
            return Start(_terms(record["types" if instances else "terms"]), instances)
        case "follow":
            if (exclude := record.get("exclude")) is not None and exclude not in range(number):
                raise ValueError(f"step {number} excludes step {exclude!r}, which is not before it")
            return Follow(_hop(record), exclude)
        case "keep":
            return Keep(_path(record), _one_of(Test, record["test"]), _operand(record))
        case "during":
            begin, end = (_hop(record[k]) if k in record else None for k in ("begin", "end"))
            return During(begin, end, _quantity(record["when"]))
        case "top":
            by, kind = _one_of(Measure, record["by"]), _one_of(ValueKind, record["kind"])
            order = Order(_path(record), by, bool(record["descending"]), kind)
            return Top(order, int(record["first"]), int(record["last"]))
        case "reduce":
            return Reduce(_one_of(Reduction, record["reduction"]), _path(record))
        case "stop":
            return Stop()
    raise ValueError(f"{record['step']!r} is not a step")


def _operand(record: Record) -> Operand:
    if "quantity" in record:
        return _quantity(record["quantity"])
    if "value_of" in record:
        return ValueOf(_terms(record["value_of"]))
    return _terms(record["terms"]) if "terms" in record else None


def _quantity(record: Record) -> Quantity:
    kind = _one_of(ValueKind, record["kind"])
    return Quantity(kind, float(record["low"]), float(record["high"]), record["text"])


def _path(record: Record) -> Path:
    return tuple(_hop(hop) for hop in record.get("path", ()))


def _hop(record: Record) -> Hop:
    direction = _one_of(Direction, record["direction"])
    return Hop(record["relation"], direction, bool(record.get("repeat")))


def _terms(records: list[Record]) -> tuple[Term, ...]:
    return tuple(
        Node(record["id"])
        if "id" in record
        else Literal(record["value"], record.get("datatype", ""), record.get("language", ""))
        for record in records
    )


def _one_of(choices: object, value: Any) -> Any:
    if value not in typing.get_args(choices):
        raise ValueError(f"expected one of {typing.get_args(choices)}, found {value!r}")
    return value
