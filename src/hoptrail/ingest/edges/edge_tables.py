"""One staged edge list, with the part that each of its columns plays."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.mapping.rows import constant, create
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import StagedColumn
from hoptrail.ingest.tables.layout import headings
from hoptrail.ingest.tables.layout.headings import heading_key
from hoptrail.ingest.tables.layout.table import Table
from hoptrail.ingest.tables.loading import stage_table

_END_TYPE = ("type", "kind", "class")
_END_NAME = ("name", "label", "title")


class EdgeTable:
    """An edge list in the staging database.

    Args:
        staging: Takes its rows.
        table: One with `ends`.

    Attributes:
        table: Its staged rows, without the broken ones.
        object: The column where its edges end.
        between_nodes: Its objects are nodes, whatever they look like.
        rows: A query in brackets with a row for each edge: the table's columns, `subject`,
            `relation`, `object`, and `row`, which is twice the row's number, plus 1 for the way
            back along an undirected edge.
        types: For each column such as `head_type`, SQL for the end and for its type.
        names: Likewise, for each column such as `target_name`.
        properties: The columns that describe the edge itself.

    Raises:
        InputError: A row is broken, or there is none.
    """

    def __init__(self, staging: Staging, table: Table) -> None:
        assert table.ends is not None
        self._staging, ends = staging, table.ends
        fixed = _default_relation(table) if ends.relation is None else ""
        self.between_nodes = bool(fixed or table.grid.row_type)
        self.table = staged = stage_table(staging, table)
        self.object = staged.columns[ends.object]
        cells = list(map(_text, staged.columns))
        subject, target = cells[ends.subject], cells[ends.object]
        relation = constant(fixed) if ends.relation is None else cells[ends.relation]
        self._reject_empty({"subject": subject, "relation": relation, "object": target})
        if not (staged.rows or table.grid.discovered or table.origin.log.skipped):
            raise table.origin.error("it holds no triples", "Add rows below the header.")

        others = [
            col
            for col, heading in enumerate(table.header)
            if col not in ends and heading and heading_key(heading) not in ("id", "unnamed0")
        ]
        ways = [f"2 * rowid AS row, {subject} AS subject, {target} AS object FROM {staged.sql}"]
        if (direction := _direction_column(table, others)) is not None:
            others.remove(direction)
            ways.append(
                f"2 * rowid + 1, {target}, {subject} FROM {staged.sql} "
                f"WHERE lower({cells[direction]}) = 'undirected' AND {subject} <> {target}"
            )
        selects = (f"SELECT *, {relation} AS relation, {way}" for way in ways)
        self.rows = f"({' UNION ALL '.join(selects)})"
        self.types: list[tuple[str, str]] = []
        self.names: list[tuple[str, str]] = []
        self.properties: list[StagedColumn] = []
        for col in others:
            if (end := _described_end(table, col, _END_TYPE)) is not None:
                self.types.append((cells[end], cells[col]))
            elif (end := _described_end(table, col, _END_NAME)) is not None:
                self.names.append((cells[end], cells[col]))
            else:
                self.properties.append(staged.columns[col])

    def items(self, column: StagedColumn) -> str:
        """Return SQL for the values of a property, as a list."""
        return self._staging.items(column, self.table.origin.options.separator)

    def _reject_empty(self, cells: dict[str, str]) -> None:
        """Reject and drop the rows that lack one of some cells, given as SQL by their role."""
        table = self.table
        cases = " ".join(f"WHEN {cell} IS NULL THEN '{role}'" for role, cell in cells.items())
        broken, before = " OR ".join(f"{cell} IS NULL" for cell in cells.values()), table.rows
        query = f"SELECT line, CASE {cases} END FROM {table.sql} WHERE {broken}"
        for batch in self._staging.batches(query):
            table.rows -= len(batch)
            for line, role in zip(batch[0].to_pylist(), batch[1].to_pylist(), strict=True):
                remedy = "Fill it in, or remove the line."
                table.origin.reject_line(line, f"the {role} is empty", remedy)
        if table.rows < before:  # after a DELETE, the rows' numbers could change at any time
            table.sql = create(self._staging, f"FROM {table.sql} WHERE NOT ({broken})")


def _text(column: StagedColumn) -> str:
    return f"nullif(array_to_string({column.sql}, '|'), '')" if column.is_list else column.sql


def _described_end(table: Table, col: int, aspects: Sequence[str]) -> int | None:
    """Return the end that a column describes, as `head_type` does `head_id`."""
    assert table.ends is not None
    for end in (table.ends.subject, table.ends.object):
        base = heading_key(table.header[end]).removesuffix("id").removesuffix("name")
        if heading_key(table.header[col]) in (base + aspect for aspect in aspects):
            return end
    return None


def _direction_column(table: Table, others: Sequence[int]) -> int | None:
    """Return Gephi's `Type` column, which says of each edge whether it is directed."""
    for col in others:
        if heading_key(table.header[col]) == "type" and not table.grid.row_type:
            rows = (cells for line, cells in table.grid.sample if line >= table.start)
            found = {cells[col].lower() for cells in rows if col < len(cells)}
            return col if any(found) and found <= headings.DIRECTIONS else None
    return None


def _default_relation(table: Table) -> str:
    relation = headings.table_noun(table.grid.name) or headings.UNNAMED_RELATION
    table.origin.warn(
        f"no column gives the relation, so every edge is called {quote(relation)}. "
        f"""Add a column headed relation, or {how_to_set('relation = "COLUMN"')}."""
    )
    return relation
