"""Convert an SQL query to the plans that mean it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from hoptrail.graph.protocol import Graph
from hoptrail.graph.table_mapping import TableMapping
from hoptrail.graph.terms import Hop
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sql.parsing import bare, parse_select
from hoptrail.plans.queries.sql.reading import compounds, selects, sets
from hoptrail.plans.queries.sql.reading.analysis.joins import JoinTree
from hoptrail.plans.queries.sql.reading.analysis.rewriting import rewritten
from hoptrail.plans.queries.sql.reading.analysis.syntax import Select, read_select
from hoptrail.plans.queries.sql.reading.choices import Choices, alternatives
from hoptrail.plans.queries.sql.reading.scope import (
    GUARDED,
    Scope,
    Selection,
    unsupported,
)
from hoptrail.plans.steps import Column, Everything, Plan, Stop
from hoptrail.plans.tables.columns import ColumnOrder
from hoptrail.plans.tables.expressions import Ends, is_constant, is_of_group


def plans_from_sql(graph: Graph, text: str, dialect: str = "sqlite") -> Iterator[Plan]:
    """Yield the plans that mean a query, in the best form first.

    They differ where the data decides: a name may stand for its row only if no other row has it,
    and a plan needs no guard against empty cells that it never meets. So a caller keeps those whose
    rows equal the query's.

    Args:
        graph: It was imported from the tables that the query reads.
        text: One SELECT, or a UNION, INTERSECT or EXCEPT of several.
        dialect: As sqlglot names it.

    Raises:
        RefusedQuery: It is another statement, or would write.
        NotConvertible: No plan means it. The message says why.
    """
    tree = parse_select(text, dialect)
    if graph.schema.mapping is None:
        raise NotConvertible("the graph was not imported from tables")
    reader = _Reader(graph, graph.schema.mapping, quoted_text=dialect == "sqlite")
    try:
        yield from alternatives(partial(reader.plan, rewritten(graph.schema.mapping, tree)))
    except RecursionError:
        raise NotConvertible("it is nested too deeply") from None


class _Reader:
    """Converts one query. Each SELECT in it is taken apart once, for all attempts."""

    def __init__(self, graph: Graph, mapping: TableMapping, quoted_text: bool) -> None:
        self._graph, self._mapping, self._quoted_text = graph, mapping, quoted_text
        self._order = ColumnOrder(graph.schema)
        self._selects: dict[int, tuple[Select, JoinTree]] = {}
        self._subqueries: dict[int, Selection] = {}  # those of the current attempt

    def plan(self, tree: exp.Query, choices: Choices) -> Plan:
        self._subqueries.clear()
        found = self._selection(choices, tree, nested=False)
        steps, columns = (*found.steps, *found.sorts), found.columns
        if found.reduce:
            return (*steps, found.reduce)
        everything = self._everything(found) if found.star else None
        if everything and not choices.rather("each column by itself"):
            return (*steps, everything, Stop())
        match columns:
            case (Ends(()),) if found.grouped in (None, Ends()):
                return (*steps, Stop())
            case (Ends(path),) if not (found.ordered or choices.rather(GUARDED)):
                return (*sets.followed(self._graph.schema, steps, path), Stop())
        others = tuple(column for column in columns if column != found.grouped)
        if found.grouped and all(map(is_of_group, others)) and not all(map(is_constant, others)):
            if others == columns:
                raise NotConvertible("it shows aggregates of groups without the groups' keys")
            columns = others
        return self._order.arranged((*steps, *map(Column, columns), Stop()))

    def _subquery(self, choices: Choices, tree: exp.Expr) -> Selection:
        if id(tree) not in self._subqueries:
            self._subqueries[id(tree)] = self._selection(choices, tree, nested=True)
        return self._subqueries[id(tree)]

    def _selection(self, choices: Choices, tree: exp.Expr, nested: bool) -> Selection:
        schema, tree, inner = self._graph.schema, bare(tree), partial(self._subquery, choices)
        if isinstance(tree, exp.SetOperation):
            return compounds.set_operation(
                schema, choices, tree, inner(tree.left), inner(tree.right)
            )
        if not isinstance(tree, exp.Select):
            raise unsupported(tree)
        if (source := tree.args.get("from_")) and isinstance(source.this, exp.Subquery):
            return compounds.from_subquery(schema, tree, inner(source.this))
        if id(tree) not in self._selects:
            select = read_select(self._mapping, tree, self._quoted_text)
            self._selects[id(tree)] = select, JoinTree(schema, self._mapping, select)
        return selects.read(Scope(self._graph, *self._selects[id(tree)], choices, inner, nested))

    @staticmethod
    def _everything(found: Selection) -> Everything | None:
        """Return the step that shows a table's name and its other columns, if that is all of it."""
        paths = [column.path for column in found.columns if isinstance(column, Ends)]
        hops: list[Hop] = [path[0] for path in paths if len(path) == 1]
        return Everything(tuple(hops)) if () in paths and len(hops) == len(paths) - 1 else None
