"""The literals of edges and of properties, held in staging until their notations are known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hoptrail.ingest.facts import Facts
from hoptrail.ingest.literals.codes import shortest_code
from hoptrail.ingest.literals.columns import ValueColumn
from hoptrail.ingest.literals.dates import hints_at_dates
from hoptrail.ingest.literals.survey import IS_ISO_DATE, IS_PLAIN_NUMBER
from hoptrail.ingest.mapping.rows import constant, create
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import ColumnType, StagedColumn, StagedTable
from hoptrail.ingest.tables.cells import LIKELY_SERIAL

# Above this many relations in one column, those with cells of one plain form are examined as one.
_MAX_EXAMINED_APART = 20
_FORM = rf"""CASE
    WHEN NOT regexp_matches(text, '\pN') THEN 'words'
    WHEN {IS_PLAIN_NUMBER} THEN if(contains(text, '.'), 'decimals', 'numbers')
    WHEN regexp_full_match(text, '-?[1-9][0-9]{{0,2}}\.[0-9]{{3}}') THEN 'numbers'
    WHEN {IS_ISO_DATE} THEN 'dates' ELSE 'other' END"""


@dataclass
class _Source:
    """A query for `subject`, `relation`, `text` and `slot`: the position among `columns`."""

    sql: str
    columns: Sequence[ValueColumn]


class Values:
    """Cells that become literals, each with its subject and its relation."""

    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        self._sources: list[_Source] = []
        self._typed: list[str] = []

    @property
    def columns(self) -> list[ValueColumn]:
        """The columns whose notations must be inferred before `write`."""
        return [column for source in self._sources for column in source.columns]

    def add_relation(
        self,
        table: StagedTable,
        column: StagedColumn,
        relation: str,
        cells: str,
        declared: ColumnType | None = None,
    ) -> None:
        """Add the cells of one relation.

        Args:
            table: Where they came from.
            column: Tells what the source stores them as.
            relation: Its id.
            cells: A query for `line`, `subject` and `text`.
            declared: What a header promises that they are.
        """
        sql = f"SELECT subject, {constant(relation)}, text, 0 FROM ({cells})"
        self._sources.append(_Source(sql, [ValueColumn(table, column, relation, cells, declared)]))

    def add_relations(
        self,
        table: StagedTable,
        column: StagedColumn,
        cells: str,
        declared: ColumnType | None = None,
    ) -> None:
        """Add one column's cells, which belong to any number of relations.

        Args:
            table: Where they came from.
            column: Tells what the source stores them as.
            cells: A query for `line`, `subject`, `relation` and `text`.
            declared: What a header promises that they are.
        """
        staging = self._staging
        first = f"SELECT relation FROM ({cells}) GROUP BY relation ORDER BY min(line), relation"
        columns = {
            relation: ValueColumn(table, column, relation, declared=declared)
            for (relation,) in staging.run(first)
        }
        if not columns:
            return
        if len(columns) > _MAX_EXAMINED_APART:
            self._pool_plain(columns, cells)
        slots = {own: slot for slot, own in enumerate(dict.fromkeys(columns.values()))}
        lookup = staging.store(
            relation=pa.array(list(columns), pa.string()),
            slot=pa.array([slots[own] for own in columns.values()], pa.int32()),
        )
        # Sorted, so that a query for one slot reads only its own part of the table.
        stored = create(staging, f"FROM ({cells}) JOIN {lookup} USING (relation) ORDER BY slot")
        for own, slot in slots.items():
            own.cells = f"SELECT line, text FROM {stored} WHERE slot = {slot}"
        sql = f"SELECT subject, relation, text, slot FROM {stored}"
        self._sources.append(_Source(sql, list(slots)))

    def add_typed(self, triples: str) -> None:
        """Add literals whose datatypes are known.

        Args:
            triples: A query for their subjects, relations and `literal_key`s. A NULL gives none.
        """
        self._typed.append(triples)

    def write(self, facts: Facts) -> None:
        """Add every cell as a literal."""
        for triples in self._typed:
            for batch in self._staging.batches(triples):
                facts.add_triples(batch[0], batch[1], batch[2], literal=True)
        for source in self._sources:
            for batch in self._staging.batches(source.sql):
                subjects, relations, texts, slots = batch.columns
                numbers = slots.to_numpy()
                starts = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist()
                keys = [
                    source.columns[numbers[start]].literal_keys(texts[start:end])
                    for start, end in zip(starts, [*starts[1:], len(texts)], strict=True)
                ]
                facts.add_triples(subjects, relations, pa.concat_arrays(keys), literal=True)

    def _pool_plain(self, columns: dict[str, ValueColumn], cells: str) -> None:
        """Give one column to all the relations that would be read alike, to save their queries."""
        is_serial = f"regexp_full_match(text, '{LIKELY_SERIAL.pattern}')"
        pools: dict[str, ValueColumn] = {}
        for relation, found, has_serials in self._staging.run(
            f"SELECT relation, list(DISTINCT {_FORM}), bool_or({is_serial}) "
            f"FROM ({cells}) GROUP BY relation"
        ):
            own = columns[relation]
            form = "decimals" if {*found} == {"decimals", "numbers"} else " ".join(found)
            hinted = shortest_code(own) or (has_serials and hints_at_dates(own))
            if form in ("words", "dates") or (form in ("decimals", "numbers") and not hinted):
                pool = ValueColumn(own.table, own.column, "values", declared=own.declared)
                columns[relation] = pools.setdefault(form, pool)
