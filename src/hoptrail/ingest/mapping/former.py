"""Record what version 0.1 called the rows of files, each of which it read as a node table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from hoptrail.graph.table_mapping import FormerTable
from hoptrail.ingest.keys.node_columns import choose_node_columns
from hoptrail.ingest.mapping.rows import constant, create, joined
from hoptrail.ingest.mapping.words import row_noun
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import StagedTable

# An id that depends on a row's position cannot be worked out from the graph, and so is listed.
# Every open of the graph reads that list: it covers so many rows of a file, and of an import.
MAX_LISTED_ROWS = 20_000


class FormerIds:
    """Collects the rules of an import's former ids, and the ids that no rule gives."""

    def __init__(self, staging: Staging) -> None:
        self._staging, self._room = staging, MAX_LISTED_ROWS
        self._parts: defaultdict[StagedTable, list[tuple[FormerTable, str]]] = defaultdict(list)

    def add(self, parts: Sequence[StagedTable]) -> None:
        """Examine the parts of a table, before they are merged into the first or described."""
        before = 0
        for part in parts:
            self._parts[parts[0]].append(self._examine(part, before))
            before += part.rows

    def of(self, table: StagedTable, rows: str | None) -> tuple[FormerTable, ...]:
        """Return a table's distinct records, or none if it came from a database.

        Args:
            table: The first of its parts.
            rows: A query with each row's `place`, from 1, and its `node`; None if rows are edges.
        """
        records: list[FormerTable] = []
        for former, listed in self._parts[table]:
            pairs = f"SELECT id, node FROM {listed} JOIN {rows} USING (place) ORDER BY place"
            ids = dict(self._staging.run(f"{pairs} LIMIT {self._room}") if listed and rows else ())
            self._room -= len(ids)
            if (record := replace(former, row_ids=ids)) not in records:
                records.append(record)
        return tuple(records)

    def _examine(self, table: StagedTable, before: int) -> tuple[FormerTable, str]:
        """Return a file's rules, and a staged table of the `place` and `id` of rows, or ""."""
        chosen = choose_node_columns(self._staging, table)
        noun = row_noun(table, chosen.key, chosen.names)
        former = FormerTable(
            type=noun or "thing",
            prefix=noun or table.name or table.origin.label,
            key=chosen.key.name if chosen.key else None,
            name_columns=tuple(column.name for column in chosen.names),
            type_column=chosen.type.name if chosen.type else None,
        )
        if chosen.key and (chosen.key_is_stated or chosen.names != (chosen.key,)):
            return former, ""
        unnamed = constant(f"_:{table.name or 'row'}.")
        named = f"SELECT rowid + 1 AS number, {joined(chosen.names)} AS name FROM {table.sql}"
        return former, create(
            self._staging,
            f"SELECT number + {before} AS place, CASE WHEN name IS NULL THEN {unnamed} || number "
            "WHEN number = min(number) OVER same THEN name "
            "ELSE name || ' (row ' || number || ')' END AS id "
            f"FROM ({named}) WHERE number <= {MAX_LISTED_ROWS} WINDOW same AS (PARTITION BY name) "
            "QUALIFY name IS NULL OR count(*) OVER same > 1",
        )
