"""What the writers of SQL and Cypher share. Both have three-valued logic."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, cast

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Comparison, Hop, Literal, Node, Quantity
from hoptrail.plans.steps import (
    During,
    Either,
    Follow,
    Group,
    Keep,
    KeepIf,
    Match,
    Plan,
    Step,
    Top,
    TopBy,
)
from hoptrail.plans.steps.base import FilterStep, Layout
from hoptrail.plans.steps.running import layout_of

Filter = Keep | During | Match | KeepIf | Top | TopBy

DAY = 86_400
# Computed numbers are compared to so many decimals, as their last bits depend on a sum's order.
DECIMALS = 9

_EPOCH = datetime(1970, 1, 1)


class UntranslatableError(Exception):
    """A plan has no query that is sure to give its rows. The message says why."""


class Condition(NamedTuple):
    """A test in a query, in both senses. Each side can stand beside an AND without brackets.

    Attributes:
        holds: True where the test is passed, and otherwise false or null.
        fails: True exactly where `holds` is not.
    """

    holds: str
    fails: str

    def negated(self, negate: bool = True) -> Condition:
        """Return the opposite test, or with False this one."""
        return Condition(self.fails, self.holds) if negate else self


ALWAYS = Condition("1 = 1", "1 = 0")
NEVER = ALWAYS.negated()


def any_of(conditions: Iterable[Condition]) -> Condition:
    """Return the test that at least one of some tests is passed."""
    open_ = [condition for condition in dict.fromkeys(conditions) if condition != NEVER]
    if ALWAYS in open_:
        return ALWAYS
    if len(open_) < 2:
        return open_[0] if open_ else NEVER
    holds, fails = zip(*open_, strict=True)
    return Condition(f"({' OR '.join(holds)})", " AND ".join(fails))


def all_of(conditions: Iterable[Condition]) -> Condition:
    """Return the test that each of some tests is passed."""
    return any_of(condition.negated() for condition in conditions).negated()


def bounds(test: Comparison, quantity: Quantity) -> list[tuple[Comparison, float]]:
    """Return the comparisons with points that together make one with a point or a period."""
    if quantity.high <= quantity.low:
        return [(test, quantity.low)]
    tests: dict[Comparison, list[tuple[Comparison, float]]] = {
        "=": [(">=", quantity.low), ("<", quantity.high)],
        "<": [("<", quantity.low)],
        "<=": [("<", quantity.high)],
        ">": [(">=", quantity.high)],
        ">=": [(">=", quantity.low)],
    }
    return tests[test]


def on_grid(test: Comparison, seconds: float, unit: float) -> tuple[Comparison, float] | None:
    """Return the comparison with a multiple of a unit that such multiples pass alike.

    Returns:
        None where none of them passes.
    """
    units, rest = divmod(round(seconds * 1e6), round(unit * 1e6))
    if not rest:
        return test, seconds
    return None if test == "=" else ("<" if "<" in test else ">=", (units + 1) * unit)


def instant(seconds: float) -> datetime:
    """Return the date and time of some seconds since 1970, in UTC.

    Raises:
        UntranslatableError: It is not in the years 1 to 9999.
    """
    try:
        return _EPOCH + timedelta(seconds=seconds)
    except (OverflowError, ValueError):
        raise UntranslatableError("a date is out of range") from None


def numeral(number: float) -> str:
    """Return a number as both languages write it.

    Raises:
        UntranslatableError: It is not finite.
    """
    if not math.isfinite(number):
        raise UntranslatableError("a number is not finite")
    whole = number == math.floor(number) and abs(number) < 2**53
    return str(int(number)) if whole else repr(float(number)).replace("e+", "e")


def is_value_of(graph: Graph, literal: Literal, relation: str) -> bool:
    """Return whether some triple of a relation ends at a literal."""
    return graph.follow(graph.select([literal]), Hop(relation, "backward")).size > 0


def telling_values(
    graph: Graph, node: Node, nodes: Handle, relations: Iterable[str], alike: Handle | None = None
) -> dict[str, Literal]:
    """Return, by relation, the first of a node's values that rule out every node but some.

    Args:
        graph: The graph that has the node.
        node: It has no key that a query could name.
        nodes: It and the others that need not be ruled out.
        relations: Those to try, in order.
        alike: The nodes that are not ruled out already, if any are.

    Raises:
        UntranslatableError: Another node has all of those values.
    """
    own, found = graph.select([node]), {}
    for relation in relations:
        for value in graph.members(graph.follow(own, Hop(relation)), 1).items:
            others = graph.follow(graph.select([value]), Hop(relation, "backward"))
            others = others if alike is None else graph.intersect(alike, others)
            if isinstance(value, Literal) and others != alike:
                found[relation], alike = value, others
                if not graph.subtract(alike, nodes).size:
                    return found
    raise UntranslatableError("a node with no key has the values of another")


def required_hop(steps: Sequence[Step]) -> Hop | None:
    """Return a hop that a member of the first set needs in order to have any effect, if any is.

    Args:
        steps: A plan, or its first steps.
    """
    for number, step in enumerate(steps[1:], 1):
        is_alone = not any(isinstance(later, Either) for later in steps[number + 1 : number + 2])
        if isinstance(step, Follow | Group) or step.kind == "reduce":
            return next(iter(step.hops), None)
        if isinstance(step, Keep | Match) and step.path and is_alone and not step.negated:
            return step.path[0]
        if isinstance(step, Top) and step.order.by != "count" and is_alone:
            return next(iter(step.hops), None)
        condition = step.condition if isinstance(step, Either) else step
        if not isinstance(step, FilterStep) or isinstance(condition, KeepIf | Top | TopBy):
            return None
    return None


def filters_at_end(steps: Plan) -> tuple[int, list[Filter]]:
    """Return the number of the last filter of some steps; and it, with what each Either adds.

    Raises:
        UntranslatableError: They end with no filter.
    """
    first = Either.first_condition(steps)
    last = [step.condition if isinstance(step, Either) else step for step in steps[first:]]
    filters = [step for step in last if isinstance(step, Filter)]
    if len(filters) < len(last):
        raise UntranslatableError("an Either follows no filter")
    return first, filters


def planned_layout(plan: Plan) -> Layout:
    """Return how a plan that ends with Stop is shown, without running it. Its sets are None."""
    steps = plan[:-1]
    layout = layout_of(cast("list[Handle]", [None] * len(steps)), steps)
    key = steps[-1].sort_key
    return layout or Layout(order=(key,) if key else ())
