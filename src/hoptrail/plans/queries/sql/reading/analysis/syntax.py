"""Take one SELECT apart, and find the table and the column that each of its names means."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from sqlglot import exp

from hoptrail.graph.table_mapping import MappedTable, TableMapping
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sql.parsing import bare, named_output, row_range

_MAX_CLAUSES = 64
_MAX_LISTED = 500
_MAX_TABLES = 16
_PARTS = {
    *("expressions", "from_", "joins", "where", "group", "having"),
    *("order", "limit", "offset", "distinct"),
}


class Source(NamedTuple):
    """A table in a FROM clause. It is `optional` on the right of a LEFT JOIN."""

    alias: str
    table: MappedTable
    optional: bool = False


class Field(NamedTuple):
    """A column of a source, which is given by its place in the FROM clause."""

    source: int
    heading: str


class Atom(NamedTuple):
    """A test that holds no AND, OR or NOT."""

    test: exp.Expr
    negated: bool = False


Clause = tuple[Atom, ...]  # it holds if any of them does


@dataclass
class Select:
    """The parts of a SELECT. `field_of` gives the meaning of each column in them.

    Attributes:
        equalities: The pairs of columns that join its sources.
        where: Its other conditions, all of which must hold.
        order: Each key, and whether it is descending.
        places: The first and the last row that its LIMIT keeps.
        star: Its only output was `*`.
        fields: Every column that it uses.
    """

    sources: list[Source]
    equalities: list[tuple[Field, Field]] = field(default_factory=list)
    outputs: list[exp.Expr] = field(default_factory=list)
    where: list[Clause] = field(default_factory=list)
    group: list[exp.Expr] = field(default_factory=list)
    having: list[Clause] = field(default_factory=list)
    order: list[tuple[exp.Expr, bool]] = field(default_factory=list)
    places: tuple[int, int] | None = None
    distinct: bool = False
    star: bool = False
    fields: list[Field] = field(default_factory=list)

    @property
    def aggregates(self) -> list[exp.Expr]:
        """The aggregates in its outputs, its HAVING and its order."""
        tests = [atom.test for clause in self.having for atom in clause]
        parts = own_parts(*self.outputs, *tests, *(key for key, _ in self.order))
        return [part for part in parts if isinstance(part, exp.AggFunc)]


def own_parts(*nodes: exp.Expr) -> Iterator[exp.Expr]:
    """Yield some expressions and all that they hold, outside subqueries."""
    for node in nodes:
        yield from node.dfs(prune=lambda part: isinstance(part, exp.Query))


def field_of(node: exp.Expr) -> Field | None:
    """Return the column that a part of a `Select` is, or None if it is something else."""
    return bare(node).meta.get("field")


def fields_in(*nodes: exp.Expr) -> list[Field]:
    """Return the columns that some parts of a `Select` use, outside subqueries."""
    return [part.meta["field"] for part in own_parts(*nodes) if isinstance(part, exp.Column)]


def read_select(mapping: TableMapping, tree: exp.Select, quoted_text: bool) -> Select:
    """Return the parts of a SELECT.

    Args:
        mapping: The graph's tables.
        tree: It is left as it is.
        quoted_text: A name in double quotes that no column has is a text, as in SQLite.

    Raises:
        NotConvertible: It has a clause that no plan has, or names what the graph lacks.
    """
    distinct = tree.args.get("distinct")
    if other := [name for name, part in tree.args.items() if part and name not in _PARTS]:
        raise NotConvertible(f"it has a {other[0].strip('_').upper()} clause")
    if distinct and distinct.args.get("on"):
        raise NotConvertible("it uses DISTINCT ON")
    select = Select(_sources(mapping, tree), places=row_range(tree), distinct=bool(distinct))
    names = _Names(select, tree, quoted_text)
    select.star = len(tree.selects) == 1 and tree.selects[0].is_star
    select.outputs = [column for output in tree.selects for column in names.outputs(bare(output))]
    for number, join in enumerate(tree.args.get("joins") or (), 1):
        _add_conditions(select, names.joining(join, number), select.sources[number].optional)
    if where := tree.args.get("where"):
        _add_conditions(select, clauses_of(names.resolved(where.this)), False)
    if group := tree.args.get("group"):
        if any(part for name, part in group.args.items() if name != "expressions"):
            raise NotConvertible("it uses ROLLUP, CUBE, GROUPING SETS or GROUP BY ALL")
        keys = (named_output(tree, key) if key.is_int else key for key in group.expressions)
        select.group = [names.resolved(key) for key in keys]
    if having := tree.args.get("having"):
        select.having = clauses_of(names.resolved(having.this))
    for key in order.expressions if (order := tree.args.get("order")) else ():
        descending = bool(key.args.get("desc"))
        select.order.append((names.resolved(named_output(tree, key.this)), descending))
    _check_optional_keys(select)
    return select


def clauses_of(node: exp.Expr, negated: bool = False) -> list[Clause]:
    """Return a condition in conjunctive normal form."""
    node = node.unnest() if isinstance(node, exp.Paren) else node
    if isinstance(node, exp.Not):
        return clauses_of(node.this, not negated)
    if isinstance(node, exp.In) and node.expressions:
        if len(node.expressions) > _MAX_LISTED:
            raise NotConvertible(f"its IN lists more than {_MAX_LISTED} values")
        atoms = [Atom(node.this.eq(item), negated) for item in node.expressions]
        return [(atom,) for atom in atoms] if negated else [tuple(atoms)]
    if isinstance(node, exp.Between) and node.find(exp.Query) and not node.args.get("symmetric"):
        low, high = node.args["low"], node.args["high"]
        return clauses_of(exp.and_(node.this >= low, node.this <= high), negated)
    if not isinstance(node, exp.And | exp.Or):
        return [(Atom(node, negated != bool(node.args.get("negate"))),)]
    clauses, *others = (clauses_of(part, negated) for part in node.flatten(unnest=False))
    for other in others:
        if isinstance(node, exp.And) != negated:
            clauses += other
        else:
            clauses = [left + right for left, right in product(clauses, other)]
        if len(clauses) > _MAX_CLAUSES:
            raise NotConvertible(f"it comes to more than {_MAX_CLAUSES} conditions")
    return clauses


def _add_conditions(select: Select, clauses: list[Clause], optional: bool) -> None:
    for clause in clauses:
        (test, negated), *others = clause
        if isinstance(test, exp.EQ) and not (negated or others):
            left, right = field_of(test.left), field_of(test.right)
            if left and right and left.source != right.source:
                select.equalities.append((left, right))
                continue
        if optional:
            raise NotConvertible("its LEFT JOIN has a condition beside its keys")
        select.where.append(clause)


def _check_optional_keys(select: Select) -> None:
    """Refuse a use of a LEFT JOIN's right key, which is not the left one where it is empty."""
    keys = {max(pair) for pair in select.equalities if select.sources[max(pair).source].optional}
    tests = [atom.test for clause in (*select.where, *select.having) for atom in clause]
    for part in own_parts(*select.outputs, *select.group, *tests, *(k for k, _ in select.order)):
        if part.meta.get("field") in keys and not isinstance(part.parent, exp.Count):
            raise NotConvertible("it uses the key on the right of a LEFT JOIN")


def _sources(mapping: TableMapping, tree: exp.Select) -> list[Source]:
    if not (first := tree.args.get("from_")):
        raise NotConvertible("it reads no table")
    sources, tables = [], {table.name: table for table in mapping.tables}
    for part in (first, *(tree.args.get("joins") or ())):
        side, kind, method = (part.text(name).upper() for name in ("side", "kind", "method"))
        if method or side not in ("", "LEFT") or kind not in ("", "INNER", "OUTER", "CROSS"):
            raise NotConvertible(f"it has a {method or side or kind} JOIN")
        if not isinstance(table := part.this, exp.Table) or not table.name:
            raise NotConvertible("it reads from a subquery or a function")
        if (name := _spelled(table.name, tables)) is None:
            raise NotConvertible(f"the graph has no table {table.name!r}")
        if not tables[name].rows:
            raise NotConvertible(f"the table {name!r} has no rows")
        sources.append(Source(table.alias_or_name.lower(), tables[name], side == "LEFT"))
    if len(sources) > _MAX_TABLES:
        raise NotConvertible(f"it joins more than {_MAX_TABLES} tables")
    return sources


def _spelled(name: str, known: Iterable[str]) -> str | None:
    alike = [other for other in known if other.lower() == name.lower()]
    return name if name in alike else next(iter(alike), None)


class _Names:
    """Marks each column of a SELECT with its `Field`."""

    def __init__(self, select: Select, tree: exp.Select, quoted_text: bool) -> None:
        self._select, self._tree, self._quoted_text = select, tree, quoted_text

    def outputs(self, node: exp.Expr) -> list[exp.Expr]:
        """Return an output, or all the columns that its star stands for."""
        if not (isinstance(node, exp.Star | exp.Column) and node.is_star):
            return [self.resolved(node)]
        return [
            self._column(Field(number, heading))
            for number, source in enumerate(self._select.sources)
            if node.text("table").lower() in ("", source.alias)
            for heading in source.table.relations
        ]

    def joining(self, join: exp.Join, number: int) -> list[Clause]:
        """Return the conditions of a join's ON or USING."""
        on = join.args.get("on")
        clauses = clauses_of(self.resolved(on)) if on and on != exp.true() else []
        for name in join.args.get("using") or ():
            found = self._fields("", name.name)
            own = [column for column in found if column.source == number]
            if not own or found[0].source >= number:
                raise NotConvertible(f"the graph has no column {name.name!r}")
            clauses.append((Atom(self._column(found[0]).eq(self._column(own[0]))),))
        return clauses

    def resolved(self, node: exp.Expr, aliases: bool = True) -> exp.Expr:
        """Return a copy of an expression, with its columns marked and its aliases replaced."""
        holder = exp.Paren(this=node.copy())
        for column in [part for part in own_parts(holder) if isinstance(part, exp.Column)]:
            if found := self._fields(column.table.lower(), column.name):
                column.replace(self._column(found[0]))
            elif aliases and (output := named_output(self._tree, column)) is not column:
                column.replace(self.resolved(output, aliases=False))
            elif self._quoted_text and not column.table and column.this.args.get("quoted"):
                column.replace(exp.Literal.string(column.name))
            else:
                raise NotConvertible(f"no table of its SELECT has the column {column.name!r}")
        return holder.this.unnest() if isinstance(holder.this, exp.Paren) else holder.this

    def _fields(self, alias: str, name: str) -> list[Field]:
        return [
            Field(number, heading)
            for number, source in enumerate(self._select.sources)
            if alias in ("", source.alias) and (heading := _spelled(name, source.table.relations))
        ]

    def _column(self, found: Field) -> exp.Column:
        column = exp.column(found.heading, str(found.source))
        column.meta["field"] = found
        self._select.fields.append(found)
        return column
