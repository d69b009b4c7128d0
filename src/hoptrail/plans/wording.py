"""Plans in plain words, a line for each step."""

from __future__ import annotations

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop, Literal, Path, Quantity, Term, ValueKind
from hoptrail.plans.execution import path_kind
from hoptrail.plans.steps import During, Follow, Keep, Plan, Reduce, Start, Step, Top, ValueOf

_TERMS_SHOWN = 4
_AMOUNT_TESTS = {"<": "less than", "<=": "at most", ">": "more than", ">=": "at least"}
_MOMENT_TESTS = {"<": "before", "<=": "no later than", ">": "after", ">=": "no earlier than"}
_WAYS = {"forward": "", "backward": " backwards", "both": " both ways"}


def word_plan(graph: Graph, plan: Plan) -> list[str]:
    """A line for each step but Stop."""
    lines = (_word_step(graph, plan, step) for step in plan)
    return [line for line in lines if line]


def _word_step(graph: Graph, plan: Plan, step: Step) -> str:
    match step:
        case Start():
            return f"start at {_origin(graph, step)}"
        case Follow(hop, None):
            return f"follow {_hop(graph, hop)}"
        case Follow(hop, int(number)):
            earlier = plan[number]
            dropped = f"the results of step {number + 1}"
            if isinstance(earlier, Start):
                dropped = _origin(graph, earlier)
            return f"follow {_hop(graph, hop)}, except {dropped}"
        case Keep():
            return f"keep those {_condition(graph, step)}"
        case During():
            return f"keep those {_period(graph, step)}"
        case Top():
            return f"keep {_places(graph, step)}"
        case Reduce():
            return _reduction(graph, step)
    return ""


def _origin(graph: Graph, start: Start) -> str:
    return ("every " if start.instances else "") + _terms(graph, start.terms)


def _terms(graph: Graph, terms: tuple[Term, ...]) -> str:
    names = [f'"{t.text}"' if isinstance(t, Literal) else graph.describe(t) for t in terms]
    names = list(dict.fromkeys(names))
    if len(names) > _TERMS_SHOWN + 1:
        names[_TERMS_SHOWN:] = [f"{len(names) - _TERMS_SHOWN} others"]
    return " or ".join(names) or "nothing"


def _hop(graph: Graph, hop: Hop) -> str:
    relation = graph.schema.relations.get(hop.relation)
    words = relation.words if relation else hop.relation
    return words + _WAYS[hop.direction] + (" at any depth" if hop.repeat else "")


def _path(graph: Graph, path: Path) -> str:
    return " → ".join(_hop(graph, hop) for hop in path) or "value"


def _condition(graph: Graph, step: Keep) -> str:
    path, test, operand = _path(graph, step.path), step.test, step.operand
    if operand is None:
        return f"that have {'no' if test == 'has not' else 'some'} {path}"
    subject = f"whose {path} is" if step.path else "that are"
    if isinstance(operand, tuple):
        verb = {"!=": " not", "is a": " of the type"}.get(test, "")
        return f"{subject}{verb} {_terms(graph, operand)}"
    if isinstance(operand, ValueOf):
        kind, other = path_kind(graph, step.path), f"that of {_terms(graph, operand.terms)}"
    else:
        kind, other = operand.kind, operand.text
    if test in ("=", "!="):
        inside = "in " if isinstance(operand, Quantity) and operand.high > operand.low else ""
        return f"{subject} {'not ' if test == '!=' else ''}{inside}{other}"
    return f"{subject} {(_AMOUNT_TESTS if kind == 'number' else _MOMENT_TESTS)[test]} {other}"


def _period(graph: Graph, step: During) -> str:
    bounds = [_hop(graph, hop) for hop in (step.begin, step.end) if hop]
    if step.begin and not step.end:
        verb = "had begun by"
    elif step.end and not step.begin:
        verb = "had not ended before"
    else:
        verb = "hold during"
    return f"that {verb} {step.when.text}" + (f" (by {' and '.join(bounds)})" if bounds else "")


def _places(graph: Graph, step: Top) -> str:
    order, path = step.order, _path(graph, step.order.path)
    if order.by == "count":
        key = f"{'most' if order.descending else 'fewest'} {path}"
    else:
        total = "total " if order.by == "sum" else ""
        key = f"{_superlative(order.kind, order.descending)} {total}{path}"
    if step.first == step.last:
        place = "" if step.first == 1 else f"{_ordinal(step.first)} "
        return f"those with the {place}{key}"
    if step.first == 1:
        return f"the {step.last} with the {key}"
    return f"places {step.first} to {step.last}, by the {key}"


def _reduction(graph: Graph, step: Reduce) -> str:
    path = _path(graph, step.path)
    match step.reduction:
        case "count":
            return "count them"
        case "exists":
            return "say whether there are any"
        case "sum":
            return f"add up their {path}"
        case "average":
            return f"average their {path}"
    extreme = _superlative(path_kind(graph, step.path), step.reduction == "maximum")
    return f"take their {extreme} {path}"


def _superlative(kind: ValueKind, largest: bool) -> str:
    if kind == "number":
        return "largest" if largest else "smallest"
    return "latest" if largest else "earliest"


def _ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10)
    return f"{number}{suffix or 'th'}"
