"""A question's gold table, as the reward of plans and a guide to their columns and order."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from itertools import islice
from statistics import fmean

from hoptrail.answering.cells import cell_json
from hoptrail.evaluation.matching import Key, value_key
from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Literal, Node, Path
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.parts.paths import walk
from hoptrail.plans.steps import Column, LayoutStep, Plan, Sort, Step, Stop
from hoptrail.plans.steps.running import execute, layout_of
from hoptrail.plans.tables.expressions import Ends, is_constant
from hoptrail.plans.tables.rows import Cell, column_cells, rows_of
from hoptrail.questions.record import Question
from hoptrail.questions.rows import GoldRows

_SPARE_ROWS = 500  # a plan may repeat rows, so this many more than the gold's are listed
_COMPUTED, _PROMISING = 0.7, 0.65  # the promise of a computed column; the least to try columns for
_MOST_COMPUTED = 48
_RIVALS, _ORDERS = 2, 3  # columns tried for each gold one, and orders for each table


class TableTarget:
    """Scores plans against a question's rows.

    Args:
        space: The question's plans.
        question: It has `rows`, or else `answers`, which are a table of one column.
    """

    def __init__(self, space: PlanSpace, question: Question) -> None:
        self._space, self._question, self._gold = space, question, GoldRows(question)
        self._limit = 4 * len(question.rows or question.answers or ()) + _SPARE_ROWS
        self._scores: dict[object, float] = {}
        self._promises: dict[object, float] = {}
        self._keys: dict[Handle, set[Key]] = {}
        self._key = cache(self._key_of)

    def f1(self, state: State) -> float:
        """Return a finished plan's row-wise F1."""
        assert state.result is not None
        if (outcome := state.result.outcome) not in self._scores:
            graph = self._space.graph
            rows = rows_of(graph, state.plan, state.result, self._limit).rows
            cells = [[cell_json(graph, cell) for cell in row] for row in rows]
            self._scores[outcome] = self._gold.score(cells).f1
        return self._scores[outcome]

    def promise(self, state: State) -> float:
        """Return how near an unfinished plan's set is to the gold's rows, from 0 to 1.

        It is the mean, over the gold's columns, of the F1 of the side path that holds its cells
        best. A column of numbers may be computed, and then only the number of rows tells.
        """
        tables, members = self._space.tables, state.sets[-1]
        if tables is None or not members.size or isinstance(state.plan[-1], LayoutStep):
            return 0.0
        kind = tables.members(state)
        if (key := (members, kind)) not in self._promises:
            rows = len(self._question.rows or self._question.answers or ())
            by_size = min(rows, members.size) / max(rows, members.size)
            computed = _COMPUTED * (1 if rows == 1 else by_size)
            paths = (path for path in tables.paths(kind.hops).shown if len(path) < 3)
            own = [self._ends(members, path) for path in ((), *paths)]
            self._promises[key] = fmean(
                max(computed * all(k == "number" for k, _ in gold), *(_f1(gold, x) for x in own))
                for gold in self._gold_columns
            )
        return self._promises[key]

    def _ends(self, members: Handle, path: Path) -> set[Key]:
        graph = self._space.graph
        if (ends := walk(graph, members, path)) not in self._keys:
            listed = graph.members(ends, self._limit).items if ends.size <= self._limit else ()
            self._keys[ends] = set(filter(None, map(self._key, listed)))
        return self._keys[ends]

    def layouts(self, state: State) -> Iterator[Plan]:
        """Yield the Sort and Column steps, each with its Stop, that may make the gold of a set."""
        if self.promise(state) < _PROMISING or not all(matches := self._matching_columns(state)):
            return
        best = [found[0][1] for found in matches]
        choices = [best]
        choices += [
            [*best[:n], step, *best[n + 1 :]]
            for n, found in enumerate(matches)
            for _, step in found[1:]
        ]
        for choice in choices:
            columns = self._space.grammar.side_paths.column_order.arranged((*choice, Stop()))
            for form in self._forms(state, columns):
                yield form
                if self._question.ordered and choice is best:
                    yield from self._ordered(state, form)

    def _forms(self, state: State, columns: Plan) -> Iterator[Plan]:
        """Yield some columns, and the same without a first that the plan would show anyway."""
        yield columns
        shown, rest = (
            layout_of(state.sets, (*state.plan, *own[:-1])) for own in (columns, columns[1:])
        )
        if shown == rest or columns[:-1] == (Column(Ends()),):
            yield columns[1:]

    def _ordered(self, state: State, columns: Plan) -> Iterator[Plan]:
        """Yield the columns after each of the first legal orders that gives the gold's."""
        sorts = (x.step for x in self._space.legal_steps(state) if isinstance(x.step, Sort))
        graph, found = self._space.graph, 0
        for sort in sorts:
            plan = (*state.plan, sort, *columns)
            ended = State(plan=plan, result=execute(graph, plan))
            if self.f1(ended) == 1:
                yield (sort, *columns)
                if (found := found + 1) == _ORDERS:
                    return

    @cached_property
    def _gold_columns(self) -> list[set[Key]]:
        rows = self._question.rows or [(answer,) for answer in self._question.answers or ()]
        return [
            {("id", c.id) if isinstance(c, Node) else value_key(c) for c in column if c is not None}
            for column in zip(*rows, strict=True)
        ]

    def _matching_columns(self, state: State) -> list[list[tuple[float, Step]]]:
        """Return for each gold column the legal ones with the likest cells, and their F1."""
        tables = self._space.tables
        assert tables is not None
        steps = [x.step for x in tables.columns(state) if isinstance(x.step, Column)]
        stored = [(s, e.path) for s in steps if isinstance(e := s.expression, Ends)]
        cells: dict[Step, set[Key]] = {s: self._ends(state.sets[-1], path) for s, path in stored}
        if not all(gold in cells.values() for gold in self._gold_columns):
            one_row = all(len(gold) < 2 for gold in self._gold_columns)
            computed = (
                s for s in steps if s not in cells and (one_row or not is_constant(s.expression))
            )
            for step in list(islice(computed, _MOST_COMPUTED)):
                found = column_cells(
                    self._space.graph, state.sets, state.plan, step.expression, self._limit
                )
                cells[step] = set(filter(None, map(self._key, dict.fromkeys(found))))
        return [_likest(gold, cells) for gold in self._gold_columns]

    def _key_of(self, cell: Cell) -> Key | None:
        if isinstance(cell, Node):
            by_id = ("id", cell.id)
            if any(by_id in column for column in self._gold_columns):
                return by_id
            cell = self._space.graph.name(cell)
        return None if cell is None else value_key(cell.text if isinstance(cell, Literal) else cell)


def _f1(gold: set[Key], cells: set[Key]) -> float:
    return 2 * len(gold & cells) / max(len(gold) + len(cells), 1)


def _likest(gold: set[Key], cells: Mapping[Step, set[Key]]) -> list[tuple[float, Step]]:
    """Return the first few columns that hold a gold one's cells best, with their F1."""
    scores = {step: _f1(gold, own) for step, own in cells.items()}
    best = max(scores.values(), default=0)
    return [(best, step) for step, score in scores.items() if best and score == best][:_RIVALS]
