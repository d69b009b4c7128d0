"""How near a chosen plan comes to the gold one (DR², sections 5.8 and 5.9)."""

from __future__ import annotations

import typing
from collections.abc import Iterator
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from hoptrail.graph.terms import Hop
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.steps import (
    Column,
    Combine,
    Condition,
    During,
    Either,
    Everything,
    Follow,
    Group,
    Keep,
    KeepIf,
    Match,
    Plan,
    Reduce,
    Sort,
    Start,
    Stop,
    Top,
    TopBy,
)

ErrorKind = typing.Literal["main_path", "filter", "inexact_gold", "no_gold"]


def edges(grammar: Grammar, plan: Plan) -> set[Hop]:
    """Return the directed relations that a plan uses. One that is stored both ways counts once."""
    return {grammar.canonical(hop._replace(repeat=False)) for step in plan for hop in step.hops}


def edge_hit_rate(grammar: Grammar, chosen: Plan, gold: Plan) -> float | None:
    """Return the share of the gold plan's edges that the chosen plan has (eq. 6), if it has any."""
    wanted = edges(grammar, gold)
    return len(wanted & edges(grammar, chosen)) / len(wanted) if wanted else None


def edit_distance(grammar: Grammar, chosen: Plan, gold: Plan) -> int:
    """Return the fewest step edits that turn one plan's structure into the other's (eq. 7).

    Conditions in a row may come in any order, so they are sorted first.
    """

    def outlines(plan: Plan) -> Iterator[str]:
        steps = (step for step in plan if not isinstance(step, Stop))
        for conditions, run in groupby(steps, lambda step: isinstance(step, Condition)):
            lines = [step.structure(grammar.canonical) for step in run]
            yield from sorted(lines) if conditions else lines

    return Levenshtein.distance(list(outlines(chosen)), list(outlines(gold)))


def error_kind(grammar: Grammar, chosen: Plan, gold: Plan) -> ErrorKind:
    """Return whether a wrong plan differs from the gold one in its main path, or only in filters.

    The main path is the start, the relations followed, the columns and the ending.
    """

    def main_path(plan: Plan) -> Iterator[object]:
        for step in plan:
            match step:
                case Start(terms, instances):
                    yield frozenset(terms), instances
                case Follow() | Group() | Combine() | Column() | Everything() | Reduce():
                    yield step.structure(grammar.canonical)
                case (
                    Keep()
                    | During()
                    | Match()
                    | KeepIf()
                    | Either()
                    | Top()
                    | TopBy()
                    | Sort()
                    | Stop()
                ):
                    pass
                case _:
                    typing.assert_never(step)

    return "filter" if list(main_path(chosen)) == list(main_path(gold)) else "main_path"
