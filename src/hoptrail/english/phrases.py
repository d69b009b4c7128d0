"""The stock phrases of questions. None may belong to a domain: each must suit any graph."""

from __future__ import annotations

import re

REQUESTS = (
    *("list", "name", "show", "show me", "give me", "find", "tell me", "get", "list all"),
    *("can you tell me", "i want to know", "i need", "please list", "identify", "look up"),
    *("can you list", "could you give me", "can you provide", "could you show", "give a list of"),
)
OPENINGS = ("please", "so", "ok,", "i wonder", "do you know", "tell me", "can you tell me")
FILLERS = ("exactly", "currently", "actually", "now", "again", "in the data", "at all", "mainly")
# Ways to tie two things together that name no relation.
TIES = ("of", "of", "in", "in", "for", "from", "at", "on", "about", "by", "with")
VAGUE_STATES: tuple[str, ...] = (
    "associated with",
    "linked to",
    "related to",
    "connected to",
    "listed for",
)
VAGUE_STATES += ("tied to", "attached to", "recorded for")
TOGETHER = ("together with", "with", "alongside", "along with")
HAPPENINGS = ("happen", "occur", "take place")
COUNTS = ("what is the number of", "count", "number of", "total number of", "what is the count of")
CATEGORIES = ("kind", "type", "sort", "category", "class")

ANY_DEPTH = ("directly or indirectly", "at any level", "at any depth", "ultimately", "indirectly")
WAYS = {True: ("all the way up", "above"), False: ("all the way down", "anywhere below")}
EITHER_WAY = ("in either direction", "either way", "or the other way round")

AMOUNT_TESTS = {
    "<": ("less than", "below", "under", "smaller than", "lower than", "fewer than"),
    ">": ("more than", "above", "over", "greater than", "higher than", "larger than", "exceeding"),
    "<=": ("at most", "no more than", "up to", "not above"),
    ">=": ("at least", "no less than", "not below"),
    "=": ("of", "exactly", "equal to", ""),
}
MOMENT_TESTS = {
    "<": ("before", "earlier than", "prior to"),
    ">": ("after", "later than"),
    "<=": ("no later than", "until", "in or before"),
    ">=": ("since", "no earlier than", "in or after"),
    "=": ("in", "on", "during"),
}
# By whether the largest comes first.
AMOUNT_EXTREMES = {
    True: ("largest", "highest", "biggest", "greatest", "most", "maximum", "top"),
    False: ("smallest", "lowest", "least", "minimum"),
}
MOMENT_EXTREMES = {
    True: ("latest", "most recent", "last", "newest"),
    False: ("earliest", "first", "oldest"),
}
COUNT_EXTREMES = {
    True: ("the most", "the most", "the largest number of", "the highest number of"),
    False: ("the fewest", "the least", "the smallest number of"),
}
AGGREGATES = {"sum": ("total", "combined", "overall", "sum of"), "average": ("average", "mean")}
ORDINALS = {2: "second", 3: "third", 4: "fourth", 5: "fifth"}
NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five"}

# What English measures with an adjective: how it asks, then more, less, most and least.
_DIMENSIONS = {
    "age": ("old", "older", "younger", "oldest", "youngest"),
    "price|cost|fee": ("much", "more expensive", "cheaper", "most expensive", "cheapest"),
    "weight|mass": ("heavy", "heavier", "lighter", "heaviest", "lightest"),
    "length|duration": ("long", "longer", "shorter", "longest", "shortest"),
    "height|elevation": ("tall", "taller", "shorter", "tallest", "shortest"),
    "area|size|volume|capacity": ("big", "larger", "smaller", "largest", "smallest"),
    "speed": ("fast", "faster", "slower", "fastest", "slowest"),
}


def dimension(words: str) -> tuple[str, ...] | None:
    """The adjectives for a measure that a relation's words name."""
    found = (forms for name, forms in _DIMENSIONS.items() if re.search(rf"\b({name})\b", words))
    return next(found, None)
