"""The value that a step names, and the same step with another."""

from __future__ import annotations

from dataclasses import replace

from hoptrail.answering.answer import Json
from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Node, Quantity, Term
from hoptrail.linking.references import Reference, Resolver, reference_text
from hoptrail.plans import steps
from hoptrail.plans.checking import MAX_PLACE
from hoptrail.plans.parts import words
from hoptrail.plans.steps import Step

# Entities, literals or types; a quantity; a text to seek; or the last place of a Top.
Value = tuple[Term, ...] | Quantity | str | int

_EXAMPLES = {"number": "1500", "date": "March 2020", "time": "14:30", "duration": "90 minutes"}


def value_of(step: Step) -> Value | None:
    """Return the value that a step names, or None. Of a Combine, it is its plan's last one."""
    match step:
        case steps.Start(terms) | steps.Keep(_, _, steps.ValueOf(terms)):
            return terms
        case steps.Keep(_, _, tuple() | Quantity() as value) | steps.KeepIf(
            _, _, Quantity() as value
        ):
            return value
        case steps.During():
            return step.when
        case steps.Match():
            return step.text
        case steps.Top() | steps.TopBy():
            return step.last
        case steps.Either(condition):
            return value_of(condition)
        case steps.Combine(_, other):
            return next(filter(None, map(value_of, reversed(other))), None)
    return None


def with_value(step: Step, value: Value) -> Step:
    """Return a step with another value, which is of the type that `value_of` gave for it."""
    match step, value:
        case steps.Start(), tuple():
            return replace(step, terms=value)
        case steps.Keep(_, _, steps.ValueOf()), tuple():
            return replace(step, operand=steps.ValueOf(value))
        case steps.Keep(), tuple() | Quantity():
            return replace(step, operand=value)
        case steps.KeepIf(), Quantity():
            return replace(step, right=value)
        case steps.During(), Quantity():
            return replace(step, when=value)
        case steps.Match(), str():
            return replace(step, text=value)
        case steps.Top() | steps.TopBy(), int():
            return replace(step, first=value if step.first == step.last > 1 else 1, last=value)
        case steps.Either(condition), _:
            changed = with_value(condition, value)
            assert isinstance(changed, steps.Condition)
            return steps.Either(changed)
        case steps.Combine(operation, other), _:
            at = max(number for number, inner in enumerate(other) if value_of(inner))
            inner = with_value(other[at], value)
            return steps.Combine(operation, (*other[:at], inner, *other[at + 1 :]))
    raise ValueError(f"{step} takes no {value!r}")


def names_types(step: Step) -> bool:
    """Return whether a step's value is types, whose instances it stands for."""
    match step:
        case steps.Either(condition):
            return names_types(condition)
        case steps.Combine(_, other):
            return next((names_types(x) for x in reversed(other) if value_of(x)), False)
    return getattr(step, "instances", False) or getattr(step, "test", "") == "is a"


def value_json(graph: Graph, step: Step) -> Json | None:
    """Return a step's value as `{"kind", "text"}`, or None if it has none."""
    match value := value_of(step):
        case tuple((Literal(text),)):
            return {"kind": "value", "text": text}
        case tuple():
            kind = "entity" if isinstance(value[0], Node) else "value"
            return {
                "kind": "type" if names_types(step) else kind,
                "text": words.terms(graph, value),
            }
        case Quantity():
            return {"kind": "quantity", "text": value.text}
        case str() | int():
            return {"kind": "text" if isinstance(value, str) else "places", "text": str(value)}
    return None


def read_value(resolver: Resolver, step: Step, given: Reference) -> Value:
    """Read what a user gave in place of a step's value.

    Raises:
        InputError: The step has no value, or what was given is not of its kind or in the graph.
    """
    old, text = value_of(step), reference_text(given).strip()
    if old is None:
        raise InputError("that step has no value to change.\nSwap it for another step instead.")
    if not text:
        raise InputError("the value is blank.\nGive a name, a number, a date or some text.")
    if isinstance(old, str):
        return text
    if isinstance(old, tuple):
        return _terms(resolver, given, old, names_types(step))
    kind = "number" if isinstance(old, int) else old.kind
    read = (resolver.values(form) for form in (given, text))
    quantity = next((q for readings in read for q in readings if q.kind == kind), None)
    if isinstance(old, int):
        if quantity and quantity.low.is_integer() and 1 <= quantity.low <= MAX_PLACE:
            return int(quantity.low)
        raise InputError(f"{text[:80]!r} is no number of places.\nGive a whole number from 1.")
    if quantity is None:
        raise InputError(f"{text[:80]!r} is no {kind}.\nGive one such as {_EXAMPLES[kind]}.")
    return quantity


def _terms(
    resolver: Resolver, given: Reference, old: tuple[Term, ...], types: bool
) -> tuple[Term, ...]:
    schema, terms = resolver.lexicon.graph.schema, resolver.resolve(given)
    if types:
        said = reference_text(given).strip().casefold()
        named = (
            t for t in schema.types if (resolver.lexicon.graph.name(t) or "").casefold() == said
        )
        terms = [term for term in terms if term in schema.types] or list(named)
    if not terms:
        remedy = f"Spell {'a type' if types else 'it'} as the graph does."
        raise resolver.unknown(given, "type" if types else "value", remedy)
    return tuple([term for term in terms if type(term) is type(old[0])] or terms)
