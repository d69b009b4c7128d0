"""Rewrite a query into the forms that the converter reads, with the same meaning."""

from __future__ import annotations

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.merge_subqueries import merge_subqueries
from sqlglot.optimizer.qualify import qualify

from hoptrail.graph.table_mapping import TableMapping
from hoptrail.plans.queries.sql.parsing import bare


def rewritten(mapping: TableMapping, tree: exp.Query) -> exp.Query:
    """Return a query with EXISTS and anti-joins as IN, and with plain inner queries merged into it.

    Args:
        mapping: The graph's tables.
        tree: It may be changed.
    """
    inner = (source.this for source in tree.find_all(exp.From, exp.Join))
    if tree.find(exp.With) or any(isinstance(source, exp.Subquery) for source in inner):
        tree = _merged(mapping, tree)
    for test in list(tree.find_all(exp.Exists)):
        _exists_as_in(test)
    for select in list(tree.find_all(exp.Select)):
        _anti_join_as_not_in(mapping, select)
    return tree


def _merged(mapping: TableMapping, tree: exp.Query) -> exp.Query:
    """Merge each WITH query or derived table that only joins, filters and renames."""
    columns: dict[str, object] = {
        table.name: dict.fromkeys(table.relations, "unknown")
        for table in mapping.tables
        if table.relations
    }
    try:
        qualified = qualify(
            tree.copy(),
            dialect="sqlite",  # in which no name's case counts
            schema=columns,
            validate_qualify_columns=False,
            quote_identifiers=False,
        )
        return merge_subqueries(qualified)
    except SqlglotError:
        return tree


def _exists_as_in(test: exp.Exists) -> None:
    """Replace an EXISTS that one equality ties to the query around it."""
    select = bare(test.this)
    if not isinstance(select, exp.Select) or select.find(exp.AggFunc, exp.Group, exp.Limit):
        return
    own = {table.alias_or_name.lower() for table in select.find_all(exp.Table)}
    outer = [c for c in select.find_all(exp.Column) if c.table and c.table.lower() not in own]
    conditions = _conditions(select)
    if len(outer) == 1 and isinstance(tie := outer[0].parent, exp.EQ) and tie in conditions:
        select.set("expressions", [tie.right if tie.left is outer[0] else tie.left])
        _set_conditions(select, [condition for condition in conditions if condition != tie])
        test.replace(outer[0].isin(query=select))


def _anti_join_as_not_in(mapping: TableMapping, select: exp.Select) -> None:
    """Replace each LEFT JOIN that only serves to keep the rows that it finds no match for."""
    keys = {table.name.lower(): [c.lower() for c in table.key] for table in mapping.tables}
    for join in list(select.args.get("joins") or ()):
        on, alias = join.args.get("on"), join.this.alias_or_name.lower()
        if join.side != "LEFT" or not isinstance(on, exp.EQ):
            continue
        uses = [c for c in select.find_all(exp.Column) if c.table.lower() == alias]
        matched, tested = ([c for c in uses if (c.parent is on) == side] for side in (True, False))
        if (
            len(matched) != 1
            or len(tested) != 1
            or any(isinstance(o, exp.Star) for o in select.selects)
        ):
            continue
        never_empty = (matched[0].name.lower(), *keys.get(join.this.name.lower(), ()))
        test = tested[0].is_(exp.null())
        if test in (conditions := _conditions(select)) and tested[0].name.lower() in never_empty:
            other = on.right if on.left is matched[0] else on.left
            among = other.isin(query=exp.select(matched[0].copy()).from_(join.this.copy()))
            _set_conditions(select, [exp.not_(among) if c == test else c for c in conditions])
            join.pop()


def _conditions(select: exp.Select) -> list[exp.Expr]:
    if not (where := select.args.get("where")):
        return []
    whole = where.this.unnest() if isinstance(where.this, exp.Paren) else where.this
    return list(whole.flatten()) if isinstance(whole, exp.And) else [whole]


def _set_conditions(select: exp.Select, conditions: list[exp.Expr]) -> None:
    whole = exp.Where(this=exp.and_(*conditions, copy=False)) if conditions else None
    select.set("where", whole)
