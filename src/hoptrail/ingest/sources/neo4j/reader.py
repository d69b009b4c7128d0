"""Property graphs in neo4j-admin's CSV format: properties become literals, and labels types."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.ingest.edges.values import Values
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.sources.neo4j.header import Header
from hoptrail.ingest.sources.neo4j.nodes import Nodes
from hoptrail.ingest.sources.neo4j.parts import Part, settle_separator
from hoptrail.ingest.sources.neo4j.recording import record_source
from hoptrail.ingest.sources.neo4j.relationships import Relationships
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.tables.loading import stage_table


def read_property_graph(staging: Staging, headers: Sequence[Header], facts: Facts) -> Values:
    """Add the nodes and relationships of some files to the facts.

    Args:
        staging: Takes the files' rows.
        headers: From `find_headers`. Those that update or delete apply after all the others.
        facts: Takes the nodes with their names and types, the edges, their mediators, and how
            Neo4j holds them.

    Returns:
        The properties, to be written once their notations are inferred.

    Raises:
        InputError: A row is broken, and `skip_broken` is off.
    """
    values = Values(staging)
    if not headers:
        return values
    tables = dict.fromkeys(table for header in headers for table in header.tables)
    staged = {table: stage_table(staging, table) for table in tables}
    ordered = sorted(headers, key=lambda header: header.has_changes)
    files = [(h, staged[table]) for h in ordered for table in h.tables if staged[table].rows]
    parts = [Part(staging, *file, number) for number, file in enumerate(files)]
    for part in parts:
        part.find_json_lists()
    settle_separator(staging, parts)
    for part in parts:
        part.check_cells()
    linking = [part for part in parts if part.header.find("START_ID")]
    composite = {
        part.fields[cols[0]].space
        for part in linking
        for cols in map(part.header.find, ("START_ID", "END_ID"))
        if len(cols) > 1
    }
    nodes = Nodes(staging, [part for part in parts if part not in linking], composite)
    count = nodes.write(facts, values)
    relationships = Relationships(staging, linking, nodes) if linking else None
    if relationships:
        relationships.write(facts, values, count)
    if not any(header.has_changes for header in headers):
        facts.source = record_source(staging, nodes, relationships)
    return values
