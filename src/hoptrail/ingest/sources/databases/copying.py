"""Copy an open database's tables into staging, with their keys, and note what is left out."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

import numpy as np
import pyarrow as pa

from hoptrail.graph.sources import Engine
from hoptrail.ingest.files.messages import Origin, quote
from hoptrail.ingest.sources.databases.catalog import (
    MAX_ID_BYTES,
    BatchSize,
    Database,
    Reference,
    Table,
    find_name,
)
from hoptrail.ingest.sources.databases.spelling import CellSpeller
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import ForeignKey, StagedColumn, StagedTable

T = TypeVar("T")

_SKIPPED = "the description skips it"
_BLOBS = "it holds blobs"
_ID_NAME = re.compile(r"(?i:(^|[^a-z])(uu|gu)?id$)|[a-z](Id|ID|Uuid|UUID|Guid|GUID)$")
_MAX_KEY_BYTES = 1 << 16
_SHOWN_NAMES = 20


class ColumnEntry(Protocol):
    """What a description says of a column, as far as copying goes."""

    @property
    def skip(self) -> bool:
        """It is not to be read."""


class TableEntry(ColumnEntry, Protocol):
    """What a description says of a table, as far as copying goes."""

    @property
    def key(self) -> Sequence[str] | None:
        """The columns that identify a row."""

    @property
    def columns(self) -> Mapping[str, ColumnEntry]:
        """By name."""


@dataclass
class DatabaseCopy:
    """The tables of a database that were staged, and what was not.

    Attributes:
        tables: In order of name, with their declared keys.
        left_out: For each other table or view, why, as a clause such as "it is a view".
        left_out_columns: Likewise, by table and then by column.
        dialect: What `Database.dialect` gave.
    """

    tables: list[StagedTable] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    left_out_columns: dict[str, dict[str, str]] = field(default_factory=dict)
    dialect: tuple[Engine, str] | None = None


def copy_tables(
    database: Database,
    origin: Origin,
    staging: Staging,
    entries: Mapping[str, TableEntry],
) -> DatabaseCopy:
    """Stage every table of a database, and the views that a description names.

    Args:
        database: Open for reading.
        origin: What messages call it. It takes the notes on what is left out.
        staging: Takes the tables.
        entries: The description's `[tables]`.

    Raises:
        InputError: No table is left to read.
    """
    copy, nouns = DatabaseCopy(dialect=database.dialect()), database.table_names()
    tables = [database.table(name) for name in _chosen_tables(nouns, origin, entries, copy)]
    _choose_columns(tables, entries, copy)
    for table in tables:
        copy.tables.append(_stage(database, table, origin, staging, copy))
        copy.tables[-1].is_view = bool(nouns[table.name])
    _note_columns(origin, copy)
    staged = {table.name: table for table in copy.tables}
    declared = {table.name: table for table in tables}
    for table in tables:
        staged[table.name].primary_key = _columns(staged[table.name], table.primary_key)
    for table in tables:
        _add_foreign_keys(table, declared, staged, copy)
        for key in staged[table.name].foreign_keys:
            folded = {c.name for c in declared[key.target.name].columns if c.ignores_case}
            _match_letter_case(staged[table.name], key, folded, staging)
    return copy


def _chosen_tables(
    nouns: Mapping[str, str], origin: Origin, entries: Mapping[str, TableEntry], copy: DatabaseCopy
) -> list[str]:
    names = dict(sorted(nouns.items()))
    named = _by_stored_name(entries, list(names))
    unnamed = defaultdict[str, list[str]](list)
    for name, noun in names.items():
        if name in named and named[name].skip:
            copy.left_out[name] = _SKIPPED
        elif noun and name not in named:
            copy.left_out[name] = f"it is a {noun}"
            unnamed[noun].append(name)
    for noun, left in unnamed.items():
        count = f"{len(left):,} {noun}s are" if left[1:] else f"1 {noun} is"
        origin.warn(
            f"{count} left out: {_listed(left)}. To read one, write view = true under "
            f"[tables.{_toml_key(left[0])}] in a description file."
        )
    if chosen := [name for name in names if name not in copy.left_out]:
        return chosen
    cause = "all of its tables are left out" if names else "it has no tables"
    raise origin.error(cause, "Check that this is the database that you meant.")


def _choose_columns(
    tables: Sequence[Table], entries: Mapping[str, TableEntry], copy: DatabaseCopy
) -> None:
    """Drop the columns that are not to be read, and settle where blobs are read as hex."""
    named = _by_stored_name(entries, [table.name for table in tables])
    keys = {
        (name.casefold(), column.casefold())
        for table in tables
        for reference in (Reference(table.primary_key, "", ()), *table.references)
        for name, columns in (
            (table.name, reference.columns),
            (reference.table, reference.target_columns),
        )
        for column in columns
    }
    keys |= {(name.casefold(), c.casefold()) for name in named for c in named[name].key or ()}
    for table in tables:
        described = named[table.name].columns if table.name in named else {}
        described = _by_stored_name(described, [column.name for column in table.columns])
        for column in table.columns:
            if column.name in described or (table.name.casefold(), column.name.casefold()) in keys:
                column.hex_bytes = _MAX_KEY_BYTES
            elif _ID_NAME.search(column.name):
                column.hex_bytes = MAX_ID_BYTES
            if column.name in described and described[column.name].skip:
                column.unread = _SKIPPED
            elif column.kind == "binary" and not column.hex_bytes:
                column.unread = column.unread or _BLOBS
            if column.unread:
                copy.left_out_columns.setdefault(table.name, {})[column.name] = column.unread
        table.columns = [column for column in table.columns if not column.unread]


def _stage(
    database: Database,
    table: Table,
    origin: Origin,
    staging: Staging,
    copy: DatabaseCopy,
) -> StagedTable:
    encoding = origin.options.encoding or "cp1252"
    spellers = [CellSpeller(column, encoding, database.loose) for column in table.columns]
    columns = [StagedColumn(column.name, is_list=column.is_list) for column in table.columns]
    place = replace(origin, label=f"{origin.label}, table {table.name}", unit="row")
    staged = StagedTable(table.name, place, list(columns), from_database=True)
    staged.inherited = table.inherited
    staging.add(staged, _spelled_batches(database, table, spellers))
    for declared, column, speller in zip(table.columns, columns, spellers, strict=True):
        column.type = speller.column_type()
        column.storage = speller.storage() if column.name else None
        is_collated = declared.collated or declared.ignores_case
        column.collated = is_collated and column.storage in ("text", "cast")
        if not speller.filled and (speller.blobs or declared.declared_blob):
            staging.run(f"ALTER TABLE {staged.sql} DROP COLUMN {column.sql}")
            staged.columns.remove(column)
            copy.left_out_columns.setdefault(table.name, {})[column.name] = _BLOBS
        elif speller.blobs:
            count = f"{speller.blobs:,} cells that are blobs are" if speller.blobs > 1 else ""
            place.warn(f"{count or '1 cell that is a blob is'} left out of {column.name}.")
        if speller.not_utf8 and not origin.options.encoding:
            place.warn(
                f"{column.name} has text that is not UTF-8. It is read as {encoding}, which gives "
                f"{quote(speller.not_utf8)}. Set another encoding with --encoding.",
                needs_decision=True,
            )
        if declared.kind == "flag" and speller.filled:
            _settle_flag(staged, column, staging)
    return staged


def _spelled_batches(
    database: Database, table: Table, spellers: Sequence[CellSpeller]
) -> Iterator[list[pa.Array]]:
    size, line = BatchSize(len(spellers)), 1
    for batch in database.batches(table, size):
        rows = len(batch[0])
        arrays = [speller.spell(cells) for speller, cells in zip(spellers, batch, strict=False)]
        size.adapt(rows, sum(array.nbytes for array in arrays))
        yield [pa.array(np.arange(line, line + rows, dtype=np.int64)), *arrays]
        line += rows


def _settle_flag(table: StagedTable, column: StagedColumn, staging: Staging) -> None:
    """Make a column that is declared as boolean true and false, if it holds nothing else."""
    cell = column.sql
    others = f"SELECT 1 FROM {table.sql} WHERE lower({cell}) NOT IN ('0', '1', 'false', 'true')"
    if staging.run(f"{others} LIMIT 1"):
        return
    column.type = "boolean"
    column.storage = "boolean" if column.storage in ("integer", "decimal") else "opaque"
    staging.run(f"ALTER TABLE {table.sql} ALTER {cell} TYPE VARCHAR USING {cell}::BOOL::VARCHAR")


def _note_columns(origin: Origin, copy: DatabaseCopy) -> None:
    by_reason = defaultdict[str, list[str]](list)
    for table, columns in copy.left_out_columns.items():
        for column, reason in columns.items():
            by_reason[reason].append(f"{table}.{column}")
    by_reason.pop(_SKIPPED, None)
    for reason, names in by_reason.items():
        subject = f"each of {_listed(names)}" if names[1:] else names[0]
        origin.warn(f"{subject} is left out, as {reason}.")


def _add_foreign_keys(
    table: Table,
    declared: Mapping[str, Table],
    staged: Mapping[str, StagedTable],
    copy: DatabaseCopy,
) -> None:
    """Give a staged table each declared foreign key whose two ends were read."""
    source, names = staged[table.name], [*staged, *copy.left_out]
    for reference in table.references:
        name = find_name(reference.table, names) or reference.table
        if not (columns := _columns(source, reference.columns)) or name in copy.left_out:
            continue
        problem = f"{name}, which is not among the tables that are read"
        if name in staged:
            wanted = reference.target_columns or declared[name].primary_key
            key = ForeignKey(columns, staged[name], _columns(staged[name], wanted), "declared")
            if len(key.target_columns) == len(columns):
                if key not in source.foreign_keys:
                    source.foreign_keys.append(key)
                continue
            problem = (
                f"{name} ({', '.join(wanted)}), which is missing, left out, or of another width"
                if wanted
                else f"the primary key of {name}, which has none"
            )
        source.origin.warn(
            f"the foreign key on {', '.join(reference.columns)} is ignored, as it refers to "
            f"{problem}. Its values are kept."
        )
    source.foreign_keys.sort(
        key=lambda key: ([source.columns.index(c) for c in key.columns], key.target.name)
    )


def _match_letter_case(
    table: StagedTable, key: ForeignKey, folded: Collection[str], staging: Staging
) -> None:
    """Respell a foreign key's cells as their target does, where the engine ignores letter case.

    Args:
        table: The one that has the key.
        key: A declared foreign key.
        folded: The names of the target's columns that ignore case and trailing spaces.
        staging: Holds both tables.
    """
    for column, target in zip(key.columns, key.target_columns, strict=True):
        if target.name in folded:
            staging.run(
                f"""UPDATE {table.sql} SET {column.sql} = spelling FROM (
                    SELECT lower(rtrim({target.sql})) AS folded, min({target.sql}) AS spelling
                    FROM {key.target.sql} GROUP BY 1 HAVING spelling = max({target.sql})
                ) WHERE lower(rtrim({column.sql})) = folded AND {column.sql} <> spelling"""
            )


def _columns(table: StagedTable, names: Sequence[str]) -> tuple[StagedColumn, ...]:
    """Return the columns of some names, or none if any of them was not staged."""
    columns = {column.name: column for column in table.columns}
    found = [find_name(name, list(columns)) for name in names]
    return () if None in found else tuple(columns[name] for name in found if name is not None)


def _by_stored_name(entries: Mapping[str, T], names: Sequence[str]) -> dict[str, T]:
    return {name: entries[key] for key in entries if (name := find_name(key, names)) is not None}


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN_NAMES:,} more" if names[_SHOWN_NAMES:] else ""
    return ", ".join(names[:_SHOWN_NAMES]) + more


def _toml_key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name, ensure_ascii=False)
