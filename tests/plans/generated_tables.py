"""Random plans over the steps that make tables, and a comparison of their rows with an engine's."""

import math
from dataclasses import replace
from itertools import groupby
from typing import get_args

import numpy as np
from plans.generated import Planner

from hoptrail.graph.terms import Literal, Node, Quantity
from hoptrail.plans.execution import execute
from hoptrail.plans.parts.paths import path_kind, walk
from hoptrail.plans.steps import (
    Column,
    Combine,
    Either,
    Everything,
    Group,
    KeepIf,
    Match,
    Reduce,
    Sort,
    Stop,
    TopBy,
)
from hoptrail.plans.steps.match import TextTest
from hoptrail.plans.steps.running import grouping_of
from hoptrail.plans.steps.tables.keep_if import ValueTest
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    DateUnit,
    Ends,
    Function,
    Operator,
    PlanValue,
    is_constant,
    kind_of,
)
from hoptrail.plans.tables.rows import rows_of
from hoptrail.plans.tables.values import Calculation

MOST_ROWS = 100_000


class TablePlanner(Planner):
    """Plans with every step and expression. It works on any imported graph."""

    def plan(self):
        rng = self.rng
        steps, sets = self._steps(rng.randint(0, 3), nested=False)
        if rng.random() < 0.4:
            self._add(steps, sets, self._group)
            for _ in range(rng.choice([0, 0, 1, 1, 2])):
                self._add(steps, sets, rng.choice([self._keep_if, self._keep_if, self._top_by]))
        grouping = grouping_of(sets, steps)
        if rng.random() < 0.15:
            return (*steps, Reduce("count") if grouping else self._last(sets[-1]))
        shown = [
            Sort(self._expression(steps, sets), rng.random() < 0.5)
            for _ in range(rng.choice([0, 0, 1, 1, 2]))
        ]
        if rng.random() < 0.1 and not (grouping and grouping.key.unit):
            hops = dict.fromkeys(self._path(sets[-1], 1)[0] for _ in range(3))
            return (*steps, *shown, Everything(tuple(hops), rng.random() < 0.5), Stop())
        over = rng.choice(
            [None, None, "group" if grouping else None, "group" if grouping else "all"]
        )
        for _ in range(rng.choice([0, 1, 2, 2, 3])):
            column = self._aggregate(steps, sets, over) if over else self._expression(steps, sets)
            shown.append(Column(Ends(column.path) if isinstance(column, Ends) else column))
        return (*steps, *shown, Stop())

    def _steps(self, count, nested=True):
        steps, sets = [], []
        self._add(steps, sets, lambda *_: self._start())
        for _ in range(count):
            plain = [self._follow, self._follow, self._keep, self._top]
            plain += [self._during] * (self.rng.random() < 0.3)
            makers = [lambda _, sets, make=make: make(sets) for make in plain] + [self._match]
            if not nested:
                makers += [self._keep_if, self._keep_if, self._top_by, self._combine]
            self._add(steps, sets, self.rng.choice(makers))
            is_condition = steps[-1].kind in ("keep", "keep if", "match")
            while is_condition and self.rng.random() < 0.25:
                self._add(steps, sets, self._either)
        return steps, sets

    def _add(self, steps, sets, make):
        for _ in range(4):
            reached = (step := make(steps, sets)).apply(self.graph, sets, steps)
            if reached.size > 1:
                break
        steps.append(step)
        sets.append(reached)

    def _group(self, steps, sets):
        if self.rng.random() < 0.3:
            return Group(self._ends(sets[-1], "date").path, self.rng.choice(get_args(DateUnit)))
        return Group(self._path(sets[-1], self.rng.choice([1, 1, 2])))

    def _combine(self, steps, sets):
        other, _ = self._steps(self.rng.randint(0, 2))
        return Combine(self.rng.choice(["and", "or", "all but"]), tuple(other))

    def _either(self, steps, sets):
        first = Either.first_condition(steps)
        make = self.rng.choice([self._match, self._keep_if, lambda _, sets: self._keep(sets)])
        return Either(make(steps[:first], sets[:first]))

    def _match(self, steps, sets):
        rng = self.rng
        path = self._path(sets[-1], rng.choice([0, 1, 1, 2]))
        names = self.graph.names_of(walk(self.graph, sets[-1], path))
        name, size = rng.choice([*filter(None, names)] or ["%_"]), rng.randint(1, 4)
        text = rng.choice([name[:size], name[-size:], name[1:size] or name]).upper()
        return Match(path, rng.choice(get_args(TextTest)), text, rng.random() < 0.3)

    def _keep_if(self, steps, sets):
        rng, schema = self.rng, self.graph.schema
        left, right = (self._expression(steps, sets, valued=True) for _ in range(2))
        if (kind := kind_of(schema, left)) and (
            rng.random() < 0.4 or kind != kind_of(schema, right)
        ):
            values = Calculation.after(self.graph, sets, steps).cells(left).values
            low = float(round(rng.choice([*values[~np.isnan(values)]] or [2])))
            span = rng.choice([0, 0, {"date": 365 * 86_400}.get(kind, 2)])
            right = Quantity(kind, low, low + span, str(low))
        return KeepIf(left, rng.choice(get_args(ValueTest)), right)

    def _top_by(self, steps, sets):
        rng, first = self.rng, self.rng.choice([1, 1, 2])
        last = first + rng.choice([0, 0, 1, 2])
        return TopBy(self._expression(steps, sets), rng.random() < 0.5, first, last)

    def _expression(self, steps, sets, valued=False, depth=2):
        rng = self.rng
        forms = ["ends"] * 4 + ["aggregate"] * 4 + ["date"] + ["arithmetic"] * depth
        match rng.choice(forms + ["plan"] * (valued and depth > 0)):
            case "ends":
                return self._ends(sets[-1], "any" if valued or rng.random() < 0.5 else None)
            case "aggregate":
                return self._aggregate(steps, sets, depth=depth)
            case "date":
                return DatePart(self._ends(sets[-1], "date").path, rng.choice(get_args(DateUnit)))
            case "arithmetic":
                left, right = (self._expression(steps, sets, True, depth - 1) for _ in range(2))
                if rng.random() < 0.2:
                    right = Quantity(
                        "number", size := rng.choice([0.0, 2.0, -1.5]), size, str(size)
                    )
                return Arithmetic(rng.choice(get_args(Operator)), left, right)
        other, theirs = self._steps(rng.randint(0, 1))
        how = rng.choice(["count", "sum", "average", "minimum", "maximum"])
        path = self._ends(theirs[-1], "number" if how in ("sum", "average") else "any").path
        if how == "count" or (
            how in ("sum", "average") and path_kind(self.graph, path) != "number"
        ):
            return PlanValue((*other, Reduce("count")))
        return PlanValue((*other, Reduce(how, path) if path else Reduce("count")))

    def _aggregate(self, steps, sets, over=None, depth=2):
        rng, grouping = self.rng, grouping_of(sets, steps)
        over = over or rng.choice(["member", "member", "all"] + ["group"] * (5 if grouping else 0))
        if over == "group":
            number = max(n for n, step in enumerate(steps) if isinstance(step, Group))
            steps, sets = steps[:number], sets[:number]
        function = rng.choice(["count", *get_args(Function)])
        adds = function in ("sum", "average")
        of = self._ends(sets[-1], "number" if adds else rng.choice(["any", None]))
        if over != "member" and depth and rng.random() < 0.3:
            other = self._expression(steps, sets, adds, depth - 1)
            of = other if not adds or kind_of(self.graph.schema, other) == "number" else of
        elif over != "member" and function == "count" and rng.random() < 0.6:
            of = Ends()
        return Aggregate(function, of, over)

    def _ends(self, members, kind):
        """Mostly a path that leads to values of a kind: of "any", or with None to whatever."""
        for _ in range(8):
            path = self._path(members, self.rng.choice([0, 1, 1, 1, 1, 1, 2, 2, 3]))
            ends = self.graph.members(walk(self.graph, members, path), 20).items
            kinds = sorted({value.kind for term in ends if (value := self.graph.value(term))})
            if kind is None or kind in kinds or (kind == "any" and kinds):
                break
        return Ends(path, self.rng.choice(kinds or ["number"]) if kind == "any" else kind)


def tied_rows(graph, plan):
    """Return a plan's rows as a list of runs. The runs are in order, and the rows of one in any."""
    result = execute(graph, plan)
    rows, complete, _ = rows_of(graph, plan, result, MOST_ROWS)
    assert complete
    layout = result.layout
    if not (rows and layout and layout.order) or (
        layout.columns and all(map(is_constant, layout.columns))
    ):
        return [rows]
    calculation = Calculation(graph, result.members, layout.grouping)
    keys = zip(*(calculation.sort_values(*key).tolist() for key in layout.order), strict=True)
    members = graph.terms_at(calculation.members, np.arange(calculation.members.size))
    key_of = dict(zip(members, keys, strict=True))
    if not layout.facts:  # the same rows, with their members in front
        fuller = replace(result, layout=layout._replace(columns=(Ends(), *layout.columns)))
        owners = [row[0] for row in rows_of(graph, plan, fuller, MOST_ROWS).rows]
    else:
        owners = [row[0] for row in rows]
    runs = groupby(zip(owners, rows, strict=True), key=lambda pair: key_of[pair[0]])
    return [[row for _, row in run] for _, run in runs]


def same_rows(graph, plan, theirs):
    """Return whether an engine's rows, as cells of `rows_of`, are a plan's.

    Numbers may differ in their last digits. Of terms that tie as a minimum or maximum, any will do.
    """
    layout, runs = execute(graph, plan).layout, tied_rows(graph, plan)
    columns = layout.columns if layout else ()

    def same(place, ours, other):
        if isinstance(ours, int | float) and not isinstance(ours, bool):
            other = float(other.text) if isinstance(other, Literal) else other
            return isinstance(other, int | float) and math.isclose(ours, other, abs_tol=1e-9)
        if isinstance(ours, str):
            return ours == getattr(other, "text", other)
        if ours != other and columns and not isinstance(columns[place], Ends):
            kind = kind_of(graph.schema, columns[place])
            return None not in (ours, other) and rank(ours, kind) == rank(other, kind)
        return ours == other

    def rank(term, kind):
        if not isinstance(term, Literal | Node):
            return None
        return getattr(graph.value(term), "low", None) if kind else (graph.name(term) or "").lower()

    theirs = list(theirs)
    for run in runs:
        left, theirs = theirs[: len(run)], theirs[len(run) :]
        for row in run:
            alike = (
                o for o in left if len(o) == len(row) and all(map(same, range(len(row)), row, o))
            )
            if (found := next(alike, None)) is None:
                return False
            left.remove(found)
    return not theirs
