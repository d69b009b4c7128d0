"""Guess which columns name a table's rows as a person would."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from hoptrail.english import headings as english
from hoptrail.ingest.keys.identifiers import (
    HEAD_OF_TABLE,
    INITIALS,
    QUALIFIED,
    SAME,
    Words,
    is_among,
    likeness,
)
from hoptrail.ingest.keys.profiles import ColumnProfile, TableProfile
from hoptrail.ingest.staging.tables import StagedColumn

# The kinds of name, from the best, with an example of each.
_OWN_NAME = 10.0  # name, ProductName
_PERSON = 9.0  # first_name and last_name
_OWN_NOUN = 8.0  # the column Country of the table countries
_TITLE = 7.0  # title
_ORGANIZATION = 6.0  # CompanyName, of a supplier
_TEXT_KEY = 5.0  # Country, where it is the primary key
_OTHER_NAME = 4.0  # stage_name
_OTHER_PERSON = 3.0  # contact_first_name and contact_last_name
_PART_OF_NAME = 2.0  # username, last_name
_FIRST_TEXT = 1.0  # nom, where it comes first and few rows share it
_DESCRIPTION = 0.5  # RegionDescription, where it is short and the only text

_MIN_FILLED = 0.5
# A column that is not headed as a name must differ in this share of the rows.
_MIN_UNIQUENESS = 0.8
# One that is headed "title", or as its table is, may hold categories below this share.
_MIN_HEADED_UNIQUENESS = 0.5
# A description that is longer on average is a sentence.
_MAX_DESCRIPTION_WORDS = 4
_NAME_KINDS = ("text", "code", "empty")


def choose_names(
    profile: TableProfile, reserved: Collection[StagedColumn]
) -> tuple[ColumnProfile, ...]:
    """Return the columns that name a row, or none where rows have no natural name.

    Args:
        profile: A table, with its key column and the foreign keys known so far.
        reserved: Columns to pass over.
    """
    columns = [
        column
        for column in profile.columns
        if not (column.column in reserved or column.column.is_list or profile.refers(column))
        and column.filled >= _MIN_FILLED
    ]
    choices = [*_people(profile, columns)]
    choices += [(_name_score(profile, column), (column,)) for column in columns]
    texts = [c for c in columns if c.kind in ("text", "prose") and not c.heading.key_word]
    if len(texts) == 1 and _is_short_description(profile, texts[0]):
        choices.append((_DESCRIPTION, (texts[0],)))
    score, best = max(choices, key=lambda choice: choice[0], default=(0.0, ()))
    return best if score else ()


def _is_short_description(profile: TableProfile, column: ColumnProfile) -> bool:
    """Return whether a column is headed as a description, but tells rows apart in a few words."""
    words = sum(len(value.split()) for value in column.values)
    return (
        not english.DESCRIPTION_NOUNS.isdisjoint(column.heading.words[-1:])
        and not profile.is_called(english.UNNAMED_NOUNS)
        and len(profile.table.foreign_keys) < 2  # with more, a row describes a connection
        and column.uniqueness >= _MIN_UNIQUENESS
        and column.kind == "text"
        and words <= _MAX_DESCRIPTION_WORDS * len(column.values)
    )


def _people(
    profile: TableProfile, columns: Sequence[ColumnProfile]
) -> Iterator[tuple[float, tuple[ColumnProfile, ...]]]:
    """Yield each pair of a first and a last name that have one prefix, with its score."""
    texts = [column for column in columns if column.kind in _NAME_KINDS]
    last_names = {_prefix(column, english.LAST_NAMES): column for column in reversed(texts)}
    for first in texts:
        prefix = _prefix(first, english.FIRST_NAMES)
        if prefix is None or prefix not in last_names:
            continue
        if not profile.is_called(english.UNNAMED_NOUNS):
            is_own = not prefix or _own_likeness(profile, prefix)
            yield _PERSON if is_own else _OTHER_PERSON, (first, last_names[prefix])


def _prefix(column: ColumnProfile, endings: frozenset[str]) -> Words | None:
    """Return the words of a heading before one of some endings, or None if it has none."""
    words = column.heading.words
    return next((words[:at] for at in range(len(words)) if "".join(words[at:]) in endings), None)


def _own_likeness(profile: TableProfile, noun: Words) -> float:
    """Return how surely a noun means the table's own rows, by its name or its key's."""
    key = profile.key.heading.noun if profile.key and not profile.refers(profile.key) else ()
    alike = max(likeness(noun, profile.noun), likeness(noun, key))
    return 0.0 if alike == QUALIFIED else alike  # `parent_company_name` is another's


def _name_score(profile: TableProfile, column: ColumnProfile) -> float:
    """Return how well one column names the rows. 0 rules it out."""
    words = column.heading.words
    if words[:2] == ("name", "of"):
        words = (*words[2:], "name")
    if not words or column.kind == "date":
        return 0.0
    if words[-1] in english.NAME_WORDS | english.TITLE_WORDS:
        noun = tuple(word for word in words[:-1] if word not in english.NAME_QUALIFIERS)
        return _marked_score(profile, column, noun, words[-1])
    if column.heading.key_word or column.kind != "text" or is_among(words[-1], english.PROSE_NOUNS):
        return 0.0
    alike = likeness(words, profile.noun)
    if alike >= HEAD_OF_TABLE and column.uniqueness >= _MIN_HEADED_UNIQUENESS:
        return _OWN_NOUN * alike
    if profile.is_called(english.UNNAMED_NOUNS) or column.uniqueness < _MIN_UNIQUENESS:
        return 0.0
    if column is profile.key:
        return _TEXT_KEY
    before = profile.columns[: column.position]
    leads = all(other is profile.key and not profile.refers(other) for other in before)
    return _FIRST_TEXT * (leads and not is_among(words[-1], english.ATTRIBUTE_NOUNS))


def _marked_score(profile: TableProfile, column: ColumnProfile, noun: Words, last: str) -> float:
    """Return the score of a column whose heading ends in a word such as "name" or "title"."""
    is_title = last in english.TITLE_WORDS
    if last == "title" and profile.holds_people:
        return 0.0  # a job's, or Mr and Ms
    if (
        _prefix(column, english.FIRST_NAMES | english.LAST_NAMES) is not None
        and profile.holds_people
    ):
        return _PART_OF_NAME
    if (alike := _own_likeness(profile, noun) if noun else SAME) >= INITIALS:
        if is_title and not noun and column.uniqueness < _MIN_HEADED_UNIQUENESS:
            return 0.0
        return (_TITLE if is_title else _OWN_NAME) + (alike - SAME) / 2
    if column.kind not in _NAME_KINDS or profile.is_called(english.UNNAMED_NOUNS):
        return 0.0
    if column.uniqueness < _MIN_UNIQUENESS * column.filled:
        return 0.0
    if noun[-1] in english.ORGANIZATION_NOUNS or column is profile.key:
        return _ORGANIZATION + 0.5 * (column is profile.key)
    if noun[-1] in english.OTHER_NAMES | english.STAFF_ROLES | english.PERSON_ROLES:
        return _PART_OF_NAME * profile.holds_people
    return _OTHER_NAME
