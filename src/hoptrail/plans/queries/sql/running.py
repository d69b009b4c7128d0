"""Run a gold query on the database that a graph was imported from."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from sqlglot import exp

from hoptrail.description.read_options import ReadOptions
from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.ingest.files.messages import Origin, ReadLog
from hoptrail.ingest.sources.databases.detection import SIGNATURE_BYTES, database_engine
from hoptrail.ingest.sources.databases.urls import DatabaseUrl, parse_source
from hoptrail.plans.queries.sparql.errors import NotConvertible, RefusedQuery
from hoptrail.plans.queries.sql import engines
from hoptrail.plans.queries.sql.parsing import named_output, parse_select, row_range
from hoptrail.store.embedded import EmbeddedGraph

MAX_SECONDS = 30.0
MAX_ROWS = 100_000
MAX_CHARACTERS = 100_000_000

Value = str | float | bool | None
Rows = tuple[tuple[Value, ...], ...]

_SERVERS = {"postgresql": "postgres", "postgres": "postgres", "mysql": "mysql", "mariadb": "mysql"}
_GIVE_ROWS = 'Give the question its "rows" or "answers".'


class QueryRows(NamedTuple):
    """What a query gave.

    Attributes:
        rows: In the database's order.
        ordered: The query sorts them, and no two tie.
        alt_rows: Where its LIMIT cuts a tie, one table: that with the tied rows kept.
    """

    rows: Rows
    ordered: bool = False
    alt_rows: tuple[Rows, ...] = ()


@dataclass(frozen=True)
class Database:
    """A database that gold queries run on.

    Attributes:
        place: Its file, or its URL without a password.
        dialect: As sqlglot names it.
        schema: The one that was imported, if one was chosen.
    """

    place: Path | DatabaseUrl
    dialect: str
    schema: str | None = None

    @staticmethod
    def of(graph: Graph) -> Database:
        """Return the database that a graph was imported from.

        Raises:
            InputError: There is not exactly one, it has moved, or its engine is not supported.
        """
        sources: list[Path | DatabaseUrl] = []
        schema = None
        if isinstance(graph, EmbeddedGraph):
            sources = [*graph.notes.sources, *map(parse_source, graph.notes.record.databases)]
            schema = graph.description.read.database_schema if graph.description else None
        if len(sources) != 1:
            raise _cannot_run("the graph was not imported from one database")
        (place,) = sources
        if isinstance(place, DatabaseUrl):
            if (dialect := _SERVERS.get(place.scheme.partition("+")[0])) is None:
                raise _cannot_run(f"hoptrail cannot keep a query on {place.scheme} read-only")
            return Database(place, dialect, schema or place.query.get("schema"))
        if not place.exists():
            raise _cannot_run(f"{place}, which the graph was imported from, is no longer there")
        try:
            with place.open("rb") as stream:
                engine = database_engine(stream.read(SIGNATURE_BYTES))
        except OSError:
            engine = None
        if engine is None:
            raise _cannot_run(f"{place} is not a readable, unpacked SQLite or DuckDB file")
        return Database(place, engine.lower(), schema)

    def run(self, text: str, seconds: float = MAX_SECONDS, limit: int = MAX_ROWS) -> QueryRows:
        """Run a query, read-only. One that sorts is run again with its keys, to find its ties.

        Args:
            text: One SELECT, or a UNION, INTERSECT or EXCEPT of several.
            seconds: How long each run may take.
            limit: The most rows that it may give.

        Raises:
            RefusedQuery: It is another statement, would write, or calls a server's own function.
            InputError: It cannot be parsed, fails or passes a limit, or the login is refused.
            HoptrailError: The server cannot be reached.
        """
        try:
            tree = parse_select(text, self.dialect)
        except NotConvertible as error:
            raise _cannot_run(str(error)) from None
        if isinstance(self.place, DatabaseUrl) and (call := tree.find(exp.Anonymous)):
            raise RefusedQuery(
                f"the SQL calls {call.name}, which may do more than read.\n{_GIVE_ROWS}"
            )
        # Only SQLite checks each statement itself. The others get what was checked here.
        rows = self._rows(text if self.dialect == "sqlite" else self._sql(tree), seconds, limit)
        if not (rows and tree.args.get("order")):
            return QueryRows(rows)
        try:
            return self._with_ties(tree, rows, seconds, limit)
        except InputError:
            return QueryRows(rows)

    def _with_ties(self, tree: exp.Query, rows: Rows, seconds: float, limit: int) -> QueryRows:
        width, (first, last) = len(rows[0]), row_range(tree) or (1, len(rows))
        keys = [named_output(tree, key.this) for key in tree.args["order"].expressions]
        if isinstance(tree, exp.Select):
            keyed: exp.Query = tree.select(*(key.copy() for key in keys))
            places = list(range(-len(keys), 0))
        else:
            keyed, outputs = tree.copy(), [output.unalias() for output in tree.selects]
            if any(key not in outputs for key in keys):
                return QueryRows(rows)
            places = [outputs.index(key) for key in keys]
        keyed.set("offset", None)
        listed = self._rows(self._sql(keyed.limit(limit)), seconds, limit)
        ranks = [tuple(row[at] for at in places) for row in listed]
        kept = set(ranks[first - 1 : last])
        tied = tuple(row[:width] for row, rank in zip(listed, ranks, strict=True) if rank in kept)
        ordered = 1 < len(rows) == len(kept) == len(tied)
        return QueryRows(rows, ordered, (tied,) if set(tied) != set(rows) else ())

    def _sql(self, tree: exp.Query) -> str:
        return tree.sql(self.dialect, comments=False)

    def _rows(self, sql: str, seconds: float, limit: int) -> Rows:
        options = ReadOptions().model_copy(update={"database_schema": self.schema})
        origin = Origin(str(self.place), options, ReadLog())
        if isinstance(self.place, DatabaseUrl):
            running = engines.query_server(self.place, origin, sql, seconds)
        else:
            query = engines.query_sqlite if self.dialect == "sqlite" else engines.query_duckdb
            running = query(self.place, origin, sql, seconds)
        rows, size = list[tuple[Value, ...]](), 0
        with running as cursor:
            deadline = time.monotonic() + seconds
            for row in cursor:
                rows.append(tuple(map(_value, row)))
                size += sum(len(cell) for cell in rows[-1] if isinstance(cell, str))
                if len(rows) > limit or size > MAX_CHARACTERS:
                    most = f"{limit:,} rows or {MAX_CHARACTERS:,} characters"
                    raise InputError(f"the SQL gives more than {most}.\nAsk for less.")
                if time.monotonic() > deadline:
                    raise engines.too_slow(seconds)
        return tuple(rows)


def dialect_of(graph: Graph) -> str:
    """Return the dialect of a graph's database, as sqlglot names it; SQLite's if it has none."""
    try:
        return Database.of(graph).dialect
    except InputError:
        return "sqlite"


def _cannot_run(cause: str) -> InputError:
    return InputError(f"the SQL cannot be run: {cause}.\n{_GIVE_ROWS}")


def _value(cell: object) -> Value:
    """Return a driver's cell as a question's `rows` hold it, spelled as the import spells it."""
    match cell:
        case None | bool() | int() | str():
            return cell
        case float() | Decimal() if math.isfinite(cell):
            return int(cell) if isinstance(cell, Decimal) and cell == int(cell) else float(cell)
        case bytes():
            return cell.decode(errors="replace")
        case datetime() if cell.microsecond:
            whole, _, rest = str(cell).partition(".")
            return f"{whole}.{rest[:6].rstrip('0')}{rest[6:]}"
    return str(cell)
