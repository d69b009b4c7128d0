"""Rank the properties that may name the nodes of a property graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from hoptrail.english.inflection import heading_stem
from hoptrail.ingest.tables.layout.headings import (
    NAMES,
    find_heading,
    heading_key,
    heading_words,
    stem_key,
)

_FIRST_NAMES = ("firstname", "givenname", "forename")
_LAST_NAMES = ("lastname", "familyname", "surname")
# A `title` beside a first and a last name is a job's. Neo4j's `label` often repeats the type.
_BOTH_NAMES, _TITLE, _LABEL, _OWN_NOUN, _OTHER_NOUN = range(len(NAMES), len(NAMES) + 5)
_RANKS = {name: rank for rank, name in enumerate(NAMES)} | {"title": _TITLE, "label": _LABEL}


def naming_properties(
    properties: Sequence[str],
    labels: Callable[[], Iterable[str]],
    is_distinct: Callable[[int], bool],
) -> list[tuple[int, tuple[int, ...]]]:
    """Return what may name some nodes, the best first. A node takes the first that it has.

    Args:
        properties: Their names, with "" for a column that is none.
        labels: Gives the nodes' types. `productName` names a Product.
        is_distinct: Tells whether the values of the property at a position mostly differ. Only
            then may `companyName` name a Supplier.

    Returns:
        Each choice's rank, and its positions: one, or those of a first and a last name.
    """
    found: list[tuple[int, tuple[int, ...]]] = []
    first, last = find_heading(properties, _FIRST_NAMES), find_heading(properties, _LAST_NAMES)
    if first is not None and last is not None:
        found.append((_BOTH_NAMES, (first, last)))
    for col, name in enumerate(properties):
        *noun, ending = heading_words(name) or ("",)
        if (rank := _RANKS.get(heading_key(name))) is not None:
            found.append((rank, (col,)))
        elif noun and ending in ("name", "title"):
            if heading_stem("".join(noun)) in map(stem_key, labels()):
                found.append((_OWN_NOUN, (col,)))
            elif ending == "name" and is_distinct(col):
                found.append((_OTHER_NOUN, (col,)))
    return sorted(found)
