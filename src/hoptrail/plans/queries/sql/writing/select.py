"""A SELECT statement that is being built, and the terms of the graph that its rows stand for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from hoptrail.graph.sources import Form, SourceColumn, SourceTable
from hoptrail.graph.table_mapping import MappedLink, MappedTable
from hoptrail.graph.terms import Hop, ValueKind
from hoptrail.plans.queries.translating import ALWAYS, Condition
from hoptrail.plans.tables.expressions import DateUnit

NULL = "NULL"


class Table(NamedTuple):
    """A table, as the import mapped it and as its database holds it."""

    mapped: MappedTable
    source: SourceTable


class Cell(NamedTuple):
    """A cell of a column, in a query.

    Attributes:
        sql: What gives it.
        column: How it is held.
        table: Where its column is, with `name`.
        name: Its column's.
        relation: That whose literals the column's cells became, or "".
        kind: What those were parsed as, if any of them was.
        nullable: It may be NULL in the query's rows.
    """

    sql: str
    column: SourceColumn
    table: Table
    name: str
    relation: str = ""
    kind: ValueKind | None = None
    nullable: bool = True


@dataclass(frozen=True, eq=False)
class Ref:
    """The term that each row of a query stands for: a table's row, a cell, or else nothing.

    At the end of a foreign key with dangling cells it is both: the row if there is one, and
    otherwise the cell.

    Attributes:
        table: That of the row.
        alias: What the query calls that table.
        cell: The literal.
        link: The foreign key, where it is both.
        optional: A row of the query may have no such term, after an outer join.
        keys: Where the query is grouped by the term, its GROUP BY. Each column that is read of
            the row is added to it.
    """

    table: Table | None = None
    alias: str = ""
    cell: Cell | None = None
    link: MappedLink | None = None
    optional: bool = False
    keys: list[str] | None = None


NOTHING = Ref(optional=True)


class Value(NamedTuple):
    """What an expression gives.

    Attributes:
        sql: It compares and sorts as the value does.
        kind: None for text.
        form: For a date, that of its cells; or None where it is given as seconds. For a number,
            "integer" if it is sure to be one.
        computed: It is a number whose last bits may depend on the engine.
        shown: What a column shows in place of `sql`.
    """

    sql: str
    kind: ValueKind | None = "number"
    form: Form | None = None
    computed: bool = False
    shown: str = ""


@dataclass(eq=False)
class Select:
    """The clauses of a SELECT, without its columns.

    Attributes:
        sources: The FROM clause's first table, and then each join.
        group: The GROUP BY clause, if there is one.
        aggregates: How many aggregates have been written for it. A test with one goes in `having`.
        reached: Where each hop that has been joined leads, if that join may be used again.
    """

    sources: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
    group: list[str] | None = None
    having: list[str] = field(default_factory=list)
    aggregates: int = 0
    reached: dict[tuple[Ref, Hop], Ref] = field(default_factory=dict)

    def join(self, source: str, on: Sequence[str] = (), outer: bool = False) -> None:
        """Add a table. The conditions of a subquery's first go in its WHERE clause."""
        if not self.sources:
            self.sources.append(f"FROM {source}")
            self.where += on
        elif on:
            self.sources.append(f"{'LEFT ' * outer}JOIN {source} ON {' AND '.join(on)}")
        else:
            self.sources.append(f"CROSS JOIN {source}")

    def keep(self, condition: Condition, of_groups: bool = False) -> None:
        """Keep the rows, or the groups, that pass a test."""
        if condition != ALWAYS:
            (self.having if of_groups else self.where).append(condition.holds)

    def text(self, columns: str, *ending: str, between: str = " ") -> str:
        """Return the statement, given its columns and any clauses that follow HAVING."""
        clauses = [f"SELECT {columns}", *self.sources]
        for keyword, items, mark in (
            ("WHERE", self.where, " AND "),
            ("GROUP BY", self.group, ", "),
            ("HAVING", self.having, " AND "),
        ):
            if items:
                clauses.append(f"{keyword} {mark.join(dict.fromkeys(items))}")
        return between.join([*clauses, *ending])


@dataclass(eq=False)
class Members:
    """A plan's set, as the rows of a query.

    Attributes:
        select: It has a row, or a group, for each member.
        ref: The member of each row.
        size: There is at most "one" row; or each is a "distinct" member; or they are "repeated".
        again: Writes the same set anew, for a subquery.
        grouped: Where the members are groups, the members of each, in the same query.
        unit: Where those are groups of dates, their unit. `ref` is then a group's earliest date.
        dates: Those dates, before they are grouped.
        whole: Where the query adds up the whole set in one row, the members that it adds up.
    """

    select: Select
    ref: Ref
    size: Literal["one", "distinct", "repeated"] = "distinct"
    again: Callable[[], Members] = field(init=False, repr=False)
    grouped: Members | None = None
    unit: DateUnit | None = None
    dates: Value | None = None
    whole: Members | None = None

    def written_by(self, again: Callable[[], Members]) -> Members:
        """Set `again`, and return the members."""
        self.again = again
        return self

    def group_by_member(self, identity: Sequence[str]) -> None:
        """Give the query one row for each member, by grouping it."""
        self.select.group = list(identity)
        self.ref, self.size = replace(self.ref, keys=self.select.group), "distinct"
