"""A plan's result as rows. A set is a table of one column, and a computed value one of one cell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hoptrail.graph.positions import Positions
from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Path, Term
from hoptrail.plans.parts import words
from hoptrail.plans.steps import Plan, Result, Top
from hoptrail.plans.steps.base import Layout
from hoptrail.plans.tables.expressions import DatePart, Ends, Expression, is_constant
from hoptrail.plans.tables.joins import spans
from hoptrail.plans.tables.values import Calculation, Cells

# A term of the graph, a computed value, or None for an empty cell.
Cell = Term | int | float | bool | str | None
Row = tuple[Cell, ...]


class Rows(NamedTuple):
    """The first rows of a result.

    Attributes:
        rows: In order. Two members with equal cells each have their row.
        complete: Nothing was left out, by the limit or by a cap.
        notes: Why some cells are empty, or some members are in no row.
    """

    rows: list[Row]
    complete: bool
    notes: tuple[str, ...] = ()


def rows_of(graph: Graph, plan: Plan, result: Result, limit: int) -> Rows:
    """List a result.

    A member has one row for each way of walking its columns' paths together. Paths that begin alike
    share those hops, and a path that leads nowhere gives an empty cell. If every column is the same
    for all members, there is one row.

    Args:
        graph: The graph that the plan ran on.
        plan: A finished plan.
        result: What `execute` returned for it.
        limit: The most rows to return.
    """
    if result.members is None:
        return Rows([(result.value,)], all(members.complete for members in result.sets))
    if (layout := result.layout) is None:
        order = plan[-2].order if isinstance(plan[-2], Top) and not plan[-1].hops else None
        terms, complete = graph.members(result.members, limit, order)
        return Rows([(term,) for term in terms], complete)
    calculation = Calculation(graph, result.members, layout.grouping)
    if layout.facts:
        rows = _facts(calculation, layout, limit + 1)
    elif layout.columns and all(map(is_constant, layout.columns)):
        rows = [tuple(_shown(graph, c, calculation.constant(c))[0] for c in layout.columns)]
    else:
        ranked = _ranked(calculation, layout)[: limit + 1]
        rows = _joined(calculation, layout.columns or (Ends(),), ranked, limit + 1)
    notes = (*sorted(calculation.notes), *_ungrouped(calculation, layout))
    return Rows(rows[:limit], calculation.complete and len(rows) <= limit, notes)


def column_cells(
    graph: Graph, sets: Sequence[Handle], plan: Plan, column: Expression, limit: int
) -> list[Cell]:
    """Return the cells that one computed column would have for the first members of a set.

    Args:
        graph: The graph that the sets belong to.
        sets: The set after each of a plan's first steps.
        plan: Those steps.
        column: What the column shows.
        limit: The most cells to return.
    """
    calculation = Calculation.after(graph, sets, plan)
    cells = calculation.constant(column) if is_constant(column) else calculation.cells(column)
    return _shown(graph, column, cells.at(np.arange(min(len(cells.values), limit))))


def _ranked(calculation: Calculation, layout: Layout) -> Positions:
    keys = [calculation.sort_values(*key) for key in reversed(layout.order)]
    return np.lexsort(keys) if keys else np.arange(calculation.members.size)


def _joined(
    calculation: Calculation, columns: Sequence[Expression], ranked: Positions, limit: int
) -> list[Row]:
    """Return the first rows of some members. Each join keeps every row, so each can be cut."""
    graph, shown = calculation.graph, np.sort(ranked)
    walked: dict[Path, tuple[Handle, Positions]] = {
        (): (graph.subset(calculation.members, shown), shown.searchsorted(ranked))
    }
    paths = [column.path for column in columns if isinstance(column, Ends)]
    for path in dict.fromkeys(own[:n] for own in paths for n in range(1, len(own) + 1)):
        subjects, places = walked[path[:-1]]
        sources, targets, ends = graph.pairs(subjects, path[-1])
        calculation.complete &= ends.complete
        counts = np.bincount(sources, minlength=subjects.size + 1)  # the last is for an empty cell
        sizes, starts = counts[places], (counts.cumsum() - counts)[places]
        starts, sizes = np.where(sizes > 0, starts, len(targets)), np.maximum(sizes, 1)
        sizes = np.clip(limit - (sizes.cumsum() - sizes), 0, sizes)
        walked = {known: (terms, at.repeat(sizes)) for known, (terms, at) in walked.items()}
        walked[path] = ends, np.append(targets, -1)[spans(starts, sizes)]
    listed = [
        _terms(graph, *walked[column.path])
        if isinstance(column, Ends)
        else _shown(graph, column, calculation.cells(column).at(shown[walked[()][1]]))
        for column in columns
    ]
    return list(zip(*listed, strict=True))


def _facts(calculation: Calculation, layout: Layout, limit: int) -> list[Row]:
    """Return a row of a member, a relation's words and an end for each fact, member by member."""
    graph, ranked = calculation.graph, _ranked(calculation, layout)
    shown, found = np.sort(ranked[:limit]), list[tuple[int, Row]]()
    calculation.complete &= len(ranked) <= limit
    members, ranks = graph.subset(calculation.members, shown), np.argsort(ranked)[shown]
    for hop in layout.facts:
        sources, targets, ends = graph.pairs(members, hop)
        calculation.complete &= ends.complete
        first = np.argsort(ranks[sources], kind="stable")[:limit]
        pairs = graph.terms_at(members, sources[first]), graph.terms_at(ends, targets[first])
        relation = words.path(graph, (hop,))
        rows = ((member, relation, end) for member, end in zip(*pairs, strict=True))
        found += zip(ranks[sources[first]].tolist(), rows, strict=True)
    return [row for _, row in sorted(found, key=lambda ranked_row: ranked_row[0])[:limit]]


def _terms(graph: Graph, terms: Handle, positions: Positions) -> list[Cell]:
    found = iter(graph.terms_at(terms, positions[positions >= 0]))
    return [next(found) if position >= 0 else None for position in positions.tolist()]


def _shown(graph: Graph, column: Expression, cells: Cells) -> list[Cell]:
    if cells.terms is not None and cells.positions is not None:
        return _terms(graph, cells.terms, cells.positions)

    def shown(value: float) -> Cell:
        if isinstance(column, DatePart) and column.unit == "year and month":
            return "{:04d}-{:02d}".format(*divmod(int(value), 100))
        value = value if value.is_integer() else float(f"{value:.15g}")
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    return [None if np.isnan(value) else shown(value) for value in cells.values.tolist()]


def _ungrouped(calculation: Calculation, layout: Layout) -> list[str]:
    if layout.grouping is None or not (missing := calculation.ungrouped()):
        return []
    graph, key = calculation.graph, layout.grouping.key
    those = "1 member has" if missing == 1 else f"{missing:,} members have"
    return [f"{those} no {words.path(graph, key.path)}, and so no group"]
