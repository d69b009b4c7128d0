"""Parse SQL, and refuse all but a single query that only reads."""

from __future__ import annotations

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from hoptrail.plans.queries.sparql.errors import NotConvertible, RefusedQuery

MAX_CHARACTERS = 100_000

_REMEDY = "Give one SELECT statement, which only reads."
_QUERY_STARTS = ("SELECT", "WITH", "(")


def parse_select(text: str, dialect: str) -> exp.Query:
    """Return the syntax tree of a query.

    Args:
        text: One SELECT, or several joined by UNION, INTERSECT or EXCEPT.
        dialect: As sqlglot names it.

    Raises:
        RefusedQuery: It is another statement, or several, or it writes or locks.
        NotConvertible: It is too long, or cannot be parsed.
    """
    if len(text) > MAX_CHARACTERS:
        raise NotConvertible(f"it has more than {MAX_CHARACTERS:,} characters")
    grammar = sqlglot.Dialect.get_or_raise(dialect)
    try:
        tokens = grammar.tokenize(text)
        if not tokens or tokens[0].text.upper() not in _QUERY_STARTS:
            raise RefusedQuery(f"the SQL is not a SELECT.\n{_REMEDY}")
        parsed = grammar.parser().parse(tokens, text)
    except ParseError as error:
        place = error.errors[0].get("highlight") if error.errors else None
        raise NotConvertible("it cannot be parsed" + (f" at {place!r}" if place else "")) from None
    except (SqlglotError, RecursionError):
        raise NotConvertible("it cannot be parsed") from None
    statements = [tree for tree in parsed if tree and not isinstance(tree, exp.Semicolon)]
    if len(statements) != 1:
        raise RefusedQuery(f"the SQL has {len(statements)} statements.\n{_REMEDY}")
    (tree,) = statements
    if not isinstance(tree, exp.Query) or tree.find(exp.DML, exp.DDL, exp.Into, exp.Lock):
        raise RefusedQuery(f"the SQL would change or lock the database.\n{_REMEDY}")
    return tree


def bare(node: exp.Expr) -> exp.Expr:
    """Return an expression or a query without its alias and the brackets around it."""
    while isinstance(node, exp.Paren | exp.Alias | exp.Subquery):
        node = node.this
    return node


def named_output(query: exp.Query, key: exp.Expr) -> exp.Expr:
    """Return the output that a key gives by its number or its alias, or else the key itself."""
    outputs = query.selects
    if isinstance(key, exp.Literal) and key.is_int and 1 <= int(key.name) <= len(outputs):
        return bare(outputs[int(key.name) - 1])
    if isinstance(key, exp.Column) and not key.table:
        return next((bare(o) for o in outputs if o.alias.lower() == key.name.lower()), key)
    return key


def row_range(query: exp.Expr) -> tuple[int, int] | None:
    """Return the first and last row that a query keeps, counted from 1, or None with no LIMIT.

    Raises:
        NotConvertible: They are not given as whole numbers.
    """
    limit, offset = query.args.get("limit"), query.args.get("offset")
    if not (limit or offset):
        return None
    count = limit and (limit.args.get("count") or limit.expression)
    numbers = [count, offset.expression if offset else exp.Literal.number(0)]
    size, skipped = (
        int(n.name) if isinstance(n, exp.Literal) and n.is_int else -1 for n in numbers
    )
    if size < 1 or skipped < 0:
        raise NotConvertible("its LIMIT is not a positive whole number")
    return skipped + 1, skipped + size
