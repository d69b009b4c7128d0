"""Run plans on a graph. `steps` says what each step means."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Comparison, Hop, Path, Quantity, ValueKind
from hoptrail.plans.steps import During, Follow, Keep, Plan, Reduce, Start, Step, Stop, Top, ValueOf


@dataclass(frozen=True, slots=True)
class Result:
    """What a plan gave: a computed `value`, or else `members`.

    Attributes:
        sets: The set after each step before the last.
    """

    sets: tuple[Handle, ...]
    members: Handle | None = None
    value: int | float | bool | None = None

    @property
    def outcome(self) -> object:
        """Equal for the results that give the same answers."""
        return self.members if self.value is None else (isinstance(self.value, bool), self.value)


def execute(graph: Graph, plan: Plan) -> Result:
    """Run a whole plan."""
    sets: tuple[Handle, ...] = ()
    for step in plan[:-1]:
        sets += (apply(graph, sets, step),)
    return finish(graph, sets, plan[-1])


def apply(graph: Graph, sets: Sequence[Handle], step: Step) -> Handle:
    """The set that a step makes, given the sets of the steps before it."""
    match step:
        case Follow(hop, exclude):
            reached = graph.follow(sets[-1], hop)
            return reached if exclude is None else graph.subtract(reached, sets[exclude])
        case Keep():
            passing = _passing(graph, sets[-1], step)
            negated = step.test in ("!=", "has not")
            return graph.subtract(sets[-1], passing) if negated else passing
        case Start(terms, instances):
            return instances_of(graph, graph.select(terms)) if instances else graph.select(terms)
        case Top(order, first, last):
            return graph.top(sets[-1], order, first, last)
        case During(begin, end, when):
            begun = _within_bound(graph, sets[-1], begin, "<=", when)
            return _within_bound(graph, begun, end, ">=", when)
    raise ValueError(f"{step} can only end a plan")


def finish(graph: Graph, sets: tuple[Handle, ...], step: Step) -> Result:
    """The result of a plan's last step."""
    members = sets[-1]
    match step:
        case Stop():
            return Result(sets, members)
        case Reduce("count"):
            return Result(sets, value=members.size)
        case Reduce("exists"):
            return Result(sets, value=members.size > 0)
        case Reduce("sum" | "average" as reduction, path):
            total, count = graph.total(members, path)
            if reduction == "average" and not count:
                return Result(sets, graph.select(()))
            value = total / count if reduction == "average" else total
            return Result(sets, value=int(value) if value.is_integer() else value)
        case Reduce(reduction, path):
            values = walk(graph, members, path)
            best = graph.extreme(values, path_kind(graph, path), reduction == "maximum")
            return Result(sets, graph.compare(values, "=", best) if best else graph.select(()))
    raise ValueError(f"a plan ends with Stop or Reduce, not with {step}")


def walk(graph: Graph, handle: Handle, path: Path) -> Handle:
    """The ends of a path."""
    for hop in path:
        handle = graph.follow(handle, hop)
    return handle


def reverse(path: Path) -> Path:
    """The path that leads back."""
    return tuple(hop.reverse() for hop in reversed(path))


def path_kind(graph: Graph, path: Path) -> ValueKind:
    """The kind of value that a path's last relation holds."""
    relation = graph.schema.relations.get(path[-1].relation) if path else None
    return relation.kind if relation and relation.kind else "number"


def instances_of(graph: Graph, types: Handle) -> Handle:
    """The nodes of the types, or of their subtypes."""
    frontier = types
    while frontier.size:
        narrower = _sources(graph, frontier, graph.schema.subclass_relations)
        frontier = graph.subtract(narrower, types)
        types = graph.union(types, frontier)
    return _sources(graph, types, graph.schema.type_relations)


def _sources(graph: Graph, targets: Handle, relations: Sequence[str]) -> Handle:
    found = graph.select(())
    for relation in relations:
        more = graph.follow(targets, Hop(relation, "backward"))
        found = graph.union(found, more) if found.size else more
    return found


def _passing(graph: Graph, members: Handle, step: Keep) -> Handle:
    """The members that pass a test, read without its negation."""
    operand, path = step.operand, step.path
    test = cast("Comparison", "=" if step.test == "!=" else step.test)
    layers = [members]
    for hop in path if not isinstance(operand, tuple) else path[:-1]:
        layers.append(graph.follow(layers[-1], hop))
    if isinstance(operand, tuple):
        ends = graph.select(operand)
        if step.test == "is a":
            ends = instances_of(graph, ends)
    elif isinstance(operand, ValueOf):
        ends = walk(graph, graph.select(operand.terms), path)
        if test != "=":
            bound = graph.extreme(ends, path_kind(graph, path), largest=test in ("<", "<="))
            ends = graph.compare(layers[-1], test, bound) if bound else graph.select(())
    else:
        ends = layers[-1] if operand is None else graph.compare(layers[-1], test, operand)
    for depth in reversed(range(len(path))):
        ends = graph.having(layers[depth], path[depth], ends)
    return ends if path else graph.intersect(members, ends)


def _within_bound(
    graph: Graph, members: Handle, hop: Hop | None, test: Comparison, when: Quantity
) -> Handle:
    if hop is None:
        return members
    bounded = _passing(graph, members, Keep((hop,), "has"))
    failing = graph.subtract(bounded, _passing(graph, members, Keep((hop,), test, when)))
    return graph.subtract(members, failing)
