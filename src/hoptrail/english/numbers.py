"""The English words for numbers, places in an order, months and times of day."""

from __future__ import annotations

SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3}
SCALES |= {"million": 10**6, "billion": 10**9, "trillion": 10**12}
SCALE_ABBREVIATIONS = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}

# The small numbers that synthetic questions spell out. The text2num library reads all of them.
CARDINALS = {2: "two", 3: "three", 4: "four", 5: "five"}
ORDINALS = {2: "second", 3: "third", 4: "fourth", 5: "fifth"}
# Patterns: the beginning of any number word, and the letters after an ordinal's digits.
NUMBER_WORD_START = (
    "zero|one|tw[eo]|th(?:ree|ir|ousand)|fo(?:ur|rt)|fi(?:ve|f|rst)|six|seven|eigh|nin|ten|eleven"
    "|second|hundred|[mb]illion"
)
ORDINAL_SUFFIX = "(?:st|nd|rd|th)"
# After these, "one" is a pronoun.
BEFORE_PRONOUN_ONE = "no|which|the|any|that|this|each|every|first|second|third|last"

HOURS = {"noon": 12, "midday": 12, "midnight": 0}
_MONTHS = "january february march april may june july august september october november december"
# A graph's value may cut a month to three or four letters. Amid a question's other words, four
# letters are more likely a name ("Marc"), so only "Sept" counts there.
MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
MONTH_IN_TEXT = "|".join([*_MONTHS.split(), *(name[:3] for name in _MONTHS.split()), "sept"])
WEEKDAY = "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"


def ordinal(number: int) -> str:
    """Return a place in an order, in digits.

    Args:
        number: Counted from 1.

    Returns:
        Such as "2nd" and "11th".
    """
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10)
    return f"{number}{suffix or 'th'}"


TIME_UNIT_ABBREVIATIONS = {
    "yr": "year",
    "wk": "week",
    "hr": "hour",
    "h": "hour",
    "min": "minute",
    "sec": "second",
    "s": "second",
}
