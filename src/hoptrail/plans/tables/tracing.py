"""The evidence for an expression's values."""

from typing import assert_never

import numpy as np

from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Quantity
from hoptrail.plans.parts import paths
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import Grouping
from hoptrail.plans.steps.running import execute, trace_plan
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Ends,
    Expression,
    PlanValue,
)
from hoptrail.plans.tables.joins import group_pairs


def trace_expression(
    trail: Trail, expression: Expression, members: Handle, whole: Handle, grouping: Grouping | None
) -> None:
    """Add the triples that an expression reads for some members of a set.

    Args:
        trail: Collects the evidence.
        expression: What was computed.
        members: Those that lead to an answer.
        whole: The set that it was computed over.
        grouping: How that set was made as groups, if it was.
    """
    graph = trail.graph
    match expression:
        case Ends(path) | DatePart(path):
            trail.add_path(members, path, paths.walk(graph, members, path))
        case Aggregate(_, of, "group") if grouping:
            grouped = members_of_groups(trail, grouping, members)
            trace_expression(trail, of, grouped, grouping.members, None)
        case Aggregate(_, of, over):
            trace_expression(trail, of, whole if over == "all" else members, whole, grouping)
        case Arithmetic(_, left, right):
            for side in (right, left):
                trace_expression(trail, side, members, whole, grouping)
        case PlanValue(plan):
            result = execute(graph, plan)
            trace_plan(trail, plan, result, result.sets[-1])
        case Quantity():
            pass
        case _:
            assert_never(expression)


def members_of_groups(trail: Trail, grouping: Grouping, groups: Handle) -> Handle:
    """Return the members that are in some groups; or one of them, if the trail keeps one way."""
    graph = trail.graph
    grouped = graph.listed(grouping.members)
    sources, targets, ends = group_pairs(graph, grouped, grouping.key)
    wanted = graph.positions_in(ends, graph.listed(groups))[targets] >= 0
    return trail.narrow(graph.subset(grouped, np.unique(sources[wanted])))
