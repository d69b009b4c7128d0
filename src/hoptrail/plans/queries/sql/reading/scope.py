"""What the parts of one conversion share, and what a query is converted to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from hoptrail.graph.protocol import Graph
from hoptrail.graph.table_mapping import MappedTable
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sql.reading.analysis.joins import JoinTree
from hoptrail.plans.queries.sql.reading.analysis.syntax import Select, field_of, fields_in
from hoptrail.plans.queries.sql.reading.analysis.unification import Vertex
from hoptrail.plans.queries.sql.reading.choices import Choices
from hoptrail.plans.steps import Plan, Reduce, Sort
from hoptrail.plans.tables.expressions import Expression

# The second-best forms that `Choices.rather` is asked about.
GUARDED = "conditions that a value is there, and columns that keep empty cells"
LITERAL = "a name as the value of its column, and not as its row"
TEXTUAL = "numbers and dates compared as text"
ROUNDABOUT = "the same set from another start, or by Combine"


@dataclass(frozen=True)
class Selection:
    """A converted query: a set, and what is shown of it.

    Attributes:
        steps: They make the set.
        columns: The query's outputs, in its order.
        table: That of the members, if they are rows.
        sorts: Its ORDER BY, unless a Top among the steps says it.
        ordered: It has several rows, in an order.
        grouped: Where a Group step made the members, the expression that shows their keys.
        reduce: In place of the columns, the end that computes its only value.
        distinct: Members differ in their columns, so they are the query's distinct rows.
        counted: The query has one row for each member.
        star: It asks for every column of the members.
    """

    steps: Plan
    columns: tuple[Expression, ...] = ()
    table: MappedTable | None = None
    sorts: tuple[Sort, ...] = ()
    ordered: bool = False
    grouped: Expression | None = None
    reduce: Reduce | None = None
    distinct: bool = False
    counted: bool = False
    star: bool = False


@dataclass(frozen=True)
class Scope:
    """One SELECT, during one attempt to convert it.

    Attributes:
        graph: Supplies its schema and its stored values.
        select: The query's parts.
        joins: Its tables.
        choices: Those of the attempt.
        subquery: Converts a query that this one holds.
        nested: Another query reads its rows, so that their order and empty cells do not count.
    """

    graph: Graph
    select: Select
    joins: JoinTree
    choices: Choices
    subquery: Callable[[exp.Expr], Selection]
    nested: bool = False

    def value(self, node: exp.Expr) -> Vertex:
        """Return the vertex of a column, or raise `NotConvertible` for any other expression."""
        if (column := field_of(node)) is None:
            raise unsupported(node)
        return self.joins.values[column]

    def values_in(self, *nodes: exp.Expr) -> list[Vertex]:
        """Return the vertices of the columns that some expressions use."""
        return [self.joins.values[column] for column in fields_in(*nodes)]

    def shown(self, value: Vertex) -> Vertex:
        """Return the row that a value names, or else the value."""
        row = self.joins.named_row(value)
        return row if row and not self.choices.rather(LITERAL) else value

    def determined(self, *known: Vertex) -> set[Vertex]:
        """Return the vertices that are settled once some are, given the query's constants."""
        fixed = [
            self.joins.values[column]
            for (test, negated), *others in self.select.where
            if isinstance(test, exp.EQ) and not (negated or others)
            if isinstance(test.right, exp.Literal) and (column := field_of(test.left))
        ]
        exact, named = (self.joins.determined([*known, *fixed], way) for way in (False, True))
        return exact if exact == named or self.choices.rather(LITERAL) else named

    def identify_rows(self, *known: Vertex) -> bool:
        """Return whether the join has at most one row for each combination of some vertices."""
        return self.determined(*known).issuperset(self.joins.rows)


def unsupported(node: exp.Expr) -> NotConvertible:
    """Return the error for an expression that no plan has."""
    name = node.name if isinstance(node, exp.Anonymous) else node.key
    name = node.sql_name() if isinstance(node, exp.Func) and name == node.key else name
    return NotConvertible(f"it uses {name.upper()} where no plan can")
