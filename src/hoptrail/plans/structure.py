"""A plan's structure: the plan without its entities, values and exclusions."""

from __future__ import annotations

from dataclasses import replace

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Path, Quantity
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.steps import During, Follow, Keep, Plan, Reduce, Start, Step, Stop, Top, ValueOf
from hoptrail.plans.wording import word_plan

_ARROWS = {"forward": "→", "backward": "←", "both": "↔"}


def structure(grammar: Grammar, plan: Plan) -> str:
    """A key such as `start | follow →born_in`. A relation stored both ways counts as one."""
    return " | ".join(outline(grammar, step) for step in plan if not isinstance(step, Stop))


def outline(grammar: Grammar, step: Step) -> str:
    """One step of a structure."""

    def arrows(path: Path) -> str:
        hops = map(grammar.canonical, path)
        return "".join(_ARROWS[h.direction] + h.relation + "+" * h.repeat for h in hops) or "·"

    match step:
        case Start(_, instances):
            return "start type" if instances else "start"
        case Follow(hop):
            return f"follow {arrows((hop,))}"
        case Keep(path, test, operand):
            other = " value of" if isinstance(operand, ValueOf) else ""
            return f"keep {arrows(path)} {test}{other}"
        case During(begin, end):
            return "during " + " ".join(arrows((hop,) if hop else ()) for hop in (begin, end))
        case Top(order):
            return f"{'top' if order.descending else 'bottom'} {order.by} {arrows(order.path)}"
        case Reduce(reduction, path):
            return f"{reduction} {arrows(path)}" if path else reduction
    return "stop"


def word_structure(graph: Graph, plan: Plan) -> str:
    """The structure in one line of plain words, with X for the start and Y for other values."""

    def blank(step: Step) -> Step:
        match step:
            case Start():
                return replace(step, terms=(Literal("X"),))
            case Follow(hop):
                return Follow(hop)
            case Keep(_, _, tuple()):
                return replace(step, operand=(Literal("Y"),))
            case Keep(_, _, ValueOf()):
                return replace(step, operand=ValueOf((Literal("Y"),)))
            case Keep(_, _, Quantity() as quantity):
                return replace(step, operand=replace(quantity, text="Y"))
            case During(_, _, when):
                return replace(step, when=replace(when, text="Y"))
        return step

    words = "; ".join(word_plan(graph, tuple(map(blank, plan))))
    return words.replace('"X"', "X").replace('"Y"', "Y")
