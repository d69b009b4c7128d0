"""Map tables that stand alone or beside edges: ids are bare, and relations are bare headings."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hoptrail.english.inflection import heading_stem
from hoptrail.graph.table_mapping import MappedLink, MappedTable
from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.keys.decisions import Given
from hoptrail.ingest.keys.guessing import guess_keys
from hoptrail.ingest.keys.node_columns import choose_node_columns
from hoptrail.ingest.mapping import words
from hoptrail.ingest.mapping.links import Link, resolve
from hoptrail.ingest.mapping.node_ids import IS_NUMBER, with_ids, with_nodes
from hoptrail.ingest.mapping.rows import Rows, constant, count, create
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.headings import heading_key, heading_words

if TYPE_CHECKING:
    from hoptrail.ingest.facts import Facts
    from hoptrail.ingest.mapping.described import Catalog
    from hoptrail.ingest.mapping.node_types import NodeTypes
    from hoptrail.ingest.staging.database import Staging
    from hoptrail.ingest.staging.tables import StagedColumn, StagedTable
    from hoptrail.ingest.tables.grid import Grid

_NO_ROWS = "SELECT 0 AS space, '' AS id, '' AS name, '' AS node WHERE false"


@dataclass(eq=False)
class _Table:
    """A node table.

    Attributes:
        noun: What its rows are, or "".
        type_column: The column that gives each row a type.
        stands_alone: No edge mentions its rows. They then have its noun as their type, and its key
            and names are relations like any other.
        is_described: A description or an option chose its key.
    """

    rows: Rows
    noun: str
    type_column: StagedColumn | None
    stands_alone: bool
    is_described: bool
    links: list[Link] = field(default_factory=list)


class NodeTables:
    """Tables with a node in each row, which edge lists may refer to by id or by name.

    Args:
        staging: Holds the tables.
        tables: Each with the grid that it came from.
        catalog: Their labels, and what a description says of them.
        ends: A query for what the edge lists call their nodes, or None if there are no edges.
        edge_relations: The relations of those edges.

    Attributes:
        index: A staged table or a subquery, with a row for each row: `space` (the number of its
            table), `id` as written, `name` and `node`.
        value_columns: Their notations must be inferred before `write`.

    Raises:
        InputError: A table is empty, an id is empty, or two rows give an id different names.
    """

    def __init__(
        self,
        staging: Staging,
        tables: Mapping[StagedTable, Grid],
        catalog: Catalog,
        ends: str | None,
        edge_relations: Collection[str],
    ) -> None:
        self._staging, self._catalog = staging, catalog
        self._ends, self._edge_relations = ends, edge_relations
        read = {table: self._read(table, grid) for table, grid in tables.items()}
        self._tables = {table: own for table, own in read.items() if own}
        prefixes = [
            (t.rows.sql, t.noun or s.name or s.origin.label) for s, t in self._tables.items()
        ]
        for own, sql in zip(self._tables.values(), with_nodes(staging, prefixes), strict=True):
            own.rows.sql = sql
        rows = [
            f"SELECT {number}, id, name, node FROM {own.rows.sql}"
            for number, own in enumerate(self._tables.values())
        ]
        index = " UNION ALL ".join([_NO_ROWS, *rows])
        self.index = create(staging, index) if ends else f"({index})"
        self._link()
        for own in self._tables.values():
            self._plan_values(own)
        self.value_columns = [value for own in self._tables.values() for value in own.rows.values]

    def write(self, facts: Facts, node_types: NodeTypes) -> None:
        """Add every row, with its name, its types, its cells and its links."""
        naming, others = set[str](), set(self._edge_relations)
        for own in self._tables.values():
            rows = own.rows
            if own.stands_alone and rows.table.rows:
                (rows.type,) = node_types.ids([own.noun or "thing"])
            rows.write(self._staging, facts)
            if own.type_column:
                node_types.add(self._labels(rows, own.type_column))
            for link in own.links:
                self._write_link(link, facts)
            for value in rows.values:
                is_label = rows.names == (value.column,) and not own.stands_alone
                (naming if is_label else others).add(value.relation)
        # A `title` that names films but gives people's jobs stays an ordinary relation.
        facts.labels |= dict.fromkeys(naming - others, 0)

    def records(self) -> tuple[list[MappedTable], list[MappedLink]]:
        """Return what is stored of the tables and of their links, after `write`."""
        labels, tables = self._catalog.labels, []
        for table, own in self._tables.items():
            rows = own.rows
            relations = [*(v.relation for v in rows.values), *(link.relation for link in own.links)]
            chosen = table in self._catalog.names or (rows.names and table.origin.options.name)
            tables.append(
                MappedTable(
                    name=labels[table],
                    source=table.origin.label,
                    form="nodes",
                    rows=table.rows,
                    type=rows.type,
                    key=tuple(column.name for column in table.primary_key),
                    key_source="described" if own.is_described else "guessed",
                    name_columns=tuple(column.name for column in rows.names),
                    name_source="described" if chosen else "guessed",
                    named_by_key=not rows.names and own.stands_alone and bool(table.primary_key),
                    relations={relation: relation for relation in relations},
                    left_out=self._catalog.left_out_columns.get(table, {}),
                )
            )
        return tables, [link.record(labels) for own in self._tables.values() for link in own.links]

    def _read(self, table: StagedTable, grid: Grid) -> _Table | None:
        """Choose a table's ids and names. Return None for one that only lists the relations."""
        staging, origin, described = self._staging, table.origin, table.key_source == "described"
        chosen = choose_node_columns(staging, table, self._ends, bool(grid.row_type))
        names = self._catalog.names.get(table, chosen.names)
        if not described:
            table.primary_key, table.key_source = (chosen.key,) if chosen.key else (), "described"
        key = table.primary_key
        by_name = not key or (chosen.names == key and not (chosen.key_is_stated or described))
        if grid.discovered and self._is_legend(table):
            origin.leave_out(
                "it lists the relations and not the nodes. Give relations their words in a "
                "description file"
            )
            return None
        for warning in chosen.warnings if table not in self._catalog.names else ():
            origin.warn(warning)
        _warn_of_edges(table, grid)
        sql = with_ids(staging, table, names, by_name, count_copies=self._ends is None)
        if not (table.rows or grid.discovered or origin.log.skipped):
            raise origin.error("it holds no triples", "Add rows below the header.")
        mentioned = f"{sql} WHERE id IN ({self._ends}) OR name IN ({self._ends})"
        alone = not (grid.row_type or (self._ends and count(staging, mentioned)))
        noun = words.row_noun(table, key[0] if len(key) == 1 else None, chosen.names)
        rows = Rows(table, sql, names)
        if key:
            numbered = f"{constant(words.singular(noun or 'row') + ' ')} || id" if alone else "NULL"
            rows.stand_in = f"CASE WHEN {IS_NUMBER} THEN {numbered} ELSE id END"
        is_stated = described or bool(chosen.key_is_stated and origin.options.id)
        return _Table(rows, noun, chosen.type, alone, is_stated)

    def _is_legend(self, table: StagedTable) -> bool:
        """Return whether a table has a row for each relation of the edges, and none for a node."""
        relations = list(self._edge_relations)
        if not 2 <= len(relations) <= table.rows:
            return False
        for key in table.primary_key:
            if count(self._staging, f"{table.sql} WHERE {key.sql}::VARCHAR IN ({self._ends})"):
                return False
        for cell in (column.sql for column in table.columns if not column.is_list):
            [(listed, repeats)] = self._staging.run(
                f"SELECT count(*) FILTER ({cell} IN (SELECT unnest(?::VARCHAR[]))), "
                f"count({cell}) - count(DISTINCT {cell}) FROM {table.sql}",
                relations,
            )
            if listed == len(relations) and not repeats:
                return True
        return False

    def _link(self) -> None:
        catalog, tables = self._catalog, list(self._tables)
        types = {own.type_column for own in self._tables.values() if own.type_column}
        given = Given(
            names={table: own.rows.names for table, own in self._tables.items()},
            unlinked=catalog.unlinked,
            reserved=types | catalog.linked_later(tables),
            relational=False,
        )
        guesses = guess_keys(self._staging, tables, given)
        catalog.finish_links(tables)
        for warning in guesses.warnings:
            warning.table.origin.warn(warning.message, needs_decision=warning.needs_decision)
        for table, own in self._tables.items():
            for key in table.foreign_keys:
                target = self._tables[key.target].rows
                if link := resolve(self._staging, key, own.rows, target, guesses.links.get(key)):
                    link.relation = "+".join(column.name for column in key.columns)
                    own.links.append(link)
                    outcome = "are kept as values" if key.columns[1:] else "become new nodes"
                    link.warn_of_dangling(self._staging, catalog.labels[key.target], outcome)

    def _plan_values(self, own: _Table) -> None:
        rows, key = own.rows, own.rows.table.primary_key
        used = {own.type_column, *(k.key.columns[0] for k in own.links if not k.key.columns[1:])}
        # An `id` that only joins the files is no fact, and a key such as `isbn` is one.
        # A column that is both id and name says nothing that the node does not.
        is_bare = len(key) == 1 and heading_key(key[0].name) in ("id", "node", "nodeid")
        is_the_name = len(key) == 1 and rows.names == key
        if is_the_name or (is_bare and not own.stands_alone):
            used.update(key)
        for column in rows.table.columns:
            if column.name and column not in used:
                rows.add_values(self._staging, column, column.name, self._catalog.types)

    def _labels(self, rows: Rows, column: StagedColumn) -> str:
        """Return a query for nodes and their types. Neo4j's exports write `:Person:Actor`."""
        cells = f"(SELECT node, {rows.items(self._staging, column)} AS text FROM {rows.sql})"
        labels = "CASE WHEN prefix(text, ':') THEN string_split(text[2:], ':') ELSE [text] END"
        split = f"(SELECT node, text, unnest({labels}) AS label FROM {cells})"
        return f"SELECT node, coalesce(nullif(label, ''), text) FROM {split}"

    def _write_link(self, link: Link, facts: Facts) -> None:
        """Add a link's edges. A cell that matches no row becomes a node, which edges may share."""
        link.write(self._staging, facts)
        *rest, last = heading_words(link.relation) or ("",)
        if link.key.columns[1:]:
            facts.words[link.relation] = words.link_words(link.key)
            return
        if rest and last in ("id", "ids"):
            facts.words[link.relation] = " ".join(rest)
        prefix = constant(heading_stem("".join(rest or [last])) + ":")
        cells = f"(SELECT subject, text AS id FROM {link.unmatched})"
        taken = f"{IS_NUMBER} AND id IN (SELECT id FROM {self.index})"
        node = f"CASE WHEN {taken} THEN {prefix} || id ELSE id END"
        for batch in self._staging.batches(f"SELECT subject, {node}, id FROM {cells}"):
            facts.add_rows(batch[0], edges=[(link.relation, batch[1])])
            facts.add_names(batch[1], batch[2], fallback=True)


def _warn_of_edges(table: StagedTable, grid: Grid) -> None:
    """Warn of a node table with a `relation` column: it may be edges under unusual headings."""
    options, header = table.origin.options, [column.name for column in table.columns]
    col = headings.find_heading(header, headings.RELATIONS[:2])
    if col is not None and not (grid.row_type or options.id or options.name):
        table.origin.warn(
            f"each row is read as a node, although there is a column {quote(header[col])}. "
            f"""If the rows are edges, {how_to_set('subject = "COLUMN" and object = "COLUMN"')}.""",
            needs_decision=True,
        )
