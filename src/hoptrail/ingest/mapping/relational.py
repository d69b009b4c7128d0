"""Map the tables of a database or a folder: rows are `Table/key`, and columns `Table.Column`."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from hoptrail.english.inflection import counted
from hoptrail.graph.iris import RDF_TYPE
from hoptrail.graph.sources import Engine, SourceDatabase, SourceTable
from hoptrail.graph.table_mapping import MappedLink, MappedTable, RowForm
from hoptrail.ingest.keys.decisions import Given
from hoptrail.ingest.keys.guessing import guess_keys
from hoptrail.ingest.keys.matching import cell_text
from hoptrail.ingest.literals.columns import ValueColumn
from hoptrail.ingest.mapping import words
from hoptrail.ingest.mapping.links import Link, resolve
from hoptrail.ingest.mapping.rows import Rows, constant, count, create, joined, key_text
from hoptrail.ingest.sources.databases.recording import source_columns
from hoptrail.ingest.tables.layout.headings import find_column

if TYPE_CHECKING:
    from hoptrail.ingest.facts import Facts
    from hoptrail.ingest.mapping.described import Catalog
    from hoptrail.ingest.mapping.former import FormerIds
    from hoptrail.ingest.mapping.node_types import NodeTypes
    from hoptrail.ingest.staging.database import Staging
    from hoptrail.ingest.staging.tables import StagedColumn, StagedTable

_ESCAPES = str.maketrans({char: f"%{ord(char):02X}" for char in "%/.#"})
_HASH_DIGITS = 16


class RelationalTables:
    """Tables that refer to each other by keys. Making it settles the keys, and resolves them.

    Args:
        staging: Holds the tables.
        tables: With what a description says applied.
        catalog: Their labels, and the rest of that description.

    Attributes:
        value_columns: Their notations must be inferred before `write`.
    """

    def __init__(self, staging: Staging, tables: Sequence[StagedTable], catalog: Catalog) -> None:
        self._staging = staging
        reserved = catalog.linked_later(tables) | {c for t in tables if (c := _type_column(t))}
        given = Given(catalog.names, catalog.unlinked, reserved)
        guesses = guess_keys(staging, tables, given)
        catalog.finish_links(tables)
        for warning in guesses.warnings:
            warning.table.origin.warn(warning.message, needs_decision=warning.needs_decision)
        self._tables = {
            table: _Table(staging, table, guesses.names[table], catalog) for table in tables
        }
        for table, own in self._tables.items():
            table.foreign_keys = list(dict.fromkeys(table.foreign_keys))
            for key in table.foreign_keys:
                target = self._tables[key.target].rows
                if link := resolve(staging, key, own.rows, target, guesses.links.get(key)):
                    own.links.append(link)
        referred = {key.target for table in tables for key in table.foreign_keys}
        for table, own in self._tables.items():
            own.plan(is_referred_to=table in referred)
        self.value_columns = [value for own in self._tables.values() for value in own.values()]

    def write(self, facts: Facts, node_types: NodeTypes) -> None:
        """Add every row, with its cells and its links."""
        for table in self._tables.values():
            table.write(facts, node_types)

    def records(self, former: FormerIds) -> tuple[list[MappedTable], list[MappedLink]]:
        """Return what is stored of the tables, each with its `former` ids, and of their links."""
        tables = [own.record(former) for own in self._tables.values()]
        return tables, [link for own in self._tables.values() for link in own.link_records()]

    def source(self, engine: Engine, schema: str) -> SourceDatabase:
        """Return how the one database that they are from holds them, after `write`."""
        found = {table.name: own.source() for table, own in self._tables.items()}
        links = (link for own in self._tables.values() for link in own.links)
        loose = tuple(link.relation for link in links if link.is_loose(self._staging))
        return SourceDatabase(engine, schema, {n: own for n, own in found.items() if own}, loose)


class _Table:
    """One table: what its rows become, and the relation of each column."""

    def __init__(
        self,
        staging: Staging,
        table: StagedTable,
        names: tuple[StagedColumn, ...],
        catalog: Catalog,
    ) -> None:
        self._staging, self._table, self._catalog = staging, table, catalog
        self._label = catalog.labels[table]
        self._id, self._noun = self._label.translate(_ESCAPES), words.type_words(self._label)
        self._columns = [column for column in table.columns if column.name]
        nodes = _with_ids(staging, table, self._id)
        self.rows = Rows(table, f"(SELECT *, {joined(names)} AS name FROM {nodes})", names)
        self.links: list[Link] = []
        self._form: RowForm = "nodes"
        self._words: dict[str, str] = {}
        self._relations: dict[str, str] = {}
        # Cells that a link's edges do not give back, each with what follows FROM to get them.
        self._kept: list[tuple[ValueColumn, str]] = []

    def plan(self, is_referred_to: bool) -> None:
        """Decide what the rows become, once the links are resolved."""
        table, rows = self._table, self.rows
        chose_names = bool(self._catalog.names.get(table))
        if not (is_referred_to or chose_names) and self._is_junction():
            start, end, self._words[self._id] = words.junction_words(table)
            self.links.sort(key=lambda link: (start, end).index(link.key))
            self._form, rows.names = "edges", ()
            self._relations = dict.fromkeys((c.name for c in self._columns), self._id)
            for link in self.links:
                link.relation = self._id
            return
        rows.type = self._id if table.rows else None
        if not chose_names and self._is_mediator(is_referred_to):
            self._form, rows.names = "mediators", ()
            rows.sql = f"(SELECT * REPLACE (NULL::VARCHAR AS name) FROM {rows.sql})"
        elif table.primary_key and self._catalog.names.get(table) != ():
            noun = constant(f"{words.singular(self._noun)} ")
            rows.stand_in = f"{noun} || {joined(table.primary_key)}"
        # A track called "1979" does not make names something to compare and add up.
        for column in () if chose_names else rows.names:
            if column.type in (None, "text"):
                self._catalog.types.setdefault(column, "text")
        for column in self._columns:
            self._plan_column(column)
        for link in self.links:
            if not link.relation:
                heading = "+".join(column.name for column in link.key.columns)
                link.relation = self._new_relation(heading, words.link_words(link.key))
            target = self._catalog.labels[link.key.target]
            link.warn_of_dangling(self._staging, target, "are kept as values")

    def values(self) -> list[ValueColumn]:
        return [*self.rows.values, *(value for value, _ in self._kept)]

    def write(self, facts: Facts, node_types: NodeTypes) -> None:
        facts.words |= self._words
        if self._form == "edges":
            for batch in self._staging.batches(self._edges()):
                facts.add_rows(batch[0], edges=[(self._id, batch[1])])
            return
        if self.rows.type:
            facts.add_names([self._id], [self._noun])
            facts.words[RDF_TYPE] = "instance of"
        self.rows.write(self._staging, facts)
        if column := _type_column(self._table):
            node_types.add(
                f"SELECT node, {self.rows.items(self._staging, column)} FROM {self.rows.sql}"
            )
        for link in self.links:
            link.write(self._staging, facts)
        for value, cells in self._kept:
            for batch in self._staging.batches(f"SELECT subject, text FROM {cells}"):
                facts.add_rows(batch[0], values=[(value.relation, value.literal_keys(batch[1]))])

    def record(self, former: FormerIds) -> MappedTable:
        table, names = self._table, self.rows.names
        chosen = table in self._catalog.names or (names and table.origin.options.name)
        return MappedTable(
            name=self._label,
            source=table.origin.label.removesuffix(f", table {table.name}"),
            form=self._form,
            rows=table.rows,
            type=self.rows.type,
            key=tuple(column.name for column in table.primary_key),
            key_source=table.key_source,
            name_columns=tuple(column.name for column in names),
            name_source="described" if chosen else "guessed",
            named_by_key=not names and self.rows.stand_in is not None,
            relations=self._relations,
            left_out=self._catalog.left_out_columns.get(table, {}),
            former=former.of(table, None if self._form == "edges" else self.rows.sql),
        )

    def source(self) -> SourceTable | None:
        """Return how its database holds it, or None if rows that share a key became one node."""
        table, rows, key = self._table, self.rows, key_text(self._table.primary_key)
        [(keys, filled)] = self._staging.run(
            f"SELECT count(DISTINCT {key}), count({key}) FROM {table.sql}"
        )
        if keys < filled and table.key_source == "described":
            return None
        whole = [column for column in self._columns if not rows.separator(column)]
        values = {value.column: value for value in rows.values}
        return SourceTable(
            columns=dict(source_columns(self._staging, table, whole, values)),
            keyed=bool(table.primary_key) and keys == table.rows,
            is_view=table.is_view,
            inherited=table.inherited,
            noun=words.singular(self._noun) if rows.stand_in else None,
        )

    def link_records(self) -> Iterator[MappedLink]:
        return (link.record(self._catalog.labels) for link in self.links)

    def _is_junction(self) -> bool:
        """Return whether each row is one pair of nodes, which no other row is, and nothing else."""
        table, linked = self._table, {c for link in self.links for c in link.key.columns}
        if not (len(self.links) == len(table.foreign_keys) == 2 and linked >= {*self._columns}):
            return False
        for link in self.links:
            if link.respelled and table.from_database:
                return False
            if not link.matched == table.rows == count(self._staging, link.pairs):
                return False
        pairs = f"(SELECT DISTINCT * FROM ({self._edges()}))"
        return count(self._staging, pairs) == table.rows

    def _edges(self) -> str:
        start, end = (link.pairs for link in self.links)
        return f"SELECT a.node AS a, b.node AS b FROM {start} a JOIN {end} b USING (subject)"

    def _is_mediator(self, is_referred_to: bool) -> bool:
        """Return whether a row says something of other rows, and is no thing in its own right."""
        key = set(self._table.primary_key)
        linked = {column for link in self.links for column in link.key.columns}
        if len(self.links) < 2:
            return False
        if sum(not key.isdisjoint(link.key.columns) for link in self.links) >= 2 <= len(key):
            return True
        if self.rows.names and not linked.issuperset(self.rows.names):
            return False
        if not key:
            return True
        # With a key of its own, an invoice line is a mediator and an order is not.
        return not is_referred_to and (
            key | linked >= set(self._columns)
            or any(words.is_named_after(self._table, link.key) for link in self.links)
        )

    def _plan_column(self, column: StagedColumn) -> None:
        """Give a column its relation: to the rows that it alone refers to, or else to literals."""
        links = [link for link in self.links if link.key.columns == (column,)]
        links.sort(key=lambda link: -link.matched)
        if not (links and links[0].matched):
            relation = self._new_relation(column.name, words.column_words(column, self._noun))
            self.rows.add_values(self._staging, column, relation, self._catalog.types)
            for link in links:
                link.relation = relation
        else:
            link = links[0]
            relation = link.relation = self._new_relation(column.name, words.link_words(link.key))
            self._keep(column, relation, link.unmatched)
            if link.respelled and self._table.from_database:
                spelling = f"{self._words[relation]} as written"
                other = self._new_relation(f"{column.name} as written", spelling)
                self._keep(column, other, link.spelled_otherwise)
        self._relations.setdefault(column.name, relation)

    def _keep(self, column: StagedColumn, relation: str, cells: str) -> None:
        # As text, so that a few dangling numbers do not make a link one to sort and add up by.
        query = f"SELECT line, text FROM {cells}"
        self._kept.append((ValueColumn(self._table, column, relation, query, "text"), cells))

    def _new_relation(self, heading: str, reading: str) -> str:
        """Return an id that no other relation has, and note how it reads."""
        id, number = f"{self._id}.{heading}", 1
        while id in self._words:
            number += 1
            id = f"{self._id}.{heading} ({number})"
        self._words[id] = reading
        return id


def _type_column(table: StagedTable) -> StagedColumn | None:
    """Return the column that the option `type` names, which gives each row a further type."""
    position = find_column([column.name for column in table.columns], table.origin.options.type)
    return None if position is None else table.columns[position]


def _with_ids(staging: Staging, table: StagedTable, prefix: str) -> str:
    """Return a query for a table's rows with their ids, in the column `node`, and their `place`.

    A row is `Table/key`. One whose key is missing, or declared and yet shared, is `Table#hash`,
    from its content, and each further row with that content adds a number.
    """
    key, by_content = key_text(table.primary_key), f"{constant(f'{prefix}#')} || {_hash(table)}"
    by_key = f"{constant(f'{prefix}/')} || {key}"
    if table.primary_key:
        filled = f"{table.sql} WHERE ({key}) IS NOT NULL"
        shared = f"(SELECT {key} FROM {filled} GROUP BY 1 HAVING count(*) > 1)"
        if keys := count(staging, shared):
            merged = table.key_source == "described"
            outcome = "are one node" if merged else "get their ids from their content"
            table.origin.warn(
                f"rows that share a key {outcome}. Rows share {counted(keys, 'key')}."
            )
            if not merged:
                by_key = (
                    f"CASE WHEN {key} NOT IN (FROM {create(staging, shared)}) THEN {by_key} END"
                )
        if not count(staging, f"{table.sql} WHERE ({by_key}) IS NULL"):
            return f"(SELECT *, rowid + 1 AS place, {by_key} AS node FROM {table.sql})"
    repeats = create(
        staging,
        f"SELECT rowid AS repeated, row_number() OVER (PARTITION BY {_hash(table)}) AS repeat "
        f"FROM {table.sql} WHERE ({by_key}) IS NULL QUALIFY repeat > 1",
    )
    node = f"coalesce({by_key}, concat({by_content}, '.' || repeat))"
    rows = f"{table.sql} AS own LEFT JOIN {repeats} ON own.rowid = repeated"
    return f"(SELECT own.*, own.rowid + 1 AS place, {node} AS node FROM {rows})"


def _hash(table: StagedTable) -> str:
    """Return SQL for a hash of a row, which neither the columns' order nor empty ones change."""
    parts = ["''"]
    for column in sorted((c for c in table.columns if c.name), key=lambda c: c.name.casefold()):
        heading = hashlib.sha256(column.name.casefold().encode(errors="replace")).hexdigest()[:8]
        parts.append(f"'{heading}' || strlen({cell_text(column)}) || ':' || {cell_text(column)}")
    return f"left(md5(concat({', '.join(parts)})), {_HASH_DIGITS})"
