"""What the guessing of keys is told beforehand, and what it returns."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from hoptrail.ingest.staging.tables import ForeignKey, StagedColumn, StagedTable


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
