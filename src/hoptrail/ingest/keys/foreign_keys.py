"""Find the tables that each column could refer to, and choose among them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from hoptrail.ingest.keys import messages
from hoptrail.ingest.keys.decisions import GuessedLink, Guesses
from hoptrail.ingest.keys.link_scores import (
    LINK_SCORE,
    PLAUSIBLE_SCORE,
    NameEvidence,
    Target,
    could_match,
    link_score,
    name_evidence,
)
from hoptrail.ingest.keys.matching import find_values, included_share
from hoptrail.ingest.keys.primary_keys import ownership
from hoptrail.ingest.keys.profiles import ColumnProfile, TableProfile
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import ForeignKey, StagedColumn

# A database that declares foreign keys has probably left the others out on purpose.
_CAUTIOUS_SCORE = 0.95
# A second table whose score is this near the best one's fits too.
_MARGIN = 0.22
_MIN_INCLUSION = 0.5
_MIN_COMPOSITE_INCLUSION = 0.9
_MIN_NAME_UNIQUENESS = 0.5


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
    # Keys go first, since one that refers to another is a poorer target. Names go last.
    for profile, column in sorted(
        sources, key=lambda s: (s[1] is not s[0].key, not s[1].heading.key_word)
    ):
        ranked = _rank(profile, column, candidates[column])
        if column.column in required:
            ranked = [candidate for candidate in ranked if candidate.matched]
            if ranked:
                _link(profile, column, ranked, guesses)
            else:
                guesses.warnings.append(messages.matches_nothing(profile.table, column.column))
        elif ranked:
            _decide(profile, column, ranked, cautious and profile.table.from_database, guesses)


def guess_composite_links(
    staging: Staging,
    profiles: Sequence[TableProfile],
    skipped: Collection[StagedColumn],
    guesses: Guesses,
) -> None:
    """Link tables that repeat the columns of another's composite key, by name and by value.

    Args:
        staging: Holds the tables.
        profiles: With their primary keys and their links of one column.
        skipped: Columns that refer to no table.
        guesses: Takes the reason for each link.
    """
    keys = [(p, p.of(p.table.primary_key)) for p in profiles if len(p.table.primary_key) > 1]
    for profile in profiles:
        table = profile.table
        by_words = {c.heading.words: c for c in profile.columns if c.column not in skipped}
        for other, key in keys:
            own = [by_words[c.heading.words] for c in key if c.heading.words in by_words]
            columns = tuple(column.column for column in own)
            if len(set(own)) < len(key) or all(map(profile.refers, own)):
                continue
            if set(columns) == set(table.primary_key) or other is profile:
                continue
            target = other.table, other.table.primary_key
            if included_share(staging, table, columns, *target) >= _MIN_COMPOSITE_INCLUSION:
                table.foreign_keys.append(ForeignKey(columns, *target, "guessed"))
                guesses.links[table.foreign_keys[-1]] = GuessedLink("their names and values")


def _targets(profile: TableProfile) -> Iterator[Target]:
    """Yield a table's key, its names, and its other unique codes such as an ISBN."""
    if profile.key:
        yield Target(profile, (profile.key,))
    names = profile.names
    if names and names != (profile.key,):
        if len(names) > 1 or names[0].uniqueness >= _MIN_NAME_UNIQUENESS:
            yield Target(profile, names)
    for column in profile.columns:
        is_other = column is not profile.key and column not in names
        if is_other and column.kind == "code" and column.uniqueness == 1:
            if column.heading.key_word and ownership(profile, column):
                yield Target(profile, (column,))


def _candidates(
    staging: Staging,
    profiles: Sequence[TableProfile],
    sources: Sequence[tuple[TableProfile, ColumnProfile]],
    required: Collection[StagedColumn],
) -> dict[ColumnProfile, list[_Candidate]]:
    """Pair columns with targets by their kinds and names, then look up all values at once."""
    targets = [target for profile in profiles for target in _targets(profile)]
    pairs: dict[Target, list[tuple[TableProfile, ColumnProfile]]] = defaultdict(list)
    for profile, column in sources:
        is_free = column.kind in ("text", "code") or column.column in required
        for target in targets:
            if could_match(column, target) and (
                is_free or (target.is_key and name_evidence(profile, column, target).score)
            ):
                pairs[target].append((profile, column))
    probed = {column for own in pairs.values() for _, column in own}
    values = list({value for column in probed for value in column.values})
    scans = [(t.profile.table, [column.column for column in t.columns]) for t in pairs]
    candidates: dict[ColumnProfile, list[_Candidate]] = defaultdict(list)
    for target, found in zip(pairs, find_values(staging, values, scans), strict=True):
        for profile, column in pairs[target]:
            matched = found.intersection(column.values)
            if matched or not column.values:
                name = name_evidence(profile, column, target)
                candidates[column].append(_Candidate(target, name, matched))
    return candidates


def _rank(
    profile: TableProfile, column: ColumnProfile, candidates: Sequence[_Candidate]
) -> list[_Candidate]:
    """Score a column's candidates, and return each table's best, the best first."""
    by_table: dict[TableProfile, list[_Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_table[candidate.target.profile].append(candidate)
    ranked = []
    linked = {key.target for key in profile.table.foreign_keys}
    for other, own in by_table.items():
        best = max(own, key=lambda candidate: len(candidate.matched))
        # Cells may give some rows by their key and others by their name.
        best.matched.update(*(c.matched for c in own if c.target.columns == other.names))
        best.score = link_score(profile, column, best.target, best.name.score, len(best.matched))
        # Beside a link by key, a matching name is a copy: an order's `ship_name`.
        if best.target.is_key or other.table not in linked or best.name.score >= LINK_SCORE:
            ranked.append(best)
    return sorted(ranked, key=lambda candidate: -candidate.score)


def _decide(
    profile: TableProfile,
    column: ColumnProfile,
    ranked: Sequence[_Candidate],
    cautious: bool,
    guesses: Guesses,
) -> None:
    """Link a column to its best candidate, or ask about it, or leave it as values."""
    best = ranked[0]
    included = len(best.matched) >= _MIN_INCLUSION * len(column.values)
    if included and best.score >= (_CAUTIOUS_SCORE if cautious else LINK_SCORE):
        if not cautious or best.target.is_key:
            _link(profile, column, ranked, guesses)
            return
    if column.values and best.score >= (LINK_SCORE if cautious else PLAUSIBLE_SCORE):
        if best.name.score or best.score >= LINK_SCORE:
            tables = [c.target.profile.table for c in (best, *_rivals(ranked))]
            guesses.warnings.append(messages.left_unlinked(profile.table, column.column, tables))


def _link(
    profile: TableProfile, column: ColumnProfile, ranked: Sequence[_Candidate], guesses: Guesses
) -> None:
    best, table = ranked[0], profile.table
    other = best.target.profile
    target_columns = tuple(own.column for own in best.target.columns)
    key = ForeignKey((column.column,), other.table, target_columns, "guessed")
    rivals = tuple(rival.target.profile.table for rival in _rivals(ranked))
    by_name = column.kind in ("text", "code") and bool(other.names)
    table.foreign_keys.append(key)
    guesses.links[key] = GuessedLink(
        best.name.reason if column.values else "its name", rivals, by_name
    )
    if rivals and column.values:
        guesses.warnings.append(messages.fits_several(table, column.column, other.table, rivals))


def _rivals(ranked: Sequence[_Candidate]) -> list[_Candidate]:
    """Return the candidates that fit nearly as well as the first, and are not its own rows again."""
    best = ranked[0]
    return [
        candidate
        for candidate in ranked[1:]
        if candidate.score > best.score - _MARGIN
        and not _extends(candidate.target, best.target)
        and not _extends(best.target, candidate.target)
    ]


def _extends(target: Target, other: Target) -> bool:
    """Return whether a target's column is itself a foreign key to another's table."""
    return any(
        key.columns == (target.columns[0].column,) and key.target is other.profile.table
        for key in target.profile.table.foreign_keys
    )
