"""What the guessing of keys is told beforehand, what it returns, and the words of its warnings."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from hoptrail.ingest.files.messages import quote
from hoptrail.ingest.staging.tables import ForeignKey, StagedColumn, StagedTable

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_MAX_LISTED = 3


@dataclass(frozen=True)
class Given:
    """What is settled already, besides the keys that the tables themselves carry.

    Attributes:
        names: The columns that name some tables' rows. None at all is a choice too.
        unlinked: Columns that refer to no table.
        reserved: Columns that are neither a name nor a link, such as one of types.
        relational: The tables are a database's or a folder's, and not node tables.
    """

    names: Mapping[StagedTable, tuple[StagedColumn, ...]] = field(default_factory=dict)
    unlinked: Collection[StagedColumn] = ()
    reserved: Collection[StagedColumn] = ()
    relational: bool = True


@dataclass(frozen=True)
class GuessedLink:
    """Why a foreign key was guessed.

    Attributes:
        reason: A phrase such as "its name and values".
        alternatives: The other tables that fit nearly as well, the best first.
        by_name: A cell may hold a row's name in place of its key.
    """

    reason: str
    alternatives: tuple[StagedTable, ...] = ()
    by_name: bool = False


@dataclass(frozen=True)
class KeyWarning:
    """A guess that the user should hear of.

    Attributes:
        table: The table that it is about.
        message: What was chosen and how to change it, to follow the table's label and a colon.
        needs_decision: The data allows another reading, and only the user knows which is right.
    """

    table: StagedTable
    message: str
    needs_decision: bool


@dataclass
class Guesses:
    """What was decided, besides the keys that are set on the tables themselves.

    Attributes:
        names: For every table, the columns that name a row when joined by a space, if any do.
        links: An entry for each foreign key that was guessed.
        warnings: In the order of the tables.
    """

    names: dict[StagedTable, tuple[StagedColumn, ...]] = field(default_factory=dict)
    links: dict[ForeignKey, GuessedLink] = field(default_factory=dict)
    warnings: list[KeyWarning] = field(default_factory=list)


def fits_several(
    table: StagedTable, column: StagedColumn, chosen: StagedTable, others: Sequence[StagedTable]
) -> KeyWarning:
    """Return the warning for a column that is linked to one table and fits others too."""
    message = (
        f"the column {quote(column.name)} is linked to {quote(chosen.name)}, but it also fits "
        f"{_listed(others)}. To settle it, set references = {_string(chosen.name)} or "
        f"{_string(others[0].name)} (or false, for no link) {_under(table, column)}."
    )
    return KeyWarning(table, message, needs_decision=True)


def left_unlinked(
    table: StagedTable, column: StagedColumn, targets: Sequence[StagedTable]
) -> KeyWarning:
    """Return the warning for a column that may refer to one of some tables, but is not linked."""
    message = (
        f"the column {quote(column.name)} is not linked, but it may refer to {_listed(targets)}. "
        f"To settle it, set references = {_string(targets[0].name)} (or false, for no link) "
        f"{_under(table, column)}."
    )
    return KeyWarning(table, message, needs_decision=True)


def linked_together(table: StagedTable, key: ForeignKey, replaced: ForeignKey) -> KeyWarning:
    """Return the warning for a composite link that takes the place of its columns' own links."""
    columns = " and ".join(quote(column.name) for column in key.columns)
    message = (
        f"the columns {columns} are linked together to {quote(key.target.name)}, as every row "
        f"matches one there. To link each by itself, set references = "
        f"{_string(replaced.target.name)} {_under(table, replaced.columns[0])}."
    )
    return KeyWarning(table, message, needs_decision=True)


def copies_link(table: StagedTable, copy: ForeignKey, source: StagedTable) -> KeyWarning:
    """Return the warning for a column that is not linked, as it repeats a link of `source`."""
    [column] = copy.columns
    message = (
        f"the column {quote(column.name)} is not linked to {quote(copy.target.name)}, as it only "
        f"repeats the link of each row's {quote(source.name)}. To settle it, set references = "
        f"{_string(copy.target.name)} (or false, for no link) {_under(table, column)}."
    )
    return KeyWarning(table, message, needs_decision=True)


def mostly_dangling(table: StagedTable, column: StagedColumn, target: StagedTable) -> KeyWarning:
    """Return the warning for a column named after a table that lacks most of its values."""
    message = (
        f"the column {quote(column.name)} is not linked to {quote(target.name)}, as most of its "
        f"values match no row there. To settle it, set references = {_string(target.name)} (or "
        f"false, for no link) {_under(table, column)}."
    )
    return KeyWarning(table, message, needs_decision=True)


def matches_nothing(table: StagedTable, column: StagedColumn) -> KeyWarning:
    """Return the warning for a column that the option `links` names, and that fits no table."""
    message = (
        f"the option links names the column {quote(column.name)}, but its cells match no table's "
        f'key or names. To link it, set references = "TABLE.COLUMN" {_under(table, column)}.'
    )
    return KeyWarning(table, message, needs_decision=True)


def not_unique(table: StagedTable, column: StagedColumn) -> KeyWarning:
    """Return the warning for a column that is named as a key, but has repeats or gaps."""
    message = (
        f"the column {quote(column.name)} is not the key, as some of its cells are repeated or "
        f'empty. Rows get their ids from their content. To choose a key, set key = ["COLUMN"] '
        f"{_under(table)}."
    )
    return KeyWarning(table, message, needs_decision=False)


def _listed(tables: Sequence[StagedTable]) -> str:
    names = [quote(table.name) for table in tables[:_MAX_LISTED]]
    if len(tables) > _MAX_LISTED:
        names.append(f"{len(tables) - _MAX_LISTED:,} more")
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _under(table: StagedTable, column: StagedColumn | None = None) -> str:
    path = ["tables", table.name, *(("columns", column.name) if column else ())]
    keys = (part if _BARE_KEY.fullmatch(part) else _string(part) for part in path)
    return f"under [{'.'.join(keys)}] in a description file"


def _string(text: str) -> str:
    """Return a text as a TOML string, which JSON's escapes are valid in."""
    return json.dumps(text, ensure_ascii=False)
