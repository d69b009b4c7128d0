"""Guess foreign keys of several columns."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import takewhile

from hoptrail.ingest.keys.decisions import GuessedLink, Guesses
from hoptrail.ingest.keys.matching import included_share
from hoptrail.ingest.keys.primary_keys import MAX_KEY_COLUMNS, is_own_number
from hoptrail.ingest.keys.profiles import ColumnProfile, TableProfile
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import ForeignKey, StagedColumn

_MIN_INCLUSION = 0.9


def guess_composite_links(
    staging: Staging,
    profiles: Sequence[TableProfile],
    skipped: Collection[StagedColumn],
    guesses: Guesses,
) -> None:
    """Link tables that repeat the columns of another's composite key, by name and by value.

    A key of foreign keys and dates alone is no target: tables share those without one referring
    to the other.

    Args:
        staging: Holds the tables.
        profiles: With their primary keys and their links of one column.
        skipped: Columns that refer to no table.
        guesses: Takes the reason for each link.
    """
    keys = [(profile, profile.of(profile.table.primary_key)) for profile in profiles]
    keys = [(p, key) for p, key in keys if key[1:] and any(is_own_number(p, c) for c in key)]
    keys = [(p, _whole_key(staging, p, key, profiles)) for p, key in keys]
    keys.sort(key=lambda pair: (-len(pair[1]), len(pair[0].noun)))
    for profile in profiles:
        table = profile.table
        by_words = {c.heading.words: c for c in profile.columns if c.column not in skipped}
        for other, key in keys:
            own = [by_words[c.heading.words] for c in key if c.heading.words in by_words]
            columns = tuple(column.column for column in own)
            if len(set(own)) < len(key) or all(map(profile.refers, own)):
                continue
            if set(columns) == set(table.primary_key) and len(other.noun) >= len(profile.noun):
                continue  # of two tables with one key, that with the longer name extends the other
            target = other.table, other.table.primary_key
            if included_share(staging, table, columns, *target) >= _MIN_INCLUSION:
                if all(column.filled == 1 for column in own):
                    _drop_implied(profile, columns, other, guesses)
                table.foreign_keys.append(ForeignKey(columns, *target, "guessed"))
                guesses.links[table.foreign_keys[-1]] = GuessedLink("their names and values")


def _whole_key(
    staging: Staging,
    target: TableProfile,
    key: tuple[ColumnProfile, ...],
    profiles: Sequence[TableProfile],
) -> tuple[ColumnProfile, ...]:
    """Extend a guessed key by the next columns that all its referrers repeat, and return it.

    A guessed key is the shortest that today's rows allow. A section that is taught once so far is
    still known to other tables by its course, its number and its year.
    """
    table = target.table
    headed = {p.table: {c.heading.words: c.column for c in p.columns} for p in profiles}
    referring = {
        other: own
        for other, own in headed.items()
        if other is not table and all(column.heading.words in own for column in key)
    }
    if table.key_source != "guessed" or not referring:
        return key
    shared = set.intersection(*map(set, referring.values()))
    leading = target.columns[:MAX_KEY_COLUMNS]
    longer = tuple(takewhile(lambda c: c.kind != "measure" and c.heading.words in shared, leading))
    if not set(key) < set(longer) or not target.is_unique(staging, longer):
        return key
    columns = tuple(column.column for column in longer)
    for other, own in referring.items():
        repeated = [own[column.heading.words] for column in longer]
        if included_share(staging, other, repeated, table, columns) < 1:
            return key
    table.primary_key = columns
    return longer


def _drop_implied(
    profile: TableProfile, columns: Sequence[StagedColumn], target: TableProfile, guesses: Guesses
) -> None:
    """Remove the guessed links of a composite key's parts that its target makes as well."""
    onward = {key.target for key in target.table.foreign_keys}
    for key in list(profile.table.foreign_keys):
        if key in guesses.links and set(key.columns) < set(columns) and key.target in onward:
            profile.table.foreign_keys.remove(key)
            del guesses.links[key]
