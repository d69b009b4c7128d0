"""Guess which columns identify a table's rows.

A wrong key costs more than none, since rows without one get their ids from their content. So
columns whose names do not mark them as a key must be unique beyond what chance explains.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod

from hoptrail.english import headings as english
from hoptrail.ingest.keys.identifiers import (
    HEAD_OF_TABLE,
    INITIALS,
    PART_OF_TABLE,
    QUALIFIED,
    SAME,
    likeness,
    mentions,
)
from hoptrail.ingest.keys.profiles import ColumnProfile, TableProfile, sampled_keys
from hoptrail.ingest.staging.database import Staging

# A column that is named as its table's key is taken for it in spite of a few repeats or gaps.
_MIN_UNIQUENESS = 0.9
# How many pairs of rows would share a key by chance, for it to be telling that none does.
_MIN_EXPECTED_REPEATS = 3.0
MAX_KEY_COLUMNS = 4
_MAX_CANDIDATES = 3


def ownership(profile: TableProfile, column: ColumnProfile) -> float:
    """Return how surely a column's name says that it identifies its own table's rows, 0 to 1."""
    heading = column.heading
    if heading.key_word and not heading.noun:
        return SAME
    noun = heading.noun[:-1] if heading.words[-1:] == ("name",) else heading.noun
    alike = likeness(noun, profile.noun) if noun else float(bool(heading.words))
    return 0.0 if alike == QUALIFIED and column.position else alike  # `parent_product_id`


def find_key_column(staging: Staging, profile: TableProfile) -> ColumnProfile | None:
    """Return the one column that other tables would refer to, before links are known."""
    table = profile.table
    if table.primary_key or table.key_source == "described":
        known = profile.of(table.primary_key)
        return known[0] if len(known) == 1 else None
    scores = {column: _key_score(profile, column) for column in profile.columns}
    ranked = sorted((c for c in scores if scores[c]), key=lambda column: -scores[column])
    for column in ranked[:_MAX_CANDIDATES]:
        if profile.is_unique(staging, (column,)):
            return column
        is_named = column.heading.is_id and ownership(profile, column) == SAME
        if is_named and _is_nearly_unique(profile.count_keys(staging, (column,)), table.rows):
            return column
    return None


def choose_primary_key(staging: Staging, profile: TableProfile) -> tuple[ColumnProfile, ...]:
    """Return the columns that identify a row, now that the table's links are known, or none."""
    key = profile.key
    if key and not profile.refers(key):
        return (key,) if profile.is_unique(staging, (key,)) else ()
    for columns in _leading_columns(profile):
        if _is_telling(profile, columns):
            if profile.is_unique(staging, columns):
                return columns
        elif sampled_keys(columns) == len(columns[0].hashes) > 0 and len(columns) > 1:
            break  # unique by chance, as more columns would be too
    return ()


def is_own_number(profile: TableProfile, column: ColumnProfile) -> bool:
    """Return whether a column may number rows within another's, as `line_no` does in an order."""
    return bool(column.heading.key_word) and not profile.refers(column)


def _key_score(profile: TableProfile, column: ColumnProfile) -> float:
    """Return how much a column's name, place and values suggest a key. 0 rules it out."""
    heading, first = column.heading, column.position == 0
    if column.column.is_list or column.kind == "prose":
        return 0.0
    if not _is_nearly_unique(column.distinct, len(column.hashes)):
        return 0.0
    own = ownership(profile, column)
    if not heading.key_word:
        is_part = "".join(heading.words[-2:]) in english.FIRST_NAMES | english.LAST_NAMES
        if column.kind in ("text", "code"):
            return 0.45 * (first and not is_part)
        is_own = own == SAME or (column.kind == "integer" and mentions(heading, profile.noun))
        return 0.45 * (first and is_own and column.kind != "measure")
    if heading.key_word in english.STANDARD_CODES:
        own = max(own, INITIALS)
    if not first and (not own or (own == PART_OF_TABLE and not heading.is_id)):
        return 0.0
    is_role = not english.SELF_ROLES.union(english.PEER_ROLES).isdisjoint(heading.noun)
    if is_role and not first and profile.columns[0].heading.is_id:
        return 0.0  # `friend_id`, after `user_id` in a table of friends
    return 0.3 + 0.4 * own + 0.25 * first + 0.3 * heading.is_id


def _is_nearly_unique(distinct: int, rows: int) -> bool:
    return distinct >= _MIN_UNIQUENESS * rows or distinct + 1 == rows > 2


def _leading_columns(profile: TableProfile) -> Iterator[tuple[ColumnProfile, ...]]:
    """Yield the table's first column, its first two and so on, while they could be a key."""
    columns: tuple[ColumnProfile, ...] = ()
    for column in profile.columns[:MAX_KEY_COLUMNS]:
        if column.column.is_list or column.kind in ("measure", "prose"):
            return
        columns += (column,)
        following = profile.columns[len(columns) : len(columns) + 1]
        if not any(is_own_number(profile, own) and ownership(profile, own) for own in following):
            yield columns


def _is_telling(profile: TableProfile, columns: Sequence[ColumnProfile]) -> bool:
    """Return whether columns that are unique together would hardly be so by chance."""
    *others, last = columns
    if not others:
        return _extends_rows(profile, last)
    is_marked = all(profile.refers(column) or column.heading.key_word for column in others)
    if is_own_number(profile, last) and ownership(profile, last):
        return is_marked or len(others) == 1
    combinations = prod(column.distinct for column in columns)
    return is_marked and _would_repeat(len(last.hashes), combinations)


def _extends_rows(profile: TableProfile, column: ColumnProfile) -> bool:
    """Return whether a unique column is the link of a table that has one row for another's row.

    A few reviews may each be of another book by chance.
    """
    table = profile.table
    if not profile.refers(column) or sum(map(profile.refers, profile.columns)) > 1:
        return False
    targets = table.foreign_keys[0].target.rows
    is_named = ownership(profile, column) >= HEAD_OF_TABLE
    return is_named or table.rows in (0, targets) or _would_repeat(table.rows, targets)


def _would_repeat(rows: int, choices: int) -> bool:
    """Return whether some rows would probably share a value, if each took one of some at random."""
    return rows * (rows - 1) / 2 >= _MIN_EXPECTED_REPEATS * choices > 0
