"""When a predicted answer is the same as a gold one.

Each side has a few keys, and two answers match where they share one. So two sets compare in
linear time.
"""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from hoptrail.english.words import TRUTH_WORDS
from hoptrail.graph.terms import Node
from hoptrail.questions.fields import identifier, scalar
from hoptrail.questions.record import Reference
from hoptrail.questions.rows import rounded, spelled_number

Key = tuple[str, str | float | bool]
Aliases = Callable[[str], Iterable[str]]  # a node's id, or a literal's text, to its other spellings


class Predicted(NamedTuple):
    """One predicted answer: a node's id and name, or else a value."""

    id: str | None = None
    name: str | None = None
    value: str | float | bool | None = None


def predicted_from_json(item: object, field: str = "answers") -> Predicted:
    """Read `{"id", "name"}`, `{"value"}`, or a bare string, number or boolean."""
    if isinstance(item, Mapping):
        name, value = item.get("name"), item.get("value")
        predicted = Predicted(
            identifier(item.get("id")),
            None if name is None else str(name),
            None if value is None else scalar(value, "value"),
        )
        if predicted != Predicted():
            return predicted
    return Predicted(value=scalar(item, field))


def value_key(value: str | float | bool) -> Key:
    """Return a key that is equal for spellings of the same name, number or truth value.

    Args:
        value: Text ignores case, spacing and underscores. Numbers are rounded to four places.
    """
    if isinstance(value, bool):
        return "truth", value
    if not isinstance(value, str):
        return "number", rounded(value)
    text = " ".join(unicodedata.normalize("NFC", value).casefold().replace("_", " ").split())
    if text in TRUTH_WORDS:
        return "truth", TRUTH_WORDS[text]
    return ("text", text) if (number := spelled_number(text)) is None else ("number", number)


def gold_keys(reference: Reference) -> list[Key]:
    """Return a gold answer's keys. The first tells it from the other gold answers.

    Args:
        reference: A string may be a name or an id, so it has a key for each.
    """
    if isinstance(reference, Node):
        return [("id", reference.id)]
    if isinstance(reference, str):
        return [value_key(reference), ("id", reference)]
    return [value_key(reference)]


def predicted_keys(item: Predicted, aliases: Aliases | None = None) -> list[Key]:
    """Return a predicted answer's keys. The first tells it from the other predicted answers."""
    keys: list[Key] = [] if item.id is None else [("id", item.id)]
    for spelling in (item.name, item.value):
        if spelling is not None:
            keys.append(value_key(spelling))
            if item.id is None and isinstance(spelling, str):
                keys.append(("id", spelling))
    known = item.value if item.id is None else item.id
    if isinstance(known, str) and aliases is not None:
        for alias in aliases(known):
            keys += [value_key(alias), ("id", alias)]
    return keys
