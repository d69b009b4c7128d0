"""Read a cell in SQL as the import read it: as a literal, as text, or as a value."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.graph.protocol import Graph
from hoptrail.graph.sources import FORM_KINDS
from hoptrail.graph.terms import Comparison, Literal, Quantity, ValueKind
from hoptrail.plans.queries.sql.writing.dialects import DIALECTS, Dialect
from hoptrail.plans.queries.sql.writing.select import NULL, Cell, Value
from hoptrail.plans.queries.translating import (
    DAY,
    NEVER,
    Condition,
    UntranslatableError,
    all_of,
    any_of,
    bounds,
    instant,
    is_value_of,
    numeral,
    on_grid,
)
from hoptrail.plans.tables.expressions import DateUnit

_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")
_NUMBERS = ("integer", "decimal")
_OPPOSITE = {"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "IN": "NOT IN"}


def comparison(left: str, test: str, right: str, nullable: bool = True) -> Condition:
    """Return a comparison, IN or LIKE. Unless it is `nullable`, neither side can be NULL."""
    if NULL in (left, right):
        return NEVER
    holds = f"{left} {test} {right}"
    opposite = f"{left} {_OPPOSITE.get(test, f'NOT {test}')} {right}"
    return Condition(holds, f"({holds}) IS NOT TRUE" if nullable else opposite)


def not_null(value: str) -> Condition:
    """Return the test that something is not NULL."""
    return NEVER if value == NULL else Condition(f"{value} IS NOT NULL", f"{value} IS NULL")


def one_of(value: str, constants: Sequence[str], nullable: bool) -> Condition:
    """Return the test that something equals any of some constants."""
    if len(constants) == 1:
        return comparison(value, "=", constants[0], nullable)
    return comparison(value, "IN", f"({', '.join(constants)})", nullable) if constants else NEVER


class Cells:
    """Writes SQL on cells. Any method may raise `UntranslatableError`.

    Attributes:
        joins_lookalikes: It has joined by a column with texts that its collation takes for equal.
    """

    def __init__(self, graph: Graph, dialect: Dialect) -> None:
        self._graph, self._dialect = graph, dialect
        self.joins_lookalikes = False
        self._is_sqlite = dialect is DIALECTS["sqlite"]

    def identity(self, cell: Cell) -> str:
        """Return what is equal for two cells of a column exactly if they are one literal."""
        if cell.column.storage == "opaque":
            raise UntranslatableError(f"{cell.name} is of a type that is not compared")
        text = self._dialect.as_text(cell.sql) if cell.column.storage == "cast" else cell.sql
        return self._dialect.exact(text) if cell.column.ambiguous else text

    def shown(self, cell: Cell) -> str:
        """Return the cell as a result shows it."""
        return self.text(cell) if cell.column.storage == "cast" else cell.sql

    def text(self, cell: Cell) -> str:
        """Return the text of the cell's literal."""
        dialect, storage, form = self._dialect, cell.column.storage, cell.column.form
        if storage == "text":
            return cell.sql
        if storage in ("cast", "integer"):
            return dialect.as_text(cell.sql)
        if storage == "boolean":
            return f"CASE WHEN {cell.sql} THEN 'true' WHEN NOT {cell.sql} THEN 'false' END"
        if storage == "date" and form == "day" and self._is_sqlite:
            return cell.sql
        if form and not cell.column.others:
            if storage == "decimal" and form in ("integer", "year"):
                return dialect.as_text(f"CAST({cell.sql} AS {dialect.integer_type})")
            if storage == "date" and form in ("day", "instant"):
                return dialect.date_text(cell.sql, form)
            if storage == "time":
                return f"SUBSTR({dialect.as_text(cell.sql)}, 1, 8)"
        raise UntranslatableError(f"the engine spells {cell.name} in its own way")

    def value(self, cell: Cell, kind: ValueKind) -> Value:
        """Return what the cell was parsed as, or NULL where that is not of some kind."""
        dialect, storage, form = self._dialect, cell.column.storage, cell.column.form
        if cell.kind is None:
            return Value(NULL, kind)
        if form is None or FORM_KINDS[form] != cell.kind or storage == "opaque":
            raise UntranslatableError(f"the values of {cell.name} have no one plain form")
        if kind != cell.kind:
            return Value(NULL, kind)
        is_text = storage in ("text", "cast")
        sql = self.text(cell) if is_text else cell.sql
        if others := [dialect.string(text) for text in cell.column.others]:
            if not (is_text or (self._is_sqlite and storage not in _NUMBERS)):
                raise UntranslatableError(f"{cell.name} has cells that are no values")
            listed = f"CASE WHEN {sql} NOT IN ({', '.join(others)}) THEN {sql} END"
            sql = listed if others[1:] else f"NULLIF({sql}, {others[0]})"
        if form == "time":
            return Value(dialect.time(sql, is_text), kind, form)
        if form not in (*_NUMBERS, "year"):
            return Value(dialect.date(sql, form, is_text), kind, form)
        if storage == "float32":
            sql = f"CAST({dialect.as_text(sql)} AS {dialect.real_type})"
        elif is_text:
            sql = (
                f"CAST({sql} AS {dialect.real_type if form == 'decimal' else dialect.integer_type})"
            )
        return Value(sql, kind, form)

    def is_any(self, cell: Cell, literals: Sequence[Literal]) -> Condition:
        """Return the test that the cell is one of some literals."""
        graph = self._graph
        is_plain = cell.column.storage == "text" and not cell.column.collated
        texts = [
            literal.text
            for literal in literals
            if is_value_of(graph, literal, cell.relation)
            # It would be another column's literal too, if it were a cell of this one.
            or (is_plain and not literal.language and not any(map(str.isdigit, literal.text)))
        ]
        return self.is_spelled(cell, list(dict.fromkeys(texts)))

    def is_spelled(self, cell: Cell, texts: Sequence[str]) -> Condition:
        """Return the test that the import spelled the cell as one of some of its column's texts."""
        storage, form = cell.column.storage, cell.column.form
        if not texts:
            return NEVER
        if storage in ("date", "time", "float32") and not (self._is_sqlite and form == "day"):
            return any_of(self._has_value(cell, text) for text in texts)
        constants = [self._constant(cell, text) for text in texts]
        return one_of(self.identity(cell), constants, cell.nullable)

    def _constant(self, cell: Cell, text: str) -> str:
        storage = cell.column.storage
        if storage == "boolean":
            return "TRUE" if text == "true" else "FALSE"
        if storage in (*_NUMBERS, "mixed") and _NUMERAL.fullmatch(text):
            return text
        if storage in _NUMBERS:
            raise UntranslatableError(f"{text} is no number")
        return self._dialect.string(text)

    def _has_value(self, cell: Cell, text: str) -> Condition:
        """Return the test for a cell that the import respelled, which goes by its value."""
        if self._is_sqlite and ":" not in text:
            return comparison(cell.sql, "=", self._dialect.string(text), cell.nullable)
        point, form = self._graph.value(Literal(text)), cell.column.form
        if not point or (self._is_sqlite and form in ("precise", "zoned")):
            raise UntranslatableError(f"{text} may be spelled otherwise in the database")
        equal = self.passes(self.value(cell._replace(kind=point.kind), point.kind), "=", point)
        if self._is_sqlite and text.endswith(" 00:00:00"):  # which the day alone is not
            return all_of([equal, comparison(f"LENGTH({cell.sql})", ">", "10")])
        return equal

    def alike(self, first: Cell, second: Cell) -> tuple[str, str] | None:
        """Return two sides that are equal where two cells are one literal, or None if none are."""
        one, other = first.column, second.column
        self.joins_lookalikes |= one.ambiguous or other.ambiguous
        if one is other:
            return self.identity(first), self.identity(second)
        if first.kind != second.kind or (one.form == "year") != (other.form == "year"):
            if any(c.kind and c.column.form and not c.column.others for c in (first, second)):
                return None
            raise UntranslatableError("two columns were read in different ways")
        if first.kind and not (one.form and other.form):
            raise UntranslatableError("two columns have values of no one plain form")
        return self.equatable(first, second, exact=one.collated or other.collated)

    def equatable(self, first: Cell, second: Cell, exact: bool) -> tuple[str, str]:
        """Return two sides that are equal where two cells are spelled alike.

        Args:
            first: A cell.
            second: Another.
            exact: Overrule the columns' collations.
        """
        storages = {first.column.storage, second.column.storage}
        is_alike = len(storages) == 1 and first.column.form == second.column.form
        if storages <= {*_NUMBERS, "mixed"} or (is_alike and not storages & {"text", "cast"}):
            return first.sql, second.sql
        left, right = self.text(first), self.text(second)
        return (self._dialect.exact(left), self._dialect.exact(right)) if exact else (left, right)

    def passes(self, value: Value, test: Comparison, quantity: Quantity) -> Condition:
        """Return the test that a value of a quantity's kind compares so with it."""
        if value.sql == NULL:
            return NEVER
        if quantity.digits and quantity.high == quantity.low and not value.computed:
            if not _NUMERAL.fullmatch(quantity.digits):
                raise UntranslatableError(f"{quantity.digits} is no plain number")
            return comparison(value.sql, test, quantity.digits)
        return all_of(self._passes_point(value, *bound) for bound in bounds(test, quantity))

    def _passes_point(self, value: Value, test: Comparison, point: float) -> Condition:
        dialect, form = self._dialect, value.form
        if value.kind == "number" or form is None:
            constant = numeral(point)
            if value.computed and point != round(point, 6):
                constant = dialect.rounded(constant)
            return comparison(self.comparable(value), test, constant)
        unit = DAY if form == "day" else 1 if form in ("instant", "time") else dialect.tick
        if form == "year":
            date = instant(point)
            point, unit = date.year + (date != date.min.replace(year=date.year)) / 2, 1
        if not (found := on_grid(test, point, unit)):
            return NEVER
        test, point = found
        if form == "year":
            return comparison(value.sql, test, numeral(point))
        if form != "time":
            return comparison(value.sql, test, dialect.date_constant(instant(point), form))
        if not 0 <= point < DAY:
            return not_null(value.sql) if ("<" in test) == (point > 0) and test != "=" else NEVER
        return comparison(value.sql, test, f"'{instant(point).time().isoformat()}'")

    def comparable(self, value: Value) -> str:
        """Return a value in the form in which equal ones tie."""
        return self._dialect.rounded(value.sql) if value.computed else value.sql

    def compared(self, left: Value, test: str, right: Value) -> Condition:
        """Return the test that two values of one kind compare."""
        if NULL in (left.sql, right.sql):
            return NEVER
        if left.kind != "number" and left.form != right.form:
            return comparison(self.seconds(left), test, self.seconds(right))
        if left.computed or right.computed:
            left, right = (v._replace(computed=v.form != "integer") for v in (left, right))
        return comparison(self.comparable(left), test, self.comparable(right))

    def seconds(self, value: Value) -> str:
        """Return a date or a time as its seconds."""
        if value.form in ("year", "time"):
            raise UntranslatableError(f"a {value.form} is not counted in seconds")
        return value.sql if value.form is None else self._dialect.seconds(value.sql, value.form)

    def date_part(self, date: Value, unit: DateUnit) -> Value:
        """Return a part of a date."""
        dialect = self._dialect
        if date.sql == NULL or (date.form == "year" and unit == "year"):
            return Value(date.sql, form="integer")
        if date.form == "year":
            raise UntranslatableError("a year has no month")
        if unit != "year and month":
            return Value(dialect.part(date.sql, unit), form="integer")
        number = f"({dialect.part(date.sql, 'year')} * 100 + {dialect.part(date.sql, 'month')})"
        return Value(number, form="integer", shown=dialect.year_and_month(date.sql))
