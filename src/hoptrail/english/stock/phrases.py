"""The stock phrases of synthetic questions. None belongs to a domain: each must suit any graph.

A phrase that is listed twice is drawn twice as often. `meanings` has the phrases for kinds of step.
"""

from __future__ import annotations

import re
from typing import NamedTuple

REQUESTS = (
    *("list", "name", "show", "show me", "give me", "find", "tell me", "get", "list all"),
    *("can you tell me", "i want to know", "i need", "please list", "identify", "look up"),
    *("can you list", "could you give me", "can you provide", "could you show", "give a list of"),
)
OPENINGS = ("please", "so", "ok,", "i wonder", "do you know", "tell me", "can you tell me")
FILLERS = ("exactly", "currently", "actually", "now", "again", "in the data", "at all", "mainly")
# What a question about a table can lose: "by", "per" and "and" ask for its shape.
OMISSIBLE = frozenset(("the", "a", "an", "is", "are", "all", "me", "their", "its", "that"))
# Ways to tie two things together that name no relation.
TIES = ("of", "of", "in", "in", "for", "from", "at", "on", "about", "by", "with")
VAGUE_STATES = (
    *("associated with", "linked to", "related to", "connected to", "listed for"),
    *("tied to", "attached to", "recorded for"),
)
TOGETHER = ("together with", "with", "alongside", "along with")
DATED = ("", "", "", "dated", "made", "recorded")
HAPPENINGS = ("happen", "occur", "take place")
SHARING_PREFIXES = ("co-", "co-", "co-", "co", "fellow ", "joint ")
PARTICLES = ("", "", "in", "in", "for", "with", "on", "to", "at", "from")
# By question word: nouns that suit anything, and typical names to compare others with.
GENERIC_NOUNS = {
    "who": ("person", "person", "individual", "one"),
    "where": ("place", "location", "one"),
    "when": ("date", "year", "time"),
    "what": ("thing", "item", "one", "entry"),
}
PROTOTYPES = {
    "who": "john mary david sarah michael james maria robert anna smith jones person employee",
    "where": "london texas france india paris california canada tokyo city county country place",
}


class Adjectives(NamedTuple):
    """The adjectives for a measure, such as "old", "older", "younger", "oldest" and "youngest"."""

    plain: str
    more: str
    less: str
    most: str
    least: str


_DIMENSIONS = {
    "age": ("old", "older", "younger", "oldest", "youngest"),
    "price|cost|fee": ("much", "more expensive", "cheaper", "most expensive", "cheapest"),
    "weight|mass": ("heavy", "heavier", "lighter", "heaviest", "lightest"),
    "length|duration": ("long", "longer", "shorter", "longest", "shortest"),
    "height|elevation": ("tall", "taller", "shorter", "tallest", "shortest"),
    "area|size|volume|capacity": ("big", "larger", "smaller", "largest", "smallest"),
    "speed": ("fast", "faster", "slower", "fastest", "slowest"),
}


def adjectives_for(words: str) -> Adjectives | None:
    """Return the adjectives for a measure.

    Args:
        words: A relation's words, such as "list price".

    Returns:
        Those for the first measure that the words name, or None.
    """
    found = (forms for name, forms in _DIMENSIONS.items() if re.search(rf"\b({name})\b", words))
    return next(map(Adjectives._make, found), None)
