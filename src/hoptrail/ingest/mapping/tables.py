"""Stage the tables of an import, choose how each is mapped, and add their facts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hoptrail.graph.table_mapping import MappedTable, TableMapping
from hoptrail.ingest.edges.edge_lists import EdgeLists
from hoptrail.ingest.literals.inference import infer_notations
from hoptrail.ingest.mapping.described import Catalog, name_unheaded
from hoptrail.ingest.mapping.former import FormerIds
from hoptrail.ingest.mapping.node_tables import NodeTables
from hoptrail.ingest.mapping.node_types import NodeTypes
from hoptrail.ingest.mapping.parts import group_parts, merge, unique_labels
from hoptrail.ingest.mapping.relational import RelationalTables
from hoptrail.ingest.sources.databases.catalog import find_name
from hoptrail.ingest.sources.neo4j.reader import read_property_graph
from hoptrail.ingest.tables.loading import stage_table

if TYPE_CHECKING:
    from hoptrail.description.table_entries import TableEntry
    from hoptrail.graph.sources import SourcePropertyGraph
    from hoptrail.ingest.facts import Facts
    from hoptrail.ingest.sources.databases.copying import DatabaseCopy
    from hoptrail.ingest.sources.neo4j.header import Header
    from hoptrail.ingest.staging.database import Staging
    from hoptrail.ingest.staging.tables import StagedTable
    from hoptrail.ingest.tables.grid import Grid
    from hoptrail.ingest.tables.layout.table import Table


def map_tables(
    staging: Staging,
    databases: Sequence[tuple[str, DatabaseCopy]],
    headers: Sequence[Header],
    layouts: Sequence[Table],
    catalog: Catalog,
    entries: Mapping[str, TableEntry],
    facts: Facts,
) -> None:
    """Add the facts of all databases and tables of an import.

    A database is relational, and so are two or more plain tables with nothing else beside them.
    Any other plain table is a node table, whose bare ids other files may refer to.

    Args:
        staging: Holds the databases, and takes the other tables.
        databases: Each with its name.
        headers: Those of a property graph's CSV files.
        layouts: The other files, sheets and frames.
        catalog: Has the tables that are left out so far, and takes the others.
        entries: The description's `[tables]`.
        facts: Has the RDF, if there is any. It takes the triples, the names and the `mapping`.

    Raises:
        InputError: A row is broken, a cell is ambiguous, or the description does not fit.
    """
    has_rdf = bool(facts.spill.count)
    properties = read_property_graph(staging, headers, facts)
    layouts = [_as_described(layout, entries) for layout in layouts]
    edge_lists = [own for own in layouts if own.ends]
    edges = EdgeLists(staging, edge_lists) if edge_lists else None
    plain = {stage_table(staging, own): own.grid for own in layouts if not own.ends}
    for table in plain:
        name_unheaded(staging, table)
    containers = _database_tables(staging, databases, catalog)
    groups = group_parts(staging, list(plain))
    beside_graph = (
        facts.spill.count or headers or edges or any(own.grid.row_type for own in layouts)
    )
    former = FormerIds(staging)
    if not beside_graph and len(groups) + len(containers) > 1:
        for parts in groups:
            former.add(parts)
            containers[merge(staging, parts)] = _container(plain[parts[0]])
        plain = {}
    everything = containers | {table: _container(grid) for table, grid in plain.items()}
    catalog.labels = dict(zip(everything, unique_labels(everything), strict=True))
    catalog.describe(entries)

    relational = RelationalTables(staging, list(containers), catalog)
    ends, relations = (edges.ends, edges.relations) if edges else (None, set())
    nodes = NodeTables(staging, plain, catalog, ends, relations)
    columns = [*properties.columns, *relational.value_columns, *nodes.value_columns]
    taken = f"SELECT node FROM {nodes.index}"
    if edges:
        columns += edges.resolve(nodes.index)
        taken += f" UNION ALL {edges.ends}"
    facts.day_first = infer_notations(staging, columns)
    node_types = NodeTypes(staging, facts, taken)
    properties.write(facts)
    relational.write(facts, node_types)
    nodes.write(facts, node_types)
    if edges:
        edges.write(facts, node_types)
    (tables, links), (node_tables, node_links) = relational.records(former), nodes.records()
    if has_rdf or len(databases) + bool(headers) + bool(layouts) > 1:
        facts.source = None
    elif databases and (dialect := databases[0][1].dialect):
        facts.source = relational.source(*dialect)
    elif layouts:
        facts.source = _network_source(layouts, node_tables)
    if tables or node_tables or catalog.left_out:
        facts.mapping = TableMapping(
            (*tables, *node_tables), (*links, *node_links), catalog.left_out, bool(containers)
        )


def _network_source(
    layouts: Sequence[Table], tables: Sequence[MappedTable]
) -> SourcePropertyGraph | None:
    """Return how one GraphML file is held, if it is all there is and was named as it expected."""
    source = layouts[0].grid.source
    if source is None or any(layout.grid.source is not source for layout in layouts):
        return None
    expected = {choice for naming in source.holders.values() for choice in naming or ()}
    return (
        source if expected >= {table.name_columns for table in tables} - {(), ("node",)} else None
    )


def _as_described(layout: Table, entries: Mapping[str, TableEntry]) -> Table:
    """Return a plain table in place of an edge list that a description gives keys or names."""
    if not layout.ends or (name := find_name(layout.grid.name, list(entries))) is None:
        return layout
    entry = entries[name]
    references = any(column.references is not None for column in entry.columns.values())
    if entry.key is None and entry.name is None and not (entry.links or references):
        raise layout.origin.error(
            f"it is read as an edge list, to which [tables.{name}] does not apply",
            "To read it as a table, give it a `key` there ([] for none), or a column `references`.",
        )
    return replace(layout, ends=None)


def _database_tables(
    staging: Staging, databases: Sequence[tuple[str, DatabaseCopy]], catalog: Catalog
) -> dict[StagedTable, str]:
    """Return each table of the databases with its database's name, and note what is left out."""
    containers = {}
    for name, copy in databases:
        catalog.left_out |= copy.left_out
        for table in copy.tables:
            containers[table] = name
            catalog.left_out_columns[table] = copy.left_out_columns.get(table.name, {})
            name_unheaded(staging, table)
    return containers


def _container(grid: Grid) -> str:
    """Return the name of a sheet's workbook, or of a file's folder."""
    stem = grid.path.name.partition(".")[0]
    return grid.path.parent.name if stem == grid.name.partition(".")[0] else stem
