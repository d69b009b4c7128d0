"""A staged table whose rows have their node ids and names, and the facts that its columns give."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from hoptrail.graph.iris import RDF_TYPE
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.keys.matching import cell_text
from hoptrail.ingest.literals.columns import ValueColumn
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import ColumnType, StagedColumn, StagedTable

_COLUMNS_PER_QUERY = 16


@dataclass(eq=False)
class Rows:
    """The rows of one table, as nodes.

    Attributes:
        table: Where their cells are.
        sql: A query in brackets, with the table's columns and `node` and `name`.
        names: The columns that `name` joins by spaces.
        type: The id of the type of every row, if they have one.
        stand_in: SQL for the name of a row whose `name` is NULL.
        values: The columns whose cells become literals.
    """

    table: StagedTable
    sql: str
    names: tuple[StagedColumn, ...]
    type: str | None = None
    stand_in: str | None = None
    values: list[ValueColumn] = field(default_factory=list)

    def separator(self, column: StagedColumn) -> str | None:
        """Return what separates the values in a column's cells. A key or a name is never split."""
        whole = column in self.names or column in self.table.primary_key
        return None if whole else self.table.origin.options.separator

    def items(self, staging: Staging, column: StagedColumn) -> str:
        """Return SQL for a column's cell, which gives a row for each item if it holds several."""
        separator = self.separator(column)
        if separator or column.is_list:
            return f"unnest({staging.items(column, separator)})"
        return column.sql

    def add_values(
        self,
        staging: Staging,
        column: StagedColumn,
        relation: str,
        types: Mapping[StagedColumn, ColumnType],
    ) -> None:
        """Make a column's cells literals, of the type that a description gives it in `types`."""
        cells = f"SELECT line, {self.items(staging, column)} AS text FROM {self.sql}"
        naming = column in self.names and column not in types
        self.values.append(
            ValueColumn(self.table, column, relation, cells, types.get(column), naming)
        )

    def write(self, staging: Staging, facts: Facts) -> None:
        """Add the nodes with their names, type and literals, once the notations are known."""
        single = [v for v in self.values if self.items(staging, v.column) == v.column.sql]
        groups = [
            single[start : start + _COLUMNS_PER_QUERY]
            for start in range(0, len(single) or 1, _COLUMNS_PER_QUERY)
        ]
        groups += [[value] for value in self.values if value not in single]
        for group in groups:
            cells = "".join(f", {self.items(staging, value.column)}" for value in group)
            for batch in staging.batches(f"SELECT node, name{cells} FROM {self.sql}"):
                nodes, names, *columns = batch.columns
                keys = (
                    (value.relation, value.literal_keys(texts))
                    for value, texts in zip(group, columns, strict=True)
                )
                if group is groups[0]:
                    types = [(RDF_TYPE, [self.type] * len(nodes))] if self.type else []
                    facts.add_rows(nodes, types, keys, names)
                else:
                    facts.add_rows(nodes, values=keys)
        if self.stand_in:
            unnamed = f"SELECT node, {self.stand_in} FROM {self.sql} WHERE name IS NULL"
            for batch in staging.batches(unnamed):
                facts.add_names(batch[0], batch[1], fallback=True)


def constant(text: str) -> str:
    """Return SQL for a text. It is spelled in hexadecimal, so that none of it is read as SQL."""
    return f"decode(unhex('{text.encode(errors='replace').hex()}'))"


def joined(columns: Iterable[StagedColumn]) -> str:
    """Return SQL for some cells joined by spaces, which is NULL where all of them are blank."""
    cells = (f"array_to_string({c.sql}, '|')" if c.is_list else f"trim({c.sql})" for c in columns)
    filled = [f"nullif({cell}, '')" for cell in cells]
    if len(filled) < 2:
        return filled[0] if filled else "NULL::VARCHAR"
    return f"nullif(concat_ws(' ', {', '.join(filled)}), '')"


def key_text(key: Sequence[StagedColumn]) -> str:
    """Return SQL for a key as one text, or NULL if any cell is. Slashes part a composite one."""
    if len(key) == 1:
        return cell_text(key[0]) if not key[0].is_list else joined(key)
    escaped = (f"replace(replace({cell_text(c)}, '%', '%25'), '/', '%2F')" for c in key)
    return " || '/' || ".join(escaped) or "NULL::VARCHAR"


def create(staging: Staging, query: str) -> str:
    """Store a query's result in the staging database, and return the new table's name."""
    name = staging.new_name()
    staging.run(f"CREATE TABLE {name} AS {query}")
    return name


def count(staging: Staging, rows: str) -> int:
    """Return the number of rows that follow FROM in a query."""
    return int(staging.run(f"SELECT count(*) FROM {rows}")[0][0])
