"""A table's columns: their headings, and the one order in which plans list them."""

from __future__ import annotations

from collections import Counter
from typing import get_args

from hoptrail.graph.protocol import Graph
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Path
from hoptrail.plans.parts import words
from hoptrail.plans.steps import Column, Follow, Group, Plan, Start
from hoptrail.plans.steps.base import Layout
from hoptrail.plans.tables.expressions import (
    Aggregate,
    DatePart,
    Ends,
    Expression,
    Function,
)
from hoptrail.plans.tables.forms import expression_words


def headings(graph: Graph, plan: Plan, layout: Layout) -> list[str]:
    """Return a table's headings, no two of which are the same.

    Args:
        graph: Supplies the words.
        plan: Says what the members themselves are called.
        layout: That of the plan's result. It has columns or facts.
    """
    members = _members_heading(graph, plan)
    if layout.facts:
        return [members, "relation", "value"] if members != "value" else ["of", "relation", "value"]
    seen, found = Counter[str](), []
    for column in layout.columns:
        heading = members if column == Ends() else expression_words(graph, column, brief=True)
        seen[heading] += 1
        found.append(heading if seen[heading] == 1 else f"{heading} ({seen[heading]})")
    return found


def _arrival(plan: Plan) -> Path:
    return next((step.hops for step in reversed(plan) if isinstance(step, Follow | Group)), ())


def _members_heading(graph: Graph, plan: Plan) -> str:
    path, start = _arrival(plan), plan[0]
    if path and path[-1].direction != "backward":
        return words.path(graph, path[-1:])
    typed = not path and isinstance(start, Start) and start.instances
    return words.terms(graph, start.named_terms) if typed else "name"


class ColumnOrder:
    """The order in which a plan lists its columns, so that one table has one plan.

    The member and its names come first, then its other side paths, and then what is computed.
    The columns of a database's table keep their order.
    """

    def __init__(self, schema: Schema) -> None:
        self._places: dict[str, tuple[bool, int]] = {}
        for table in schema.mapping.tables if schema.mapping else ():
            for place, (heading, relation) in enumerate(table.relations.items()):
                self._places[relation] = heading not in table.name_columns, place

    def key(self, column: Expression) -> tuple[object, ...]:
        """Return what a column sorts by."""
        if isinstance(column, Ends | DatePart):
            places = [(self._places.get(hop.relation, (True, 0)), hop) for hop in column.path]
            return 0, len(places), places, getattr(column, "unit", "")
        if isinstance(column, Aggregate):
            return 1, self.key(column.of), get_args(Function).index(column.function), column.over
        return 2, repr(column)

    def arranged(self, plan: Plan) -> Plan:
        """Return a plan with its Column steps in this order, each once."""
        columns = {step for step in plan if isinstance(step, Column)}
        others = [step for step in plan[:-1] if not isinstance(step, Column)]
        return (*others, *sorted(columns, key=lambda step: self.key(step.expression)), plan[-1])
