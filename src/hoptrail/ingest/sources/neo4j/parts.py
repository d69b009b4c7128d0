"""One staged file of a property graph under its header, with SQL for its cells."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import tzinfo
from typing import cast

import pyarrow as pa

from hoptrail.ingest.files.messages import how_to_set, quote
from hoptrail.ingest.literals.survey import IS_ISO_DATE, IS_PLAIN_NUMBER
from hoptrail.ingest.mapping.rows import count, create
from hoptrail.ingest.sources.delimited import TextGrid
from hoptrail.ingest.sources.neo4j.fields import KINDS, LIST_ROLES, Field
from hoptrail.ingest.sources.neo4j.header import Header
from hoptrail.ingest.sources.neo4j.temporal import find_zone
from hoptrail.ingest.sources.neo4j.typed_cells import EXAMPLES, typed_literal
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import ColumnType, StagedTable
from hoptrail.store.layout import literal_key

_LINES = 1 << 34
# By kind, the cells that need no parsing.
_PLAIN = {"number": IS_PLAIN_NUMBER, "date": IS_ISO_DATE, "boolean": "text IN ('true', 'false')"}
_ACTIONS = "('C', 'CREATE', 'U', 'UPDATE', 'D', 'DELETE')"


class Part:
    """The rows of one file that one header describes.

    Args:
        staging: Holds them.
        header: Gives each column its field.
        table: Its broken rows are deleted as they are found.
        number: Its position among the parts.

    Attributes:
        rows: A query in brackets for the table's columns, `place`, which orders the rows of all
            parts, and `action`: C to create, U to update or D to delete.
        separator: What separates the items of arrays, and labels.
        properties: The positions of the columns that are properties.
    """

    def __init__(self, staging: Staging, header: Header, table: StagedTable, number: int) -> None:
        self._staging, self.header, self.table, self.fields = staging, header, table, header.fields
        self.separator = ";"
        self.properties = [col for col, field in enumerate(self.fields) if field.is_property]
        self._json: set[int] = set()
        self._respelled: dict[int, str] = {}
        action = "'U'" if header.has_changes else "'C'"
        for col in header.find("ACTION"):
            action = f"coalesce(upper({self.cell(col)}[1]), 'C')"
        self.rows = (
            f"(SELECT *, {number * _LINES} + line AS place, {action} AS action FROM {table.sql} "
            f"WHERE {self._is_own()})"
        )

    def cell(self, col: int) -> str:
        """Return SQL for a whole cell."""
        column = self.table.columns[col]
        return f"array_to_string({column.sql}, '|')" if column.is_list else column.sql

    def is_list(self, col: int) -> bool:
        """Return whether a property's cells are lists."""
        return self.fields[col].is_array or col in self._json or self.table.columns[col].is_list

    def is_separated(self, col: int) -> bool:
        """Return whether `separator` splits a column's cells."""
        field = self.fields[col]
        is_list = field.is_array or field.type in LIST_ROLES
        return is_list and col not in self._json and not self.header.apoc_split

    def items(self, col: int) -> str:
        """Return SQL for a cell's values, as a list."""
        column, field = self.table.columns[col], self.fields[col]
        separator = self.separator if field.is_array or field.type in LIST_ROLES else None
        if field.type == "LABEL" and self.header.apoc_split:
            separator = ":"
        items = self._staging.items(column, separator)
        if col not in self._json:
            return items
        parsed = f"[trim(i) FOR i IN json_extract_string({column.sql}, '$[*]') IF trim(i) <> '']"
        return f"CASE WHEN {_is_json_list(column.sql)} THEN {parsed} ELSE {items} END"

    def cells(self, col: int, rows: str = "") -> str:
        """Return a query in brackets with a row for each value in a column.

        Args:
            col: The column's position.
            rows: A query that adds columns to `self.rows`, or leaves rows out.

        Returns:
            The columns of the rows, `text`, and `key`: a `literal_key` if it needs a datatype.
        """
        field, column = self.fields[col], self.table.columns[col]
        is_split = field.type in LIST_ROLES or self.is_list(col)
        text = f"unnest({self.items(col)})" if is_split else column.sql
        cells = f"(SELECT *, {text} AS text FROM {rows or self.rows} WHERE {column.sql} NOTNULL)"
        if col not in self._respelled:
            return f"(SELECT *, NULL::VARCHAR AS key FROM {cells})"
        return (
            "(SELECT * EXCLUDE (spelled) REPLACE (coalesce(spelled, text) AS text) "
            f"FROM {cells} LEFT JOIN {self._respelled[col]} USING (text))"
        )

    def declared(self, col: int) -> ColumnType | None:
        """Return what the header promises that a column holds, where that affects its reading."""
        kind = KINDS.get(self.fields[col].value_type)
        return cast(ColumnType, kind) if kind in ("number", "date", "time") else None

    def has_datatypes(self, col: int) -> bool:
        """Return whether any of a column's `cells` may have a `key`."""
        return col in self._respelled

    def find_json_lists(self) -> None:
        """Find the columns of lists that APOC writes as JSON, in its own format or this one."""
        cols = [col for col in self.properties if not self.table.columns[col].is_list]
        test = "bool_or" if self.header.apoc_split else "bool_and"
        tests = (
            f"{test}({_is_json_list(cell)}) FILTER ({cell} NOTNULL)"
            for cell in map(self.cell, cols)
        )
        if cols:
            [found] = self._staging.run(f"SELECT {', '.join(tests)} FROM {self.rows}")
            self._json = {col for col, is_json in zip(cols, found, strict=True) if is_json}

    def check_cells(self) -> None:
        """Reject the rows whose cells are not what the header declares.

        Raises:
            InputError: There is such a row, and `skip_broken` is off; or a zone is unknown.
        """
        for cell in map(self.cell, self.header.find("ACTION")):
            unknown = f"SELECT line, {cell} FROM {self.rows} WHERE upper({cell}) NOT IN {_ACTIONS}"
            self.reject(unknown, "{} is no :ACTION", "Write CREATE, UPDATE or DELETE.")
        for col, field in enumerate(self.fields):
            if field.value_type in KINDS:
                self._check_column(col, field)

    def reject(self, rows: str, cause: str, remedy: str) -> None:
        """Reject and delete some rows.

        Args:
            rows: A query for each one's `line`, and a text.
            cause: The text goes in place of its first `{}`.
            remedy: What to do about it.
        """
        staging = self._staging
        if not staging.run(f"FROM ({rows}) LIMIT 1"):
            return
        broken = create(staging, f"FROM ({rows}) ORDER BY line")
        for batch in staging.batches(f"FROM {broken}"):
            for line, text in zip(batch[0].to_pylist(), batch[1].to_pylist(), strict=True):
                shown = cause.replace("{}", quote(text or ""), 1)
                self.table.origin.reject_line(line, shown, remedy)
        staging.run(f"DELETE FROM {self.table.sql} WHERE line IN (SELECT line FROM {broken})")

    def _is_own(self) -> str:
        """Return an SQL condition for the rows that are this header's, and not its twin's."""
        if (split := self.header.apoc_split) is None:
            return "true"
        is_node = f"coalesce({', '.join(map(self.cell, range(split)))}) NOTNULL"
        has_ends = f"coalesce({', '.join(map(self.cell, range(split, split + 3)))}) NOTNULL"
        return is_node if self.header.find("ID") else f"{has_ends} OR NOT {is_node}"

    def _check_column(self, col: int, field: Field) -> None:
        staging, origin = self._staging, self.table.origin
        kind, zone, cells = KINDS[field.value_type], self._zone(field), self.cells(col)
        plain = "false" if zone else _PLAIN.get(kind, "false")
        changed, serials = "", origin.options.serials == "dates"
        for batch in staging.batches(f"SELECT DISTINCT text FROM {cells} WHERE NOT {plain}"):
            read = (
                (text, typed_literal(kind, text, zone, serials)) for text in batch[0].to_pylist()
            )
            rows = [
                (text, own and own.text, literal_key(own) if own and own.datatype else None)
                for text, own in read
                if not own or own.datatype or own.text != text
            ]
            if rows:
                texts, spelled, keys = (
                    pa.array(own, pa.string()) for own in zip(*rows, strict=True)
                )
                changed = staging.store(changed, text=texts, spelled=spelled, key=keys)
        if not changed:
            return
        found = f"SELECT line, text FROM {cells} JOIN {changed} USING (text)"
        if kind == "boolean":
            for line, text in staging.run(f"{found} ORDER BY line LIMIT 1"):
                origin.warn(
                    f"{quote(text)} in {quote(field.name)} is read as false, as neo4j-admin reads "
                    "every boolean but true. Write true or false, or drop the column's type.",
                    line,
                    needs_decision=True,
                )
        else:
            self.reject(
                f"{found} WHERE spelled IS NULL",
                f"{field.name or 'the :ID'} is declared {field.value_type.lower()}, but holds {{}}",
                f"Write {EXAMPLES[kind]}, leave the cell empty, or drop the column's type.",
            )
        self._respelled[col] = changed

    def _zone(self, field: Field) -> tzinfo | None:
        name = field.options.get("timezone") if field.type in ("TIME", "DATETIME") else None
        if name and (zone := find_zone(name)):
            return zone
        if name:
            raise self.header.grid.origin.error(
                f"the time zone {quote(name)} of {quote(field.name)} is unknown",
                "Give a name such as Europe/Berlin, or an offset such as +02:00.",
            )
        return None


def settle_separator(staging: Staging, parts: Sequence[Part]) -> None:
    """Give each part the `--array-delimiter`: its option, or one that the cells prove, or `;`.

    No label, number or date holds a bar or a comma, so one that is found there separates items.

    Args:
        staging: Holds the parts.
        parts: All of an import, since neo4j-admin takes one delimiter for them all.
    """
    proven, in_texts = set[str](), dict[str, tuple[Part, int]]()
    for part in parts:
        for col in filter(part.is_separated, range(len(part.fields))):
            field = part.fields[col]
            is_text = field.type not in (*LIST_ROLES, *KINDS)
            for mark in ";|" if is_text or field.type in KINDS else ";|,":
                having = f"(FROM {part.rows} WHERE contains({part.cell(col)}, '{mark}') LIMIT 1)"
                if mark not in proven and count(staging, having):
                    if is_text:
                        in_texts.setdefault(mark, (part, col))
                    else:
                        proven.add(mark)
    grids = [table.grid for part in parts for table in part.header.tables]
    # BioCypher writes single quotes and bars, and no file parts both cells and items by `;`.
    if "|" in in_texts and any(
        grid.delimiter == ";" or (isinstance(grid, TextGrid) and grid.quote == "'")
        for grid in grids
    ):
        proven.add("|")
    separator = next((mark for mark in ";|," if mark in proven), ";")
    for part in parts:
        part.separator = part.table.origin.options.separator or separator
    if not proven and set(in_texts) == {"|"}:
        part, col = in_texts["|"]
        if not part.table.origin.options.separator:
            part.table.origin.warn(
                f"the bars in the array {quote(part.fields[col].name)} are read as text. "
                f"""If they separate its items, {how_to_set('separator = "|"')}.""",
                needs_decision=True,
            )


def _is_json_list(cell: str) -> str:
    return f"CASE WHEN prefix({cell}, '[') THEN json_valid({cell}) ELSE false END"
