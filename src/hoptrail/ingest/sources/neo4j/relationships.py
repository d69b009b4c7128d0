"""The relationships of a property graph. Their own properties hang on mediators."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.ingest.edges.mediators import (
    detail_relation,
    stage_mediators,
    write_edges,
    write_mediators,
)
from hoptrail.ingest.edges.values import Values
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.mapping.rows import constant, create
from hoptrail.ingest.sources.neo4j.changes import Changes
from hoptrail.ingest.sources.neo4j.nodes import Nodes
from hoptrail.ingest.sources.neo4j.parts import Part
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.tables.layout.headings import UNNAMED_RELATION

_TRIPLE = "subject, relation, object"


class Relationships:
    """The relationships of some files.

    Args:
        staging: Holds the files.
        parts: Those of relationships, in the order in which they apply. There is at least one.
        nodes: What their ends refer to.

    Attributes:
        resolved: For each part, a query for its rows' `place`, `subject`, `relation` and `object`.

    Raises:
        InputError: An end is the id of no node or a type is empty, and `skip_broken` is off.
    """

    def __init__(self, staging: Staging, parts: Sequence[Part], nodes: Nodes) -> None:
        self._staging, self._parts = staging, parts
        self.resolved = {part: self._resolve(part, nodes) for part in parts}
        rows = " UNION ALL ".join(f"FROM {own}" for own in self.resolved.values())
        self._edges = f"(FROM ({rows}) WHERE action = 'C')"
        # The row at each `place` describes the edge that the row at `edge` made.
        self._described = f"(SELECT place, place AS edge FROM {self._edges})"
        if changing := [part for part in parts if part.header.has_changes]:
            self._described = create(staging, f"FROM {self._described}")
            self._edges = f"(FROM ({rows}) WHERE place IN (SELECT edge FROM {self._described}))"
            for part in changing:
                self._apply(part)

    def write(self, facts: Facts, values: Values, nodes: int) -> None:
        """Add the edges, and a mediator for each that has properties.

        Args:
            facts: Takes them.
            values: Takes the properties.
            nodes: How many nodes and types there are.
        """
        staging, parts = self._staging, [part for part in self._parts if part.properties]
        write_edges(staging, f"SELECT {_TRIPLE} FROM {self._edges}", facts)
        if not parts:
            return
        filled = " UNION ALL ".join(
            f"SELECT place FROM {part.rows} WHERE "
            + " OR ".join(f"len({part.items(col)}) > 0" for col in part.properties)
            for part in parts
        )
        detailed = f"SELECT edge FROM {self._described} WHERE place IN ({filled})"
        mediators = stage_mediators(
            staging, f"FROM {self._edges} WHERE place IN ({detailed})", nodes
        )
        write_mediators(staging, mediators, facts)
        holders = f"(SELECT place AS edge, mediator AS subject, relation FROM {mediators})"
        holders = f"({holders} JOIN {self._described} USING (edge))"
        rows = {part: f"(FROM {part.rows} JOIN {holders} USING (place))" for part in self._parts}
        changes = Changes(staging)
        for part in self._parts:
            changes.add(part, rows[part])
        for part in parts:
            for col in part.properties:
                name = part.fields[col].name
                cells = changes.kept(part.cells(col, rows[part]), constant(name))
                cells = f"(SELECT * REPLACE ({detail_relation(name)} AS relation) FROM {cells})"
                plain = f"SELECT line, subject, relation, text FROM {cells} WHERE key IS NULL"
                values.add_relations(part.table, part.table.columns[col], plain, part.declared(col))
                if part.has_datatypes(col):
                    values.add_typed(f"SELECT subject, relation, key FROM {cells}")

    def _resolve(self, part: Part, nodes: Nodes) -> str:
        """Return a query for a part's `place`, `action` and triple, with the ends as node ids."""
        header = part.header
        ends = {role: header.find(role) for role in ("START_ID", "END_ID")}
        spaces = {role: part.fields[cols[0]].space for role, cols in ends.items()}
        joins = " ".join(
            f"LEFT JOIN (FROM {nodes.index} WHERE space = {constant(spaces[role])}) AS {role} "
            f"ON {role}.ref = {nodes.reference(part, cols)}"
            for role, cols in ends.items()
        )
        resolved = create(
            self._staging,
            f"SELECT place, action, START_ID.node AS subject, {_relation(part)} AS relation, "
            "END_ID.node AS object, START_ID.is_deleted OR END_ID.is_deleted AS is_deleted "
            f"FROM {part.rows} {joins}",
        )
        is_whole = "subject NOTNULL AND relation NOTNULL AND object NOTNULL"
        lacking = f"FROM {resolved} WHERE action <> 'D' AND NOT ({is_whole})"
        if self._staging.run(f"{lacking} LIMIT 1"):
            broken = f"{part.rows} JOIN ({lacking}) USING (place)"
            for (role, cols), end in zip(ends.items(), ("subject", "object"), strict=True):
                space = spaces[role] and f" in the ID space {spaces[role]}"
                part.reject(
                    f"SELECT line, {nodes.reference(part, cols)} FROM {broken} WHERE {end} IS NULL",
                    f"the :{role} {{}} is the id of no node{space}",
                    "Import the file that holds that node too, and check that the ID spaces agree.",
                )
            untyped = f"SELECT line, relation FROM {broken}"
            part.reject(untyped, "the :TYPE is empty", "Give every relationship a type.")
        return (
            f"(SELECT place, action, {_TRIPLE} FROM {resolved} WHERE {is_whole} AND NOT is_deleted)"
        )

    def _apply(self, part: Part) -> None:
        """Match a part's updates and deletions to earlier edges. An update of none makes one."""
        staging, described = self._staging, self._described
        names = [f.name for f in part.fields if f.options.get("identifier", "").lower() == "true"]

        def identified(own: Part) -> str:
            cols = {own.fields[col].name: own.cell(col) for col in own.properties}
            cells = "".join(f", {cols.get(name, 'NULL')}" for name in names)
            identity = f"(SELECT place, [''{cells}] AS identity FROM {own.rows})"
            return f"FROM {self.resolved[own]} JOIN {identity} USING (place)"

        earlier = " UNION ALL ".join(map(identified, self._parts))
        matches = create(
            staging,
            f"SELECT own.place, own.action, made.place AS edge FROM ({identified(part)}) AS own "
            f"JOIN (FROM ({earlier}) WHERE place IN (SELECT edge FROM {described})) AS made "
            f"USING ({_TRIPLE}, identity) WHERE own.action <> 'C' AND made.place < own.place",
        )
        updates = f"(FROM {self.resolved[part]} WHERE action = 'U')"
        staging.run(
            f"INSERT INTO {described} SELECT place, coalesce(edge, place) "
            f"FROM {updates} LEFT JOIN {matches} USING (place)"
        )
        deleted = f"SELECT edge FROM {matches} WHERE action = 'D'"
        staging.run(f"DELETE FROM {described} WHERE edge IN ({deleted})")


def _relation(part: Part) -> str:
    """Return SQL for a row's type, which without a column for it is the name of the data file."""
    header = part.header
    if cols := header.find("TYPE"):
        return part.cell(cols[0])
    default = header.tables[:2][-1].grid.name or UNNAMED_RELATION
    header.grid.origin.warn(
        f"there is no :TYPE column, so its relationships are called {default!r}. "
        "Add one to rename them."
    )
    return constant(default)
