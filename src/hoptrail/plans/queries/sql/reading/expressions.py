"""Convert what a query shows, sorts by or compares, as it is seen from the members of a set."""

from __future__ import annotations

from dataclasses import dataclass

from sqlglot import exp

from hoptrail.graph.sources import SourceDatabase
from hoptrail.graph.terms import AMOUNTS, Quantity, ValueKind
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sql.parsing import bare
from hoptrail.plans.queries.sql.reading.analysis.syntax import field_of
from hoptrail.plans.queries.sql.reading.analysis.unification import Vertex
from hoptrail.plans.queries.sql.reading.constants import constant_text, quantity
from hoptrail.plans.queries.sql.reading.scope import TEXTUAL, Scope, Selection, unsupported
from hoptrail.plans.steps import Reduce
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    DateUnit,
    Ends,
    Expression,
    Extent,
    Function,
    Operator,
    PlanValue,
    kind_of,
)

_OPERATORS: dict[type, Operator] = {
    exp.Add: "sum",
    exp.Sub: "difference",
    exp.Mul: "product",
    exp.Div: "ratio",
}
_FUNCTIONS: dict[type, Function] = {
    exp.Count: "occurrences",
    exp.Sum: "sum",
    exp.Avg: "average",
    exp.Min: "minimum",
    exp.Max: "maximum",
}
_UNITS: dict[str, DateUnit] = {
    **dict.fromkeys(("%Y", "year"), "year"),
    **dict.fromkeys(("%m", "month"), "month"),
    "%Y-%m": "year and month",
}
_REPEATS = "its joins repeat rows that it then counts or adds up"


def plain(node: exp.Expr) -> exp.Expr:
    """Return an expression without brackets, and without what only makes a number a fraction."""
    node = bare(node) if not isinstance(node, exp.Subquery) else node
    if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.REAL_TYPES):
        return plain(node.this)
    if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.INTEGER_TYPES):
        return node.this if date_part(node.this) else node
    if isinstance(node, exp.Mul):
        for factor, other in ((node.left, node.right), (node.right, node.left)):
            if constant_text(factor) == "1.0":
                return plain(other)
    return node


def date_part(node: exp.Expr) -> tuple[exp.Expr, DateUnit] | None:
    """Return the column whose year or month an expression is, and which of them."""
    match node:
        case exp.Year() | exp.Month():
            date, unit = node.this, node.key
        case exp.Extract():
            date, unit = node.expression, node.name.lower()
        case exp.TimeToStr():
            date, unit = node.this, node.text("format")
        case _:
            return None
    while isinstance(date, exp.TsOrDsToDate | exp.TsOrDsToTimestamp):
        date = date.this
    return (date, _UNITS[unit]) if unit in _UNITS and field_of(date) else None


@dataclass(frozen=True)
class Viewpoint:
    """Where expressions begin.

    Attributes:
        scope: The query.
        members: What the current set holds.
        over: What an aggregate is taken over; None where the query may have none.
        items: With `over`, the vertex at which an aggregate's paths begin.
        unit: The members are dates, each of which stands for this part of itself.
    """

    scope: Scope
    members: Vertex
    over: Extent | None = None
    items: Vertex | None = None
    unit: DateUnit | None = None

    def kind(self, value: Vertex) -> ValueKind | None:
        """Return the kind of a column's values."""
        joins = self.scope.joins
        hop = joins.route(joins.rows[0], value)[-1].hop
        return self.scope.graph.schema.relations[hop.relation].kind

    def shown(self, node: exp.Expr) -> Expression:
        """Return an output."""
        if field_of(node := plain(node)):
            target = self.scope.shown(self.scope.value(node))
            return Ends(self.scope.joins.path(self.members, target))
        return self.compared(node)

    def sorted_by(self, node: exp.Expr) -> Expression:
        """Return a key of an order. SQL sorts a column of text as text, whatever it spells."""
        key = self.compared(node)
        if isinstance(key, Ends) and key.kind and self._may_hold_text(node):
            return Ends(key.path) if self.scope.choices.rather(TEXTUAL) else key
        return key

    def _may_hold_text(self, node: exp.Expr) -> bool:
        source, column = self.scope.graph.schema.source, field_of(node)
        if not (column and isinstance(source, SourceDatabase)):
            return column is not None
        table = source.tables.get(self.scope.select.sources[column.source].table.name)
        stored = table.columns.get(column.heading) if table else None
        return stored is None or stored.storage not in ("integer", "decimal", "float32")

    def compared(self, node: exp.Expr) -> Expression:
        """Return an expression whose values are compared or computed with."""
        node, scope = plain(node), self.scope
        if isinstance(node, exp.Query):
            return scalar(scope, scope.subquery(node))
        if field_of(node):
            kind = self.kind(value := scope.value(node))
            return Ends(scope.joins.path(self.members, value if kind else scope.shown(value)), kind)
        if (text := constant_text(node)) and (number := quantity(scope.graph, text, "number")):
            return number
        if (part := date_part(node)) and self.kind(value := scope.value(part[0])) == "date":
            return DatePart(scope.joins.path(self.members, value), part[1])
        if type(node) in _OPERATORS:
            return self._arithmetic(node)
        if type(node) in _FUNCTIONS and self.over and self.items and not node.expressions:
            return self._aggregate(node, self.over, self.items)
        raise unsupported(node)

    def _arithmetic(self, node: exp.Expr) -> Arithmetic:
        left, right = self.compared(node.this), self.compared(node.expression)
        kinds = {kind_of(self.scope.graph.schema, side) for side in (left, right)}
        if not (kinds <= {*AMOUNTS} or (kinds == {"date"} and isinstance(node, exp.Sub))):
            raise NotConvertible("it computes with a column that holds no numbers")
        whole = Arithmetic(_OPERATORS[type(node)], left, right)
        if whole.operator == "ratio" and (part := _hundredth(left)):
            return Arithmetic("percentage", part, right)
        if isinstance(part := _hundredth(whole), Arithmetic) and part.operator == "ratio":
            return Arithmetic("percentage", part.left, part.right)
        return whole

    def _aggregate(self, node: exp.Expr, over: Extent, items: Vertex) -> Aggregate:
        scope, function, argument = self.scope, _FUNCTIONS[type(node)], node.this
        inner = Viewpoint(scope, items)
        if isinstance(argument, exp.Distinct):
            if argument.expressions[1:] or function in ("sum", "average"):
                raise NotConvertible("it adds up distinct values, or counts distinct pairs")
            argument = argument.expressions[0]
            function = "count" if function == "occurrences" else function
        if function == "occurrences" and isinstance(argument, exp.Star | exp.Literal | None):
            if scope.joins.required != scope.joins.rows:
                raise NotConvertible("it counts the rows of a LEFT JOIN")
            return self._row_count(over, items)
        values = scope.values_in(argument)
        if not field_of(argument := plain(argument)):
            if over == "member" or any(scope.joins.branch(items, value) for value in values):
                raise NotConvertible("it aggregates what it computes from another table's rows")
            if function in ("sum", "average", "occurrences") and not self._is_row(items):
                raise NotConvertible(_REPEATS)
            return Aggregate(function, inner.compared(argument), over)
        route = scope.joins.route(items, values[0])
        if function == "count":
            return Aggregate(
                function, Ends(scope.joins.path(items, self._key(items, *values))), over
            )
        if function in ("minimum", "maximum"):
            return Aggregate(function, inner.sorted_by(argument), over)
        if not self._is_row(items, *(edge.end for edge in route[-2:])):
            raise NotConvertible(_REPEATS)
        if function == "occurrences":
            if not any(edge.has_gaps for edge in route):
                return self._row_count(over, items)
            return Aggregate(function, Ends(scope.joins.path(items, values[0])), over)
        if self.kind(values[0]) not in AMOUNTS:
            raise NotConvertible("it adds up a column that holds no numbers")
        return Aggregate(function, inner.compared(argument), over)

    def _key(self, items: Vertex, value: Vertex) -> Vertex:
        """Return the first vertex on the way to a value that differs exactly where that does."""
        scope, joins = self.scope, self.scope.joins
        settled = joins.determined([value], by_name=False)
        for vertex in (items, *(edge.end for edge in joins.route(items, value))):
            route = joins.route(vertex, value)
            if vertex in settled and all(edge.single and not edge.has_gaps for edge in route):
                return vertex
        return scope.shown(value)

    def _is_row(self, *known: Vertex) -> bool:
        """Return whether some vertices, within one group, settle a row of the join."""
        group = (self.members,) if self.over == "group" and not self.unit else ()
        return self.scope.identify_rows(*known, *group)

    def _row_count(self, over: Extent, items: Vertex) -> Aggregate:
        joins = self.scope.joins
        for row in sorted(joins.rows, key=lambda row: len(joins.route(items, row))):
            ends = Ends(joins.path(items, row))
            if self._is_row(row, *(items,) * (over == "member")):
                return Aggregate("count", ends, over)
            if self._is_row(items, *(edge.end for edge in joins.route(items, row)[-2:])):
                return Aggregate("occurrences", ends, over)
        raise NotConvertible(_REPEATS)


def scalar(scope: Scope, selection: Selection) -> PlanValue:
    """Return the value of a subquery. Where it selects a column, one row is taken to be meant."""
    if selection.reduce:
        return PlanValue((*selection.steps, selection.reduce))
    match selection.columns:
        case (Ends(path),) if path and scope.graph.schema.relations[path[-1].relation].kind:
            return PlanValue((*selection.steps, Reduce("maximum", path)))
    raise NotConvertible("it compares with a subquery that gives no single number or date")


def _hundredth(product: Expression) -> Expression | None:
    """Return the other factor of a product with 100."""
    if isinstance(product, Arithmetic) and product.operator == "product":
        for factor, other in ((product.left, product.right), (product.right, product.left)):
            if isinstance(factor, Quantity) and factor.low == 100:
                return other
    return None
