"""Rewrite a plan that uses the ids of version 0.1, for the graph that its tables now make."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple, assert_never

from hoptrail.graph.former_names import Column, columns_by_heading, current_terms
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop, Node, Path, Term
from hoptrail.plans.execution import execute
from hoptrail.plans.steps import (
    Combine,
    During,
    Either,
    Follow,
    Group,
    Keep,
    KeepIf,
    LayoutStep,
    Match,
    Plan,
    Reduce,
    Start,
    Step,
    Stop,
    Top,
    TopBy,
)
from hoptrail.plans.steps.keep import ValueOf

_MAX_READINGS = 64


class _Place(NamedTuple):
    """What a set of the former plan holds.

    Attributes:
        tables: The names of its rows' tables. Empty for values, and None where that is unknown.
        entered_by: For the rows of a junction table, the column that led to them.
    """

    tables: frozenset[str] | None = None
    entered_by: Column | None = None


class FormerPlans:
    """Rewrites plans for one graph.

    A heading was one relation for all tables, so each hop takes the column of the table that the
    plan has reached. Two hops through a junction table's row become one.

    Args:
        graph: One that has former names.
        stand_ins: By id, the heading that a relation of the graph stands for in these plans.
    """

    def __init__(self, graph: Graph, stand_ins: Mapping[str, str] | None = None) -> None:
        self._graph = graph
        columns = columns_by_heading(graph.schema.mapping)
        self._columns = columns | {id: columns[own] for id, own in (stand_ins or {}).items()}
        tables = graph.schema.mapping.tables if graph.schema.mapping else ()
        self._tables = {table.type: table.name for table in tables}

    def current(self, plan: Plan) -> Plan | None:
        """Return the plan that means the same in today's ids.

        Args:
            plan: A finished one. Ids that the graph has are left as they are.

        Returns:
            None where there is no such plan: it names a term that is gone, stops or tests at a
            junction table's row, or gathers answers from the columns of several tables.
        """
        named = (term for step in plan for term in step.named_terms)
        if not all(self._terms([term]) for term in named):
            return None
        readings = list(islice(self._readings(plan, (), (), _Place()), _MAX_READINGS))
        if len(readings) < 2:
            return next(iter(readings), None)
        results = {reading: execute(self._graph, reading) for reading in readings}
        filled = [reading for reading, result in results.items() if result.sets[-1].size]
        agree = len({results[reading].outcome for reading in filled}) < 2
        return (filled or readings)[0] if agree else None

    def _readings(
        self, plan: Plan, done: Plan, numbers: tuple[int | None, ...], place: _Place
    ) -> Iterator[Plan]:
        """Yield each way to finish `done`. `numbers` has the new step for each former set."""
        if len(numbers) == len(plan):
            yield done
            return
        step = plan[len(numbers)]
        if isinstance(step, Follow):
            exclude = None if step.exclude is None else numbers[step.exclude]
            for hop, reached in self._hops(step.hop, place):
                steps = (*done, Follow(hop, exclude)) if hop else done
                yield from self._readings(
                    plan, steps, (*numbers, len(done) if hop else None), reached
                )
        elif not place.entered_by:
            for new in self._steps(step, place):
                reached = self._start(new) if isinstance(new, Start) else place
                yield from self._readings(plan, (*done, new), (*numbers, len(done)), reached)

    def _steps(self, step: Step, place: _Place) -> Sequence[Step]:
        """Return each form of a step that does not move the set."""
        match step:
            case Start(terms):
                return [replace(step, terms=self._terms(terms))]
            case Keep(path, test, operand):
                if isinstance(operand, ValueOf):
                    operand = ValueOf(self._terms(operand.terms))
                elif isinstance(operand, tuple):
                    operand = self._terms(operand)
                paths = self._paths(path, place, counted=test in ("has", "has not"))
                return [Keep(new, test, operand) for new in paths]
            case Top(order):
                paths = self._paths(order.path, place, order.by == "count" and not order.path[1:])
                return [replace(step, order=order._replace(path=new)) for new in paths]
            case During(begin, end, when):
                ends = (
                    [new for new, _ in self._hops(hop, place) if new] if hop else [None]
                    for hop in (begin, end)
                )
                return [During(first, last, when) for first, last in product(*ends)]
            case Reduce(reduction, path):
                return [Reduce(reduction, new) for new in self._paths(path, place, counted=False)]
            case Follow() | Stop():
                return [step]
            case Group() | Combine() | Match() | KeepIf() | Either() | TopBy() | LayoutStep():
                return [step]  # version 0.1 had no such step
            case _:
                assert_never(step)

    def _paths(self, path: Path, place: _Place, counted: bool) -> Iterator[Path]:
        """Yield each form of a side path. If its ends are only counted, edges may replace rows."""
        if path:
            for hop, reached in self._hops(path[0], place):
                rests = self._paths(path[1:], reached, counted)
                yield from ((hop, *rest) if hop else rest for rest in rests)
        elif not (entered := place.entered_by):
            yield ()
        elif counted:
            yield (Hop(entered.relation, entered.junction or "forward").reverse(),)

    def _hops(self, hop: Hop, place: _Place) -> Iterator[tuple[Hop | None, _Place]]:
        """Yield each form of a hop, and where it leads. One into a junction table has no form."""
        if hop.relation in self._graph.schema.relations and hop.relation not in self._columns:
            if not place.entered_by:
                yield hop, _Place()
            return
        for column in self._columns.get(hop.relation, ()):
            if column.relation not in self._graph.schema.relations:
                continue
            near, far = frozenset({column.table}), frozenset(filter(None, [column.target]))
            if hop.direction == "backward":
                near, far = far, near
            if place.tables is not None and place.tables != near and place.tables.isdisjoint(near):
                continue
            if not column.junction:
                yield hop._replace(relation=column.relation), _Place(far)
            elif hop.direction == "backward" and not hop.repeat:
                yield None, _Place(far, column)
            elif place.entered_by and place.entered_by.junction != column.junction:
                yield Hop(column.relation, column.junction), _Place(far)

    def _start(self, start: Start) -> _Place:
        ids = (term.id for term in start.terms if isinstance(term, Node))
        tables = [self._tables.get(id.replace("#", "/").partition("/")[0]) for id in ids]
        return _Place(frozenset(filter(None, tables)) if all(tables) else None)

    def _terms(self, terms: Sequence[Term]) -> tuple[Term, ...]:
        found = (current_terms(self._graph, t) if isinstance(t, Node) else [t] for t in terms)
        return tuple(dict.fromkeys(term for own in found for term in own))
