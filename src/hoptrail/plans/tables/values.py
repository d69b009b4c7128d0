"""Compute an expression for all the members of a set at once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, assert_never

import numpy as np

from hoptrail.graph.literals.long_numbers import exact_value
from hoptrail.graph.positions import Pairs, Positions, Values
from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Path, Quantity, ValueKind
from hoptrail.plans.steps.base import BaseStep, Grouping
from hoptrail.plans.steps.running import execute, grouping_of
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Ends,
    Expression,
    PlanValue,
    kind_of,
)
from hoptrail.plans.tables.joins import date_parts, distinct_pairs, group_pairs, join, path_items

DIVISION_BY_ZERO = "a cell is empty where it would take a division by zero"

_DAY = 86_400


class Cells(NamedTuple):
    """An expression's values.

    Attributes:
        values: [cells], NaN for an empty cell. Text is given by its alphabetical rank.
        terms: Where the cells are terms of the graph, a set that holds them.
        positions: With `terms`, each cell's position in it, [cells]; -1 for an empty cell.
    """

    values: Values
    terms: Handle | None = None
    positions: Positions | None = None

    def at(self, places: Positions) -> Cells:
        """Return the cells at some places. The place -1 gives an empty cell."""
        positions = None if self.positions is None else np.append(self.positions, -1)[places]
        return Cells(np.append(self.values, np.nan)[places], self.terms, positions)


class Calculation:
    """Computes expressions over one set.

    Args:
        graph: The graph that the set belongs to.
        members: The set.
        grouping: How its members were made as groups, if they were.

    Attributes:
        members: The set, listed.
        notes: Why some cells that were computed are empty.
        complete: No cap has cut short anything that was read so far.
    """

    def __init__(self, graph: Graph, members: Handle, grouping: Grouping | None = None) -> None:
        self.graph, self.members, self._grouping = graph, graph.listed(members), grouping
        self.notes: set[str] = set()
        self.complete = self.members.complete
        self._aggregates: dict[Aggregate, Cells] = {}

    @staticmethod
    def after(graph: Graph, sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Calculation:
        """Return the calculation over the last set of a plan's first steps."""
        return Calculation(graph, sets[-1], grouping_of(sets, plan))

    def kept(self, passing: Positions) -> Handle:
        """Return the members at some ascending positions, marked as cut if anything was."""
        kept = self.graph.subset(self.members, passing)
        return kept if self.complete else self.graph.cut(kept)

    def cells(self, expression: Expression, largest: bool = True) -> Cells:
        """Return one cell for each member.

        Args:
            expression: What to compute.
            largest: Of a path's several ends, take the largest and not the smallest.
        """
        size = self.members.size
        match expression:
            case Ends():
                return self._best(expression, *self._items(expression, ranked=True), size, largest)
            case DatePart(path, unit):
                return Cells(date_parts(self.cells(Ends(path, "date"), largest).values, unit))
            case Aggregate():
                cells = self._aggregate(expression)
                return cells.at(np.zeros(size, int)) if expression.over == "all" else cells
            case Arithmetic():
                return self._arithmetic(expression, single=False)
            case PlanValue() | Quantity():
                return self.constant(expression).at(np.zeros(size, int))
            case _:
                assert_never(expression)

    def constant(self, expression: Expression) -> Cells:
        """Return the one cell of an expression that `is_constant`, even if the set is empty."""
        match expression:
            case Aggregate():
                return self._aggregate(expression)
            case Arithmetic():
                return self._arithmetic(expression, single=True)
            case PlanValue(plan):
                result = execute(self.graph, plan)
                self.complete &= all(members.complete for members in result.sets)
                if result.members is None:
                    return Cells(np.array([result.value], float))
                self.complete &= result.members.complete
                ends = Ends((), kind_of(self.graph.schema, expression))
                extreme = Aggregate("maximum", ends, "all")
                return Calculation(self.graph, result.members).constant(extreme)
            case Quantity():
                return Cells(np.array([expression.low], float))
            case _:
                raise ValueError(f"{expression} differs from member to member")

    def sort_values(self, expression: Expression, descending: bool) -> Values:
        """Return a key for each member that sorts the best first; infinite if it has none."""
        cells = self.cells(expression, descending)
        values = cells.values
        if cells.terms is not None and kind_of(self.graph.schema, expression) == "number":
            values = np.where(np.isnan(values), np.nan, self._exact_ranks(cells))
        elif cells.terms is None:
            values = rounded(values)
        return np.where(np.isnan(values), np.inf, -values if descending else values)

    def _best(
        self, of: Expression, owners: Positions, cells: Cells, size: int, largest: bool
    ) -> Cells:
        """Return for each of `size` owners the cell of its largest or smallest item."""
        is_number = kind_of(self.graph.schema, of) == "number"
        values = self._exact_ranks(cells) if is_number else cells.values
        keys, best = -values if largest else values, np.full(size, np.inf)
        np.minimum.at(best, owners, keys)
        (winners,) = (keys == best[owners]).nonzero()
        places = np.full(size, -1)
        places[owners[winners[::-1]]] = winners[::-1]
        return cells.at(places)

    def _exact_ranks(self, cells: Cells) -> Values:
        """Return ranks in place of the values, if the graph has numbers that doubles round."""
        if not self.graph.schema.long_numbers or cells.terms is None or cells.positions is None:
            return cells.values
        (filled,) = (cells.positions >= 0).nonzero()
        points = map(self.graph.value, self.graph.terms_at(cells.terms, cells.positions[filled]))
        exact = np.array([exact_value(point) for point in points if point], object)
        ranks = cells.values.copy()
        ranks[filled] = np.unique(exact, return_inverse=True)[1]
        return ranks

    def _items(self, expression: Expression, ranked: bool) -> tuple[Positions, Cells]:
        """Return the member of each of `Aggregate`'s items, ascending, and its cell.

        Text gets its rank only if `ranked`, which takes reading every name.
        """
        if not isinstance(expression, Ends):
            cells = self.cells(expression)
            (filled,) = (~np.isnan(cells.values)).nonzero()
            return filled, cells.at(filled)
        sources, targets, ends = path_items(self.graph, self.members, expression.path)
        self.complete &= ends.complete
        if expression.kind is None and not ranked:
            return sources, Cells(np.zeros(len(targets)), ends, targets)
        values = _comparable(self.graph, ends, expression.kind)[targets]
        filled = ~np.isnan(values)
        return sources[filled], Cells(values[filled], ends, targets[filled])

    def _aggregate(self, aggregate: Aggregate) -> Cells:
        """Return a cell for each member; or only one, for an aggregate over all of them."""
        if aggregate not in self._aggregates:  # a table is often ordered by one of its columns
            self._aggregates[aggregate] = self._aggregated(aggregate)
        return self._aggregates[aggregate]

    def _aggregated(self, aggregate: Aggregate) -> Cells:
        function, size = aggregate.function, self.members.size
        ranked = function in ("minimum", "maximum")
        if aggregate.over == "group" and self._grouping:
            inner, members, groups = self._groups
            owners, cells = inner._items(aggregate.of, ranked)
            pairs, items = join(members, owners)
            owners, cells = groups[pairs], cells.at(items)
            self.notes |= inner.notes
            self.complete &= inner.complete
        else:
            owners, cells = self._items(aggregate.of, ranked)
        if aggregate.over == "all":
            owners, size = np.zeros(len(owners), int), 1
        if ranked:
            return self._best(aggregate.of, owners, cells, size, function == "maximum")
        if function == "count" and aggregate.of != Ends():
            same = cells.positions
            if same is None or not isinstance(aggregate.of, Ends):
                same = np.unique(rounded(cells.values), return_inverse=True)[1]
            owners, _ = distinct_pairs(owners, same)
        counts = np.bincount(owners, minlength=size).astype(float)
        if function in ("count", "occurrences"):
            return Cells(counts)
        totals = np.where(counts > 0, np.bincount(owners, cells.values, size), np.nan)
        return Cells(totals if function == "sum" else totals / np.maximum(counts, 1))

    def ungrouped(self) -> int:
        """Return how many members of the grouped set have no key, and so are in no group."""
        inner, pairs = self._grouped
        return inner.members.size - int(np.count_nonzero(np.diff(pairs.sources, prepend=-1)))

    @cached_property
    def _grouped(self) -> tuple[Calculation, Pairs]:
        """The calculation over the grouped set, and its pairs with all their groups."""
        assert self._grouping is not None
        inner = Calculation(self.graph, self._grouping.members)
        return inner, group_pairs(self.graph, inner.members, self._grouping.key)

    @cached_property
    def _groups(self) -> tuple[Calculation, Positions, Positions]:
        """The calculation over the grouped set, and its pairs with the groups that are left."""
        inner, (members, targets, ends) = self._grouped
        inner.complete &= ends.complete
        groups = self.graph.positions_in(ends, self.members)[targets]
        return inner, members[groups >= 0], groups[groups >= 0]

    def _arithmetic(self, arithmetic: Arithmetic, single: bool) -> Cells:
        def number(side: Expression) -> Values:
            values = (self.constant(side) if single else self.cells(side)).values
            kind = kind_of(self.graph.schema, side)
            return values / _DAY if kind == "date" else values if kind else values * np.nan

        left, right = number(arithmetic.left), number(arithmetic.right)
        with np.errstate(all="ignore"):
            match arithmetic.operator:
                case "sum":
                    values = left + right
                case "difference":
                    values = left - right
                case "product":
                    values = left * right
                case "ratio" | "percentage":
                    if np.any((right == 0) & ~np.isnan(left)):
                        self.notes.add(DIVISION_BY_ZERO)
                    values = (left if arithmetic.operator == "ratio" else 100 * left) / right
        return Cells(np.where(np.isfinite(values), values, np.nan))


def rounded(values: Values) -> Values:
    """Return computed numbers without their last bits, which depend on the order of a sum."""
    mantissas, exponents = np.frexp(values)
    near = np.ldexp(np.round(mantissas * 2.0**42) / 2.0**42, exponents)
    return np.asarray(np.where(values == np.floor(values), values, near))


def text_ends(graph: Graph, members: Handle, path: Path) -> tuple[Handle, list[str]]:
    """Return a path's ends, listed, and each one's name in lower case; "" where it has none."""
    for hop in path:
        members = graph.follow(members, hop)
    ends = graph.listed(members)
    return ends, [(name or "").lower() for name in graph.names_of(ends)]


def _comparable(graph: Graph, terms: Handle, kind: ValueKind | None) -> Values:
    """Return each term's value of a kind, or with None its name's alphabetical rank."""
    if kind:
        return graph.values(terms, kind)
    _, names = text_ends(graph, terms, ())
    ranks = {name: rank for rank, name in enumerate(sorted(set(names) - {""}))}
    return np.array([ranks.get(name, np.nan) for name in names], float)
