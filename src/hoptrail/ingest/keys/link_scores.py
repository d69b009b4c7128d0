"""Score a column as a reference to a table, from what its name says and what its values match."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hoptrail.english import headings as english
from hoptrail.ingest.keys.identifiers import QUALIFIED, SAME, is_among, likeness
from hoptrail.ingest.keys.primary_keys import ownership
from hoptrail.ingest.keys.profiles import ColumnProfile, TableProfile

# A column is linked from this score, and its user is asked about it from the lower one.
LINK_SCORE = 0.55
PLAUSIBLE_SCORE = 0.25

# The evidence of a name that is not the table's own, with an example of each.
_KEY_NAME = 0.9  # StuID, where that is the table's key
_STAFF_ROLE = 0.65  # support_rep_id, employees
_PERSON_ROLE = 0.55  # owner_id, people
_UNLIKELY_ROLE = 0.42  # support_rep_id, customers
_ANY_ID = 0.25  # origin_id, any table

# What values add to the score, at most. Numbers alone stay below `PLAUSIBLE_SCORE`.
_TEXT_WEIGHT = 0.7
_NUMBER_WEIGHT = 0.3
_COVERAGE_WEIGHT = 0.1
# What is taken off where every value dangles, and for a key that is itself a foreign key.
_DANGLING_WEIGHT = 0.9
_BORROWED_KEY = 0.2

_TEXTS = ("text", "code")


@dataclass(frozen=True, eq=False)
class Target:
    """Columns that a cell could refer to a row by.

    Attributes:
        profile: Their table.
        columns: Its key, another unique column, or the columns of its names.
    """

    profile: TableProfile
    columns: tuple[ColumnProfile, ...]

    @property
    def is_key(self) -> bool:
        """Whether this is the table's key column."""
        return self.columns == (self.profile.key,)


@dataclass(frozen=True)
class NameEvidence:
    """What a column's name says for a link.

    Attributes:
        score: From 0, for nothing, to a little over 1.
        reason: What that rests on, as `info` shows it.
    """

    score: float
    reason: str


def could_match(column: ColumnProfile, target: Target) -> bool:
    """Return whether a column's values are of a kind that a target could hold."""
    kinds = {column.kind, target.columns[0].kind}
    if column in target.columns or "prose" in kinds:
        return False
    if column.kind == "empty":
        return target.is_key
    return len(kinds) == 1 or kinds <= {*_TEXTS, "integer"}


def name_evidence(profile: TableProfile, column: ColumnProfile, target: Target) -> NameEvidence:
    """Return how strongly a column's name points to a target."""
    if column is profile.key and not _is_borrowed(profile, column, target):
        return NameEvidence(0.0, "its values")
    by_table, by_key = _table_evidence(column, target), _key_evidence(column, target)
    named = max(by_table, by_key) + 0.1 * min(by_table, by_key)
    if target.profile is profile and column.position == 0:
        named = 0.0
    if column is profile.key:
        return NameEvidence(named, "its name and values")
    return max(
        NameEvidence(_ANY_ID * (column.heading.is_id and target.is_key), "its values"),
        NameEvidence(_role_evidence(profile, column, target), "the role that it names, and values"),
        NameEvidence(named, "its name and values"),
        key=lambda evidence: evidence.score,
    )


def link_score(
    profile: TableProfile, column: ColumnProfile, target: Target, name: float, matched: int
) -> float:
    """Return the score of a link.

    Args:
        profile: The table that would refer.
        column: Its column.
        target: What it would refer to.
        name: The score of `name_evidence`.
        matched: How many of the column's sampled values the target holds.
    """
    score = name - _BORROWED_KEY * target.profile.refers(target.columns[0])
    if not column.values:
        return score - _DANGLING_WEIGHT / 5
    if not matched or (target.profile is profile and _repeats_rows(column, target)):
        return 0.0
    inclusion = matched / len(column.values)
    coverage = min(inclusion * column.distinct / len(target.columns[0].hashes), 1.0)
    score += _value_evidence(profile, column, target, name, matched)
    return score + _COVERAGE_WEIGHT * coverage - _DANGLING_WEIGHT * (1 - inclusion)


def _is_borrowed(profile: TableProfile, column: ColumnProfile, target: Target) -> bool:
    """Return whether a table's key is named more as a target's than as its own."""
    return ownership(profile, column) < max(
        ownership(target.profile, target.columns[0]) * bool(_key_evidence(column, target)),
        likeness(column.heading.noun, target.profile.noun),
    )


def _table_evidence(column: ColumnProfile, target: Target) -> float:
    heading = column.heading
    noun = heading.noun[:-1] if heading.words[-1:] == ("name",) else heading.noun
    alike = likeness(noun, target.profile.noun)
    if heading.key_word:
        return alike if heading.is_id or column.kind in _TEXTS else 0.9 * alike
    if column.kind in _TEXTS:
        return 0.7 * alike
    # `campus` may hold a campus's number, but `courses` and `total_staff` hold counts.
    is_plural = bool(noun) and noun[-1].endswith("s") and not noun[-1].endswith(("ss", "us"))
    if column.kind == "integer" and heading.noun != heading.words:
        return 0.9 * alike  # `airport_from`
    return 0.7 if alike == SAME and not is_plural else 0.3 * (alike >= QUALIFIED and not is_plural)


def _key_evidence(column: ColumnProfile, target: Target) -> float:
    """Return the evidence of a column being called what the target's column is called."""
    own, other = column.heading, target.columns[0].heading
    if len(target.columns) > 1 or not other.noun or other.words == ("name",):
        return 0.0
    alike = likeness(own.noun, other.noun)
    if alike < QUALIFIED or (len("".join(other.noun)) < 3 and own.words != other.words):
        return 0.0
    if own.key_word and other.key_word:
        return _KEY_NAME * alike * (1.0 if own.key_word == other.key_word else 0.8)
    return (0.5 if column.kind in _TEXTS else 0.3) * alike


def _role_evidence(profile: TableProfile, column: ColumnProfile, target: Target) -> float:
    """Return the evidence of a word such as "parent" or "manager", which names no table."""
    heading, other = column.heading, target.profile
    if not heading.noun or column.kind not in (*_TEXTS, "integer"):
        return 0.0
    is_self = other is profile
    last = heading.noun[-1]
    if last in english.SELF_ROLES or (heading.key_word and heading.noun[0] in english.SELF_ROLES):
        own = last in english.SELF_ROLES or likeness(heading.noun, profile.noun) >= QUALIFIED
        return (_STAFF_ROLE + 0.1) * (is_self and own)
    is_staff = last in english.STAFF_ROLES or heading.words[-1] in ("by", "to") and last != "to"
    if heading.words[-1] == "to":
        is_staff = last in english.STAFF_ROLES or last.endswith("ed")
    if not (is_staff or last in english.PERSON_ROLES or last == "by"):
        return 0.0
    if other.is_called(english.STAFF_NOUNS):
        return (_STAFF_ROLE if is_staff else _PERSON_ROLE) + 0.1 * is_self
    if other.holds_people:
        return _PERSON_ROLE if is_self or not is_staff else _UNLIKELY_ROLE + 0.05
    # Whatever the rows are, a hierarchy of them has a top, whose cell is empty.
    return (_PERSON_ROLE - 0.03 if column.filled < 1 else _UNLIKELY_ROLE) * is_self


def _value_evidence(
    profile: TableProfile, column: ColumnProfile, target: Target, name: float, matched: int
) -> float:
    """Return how unlikely it is that so many values match by chance, weighted by their kind."""
    if column.kind in _TEXTS:
        is_own = column is profile.key or profile.names == (column,)
        if is_own and not name:
            return 0.0
        # Letters and short codes, such as grades, recur by chance more often than words do.
        chance = 0.15 if sum(map(len, column.values)) > 2 * len(column.values) else 0.6
        return _TEXT_WEIGHT * (1 - chance**matched)
    if column.kind != "integer" or not name:
        return 0.0
    density = target.profile.table.rows / max(target.columns[0].largest, 1)
    return _NUMBER_WEIGHT * (1 - min(2 * density, 1.0) ** matched)


def _repeats_rows(column: ColumnProfile, target: Target) -> bool:
    """Return whether most cells refer to their own row, as an original title does."""
    filled = column.hashes != 0
    return bool(np.mean(column.hashes[filled] == target.columns[0].hashes[filled]) > 0.5)
