"""Apply a description's `[tables]` to staged tables."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from hoptrail.description.table_entries import TableEntry
from hoptrail.description.tables import did_you_mean
from hoptrail.errors import InputError
from hoptrail.ingest.files.messages import quote
from hoptrail.ingest.sources.databases.catalog import find_name
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import ColumnType, ForeignKey, StagedColumn, StagedTable

SKIPPED = "the description skips it"

_SHOWN_NAMES = 20


@dataclass
class Catalog:
    """The tables of an import, and what a description says of them.

    Attributes:
        labels: Each table's name, made unique within the import.
        left_out: By name, why a table is not among them.
        left_out_columns: Likewise for the columns of each table.
        names: The columns that a description chooses as names.
        types: The types that it gives columns.
        unlinked: The columns that it says refer to nothing.
    """

    labels: dict[StagedTable, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    left_out_columns: dict[StagedTable, dict[str, str]] = field(default_factory=dict)
    names: dict[StagedTable, tuple[StagedColumn, ...]] = field(default_factory=dict)
    types: dict[StagedColumn, ColumnType] = field(default_factory=dict)
    unlinked: set[StagedColumn] = field(default_factory=set)
    # Described links whose target has no key yet, each with the table that holds it.
    _waiting: list[tuple[StagedTable, ForeignKey]] = field(default_factory=list)

    def describe(self, entries: Mapping[str, TableEntry]) -> None:
        """Set the tables' keys, names and types, and blank the headings of skipped columns.

        Raises:
            InputError: An entry names a table or a column that the import does not have.
        """
        described = [
            (table, entry)
            for name, entry in entries.items()
            if self._find(name) or not find_name(name, list(self.left_out))
            for table in self._tables(name)
        ]
        for table, entry in described:
            self._describe_columns(table, entry)
            if entry.key is not None:
                table.primary_key, table.key_source = self._columns(table, entry.key), "described"
            if entry.name is not None:
                self.names[table] = self._columns(table, entry.name)
        for table, entry in described:
            for heading, column in entry.columns.items():
                if column.references and not column.skip:
                    self._link(table, [heading], *self._reference(column.references))
            for link in entry.links:
                self._link(table, link.columns, self._target(link.table), link.to)
        for table in self.labels:
            table.foreign_keys = [
                key
                for key in table.foreign_keys
                if all(column.name for column in (*key.columns, *key.target_columns))
            ]

    def linked_later(self, tables: Collection[StagedTable]) -> set[StagedColumn]:
        """Return the columns of some tables' described links that wait for a guessed key."""
        return {column for table, key in self._waiting if table in tables for column in key.columns}

    def finish_links(self, tables: Collection[StagedTable]) -> None:
        """Add the described links of some tables to keys that have been guessed since.

        Raises:
            InputError: A target has no key of as many columns, or is mapped apart from these.
        """
        for table, key in self._waiting:
            if table in tables:
                self._add_link(table, key.columns, key.target, key.target.primary_key)
        for table in tables:
            for key in table.foreign_keys:
                if key.target not in tables:
                    raise table.origin.error(
                        f"it cannot refer to {self.labels[key.target]}, as a database and the "
                        "files beside an edge list are not linked by keys",
                        "Import the tables without the edge list, or list the links in it.",
                    )

    def _describe_columns(self, table: StagedTable, entry: TableEntry) -> None:
        left_out = self.left_out_columns.setdefault(table, {})
        for heading, described in entry.columns.items():
            if find_name(heading, list(left_out)) and not _find_column(table, heading):
                continue
            (column,) = self._columns(table, [heading])
            if described.type:
                self.types[column] = described.type
            if described.references is False:
                self.unlinked.add(column)
                table.foreign_keys = [k for k in table.foreign_keys if column not in k.columns]
            if described.skip:
                left_out[column.name], column.name = SKIPPED, ""

    def _link(
        self, table: StagedTable, headings: Sequence[str], target: StagedTable, to: Sequence[str]
    ) -> None:
        columns = self._columns(table, headings)
        table.foreign_keys = [key for key in table.foreign_keys if {*key.columns} != {*columns}]
        if target_columns := self._columns(target, to) or target.primary_key:
            self._add_link(table, columns, target, target_columns)
        else:
            self._waiting.append((table, ForeignKey(columns, target, (), "described")))

    def _add_link(
        self,
        table: StagedTable,
        columns: tuple[StagedColumn, ...],
        target: StagedTable,
        target_columns: tuple[StagedColumn, ...],
    ) -> None:
        if len(columns) != len(target_columns):
            label, size = self.labels[target], len(columns)
            raise table.origin.error(
                f"the description links {quote(columns[0].name)} to {label}, which has no key of "
                f"{'one column' if size == 1 else f'{size} columns'}",
                f'Name the column, as in references = "{label}.COLUMN", or list them in `to`.',
            )
        table.foreign_keys.append(ForeignKey(columns, target, target_columns, "described"))

    def _reference(self, text: str) -> tuple[StagedTable, list[str]]:
        """Return the table and the column, if any, of "Table.Column". Either may hold a dot."""
        if not self._find(text):
            for at in (at for at, char in enumerate(text) if char == "."):
                if self._find(text[:at]):
                    return self._target(text[:at]), [text[at + 1 :]]
            text = text.rpartition(".")[0] or text
        return self._target(text), []

    def _target(self, name: str) -> StagedTable:
        table, *others = self._tables(name)
        if others:
            choices = _listed(self.labels[own] for own in (table, *others))
            raise InputError(
                f"The description refers to {name!r}, which is the name of several tables.\n"
                f"Choose one of {choices}."
            )
        return table

    def _find(self, name: str) -> list[StagedTable]:
        """Return the tables with a label, or else a name, in this or else any letter case."""
        for known in (self.labels, {table: table.name for table in self.labels}):
            if (found := find_name(name, list(known.values()))) is not None:
                return [table for table, own in known.items() if own == found]
        return []

    def _tables(self, name: str) -> list[StagedTable]:
        if tables := self._find(name):
            return tables
        if found := find_name(name, list(self.left_out)):
            raise InputError(
                f"The description refers to {found}, which is left out, as "
                f"{self.left_out[found]}.\nRemove the link, or let that table be read."
            )
        raise unknown_table(name, [*self.labels.values(), *self.left_out])

    def _columns(self, table: StagedTable, headings: Sequence[str]) -> tuple[StagedColumn, ...]:
        columns = []
        for heading in headings:
            if (column := _find_column(table, heading)) is not None:
                columns.append(column)
                continue
            left_out = self.left_out_columns.get(table, {})
            known = [column.name for column in table.columns if column.name]
            cause = f"the description names the column {heading!r}, which"
            if found := find_name(heading, list(left_out)):
                remedy = "Choose another column, or let this one be read."
                raise table.origin.error(f"{cause} is left out, as {left_out[found]}", remedy)
            remedy = did_you_mean(heading, known) or f"Its columns are {_listed(known)}."
            raise table.origin.error(f"{cause} the table does not have", remedy)
        return tuple(columns)


def unknown_table(name: str, known: Sequence[str]) -> InputError:
    """Return the error for an entry under `[tables]` that fits none of the `known` names."""
    listed = f"Its tables are {_listed(known)}." if known else "It has none: remove [tables]."
    return InputError(
        f"The description names the table {name!r}, which the graph's sources do not have.\n"
        f"{did_you_mean(name, known) or listed}"
    )


def name_unheaded(staging: Staging, table: StagedTable) -> None:
    """Give headings to the columns that lack one. One that only numbers the rows keeps ""."""
    for position, column in enumerate(table.columns):
        if table.from_database or column.is_list:
            column.name = column.name or f"column {position + 1}"
        elif not column.name or column.name.startswith("Unnamed: "):
            [(filled, digits)] = staging.run(
                f"SELECT count({column.sql}), "
                f"bool_and(regexp_full_match({column.sql}, '[0-9]+')) FROM {table.sql}"
            )
            is_index = not any(earlier.name for earlier in table.columns[:position])
            if not filled or (is_index and digits):
                column.name = ""
            else:
                column.name = "node" if is_index else f"column {position + 1}"


def _find_column(table: StagedTable, heading: str) -> StagedColumn | None:
    found = find_name(heading, [column.name for column in table.columns])
    return next((column for column in table.columns if found and column.name == found), None)


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(map(quote, names[:_SHOWN_NAMES])) + ", …" * (len(names) > _SHOWN_NAMES)
