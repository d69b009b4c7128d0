"""Guess foreign keys of several columns, and drop the links that another implies."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import permutations, takewhile
from math import prod

from hoptrail.ingest.keys import decisions
from hoptrail.ingest.keys.decisions import GuessedLink, Guesses
from hoptrail.ingest.keys.matching import cell_text, included_share
from hoptrail.ingest.keys.primary_keys import MAX_KEY_COLUMNS, is_own_number
from hoptrail.ingest.keys.profiles import ColumnProfile, TableProfile, sampled_keys
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import ForeignKey, StagedColumn

_MIN_INCLUSION = 0.9
# How likely it may be that all of a table's pairs are among another's by chance.
_MAX_CHANCE = 0.01


def guess_composite_links(
    staging: Staging,
    profiles: Sequence[TableProfile],
    skipped: Collection[StagedColumn],
    guesses: Guesses,
) -> None:
    """Link tables that repeat the columns of another's composite key, by name and by value.

    A key of foreign keys and dates alone is no target: tables share those without one referring
    to the other. `join_repeated_links` asks for more evidence of those.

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
            _drop(profile, key, guesses)


def join_repeated_links(
    staging: Staging,
    profiles: Sequence[TableProfile],
    required: Collection[StagedColumn],
    guesses: Guesses,
) -> None:
    """Make one link of two whose cells, in every row, are those of one row of another table.

    That row has the links that are dropped, so all that they reached can still be reached. The
    user is told, since the owner may have meant them too.

    Args:
        staging: Holds the tables.
        profiles: With their primary keys and their other links.
        required: Columns that the user says refer to some table, whose links stay.
        guesses: Has the links that may be dropped, and takes the new ones and the warnings.
    """
    by_table = {profile.table: profile for profile in profiles}
    pair_tables = [profile for profile in profiles if _leads_with_pair(profile)]
    # A table of two links and nothing else is there to relate their two tables.
    for profile in (profile for profile in profiles if profile.columns[2:]):
        table = profile.table
        single = [key for key in table.foreign_keys if len(profile.of(key.columns)) == 1]
        for first, second in permutations(single, 2):
            if not {first, second} <= set(table.foreign_keys):
                continue
            is_free = [k in guesses.links and k.columns[0] not in required for k in (first, second)]
            if is_free[1] and _is_copy(staging, profile, first, second, by_table[first.target]):
                _drop(profile, second, guesses)
                guesses.warnings.append(decisions.copies_link(table, second, first.target))
            elif all(is_free):
                fits = (p for p in pair_tables if _belongs(staging, profile, first, second, p))
                if other := next(fits, None):
                    _join(profile, first, second, other, guesses)


def _leads_with_pair(profile: TableProfile) -> bool:
    """Return whether a table begins with two links, and has no key but those."""
    table, pair = profile.table, tuple(profile.columns[:2])
    is_open = not table.primary_key and table.key_source != "described"
    is_key = is_open or profile.of(table.primary_key) == pair
    return is_key and len(pair) == 2 and all(map(profile.refers, pair))


def _counterpart(
    profile: TableProfile, link: ForeignKey, other: TableProfile
) -> ColumnProfile | None:
    """Return another table's column that is headed and linked as a link's one column is."""
    [column] = profile.of(link.columns)
    alike = (key for key in other.table.foreign_keys if key.target_columns == link.target_columns)
    found = (own for key in alike if not key.columns[1:] for own in other.of(key.columns))
    return next((own for own in found if own.heading.words == column.heading.words), None)


def _is_copy(
    staging: Staging, profile: TableProfile, via: ForeignKey, link: ForeignKey, parent: TableProfile
) -> bool:
    """Return whether a link repeats one of the row that `via` leads to.

    A payment's `customer_id` may so repeat its order's.
    """
    theirs, [own] = _counterpart(profile, link, parent), profile.of(link.columns)
    if not theirs or parent is profile or via.target_columns != parent.table.primary_key:
        return False
    if own.column in profile.table.primary_key or own.distinct < 2 or via.target_columns[1:]:
        return False
    chance = (1 / own.distinct) ** sampled_keys(profile.of(via.columns))
    return chance <= _MAX_CHANCE and _holds_all(
        staging, profile, via.columns + link.columns, parent, (*via.target_columns, theirs.column)
    )


def _belongs(
    staging: Staging, profile: TableProfile, first: ForeignKey, second: ForeignKey, to: TableProfile
) -> bool:
    """Return whether two links always give one of a table's pairs, which chance does not explain.

    Grades so belong to enrolments, unless most students take most courses.
    """
    columns, key, rows = first.columns + second.columns, tuple(to.columns[:2]), to.table.rows
    own = profile.of(columns)
    if to is profile or profile.key in own or not rows:
        return False
    if tuple(_counterpart(profile, link, to) for link in (first, second)) != key:
        return False
    # Of two tables with the same pairs, neither is known to belong to the other.
    is_sibling = profile.table.rows == rows == profile.count_keys(staging, own)
    if is_sibling or not to.is_unique(staging, key):
        return False
    density = rows / prod(to.count_keys(staging, (column,)) for column in key)
    return density ** sampled_keys(own) <= _MAX_CHANCE and _holds_all(
        staging, profile, columns, to, [column.column for column in key]
    )


def _holds_all(
    staging: Staging,
    profile: TableProfile,
    columns: Sequence[StagedColumn],
    target: TableProfile,
    target_columns: Sequence[StagedColumn],
) -> bool:
    """Return whether every row, and not only a sample, matches one of a target's."""
    table = profile.table
    gaps = " OR ".join(f"coalesce({cell_text(column)}, '') = ''" for column in columns)
    return (
        included_share(staging, table, columns, target.table, target_columns) == 1
        and not staging.run(f"SELECT 1 FROM {table.sql} WHERE {gaps} LIMIT 1")
        and included_share(staging, table, columns, target.table, target_columns, table.rows) == 1
    )


def _join(
    profile: TableProfile, first: ForeignKey, second: ForeignKey, to: TableProfile, guesses: Guesses
) -> None:
    """Replace two links by one to a table of pairs, which are then its key."""
    if not to.table.primary_key:
        to.table.primary_key = tuple(column.column for column in to.columns[:2])
        to.table.key_source = "guessed"
    key = ForeignKey(first.columns + second.columns, to.table, to.table.primary_key, "guessed")
    for link in (first, second):
        _drop(profile, link, guesses)
    profile.table.foreign_keys.append(key)
    guesses.links[key] = GuessedLink("their names and values")
    guesses.warnings.append(decisions.linked_together(profile.table, key, first))


def _drop(profile: TableProfile, key: ForeignKey, guesses: Guesses) -> None:
    profile.table.foreign_keys.remove(key)
    del guesses.links[key]
