"""Compare a plan's rows with those that an engine gives for its translation."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from plans.queries.native.planning import Planner

from hoptrail.graph.literals.values import parse_value
from hoptrail.graph.terms import Literal, Node
from hoptrail.plans.execution import execute
from hoptrail.plans.queries.translating import planned_layout
from hoptrail.plans.steps import Stop
from hoptrail.plans.tables.expressions import Aggregate, kind_of
from hoptrail.plans.tables.rows import rows_of
from hoptrail.plans.tables.values import Calculation

MAX_ROWS = 100_000


def plain(graph, cell):
    """A cell as text, a number or a date's seconds, whichever side it is from."""
    if isinstance(cell, Node | Literal):
        cell = graph.name(cell)
    if cell is None:
        return None
    text = str(cell)
    text = {"true": "1", "false": "0"}.get(text.lower(), text)  # SQLite and MySQL have no others
    if re.fullmatch(r"-?\d+(\.\d+)?(e[+-]?\d+)?", text, re.IGNORECASE):
        number = float(text)
        # Off the round numbers, on which the last bit would decide.
        return (
            round(number * math.pi, 5) if abs(number) < 1000 else float(f"{number * math.pi:.9g}")
        )
    return parse_value(Literal(text)) or text


def difference(graph, plan, theirs):
    """What differs between a plan's rows and an engine's, in content or in order; or None."""
    result = execute(graph, plan)
    layout = planned_layout(plan) if isinstance(plan[-1], Stop) else None
    ours = rows_of(graph, plan, result, MAX_ROWS).rows
    # Of texts that differ only in case, either may be the alphabetically first.
    ties = {
        number
        for number, column in enumerate(layout.columns if layout else ())
        if isinstance(column, Aggregate) and kind_of(graph.schema, column) is None
    }

    def listed(rows):
        rows = [[plain(graph, cell) for cell in row] for row in rows]
        return [tuple(str(c).lower() if n in ties else c for n, c in enumerate(r)) for r in rows]

    ours, theirs = listed(ours), listed(theirs)
    if Counter(ours) != Counter(theirs):
        lacking, extra = Counter(ours) - Counter(theirs), Counter(theirs) - Counter(ours)
        return f"it lacks {list(lacking.elements())[:5]} and adds {list(extra.elements())[:5]}"
    if not (layout and layout.order and len(ours) > 1):
        return None
    start = 0
    for size in _tied_rows(graph, plan, result, layout):
        if Counter(ours[start : start + size]) != Counter(theirs[start : start + size]):
            return f"the order is {theirs[:9]}, and not {ours[:9]}"
        start += size
    assert start == len(ours)
    return None


def _tied_rows(graph, plan, result, layout):
    """How many rows each run of members with equal keys has."""
    calculation = Calculation.after(graph, result.sets, plan[:-1])
    keys = list(zip(*(calculation.sort_values(*key).tolist() for key in layout.order), strict=True))
    for _, tied in groupby(sorted(range(len(keys)), key=keys.__getitem__), keys.__getitem__):
        members = graph.select(graph.terms_at(calculation.members, np.array([*tied])))
        own = type(result)(result.sets, members, layout=result.layout)
        yield len(rows_of(graph, plan, own, MAX_ROWS).rows)


@dataclass
class Tally:
    """By kind of step, how many plans had one, and how many of those had no translation."""

    plans: Counter = field(default_factory=Counter)
    untranslated: Counter = field(default_factory=Counter)
    differences: list = field(default_factory=list)

    def check(self, rng, graph, translate, run, count):
        planner = Planner(rng, graph)
        for _ in range(count):
            plan = planner.plan()
            kinds = {"any", *(step.kind for step in plan)}
            self.plans.update(kinds)
            if (query := translate(graph, plan)) is None:
                self.untranslated.update(kinds)
                continue
            try:
                problem = difference(graph, plan, run(query))
            except Exception as error:
                problem = f"{type(error).__name__}: {error}"[:300]
            if problem:
                self.differences.append(f"{problem}\n{plan}\n{query}")
