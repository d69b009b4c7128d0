"""Summarise each column of a table from a sample of its rows, which takes one pass of SQL."""

from __future__ import annotations

import re
import typing
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil

import numpy as np
from numpy.typing import NDArray

from hoptrail.english import headings as english
from hoptrail.ingest.keys.identifiers import Heading, Words, is_among, read_headings, table_noun
from hoptrail.ingest.keys.matching import MISSING, cell_text
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import StagedColumn, StagedTable

# "code" is one word of capitals or with digits, "prose" is too long for a name, and "measure"
# is a fraction, an amount or a truth value.
Kind = typing.Literal["empty", "integer", "measure", "date", "code", "text", "prose"]

SAMPLE_ROWS = 1000
_SAMPLE_VALUES = 100
_KIND_VALUES = 30
_MAX_CELL_LENGTH = 300
_MAX_MEAN_NAME_LENGTH = 100
_MISSING = re.compile(MISSING)
_INTEGER = re.compile(r"-?\d{1,40}(\.0)?", re.ASCII)
_PATTERNS: dict[Kind, re.Pattern[str]] = {
    "integer": _INTEGER,
    "date": re.compile(
        r"(\d{4}-\d\d?-\d\d?|\d\d?[-/.]\w{1,3}[-/.]\d\d(\d\d)?|\d\d?:\d\d)([ T:].*)?"
    ),
    "measure": re.compile(r"[-+$€£]?[\d., ]+(e[-+]?\d+|%)?|true|false", re.IGNORECASE),
    "code": re.compile(r"\S*[\d@/]\S*|[A-Z_.-]{1,5}", re.ASCII),
}


@dataclass(eq=False)
class ColumnProfile:
    """What a sample shows of a column.

    Attributes:
        column: The column itself.
        heading: Its name, taken apart.
        position: Its place among the table's named columns, from 0.
        kind: What most of its values look like.
        values: Some of its distinct values, or of its lists' items, without missing ones.
        has_missing: Some cell says that it has no value, as `n/a` does.
        hashes: For each sampled row a hash of its cell, or 0 where that is empty, [rows].
    """

    column: StagedColumn
    heading: Heading
    position: int
    kind: Kind
    values: list[str]
    has_missing: bool
    hashes: NDArray[np.int64]

    @cached_property
    def filled(self) -> float:
        """The share of rows that have a cell. It is 1 in a table without rows."""
        return float(np.mean(self.hashes != 0)) if len(self.hashes) else 1.0

    @cached_property
    def distinct(self) -> int:
        """How many different cells the sample has."""
        return len(np.unique(self.hashes[self.hashes != 0]))

    @property
    def uniqueness(self) -> float:
        """The distinct cells for each row. It is 1 in a table without rows."""
        return self.distinct / len(self.hashes) if len(self.hashes) else 1.0

    @cached_property
    def numbers(self) -> list[int]:
        """The whole numbers among `values`, in rising order."""
        texts = filter(_INTEGER.fullmatch, map(str.strip, self.values))
        return sorted(int(text.removesuffix(".0")) for text in texts)


@dataclass(eq=False)
class TableProfile:
    """What a sample shows of a table, and what has been guessed of it so far.

    Attributes:
        table: The table itself.
        noun: The words of its name that say what its rows are.
        columns: Those that have a name.
        key: The one column that seems to identify a row, though it may repeat in a few.
        names: The columns that name a row.
    """

    table: StagedTable
    noun: Words
    columns: list[ColumnProfile]
    key: ColumnProfile | None = None
    names: tuple[ColumnProfile, ...] = ()
    _key_counts: dict[tuple[ColumnProfile, ...], int] = field(default_factory=dict)

    def of(self, columns: Sequence[StagedColumn]) -> tuple[ColumnProfile, ...]:
        """Return the profiles of some of the table's columns, in their order."""
        return tuple(own for column in columns for own in self.columns if own.column is column)

    def is_called(self, nouns: frozenset[str]) -> bool:
        """Return whether the table's name, or its key's, ends in one of some nouns."""
        own = self.key.heading.noun if self.key and not self.refers(self.key) else ()
        words = [word for word in self.noun if not is_among(word, english.RECORD_NOUNS)]
        return any(is_among(word, nouns) for word in (*words[-1:], *own[-1:]))

    @cached_property
    def holds_people(self) -> bool:
        """Whether the rows are people, by the table's name or a column of last names."""
        endings = {"".join(column.heading.words[-2:]) for column in self.columns}
        has_names = bool(endings & english.LAST_NAMES) and not self.is_called(english.UNNAMED_NOUNS)
        return has_names or self.is_called(english.PERSON_NOUNS)

    def refers(self, column: ColumnProfile) -> bool:
        """Return whether a column is part of a foreign key."""
        return any(column.column in key.columns for key in self.table.foreign_keys)

    def is_unique(self, staging: Staging, columns: tuple[ColumnProfile, ...]) -> bool:
        """Return whether some columns are filled in every row, and the same in no two.

        The whole table is read only where the sample shows no exception.
        """
        rows = len(columns[0].hashes)
        return (
            sampled_keys(columns) == rows and self.count_keys(staging, columns) == self.table.rows
        )

    def count_keys(self, staging: Staging, columns: tuple[ColumnProfile, ...]) -> int:
        """Return how many different values some columns have in the rows where all are filled."""
        if len(columns[0].hashes) == self.table.rows:
            return sampled_keys(columns)
        if columns not in self._key_counts:
            cells = [cell_text(column.column) for column in columns]
            filled = " AND ".join(f"{cell} <> ''" for cell in cells)
            keys = f"SELECT DISTINCT {', '.join(cells)} FROM {self.table.sql} WHERE {filled}"
            self._key_counts[columns] = staging.run(f"SELECT count(*) FROM ({keys})")[0][0]
        return self._key_counts[columns]


def profile_table(staging: Staging, table: StagedTable) -> TableProfile:
    """Sample a table, and return its profile with no key or names chosen."""
    columns = [column for column in table.columns if column.name]
    headings = read_headings([column.name for column in columns])
    cells = _sample(staging, table, columns)
    profiles = []
    for position, (column, heading, own) in enumerate(zip(columns, headings, cells, strict=True)):
        texts = _items(own, "\x1f" if column.is_list else table.origin.options.separator)
        values = [text for text in texts if not _MISSING.fullmatch(text)]
        hashes = np.array([hash(cell) if cell else 0 for cell in own], np.int64)
        kind, has_missing = _kind(values), len(values) < len(texts)
        profiles.append(ColumnProfile(column, heading, position, kind, values, has_missing, hashes))
    return TableProfile(table, table_noun(table.name), profiles)


def sampled_keys(columns: Sequence[ColumnProfile]) -> int:
    """Return how many different values some columns have in the sampled rows that fill all."""
    rows = np.stack([column.hashes for column in columns], axis=1)
    return len(set(map(bytes, rows[rows.all(axis=1)])))


def cyclic_share(column: ColumnProfile, key: ColumnProfile) -> float:
    """Return the share of sampled rows from which a column's links to `key` lead into a cycle.

    A row that refers to itself is an end, as the top of a hierarchy often does.
    """
    places = {cell: row for row, cell in enumerate(key.hashes.tolist()) if cell}
    if not places:
        return 0.0
    step = np.array([places.get(cell, row) for row, cell in enumerate(column.hashes.tolist())])
    reached = step
    for _ in range(len(step).bit_length()):  # each doubles the steps taken
        reached = reached[reached]
    return float(np.mean(step[reached] != reached))


def _sample(
    staging: Staging, table: StagedTable, columns: Sequence[StagedColumn]
) -> list[tuple[str | None, ...]]:
    """Return each column's cells in the first rows and in others from all over the table.

    Neighbouring rows show the repeats in a sorted column, which scattered ones would miss.
    """
    if not columns or not table.rows:
        return [() for _ in columns]
    cells = ", ".join(f"left({cell_text(column)}, {_MAX_CELL_LENGTH})" for column in columns)
    query = f"SELECT {cells} FROM {table.sql}"
    if table.rows > SAMPLE_ROWS:
        half = SAMPLE_ROWS // 2
        query += f" WHERE rowid < {half} OR hash(rowid) % {table.rows // half} = 0"
    return list(zip(*staging.run(query), strict=True))


def _items(cells: Sequence[str | None], separator: str | None) -> list[str]:
    """Return evenly spaced ones of the distinct cells, or of their items."""
    texts = [cell for cell in dict.fromkeys(cells) if cell]
    if separator:
        texts = list(dict.fromkeys(item for text in texts for item in text.split(separator)))
    return texts[:: ceil(len(texts) / _SAMPLE_VALUES) or 1]


def _kind(values: Sequence[str]) -> Kind:
    if not values:
        return "empty"
    if sum(map(len, values)) > _MAX_MEAN_NAME_LENGTH * len(values):
        return "prose"
    examined = values[:: ceil(len(values) / _KIND_VALUES)]
    kinds: Counter[Kind] = Counter(
        next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(text)), "text")
        for text in map(str.strip, examined)
    )
    kind = kinds.most_common(1)[0][0]
    return "measure" if kind == "integer" and kinds["measure"] > len(examined) / 10 else kind
