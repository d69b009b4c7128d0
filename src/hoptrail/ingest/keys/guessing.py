"""Guess the keys and name columns that a set of tables does not declare."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.description.read_options import ColumnRef
from hoptrail.ingest.keys import decisions
from hoptrail.ingest.keys.composite_links import guess_composite_links, join_repeated_links
from hoptrail.ingest.keys.decisions import Given, Guesses
from hoptrail.ingest.keys.foreign_keys import guess_links
from hoptrail.ingest.keys.names import choose_names
from hoptrail.ingest.keys.primary_keys import choose_primary_key, find_key_column
from hoptrail.ingest.keys.profiles import TableProfile, profile_table
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import StagedColumn, StagedTable
from hoptrail.ingest.tables.layout.headings import find_column


def guess_keys(
    staging: Staging, tables: Sequence[StagedTable], given: Given | None = None
) -> Guesses:
    """Give tables the primary and foreign keys that they lack, and choose their name columns.

    Args:
        staging: Holds the tables' rows.
        tables: With their declared and described keys, which are believed. Guessed keys are set
            on them. A guessed primary key is filled in every row, and the same in no two.
        given: What else is settled. The read options `id`, `name` and `links` apply too.

    Returns:
        The names, the reason for each guessed link, and warnings, which are not yet logged.
    """
    given, guesses = given or Given(), Guesses()
    names = dict(given.names)
    required = _apply_options(tables, names)
    skipped = {*given.unlinked, *given.reserved}
    # A column that is said to be a name stays one.
    skipped.update(column for columns in names.values() for column in columns)

    profiles = [profile_table(staging, table) for table in tables]
    for profile in profiles:
        profile.key = find_key_column(staging, profile)
        _set_names(profile, names.get(profile.table), given)
    if not given.relational:
        skipped.update(column for table in tables for column in table.primary_key)
    guess_links(staging, profiles, skipped, required, guesses)
    for profile in profiles:
        _set_primary_key(staging, profile, guesses)
    guess_composite_links(staging, profiles, skipped, guesses)
    if given.relational:
        join_repeated_links(staging, profiles, required, guesses)
    for profile in profiles:
        _set_names(profile, names.get(profile.table), given)
        guesses.names[profile.table] = tuple(column.column for column in profile.names)
    guesses.warnings.sort(key=lambda warning: tables.index(warning.table))
    return guesses


def _apply_options(
    tables: Sequence[StagedTable], names: dict[StagedTable, tuple[StagedColumn, ...]]
) -> set[StagedColumn]:
    """Set the keys and names that read options choose, and return the columns of `links`."""
    required: set[StagedColumn] = set()
    for table in tables:
        options = table.origin.options
        if _lacks_key(table) and (key := _option_column(table, options.id)):
            table.primary_key, table.key_source = key, "described"
        if name := _option_column(table, options.name):
            names.setdefault(table, name)
        required.update(*(_option_column(table, link) for link in options.links))
    return required


def _option_column(table: StagedTable, option: ColumnRef | None) -> tuple[StagedColumn, ...]:
    position = find_column([column.name for column in table.columns], option)
    return () if position is None else (table.columns[position],)


def _lacks_key(table: StagedTable) -> bool:
    return not table.primary_key and table.key_source != "described"


def _set_names(profile: TableProfile, chosen: Sequence[StagedColumn] | None, given: Given) -> None:
    profile.names = choose_names(profile, given.reserved) if chosen is None else profile.of(chosen)


def _set_primary_key(staging: Staging, profile: TableProfile, guesses: Guesses) -> None:
    table = profile.table
    if not _lacks_key(table):
        return
    if key := choose_primary_key(staging, profile):
        table.primary_key, table.key_source = tuple(column.column for column in key), "guessed"
    elif profile.key and not profile.refers(profile.key):
        guesses.warnings.append(decisions.not_unique(table, profile.key.column))
