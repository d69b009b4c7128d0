"""The wording of terms, paths and comparisons within a step's line."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hoptrail.english.meanings import plan_phrase
from hoptrail.english.numbers import ordinal
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import AMOUNTS, Hop, Literal, Path, Term, ValueKind
from hoptrail.plans.parts.paths import HopMap

if TYPE_CHECKING:
    from hoptrail.plans.steps import Plan

_TERMS_SHOWN = 4
_DIRECTIONS = {"forward": "", "backward": " backwards", "both": " both ways"}
_ARROWS = {"forward": "→", "backward": "←", "both": "↔"}


def terms(graph: Graph, named: tuple[Term, ...]) -> str:
    """Return the terms' names, joined by "or". A long list is cut short."""
    names = [f'"{t.text}"' if isinstance(t, Literal) else graph.describe(t) for t in named]
    names = list(dict.fromkeys(names))
    if len(names) > _TERMS_SHOWN + 1:
        names[_TERMS_SHOWN:] = [f"{len(names) - _TERMS_SHOWN} others"]
    return " or ".join(names) or "nothing"


def path(graph: Graph, hops: Path) -> str:
    """Return a path in its relations' words, such as "starring backwards → directed by"."""
    return " → ".join(_hop(graph, hop) for hop in hops) or "value"


def _hop(graph: Graph, hop: Hop) -> str:
    relation = graph.schema.relations.get(hop.relation)
    words = relation.words if relation else hop.relation
    return words + _DIRECTIONS[hop.direction] + (" at any depth" if hop.repeat else "")


def arrows(hops: Path, canonical_hop: HopMap) -> str:
    """Return a path as a structure key spells it, such as `←starring→directed_by`."""
    canonical = map(canonical_hop, hops)
    return "".join(_ARROWS[h.direction] + h.relation + "+" * h.repeat for h in canonical) or "·"


def places(first: int, last: int, key: str) -> str:
    """Return the line of a step that keeps some places of an order, such as "largest area"."""
    if first == last:
        return f"keep those with the {'' if first == 1 else f'{ordinal(first)} '}{key}"
    if first == 1:
        return f"keep the {last} with the {key}"
    return f"keep places {first} to {last}, by the {key}"


def other_plan(graph: Graph, plan: Plan) -> str:
    """Return the words for a plan within a step, in brackets."""
    lines = filter(None, (step.words(graph, plan) for step in plan))
    return f"({'; '.join(lines).removeprefix('start at ')})"


def other_structure(plan: Plan, canonical_hop: HopMap) -> str:
    """Return the structure key of a plan within a step, in brackets."""
    return f"({'; '.join(step.structure(canonical_hop) for step in plan)})"


def ranking(meaning: str, kind: ValueKind) -> str:
    """Return the words for a comparison or an extreme: "less than" a number, "before" a date."""
    return plan_phrase(meaning, "general" if kind in AMOUNTS else "dates")
