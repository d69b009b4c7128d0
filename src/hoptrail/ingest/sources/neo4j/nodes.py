"""The nodes of a property graph: their ids, types, names and properties."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.ingest.edges.values import Values
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.mapping.node_types import NodeTypes
from hoptrail.ingest.mapping.rows import constant, count, create
from hoptrail.ingest.sources.neo4j.changes import LABEL_NAME, Changes
from hoptrail.ingest.sources.neo4j.fields import INTEGER_TYPES
from hoptrail.ingest.sources.neo4j.parts import Part
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.tables.layout.naming import naming_properties

# A property of one of these names that only ever names its node is a label relation, of this rank.
_LABEL_RANKS = {"name": 0, "title": 1, "label": 2}
_NO_IDS = "SELECT '' AS space, '' AS id, '' AS ref, 0::BIGINT AS place, '' AS action WHERE false"


class Nodes:
    """The nodes of some files.

    Args:
        staging: Holds the files.
        parts: Those of nodes, in the order in which they apply.
        composite: The ID spaces whose ids some relationships give in several columns.

    Attributes:
        index: A staged table of each node's ID `space`, its `ref` (what `reference` gives for it),
            its id in the graph as `node`, and `is_deleted`.
        rows: Each part's rows, with their nodes' ids as `subject`.
        namings: Each part's `naming_properties`, after `write`.

    Raises:
        InputError: An id is empty or repeated, and `skip_broken` is off.
    """

    def __init__(self, staging: Staging, parts: Sequence[Part], composite: set[str]) -> None:
        self._staging, self._composite = staging, composite
        self.namings: dict[Part, list[tuple[int, tuple[int, ...]]]] = {}
        self._integer_spaces = {
            field.space
            for part in parts
            for field in part.fields
            if field.type == "ID" and field.value_type in INTEGER_TYPES
        }
        self.rows = {part: self._with_ids(part) for part in parts}
        for part, rows in self.rows.items():
            empty = f"SELECT line, id FROM {rows} WHERE id IS NULL"
            part.reject(empty, "the :ID is empty", "Give every node an id.")
        selects = (f"SELECT space, id, ref, place, action FROM {own}" for own in self.rows.values())
        ids = f"({' UNION ALL '.join([_NO_IDS, *selects])})"
        self._reject_repeats(ids)
        renamed = self._prefix_clashes(ids)
        node = "coalesce(prefixed, id)"
        self.index = create(
            staging,
            f"SELECT space, ref, {node} AS node, "
            "max(place) IS NOT DISTINCT FROM max(place) FILTER (action = 'D') AS is_deleted "
            f"FROM {ids} LEFT JOIN {renamed} USING (space, id) GROUP BY ALL",
        )
        self._changes = Changes(staging)
        for part, rows in self.rows.items():
            rows = (
                f"(SELECT *, {node} AS subject FROM {rows} LEFT JOIN {renamed} USING (space, id))"
            )
            self.rows[part] = rows
            self._changes.add(part, rows)

    def reference(self, part: Part, cols: Sequence[int]) -> str:
        """Return SQL for the `ref` in some columns of ids. In one column, parts run together."""
        if part.fields[cols[0]].space in self._composite:
            return self._id(part, cols)
        return self._id(part, cols) if len(cols) == 1 else " || ".join(map(part.cell, cols))

    def write(self, facts: Facts, values: Values) -> int:
        """Add the nodes with their types and names, and return how many nodes and types there are.

        Args:
            facts: Takes them.
            values: Takes their properties.
        """
        staging, alive = self._staging, f"{self.index} WHERE NOT is_deleted"
        for batch in staging.batches(f"SELECT node FROM {alive}"):
            facts.add_rows(batch[0])
        types = NodeTypes(staging, facts, f"SELECT node FROM {self.index}")
        for part, rows in self.rows.items():
            for label in self.labels(part, rows):
                types.add(f"SELECT subject, text FROM {self._changes.kept(label, LABEL_NAME)}")
            for col in part.properties:
                name = part.fields[col].name
                cells, column = self._cells(part, col), part.table.columns[col]
                plain = f"SELECT line, subject, text FROM {cells} WHERE key IS NULL"
                values.add_relation(part.table, column, name, plain, part.declared(col))
                if part.has_datatypes(col):
                    values.add_typed(f"SELECT subject, {constant(name)}, key FROM {cells}")
        self._write_names(facts)
        return count(staging, alive) + len(types)

    def _id(self, part: Part, cols: Sequence[int]) -> str:
        cells = list(map(part.cell, cols))
        if len(cells) > 1:
            return " || '/' || ".join(
                f"replace(replace({c}, '%', '%25'), '/', '%2F')" for c in cells
            )
        if part.fields[cols[0]].space in self._integer_spaces:
            is_whole = f"regexp_full_match({cells[0]}, '[+-]?[0-9]{{1,30}}')"
            return f"CASE WHEN {is_whole} THEN {cells[0]}::HUGEINT::VARCHAR ELSE {cells[0]} END"
        return cells[0]

    def _with_ids(self, part: Part) -> str:
        """Return a part's rows with `space`, `id` and `ref`. A node need not have an :ID."""
        if cols := part.header.find("ID"):
            space, id, ref = (
                part.fields[cols[0]].space,
                self._id(part, cols),
                self.reference(part, cols),
            )
        else:
            space = ""
            id = ref = f"{constant(f'_:{part.table.name}.')} || place"
        return f"(SELECT *, {constant(space)} AS space, {id} AS id, {ref} AS ref FROM {part.rows})"

    def _reject_repeats(self, ids: str) -> None:
        """Reject the rows that create a node which is there already."""
        staging = self._staging
        shared = f"(SELECT space, ref FROM {ids} GROUP BY ALL HAVING count(*) > 1)"
        repeats = create(
            staging,
            f"SELECT place FROM {ids} SEMI JOIN {shared} USING (space, ref) QUALIFY action = 'C' "
            "AND lag(action) OVER (PARTITION BY space, ref ORDER BY place) <> 'D'",
        )
        for part, rows in self.rows.items() if count(staging, repeats) else ():
            part.reject(
                f"SELECT line, id FROM {rows} SEMI JOIN {repeats} USING (place)",
                "another node already has the id {}",
                "Remove the repeat, or give each type of node an ID space: :ID(Person).",
            )

    def _prefix_clashes(self, ids: str) -> str:
        """Return a table of each `id` that several spaces use, `prefixed` by its `space`."""
        used = f"(SELECT DISTINCT space, id FROM {ids})"
        shared = f"(SELECT id FROM {used} GROUP BY id HAVING count(*) > 1)"
        return create(
            self._staging,
            f"SELECT space, id, if(space || ':' || id IN (SELECT id FROM {ids}), ':', '') "
            f"|| space || ':' || id AS prefixed FROM {used} SEMI JOIN {shared} USING (id) "
            "WHERE space <> ''",
        )

    def labels(self, part: Part, rows: str) -> list[str]:
        """Return queries like `Part.cells` for the labels that the header and the cells give."""
        stated = (part.fields[col].options.get("label") for col in part.header.find("ID"))
        return [
            *(f"(SELECT *, {constant(own)} AS text FROM {rows})" for own in stated if own),
            *(part.cells(col, rows) for col in part.header.find("LABEL", "+LABEL")),
        ]

    def _cells(self, part: Part, col: int) -> str:
        name = constant(part.fields[col].name)
        return self._changes.kept(part.cells(col, self.rows[part]), name)

    def _write_names(self, facts: Facts) -> None:
        """Name each node by the best naming property that it has."""
        staging, selects, properties = self._staging, [], list[str]()
        for part, rows in self.rows.items():
            self.namings[part] = self._naming(part, rows)
            for rank, cols in self.namings[part]:
                name = " ".join(part.fields[col].name for col in cols)
                texts = ", ".join(f"({part.items(col)})[1]" for col in cols)
                named = f"(SELECT *, nullif(concat_ws(' ', {texts}), '') AS text FROM {rows})"
                kept = self._changes.kept(named, constant(part.fields[cols[0]].name))
                selects.append(
                    f"SELECT subject, text, {rank} AS rank, {len(properties)} AS property "
                    f"FROM {kept} WHERE text NOTNULL"
                )
                properties.append(name)
        if not selects:
            return
        names = create(staging, " UNION ALL ".join(selects))
        order = f"rank * {len(properties)} + property"
        best = f"SELECT subject, min({order}) AS best FROM {names} GROUP BY subject"
        is_best = f"{order} = best"
        ranked = f"{names} JOIN ({best}) USING (subject)"
        for batch in staging.batches(f"SELECT subject, text FROM {ranked} WHERE {is_best}"):
            facts.add_names(batch[0], batch[1])
        # A `title` that names films but gives people's jobs stays an ordinary relation.
        uses = staging.run(f"SELECT DISTINCT property, {is_best} FROM {ranked}")
        naming, others = (
            {properties[at] for at, names in uses if names is own} for own in (True, False)
        )
        ranks = {name: _LABEL_RANKS.get(name.lower()) for name in naming - others}
        facts.labels |= {name: rank for name, rank in ranks.items() if rank is not None}

    def _naming(self, part: Part, rows: str) -> list[tuple[int, tuple[int, ...]]]:
        def is_distinct(col: int) -> bool:
            cell = part.cell(col)
            values = count(
                self._staging, f"(SELECT DISTINCT {cell} FROM {rows} WHERE {cell} NOTNULL)"
            )
            return values > 0.8 * count(self._staging, f"{rows} WHERE {cell} NOTNULL")

        def labels() -> list[str]:
            queries = (f"SELECT DISTINCT text FROM {own}" for own in self.labels(part, rows))
            return [label for query in queries for (label,) in self._staging.run(query)]

        names = [field.name if field.is_property else "" for field in part.fields]
        return naming_properties(names, labels, is_distinct)
