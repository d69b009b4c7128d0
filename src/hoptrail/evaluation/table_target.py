"""A question's gold table, as the reward of plans and a guide to their columns and order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from hoptrail.answering.cells import cell_json
from hoptrail.evaluation.matching import Key, value_key
from hoptrail.graph.terms import Literal, Node
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import Column, LayoutStep, Plan, Sort, Step, Stop
from hoptrail.plans.steps.running import execute, layout_of
from hoptrail.plans.tables.expressions import Ends, Expression, is_constant
from hoptrail.plans.tables.rows import Cell, column_cells, rows_of
from hoptrail.questions.record import Question
from hoptrail.questions.rows import GoldRows

_SPARE_ROWS = 500  # a plan may repeat rows, so this many more than the gold's are listed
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
        self._matches: dict[object, list[list[tuple[float, Step]]]] = {}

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
        """Return how well an unfinished plan's best columns hold the gold ones' cells, 0 to 1."""
        matches = self._matching_columns(state)
        return sum(found[0][0] for found in matches if found) / max(len(matches), 1)

    def layouts(self, state: State) -> Iterator[Plan]:
        """Yield the Sort and Column steps, each with its Stop, that may make the gold of a set."""
        matches, tables = self._matching_columns(state), self._space.tables
        if not (tables and matches and all(matches)):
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
        if tables is None or not state.sets or isinstance(state.plan[-1], LayoutStep):
            return []
        key = (
            state.sets[-1],
            tables.members(state),
            layout_of(state.sets, (*state.plan, Column(Ends()))),
        )
        if key not in self._matches:
            steps = [x.step for x in tables.columns(state) if isinstance(x.step, Column)]
            if max(map(len, self._gold_columns), default=0) > 1:
                steps = [step for step in steps if not is_constant(step.expression)]
            cells = [self._cells(state, step.expression) for step in steps]
            self._matches[key] = [_likest(gold, steps, cells) for gold in self._gold_columns]
        return self._matches[key]

    def _cells(self, state: State, expression: Expression) -> set[Key]:
        graph = self._space.graph
        cells = column_cells(graph, state.sets, state.plan, expression, self._limit)
        return {key for cell in cells if (key := self._key(cell))}

    def _key(self, cell: Cell) -> Key | None:
        if isinstance(cell, Node):
            by_id = ("id", cell.id)
            if any(by_id in column for column in self._gold_columns):
                return by_id
            cell = self._space.graph.name(cell)
        return None if cell is None else value_key(cell.text if isinstance(cell, Literal) else cell)


def _likest(
    gold: set[Key], steps: Sequence[Step], cells: Sequence[set[Key]]
) -> list[tuple[float, Step]]:
    scores = (2 * len(gold & own) / max(len(gold) + len(own), 1) for own in cells)
    ranked = sorted(zip(scores, steps, strict=True), key=lambda pair: -pair[0])[:_RIVALS]
    return [(score, step) for score, step in ranked if score and score == ranked[0][0]]
