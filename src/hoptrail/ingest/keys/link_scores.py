"""Score a column as a reference to a table, from what its name says and what its values match."""

from __future__ import annotations

import typing
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from math import gcd

import numpy as np

from hoptrail.english import headings as english
from hoptrail.ingest.keys.identifiers import QUALIFIED, Heading, is_among, likeness, mentions, root
from hoptrail.ingest.keys.primary_keys import ownership
from hoptrail.ingest.keys.profiles import ColumnProfile, TableProfile

# A column is linked from this score, and its user is asked about it from the lower one.
LINK_SCORE = 0.55
PLAUSIBLE_SCORE = 0.25

# The evidence of a name that is not the table's own, with an example of each.
_KEY_NAME = 0.9  # StuID, where that is the table's key
_SELF_ROLE = 0.75  # parent_id, its own table
_STAFF_ROLE = 0.65  # support_rep_id, employees
_PERSON_ROLE = 0.55  # owner_id, people
_UNLIKELY_ROLE = 0.44  # support_rep_id, customers
_MENTIONED_ROLE = 0.3  # president_vote, students
_ANY_ID = 0.25  # origin_id, any table

# What values add to the score, at most. Numbers count only where the name says something.
_TEXT_WEIGHT = 0.7
_NUMBER_WEIGHT = 0.3
_COVERAGE_WEIGHT = 0.1
# What is taken off where every value dangles, and for a key that is itself a foreign key.
_DANGLING_TEXT = 0.45
_DANGLING_NUMBER = 0.9
_BORROWED_KEY = 0.2
# What is taken off for a column without values, which only its name can link.
_NO_VALUES = 0.2

# A table's own key refers to another only if nearly all of its values are there.
_MIN_KEY_INCLUSION = 0.9

_TEXTS = ("text", "code")
_REFERENCE_ENDINGS = (("ref",), ("to",), ("by",), ("of",))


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
        kind: Whether it names the table or its key, names a role, or at most says "id".
    """

    score: float
    kind: typing.Literal["table", "role", "none"]


def could_match(column: ColumnProfile, target: Target) -> bool:
    """Return whether a column's values are of a kind that a target could hold."""
    kinds = {column.kind, target.columns[0].kind}
    if column in target.columns or "prose" in kinds:
        return False
    if column.kind == "empty":
        return target.is_key and bool(column.heading.key_word)
    return len(kinds) == 1 or bool(column.heading.key_word) or kinds <= {*_TEXTS, "integer"}


def is_worth_probing(profile: TableProfile, column: ColumnProfile, target: Target) -> bool:
    """Return whether a link could be made if the values matched. Numbers need a name for that."""
    if column.kind in _TEXTS:
        return True
    return target.is_key and name_evidence(profile, column, target).score > 0


def name_evidence(profile: TableProfile, column: ColumnProfile, target: Target) -> NameEvidence:
    """Return how strongly a column's name points to a target."""
    by_table, by_key = _table_evidence(column, target), _key_evidence(column, target)
    named = max(by_table, by_key) + 0.1 * min(by_table, by_key)
    if column is profile.key:
        if named and _claim(profile, column) < _claim(target.profile, column):
            return NameEvidence(named, "table")
        # The rows may be some of a larger table's, as museums are some of the attractions.
        is_larger = target.is_key and target.profile.table.rows > profile.table.rows
        return NameEvidence(_ANY_ID * (column.heading.is_id and is_larger), "none")
    if target.profile is profile and not column.heading.is_id:
        # A table's own noun is in many of its headings: `party_name`, `circuit_ref`.
        named *= likeness(column.heading.noun, profile.noun) == QUALIFIED
    is_reference = column.heading.is_id or column.heading.words[-1:] in _REFERENCE_ENDINGS
    return max(
        NameEvidence(_ANY_ID * (is_reference and target.is_key), "none"),
        NameEvidence(_role_evidence(profile, column, target), "role"),
        NameEvidence(named, "table"),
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
        return score - _NO_VALUES
    if not matched or (target.profile is profile and _repeats_rows(column, target, name)):
        return 0.0
    inclusion = matched / len(column.values)
    if column is profile.key and inclusion < _MIN_KEY_INCLUSION:
        return 0.0
    coverage = min(inclusion * column.distinct / max(len(target.columns[0].hashes), 1), 1.0)
    score += _value_evidence(profile, column, target, name, matched)
    dangling = _DANGLING_TEXT if column.kind in _TEXTS else _DANGLING_NUMBER
    return score + _COVERAGE_WEIGHT * coverage - dangling * (1 - inclusion)


def _claim(profile: TableProfile, column: ColumnProfile) -> tuple[float, int, bool, int]:
    """Return a sort key for the tables that share a key. It is greatest for the key's own table."""
    own = ownership(profile, column)
    return own, -len(profile.noun) if own else 0, bool(profile.names), profile.table.rows


def _table_evidence(column: ColumnProfile, target: Target) -> float:
    heading = column.heading
    noun = heading.noun[:-1] if heading.words[-1:] == ("name",) else heading.noun
    alike = likeness(noun, target.profile.noun)
    if heading.key_word:
        return alike if heading.is_id or column.kind in _TEXTS else 0.9 * alike
    if column.kind in _TEXTS:
        return 0.7 * alike
    if column.kind == "integer" and heading.noun != heading.words:
        return 0.9 * alike  # `airport_from`
    return 0.7 * alike if alike >= QUALIFIED and not _is_amount(column) else 0.0


def _is_amount(column: ColumnProfile) -> bool:
    """Return whether a heading suggests amounts, as `courses` does and `course` does not."""
    noun = column.heading.noun
    if column.heading.key_word or column.kind in _TEXTS:
        return False
    is_plural = noun == column.heading.words and noun[-1].endswith("s")
    return (
        (is_plural and not noun[-1].endswith(("ss", "us")))
        or (is_among(noun[-1], english.AMOUNT_NOUNS))
        or not english.QUANTITY_WORDS.isdisjoint(noun)
    )


def _key_evidence(column: ColumnProfile, target: Target) -> float:
    """Return the evidence of a column being called what the target's column is called."""
    own, other = column.heading, target.columns[0].heading
    if len(target.columns) > 1 or not other.noun or other.words == ("name",):
        return 0.0
    alike = likeness(own.noun, other.noun)
    if alike < QUALIFIED:
        return 0.0
    if own.key_word and other.key_word:
        return _KEY_NAME * alike * (1.0 if own.key_word == other.key_word else 0.8)
    if own.words == other.words and mentions(own, target.profile.noun) and not _is_amount(column):
        return 0.8 * _KEY_NAME
    return (0.5 if column.kind in _TEXTS else 0.3) * alike


def _role_evidence(profile: TableProfile, column: ColumnProfile, target: Target) -> float:
    """Return the evidence of a word such as "parent" or "manager", which names no table."""
    heading, other = column.heading, target.profile
    if not heading.noun or not (heading.key_word or column.kind in (*_TEXTS, "integer")):
        return 0.0
    last = heading.noun[-1]
    if _is_amount(column):
        return 0.0
    if last in english.SELF_ROLES or (heading.key_word and heading.noun[0] in english.SELF_ROLES):
        if profile.key is None or _is_pair(profile):  # such as `course_id` and `prereq_id`
            nouns = (own.heading.noun for own in profile.columns if own is not column)
            return _SELF_ROLE * any(likeness(noun, other.noun) >= QUALIFIED for noun in nouns)
        own_words = {*profile.noun, *profile.key.heading.noun}
        is_own = last in english.SELF_ROLES or root(last) in map(root, own_words)
        return _SELF_ROLE * (other is profile and is_own)
    if other is profile and (last in english.PEER_ROLES or last == "of"):
        if profile.is_called(english.STAFF_NOUNS):
            return _SELF_ROLE
        return _PERSON_ROLE if profile.holds_people or _has_top(column, target) else _UNLIKELY_ROLE
    return _person_evidence(column.heading, other, other is profile)


def _is_pair(profile: TableProfile) -> bool:
    """Return whether a table begins with two ids, neither of which is named as its own."""
    ids = [column for column in profile.columns[:2] if column.heading.is_id]
    return len(ids) == 2 and not ownership(profile, ids[0]) and not profile.names


def _person_evidence(heading: Heading, other: TableProfile, is_self: bool) -> float:
    """Return the evidence of a heading that names a person's role, for a table of people."""
    if not other.holds_people:
        return 0.0
    last, holds_staff = heading.noun[-1], other.is_called(english.STAFF_NOUNS)
    # `approved_by` and `assigned_to` name the one who acts.
    is_passive = last == "by" or (heading.words[-1] == "to" and last.endswith("ed"))
    if is_passive or last in english.STAFF_ROLES:
        if holds_staff:
            return _STAFF_ROLE
        is_peer = is_passive or last in english.PEER_ROLES
        return _PERSON_ROLE if is_peer and not is_self else _UNLIKELY_ROLE
    if last in english.PERSON_ROLES:
        return _UNLIKELY_ROLE if is_self else _PERSON_ROLE + 0.05 * (not holds_staff)
    roles = english.STAFF_ROLES | english.PERSON_ROLES
    return _MENTIONED_ROLE * (not roles.isdisjoint(heading.noun))


def _has_top(column: ColumnProfile, target: Target) -> bool:
    """Return whether some row refers to no other, as the top of a hierarchy does."""
    refers_to_itself = bool((column.hashes == target.columns[0].hashes).any())
    return column.filled < 1 or refers_to_itself or column.has_missing


def _value_evidence(
    profile: TableProfile, column: ColumnProfile, target: Target, name: float, matched: int
) -> float:
    """Return how unlikely it is that so many values match by chance, weighted by their kind."""
    if column.kind in _TEXTS:
        is_own = column is profile.key or (profile.names == (column,) and column.uniqueness > 0.8)
        if is_own and not name:
            return 0.0
        # Letters and short codes, such as grades, recur by chance more often than words do.
        chance = 0.25 if sum(map(len, column.values)) > 2 * len(column.values) else 0.6
        return _TEXT_WEIGHT * (1 - chance**matched)
    if column.kind != "integer" or not name:
        return 0.0
    return _NUMBER_WEIGHT * (1 - _number_chance(column, target, column is profile.key) ** matched)


def _number_chance(column: ColumnProfile, target: Target, is_key: bool) -> float:
    """Return a generous estimate of the chance that a target holds a number like a column's."""
    own, numbers = column.numbers, target.columns[0].numbers
    if not numbers or not own:
        return 1.0
    # Two tables may well both count 101, 102 or 10, 20.
    low = own[0] if is_key else min(own[0], 0)
    step = gcd(*(number - numbers[0] for number in numbers)) if is_key else 1
    rows_per_number = target.profile.table.rows / len(numbers)
    within = bisect_right(numbers, own[-1]) - bisect_left(numbers, low) + 1
    return min(2 * within * rows_per_number / ((own[-1] - low) // (step or 1) + 1), 1.0)


def _repeats_rows(column: ColumnProfile, target: Target, name: float) -> bool:
    """Return whether most cells seem to refer to their own row, as an original title does."""
    if not name and column.uniqueness > 0.9 and len(column.hashes) > 2:
        return True  # perhaps in another spelling, which the hashes would not show
    filled = column.hashes != 0
    return bool(np.mean(column.hashes[filled] == target.columns[0].hashes[filled]) > 0.5)
