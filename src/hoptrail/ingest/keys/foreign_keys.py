"""Find the tables that each column could refer to, and choose among them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from hoptrail.english import headings as english
from hoptrail.ingest.keys import decisions
from hoptrail.ingest.keys.decisions import GuessedLink, Guesses
from hoptrail.ingest.keys.identifiers import HEAD_OF_TABLE, Heading, mentions
from hoptrail.ingest.keys.link_scores import (
    LINK_SCORE,
    PLAUSIBLE_SCORE,
    NameEvidence,
    Target,
    could_match,
    is_worth_probing,
    link_score,
    name_evidence,
)
from hoptrail.ingest.keys.matching import find_values
from hoptrail.ingest.keys.primary_keys import ownership
from hoptrail.ingest.keys.profiles import ColumnProfile, TableProfile, cyclic_share, sampled_keys
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import ForeignKey, StagedColumn

# A database that declares foreign keys has probably left the others out on purpose.
_CAUTIOUS_SCORE = 0.95
# A second table whose score is this near the best one's fits too.
_MARGIN = 0.22
# A role such as "rep" is less sure to mean one table than a name is.
_ROLE_MARGIN = 0.3
_MIN_INCLUSION = 0.5
_MIN_NAME_UNIQUENESS = 0.5
# Parents that lead more of the rows round in a cycle make no hierarchy.
_MAX_CYCLIC = 0.25
# A copy of a name has about one spelling for each key.
_MAX_VARIANTS = 1.1
# From this evidence a column is plainly named after a table.
_PLAIN_NAME = 0.92
_REASONS = {
    "table": "its name and values",
    "role": "the role that it names, and its values",
    "none": "its values",
}


@dataclass
class _Candidate:
    """A target that a column could refer to, and which of its sampled values are found there."""

    target: Target
    name: NameEvidence
    matched: set[str]
    score: float = 0.0


def guess_links(
    staging: Staging,
    profiles: Sequence[TableProfile],
    skipped: Collection[StagedColumn],
    required: Collection[StagedColumn],
    guesses: Guesses,
) -> None:
    """Add foreign keys of one column to the tables.

    Args:
        staging: Holds the tables.
        profiles: With their key columns and provisional names.
        skipped: Columns that refer to no table.
        required: Columns that the user says refer to some table.
        guesses: Takes the reason for each link, and the warnings.
    """
    sources = [
        (profile, column)
        for profile in profiles
        for column in profile.columns
        if column.column not in skipped and not profile.refers(column)
    ]
    candidates = _candidates(staging, profiles, sources, required)
    cautious = any(key.source == "declared" for p in profiles for key in p.table.foreign_keys)
    for profile, column in sorted(sources, key=_order):
        ranked = _rank(profile, column, candidates[column])
        if column.column in required:
            ranked = [candidate for candidate in ranked if candidate.matched]
            if ranked:
                _link(profile, column, ranked, guesses)
            else:
                guesses.warnings.append(decisions.matches_nothing(profile.table, column.column))
        elif ranked:
            _decide(profile, column, ranked, cautious and profile.table.from_database, guesses)


def _order(source: tuple[TableProfile, ColumnProfile]) -> tuple[bool, bool]:
    """Sort keys first, since one that refers to another is a poorer target, and names last."""
    profile, column = source
    return column is not profile.key, not column.heading.key_word


def _targets(profile: TableProfile) -> Iterator[Target]:
    """Yield a table's key, its names, and its other unique codes such as an ISBN."""
    if profile.key:
        yield Target(profile, (profile.key,))
    names = profile.names
    is_distinct = len(names) > 1 or any(c.uniqueness >= _MIN_NAME_UNIQUENESS for c in names)
    if is_distinct and names != (profile.key,):
        yield Target(profile, names)
    for column in profile.columns:
        is_code = column.kind == "code" and column.heading.key_word and column.uniqueness == 1
        if is_code and column not in (profile.key, *names) and ownership(profile, column):
            yield Target(profile, (column,))


def _candidates(
    staging: Staging,
    profiles: Sequence[TableProfile],
    sources: Sequence[tuple[TableProfile, ColumnProfile]],
    required: Collection[StagedColumn],
) -> dict[ColumnProfile, list[_Candidate]]:
    """Pair columns with targets by their kinds and names, then look up all values at once."""
    targets = [target for profile in profiles for target in _targets(profile)]
    pairs = {
        column: [
            target
            for target in targets
            if could_match(column, target)
            and (column.column in required or is_worth_probing(profile, column, target))
        ]
        for profile, column in sources
    }
    scanned = list(dict.fromkeys(target for own in pairs.values() for target in own))
    values = list({value for column, own in pairs.items() if own for value in column.values})
    scans = [(t.profile.table, [column.column for column in t.columns]) for t in scanned]
    holders: dict[str, list[Target]] = defaultdict(list)
    for target, found in zip(scanned, find_values(staging, values, scans), strict=True):
        for value in found:
            holders[value].append(target)

    candidates: dict[ColumnProfile, list[_Candidate]] = defaultdict(list)
    for profile, column in sources:
        matched: dict[Target, set[str]] = defaultdict(set)
        for value in column.values if pairs[column] else ():
            for target in holders.get(value, ()):
                matched[target].add(value)
        # A table that holds none of the values matters only if the column is named after it.
        min_name = _PLAIN_NAME if column.values else LINK_SCORE
        for target in pairs[column]:
            if target in matched or column.heading.key_word:
                name = name_evidence(profile, column, target)
                if target in matched or name.score >= min_name:
                    candidates[column].append(_Candidate(target, name, matched[target]))
    return candidates


def _rank(
    profile: TableProfile, column: ColumnProfile, candidates: Sequence[_Candidate]
) -> list[_Candidate]:
    """Score a column's candidates, and return each table's best, the best first."""
    by_table: dict[TableProfile, list[_Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_table[candidate.target.profile].append(candidate)
    ranked = []
    for other, own in by_table.items():
        best = max(own, key=lambda candidate: len(candidate.matched))
        # Cells may give some rows by their key and others by their name.
        best.matched.update(*(c.matched for c in own if c.target.columns == other.names))
        best.score = link_score(profile, column, best.target, best.name.score, len(best.matched))
        if best.target.is_key or best.name.kind == "role" or not _is_copy(profile, column, best):
            ranked.append(best)
    return sorted(ranked, key=lambda candidate: -candidate.score)


def _is_copy(profile: TableProfile, column: ColumnProfile, candidate: _Candidate) -> bool:
    """Return whether a column repeats the names of the rows that another column refers to.

    An order's `ship_name` does so beside its `customer_id`.
    """
    other = candidate.target.profile
    return any(
        key.target is other.table
        and key.target_columns != tuple(own.column for own in candidate.target.columns)
        and sampled_keys((*profile.of(key.columns), column))
        <= _MAX_VARIANTS * sampled_keys(profile.of(key.columns))
        for key in profile.table.foreign_keys
    )


def _decide(
    profile: TableProfile,
    column: ColumnProfile,
    ranked: Sequence[_Candidate],
    cautious: bool,
    guesses: Guesses,
) -> None:
    """Link a column to its best candidate, or ask about it, or leave it as values."""
    best, table = ranked[0], profile.table
    named = max(ranked, key=lambda candidate: candidate.name.score)
    is_included = len(best.matched) >= _MIN_INCLUSION * len(column.values)
    # Where the table that a column is named after lacks its values, no unnamed table stands in.
    is_dangling = named.name.score >= _PLAIN_NAME and (best.name.kind != "table" or not is_included)
    is_sure = best.score >= LINK_SCORE
    if cautious:
        is_sure = best.score >= _CAUTIOUS_SCORE and best.target.is_key
    namesakes = _namesakes(profile, column, ranked)
    is_sure = is_sure and not namesakes and not _is_doubtful(profile, column, best)
    if is_included and is_sure and not (is_dangling and best.name.kind == "none"):
        _link(profile, column, ranked, guesses)
    elif not column.values or (cautious and best.score < LINK_SCORE):
        return
    elif is_dangling and len(named.matched) < _MIN_INCLUSION * len(column.values):
        if (other := named.target.profile.table).rows:
            guesses.warnings.append(decisions.mostly_dangling(table, column.column, other))
    elif is_included and _is_plausible(profile, column, best):
        choices = (best, *namesakes, *_rivals(profile, ranked))
        tables = list(dict.fromkeys(candidate.target.profile.table for candidate in choices))
        guesses.warnings.append(decisions.left_unlinked(table, column.column, tables))


def _namesakes(
    profile: TableProfile, column: ColumnProfile, ranked: Sequence[_Candidate]
) -> list[_Candidate]:
    """Return the tables that fit a column, that its table is named after, and no column is.

    In `shipment_items`, `order_id` may mean `shipments` and not `sales_orders`. There is no such
    doubt where the column gives the whole of the best table's name, or its own table mentions it.
    """
    best, noun, title = ranked[0], column.heading.noun, Heading(profile.noun, profile.noun, "")
    if not 0 < len(noun) < len(best.target.profile.noun) or mentions(title, noun):
        return []
    return [
        own
        for own in ranked[1:]
        if own.target.profile is not profile
        and len(own.matched) >= len(best.matched) > 0
        and mentions(title, own.target.profile.noun)
        and all(name_evidence(profile, c, own.target).kind != "table" for c in profile.columns)
    ]


def _is_doubtful(profile: TableProfile, column: ColumnProfile, best: _Candidate) -> bool:
    """Return whether something speaks against a link that scores well, so the user must decide."""
    heading, target = column.heading, best.target.columns[0]
    if best.target.profile is profile:
        if best.name.kind == "none" and not heading.key_word:
            return True  # one column's words often recur in another, as counties' do in towns
        if english.ORDER_ROLES.isdisjoint(heading.noun):
            return False
        is_default = column.distinct == column.filled == 1  # the same cell in every row
        return is_default or cyclic_share(column, target) > _MAX_CYCLIC
    # One letter says little of numbers, unless the key is headed just so.
    is_initial = len("".join(heading.noun)) == 1 and best.name.kind == "table"
    is_respelled = bool(target.heading.noun) and heading.words != target.heading.words
    return is_initial and is_respelled and column.kind == "integer"


def _is_plausible(profile: TableProfile, column: ColumnProfile, best: _Candidate) -> bool:
    """Return whether the user should be asked about a column that is not linked."""
    is_own = column is profile.key or ownership(profile, column) >= HEAD_OF_TABLE
    if is_own and best.name.kind == "none":
        return False
    return best.score >= PLAUSIBLE_SCORE and (best.name.score > 0 or len(best.matched) > 1)


def _link(
    profile: TableProfile, column: ColumnProfile, ranked: Sequence[_Candidate], guesses: Guesses
) -> None:
    best, table = ranked[0], profile.table
    other = best.target.profile
    target_columns = tuple(own.column for own in best.target.columns)
    key = ForeignKey((column.column,), other.table, target_columns, "guessed")
    rivals = tuple(rival.target.profile.table for rival in _rivals(profile, ranked))
    by_name = column.kind in ("text", "code") and bool(other.names)
    table.foreign_keys.append(key)
    guesses.links[key] = GuessedLink(
        _REASONS[best.name.kind] if column.values else "its name", rivals, by_name
    )
    if rivals and column.values:
        guesses.warnings.append(decisions.fits_several(table, column.column, other.table, rivals))


def _rivals(profile: TableProfile, ranked: Sequence[_Candidate]) -> list[_Candidate]:
    """Return the other tables that fit nearly as well as the first.

    A table that the column is named after is rivalled only by another that it is named after.
    """
    best = ranked[0]
    is_named = best.name.kind == "table" and best.name.score >= HEAD_OF_TABLE
    is_role = best.name.kind == "role" and best.target.profile is not profile
    lowest = max(best.score - (_ROLE_MARGIN if is_role else _MARGIN), 0)
    return [
        candidate
        for candidate in ranked[1:]
        if candidate.score > lowest
        and (candidate.name.kind == "table" or not is_named)
        and not _extends(candidate.target, best.target)
        and not _extends(best.target, candidate.target)
    ]


def _extends(target: Target, other: Target) -> bool:
    """Return whether a target's column is itself a foreign key to another's table."""
    return any(
        key.columns == (target.columns[0].column,) and key.target is other.profile.table
        for key in target.profile.table.foreign_keys
    )
