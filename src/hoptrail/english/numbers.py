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
# Counts that are no number words. "Once" is one only where it is compared, as in "more than once".
COUNT_WORDS = {"once": 1, "a single": 1, "twice": 2, "thrice": 3}
BEFORE_COUNT_ONCE = "than|least|most|only|just|exactly"
# Patterns: what opens a range whose ends "and" joins, and the words that join any range's ends.
RANGE_OPENING = "between|range(?: of)?"
RANGE_JOINER = "to|through|thru|until|till"

# Dates counted from today: days by name, and how many units on each word points.
NAMED_DAYS = {
    "the day before yesterday": -2,
    "the day after tomorrow": 2,
    "yesterday": -1,
    "today": 0,
    "tonight": 0,
    "tomorrow": 1,
}
UNIT_OFFSETS = {"last": -1, "past": -1, "previous": -1, "this": 0, "current": 0}
UNIT_OFFSETS |= {"next": 1, "coming": 1}
UNIT_DAYS = {"day": 1, "week": 7}
UNIT_MONTHS = {"month": 1, "quarter": 3, "year": 12, "decade": 120}
# Patterns: the words before a stretch that ends or begins today, and before a month's name.
BEFORE_STRETCH = "in|within|over|during|for|from"
BEFORE_MONTH = "in|of|during|for|from|to|since|until|through|before|after|between|and|or|every|each"

HOURS = {"noon": 12, "midday": 12, "midnight": 0}
_MONTHS = "january february march april may june july august september october november december"
MONTH_NAMES = tuple(_MONTHS.split())
# A graph's value may cut a month to three or four letters. Amid a question's other words, four
# letters are more likely a name ("Marc"), so only "Sept" counts there.
MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(MONTH_NAMES, 1)
    for spelling in (name, name[:3], name[:4])
}
MONTH_IN_TEXT = "|".join([*MONTH_NAMES, *(name[:3] for name in MONTH_NAMES), "sept"])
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
