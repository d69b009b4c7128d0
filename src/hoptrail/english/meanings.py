"""The one table of phrases for comparisons, superlatives, totals and the other kinds of step.

It has four users. Synthesis writes its phrases into questions (`phrases_for`). A plan's wording
shows one of them (`plan_phrase`). The policy recognises them as cues (`cue_patterns`), and embeds
each meaning's description (`description_of`).

A trained model depends on the last three: a new cue, description or plan phrase changes its input,
and so its answers. A new phrase in brackets is always safe.
"""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

Subject = Literal["general", "dates", "counts"]


class Meaning(NamedTuple):
    """The English for one meaning. Every field but `description` is a list, parted by commas.

    What we write is also recognised as a cue, apart from its words in (brackets). `*` marks the
    phrase that a plan's wording uses. A phrase that is listed twice is written twice as often.

    Attributes:
        description: The text that the encoder embeds for such a step, to the letter.
        general: The phrases that we write, of amounts or of anything.
        dates: Those that we write of dates and times.
        counts: Those that we write of a number of things.
        recognised: Patterns for further cues. People have more words than suit every graph:
            "heavier" means more, but cannot be written of a price. `{more}` and `{less}` stand for
            the one-word cues of ">" and "<".
    """

    description: str
    general: str = ""
    dates: str = ""
    counts: str = ""
    recognised: str = ""


_NOT = "(?:no|not|never)"
_LAST = r"(?! than| \W?\d)"  # in "5 or more", and not in "under 2 or more than 5"

# Where two cues begin at the same word, the earlier meaning wins.
MEANINGS = {
    ">=": Meaning(
        "at least, no less than, or more, since",
        general="*at least, no less (than), not below",
        dates="since, *no earlier (than), (in) or after",
        recognised=_NOT + " {less}, (?:or|and) (?!exceed){more}" + _LAST + ", (?:or|and) up",
    ),
    "<=": Meaning(
        "at most, no more than, up to, or less, until",
        general="*at most, no more (than), up to, not above",
        dates="*no later (than), until, (in) or before",
        recognised=_NOT + " {more}, (?:or|and) {less}" + _LAST,
    ),
    ">": Meaning(
        "more greater larger higher above over exceeding after later",
        general="*more (than), above, over, greater (than), higher (than), larger (than), "
        "exceeding",
        dates="*after, later (than)",
        recognised=r"bigger, longer, heavier, taller, newer, beyond, exceed\w*, in excess of",
    ),
    "<": Meaning(
        "less fewer smaller lower below under before earlier",
        general="*less (than), below, under, smaller (than), lower (than), fewer (than)",
        dates="*before, earlier (than), prior to",
        recognised="shorter, lighter, cheaper",
    ),
    "=": Meaning("", general="(of), (exactly), (equal to), ()", dates="(in), (on), (during)"),
    "largest": Meaning(
        "largest biggest highest greatest most latest last newest top",
        general="*largest, highest, biggest, greatest, most, maximum, top",
        dates="*latest, most (recent), last, newest",
        counts="*most, most, largest (number of), highest (number of)",
        recognised="longest, tallest, heaviest, max",
    ),
    "smallest": Meaning(
        "smallest lowest least fewest earliest first oldest bottom",
        general="*smallest, lowest, least, minimum",
        dates="*earliest, first, (oldest)",  # of an age, "oldest" is the largest
        counts="*fewest, least, smallest (number of)",
        recognised="shortest, lightest, cheapest, bottom, min",
    ),
    "maximum": Meaning("maximum highest largest latest"),
    "minimum": Meaning("minimum lowest smallest earliest"),
    "by count": Meaning("most fewest number of"),
    "by sum": Meaning("total combined sum"),
    "!=": Meaning(
        "not except other outside excluding besides",
        recognised=rf"{_NOT}, \w+n['’]t, without, except, excluding, other than, apart from, "
        r"besides, outside, lack\w*, missing",
    ),
    "has not": Meaning("without no not never lacking missing"),
    "has": Meaning("with has have any some", general="(any), (some), (at least one)"),
    "count": Meaning(
        "how many number count",
        general="(what is) the number of, (count), (number of), total number of, "
        "(what is) the count of",
        recognised="how many, total count of, ^count, ^number of",
    ),
    "exists": Meaning(
        "is does did are was whether",
        general="(are there), (do we have), (tell me) whether (there are)",
        recognised="^(?:is|are|was|were|does|do|did|has|have)",
    ),
    "sum": Meaning(
        "total sum combined altogether",
        general="total, combined, (overall), sum (of)",
        recognised="altogether",
    ),
    "average": Meaning("average mean typical", general="average, mean"),
    "during": Meaning("during in at while", general="(in), (in), during, as of"),
    "follow repeat": Meaning(
        "all any anywhere indirectly ultimately level depth",
        general="(directly or) indirectly, (at) any level, (at) any depth, ultimately, indirectly",
        recognised=r"indirect\w*, all levels, all the way, anywhere",
    ),
    "follow both": Meaning("", "(in either direction), (either way), (or the other way round)"),
    "contains": Meaning("contains includes substring word letter"),
    "starts with": Meaning("starts begins with prefix"),
    "ends with": Meaning("ends with suffix"),
    "group": Meaning("each per by every different"),
    "and": Meaning("both and also"),
    "or": Meaning("or either"),
    "all but": Meaning("not never without no except"),
    "sort up": Meaning("order sorted ascending alphabetical increasing"),
    "sort down": Meaning("order sorted descending decreasing reverse"),
    "everything": Meaning("all information details everything"),
    "itself": Meaning("name"),
    "carried": Meaning("those them their that it also"),
    "year": Meaning("year"),
    "month": Meaning("month"),
    "year and month": Meaning("month monthly"),
    "plus": Meaning("plus sum added together"),
    "difference": Meaning("difference minus more than"),
    "product": Meaning("times multiplied product"),
    "ratio": Meaning("ratio divided per"),
    "percentage": Meaning("percentage share percent"),
    "up": Meaning(
        "above, up, higher, containing",
        general="(all the way) up, above",
        recognised="upwards?, ancestors?",
    ),
    "down": Meaning(
        "below, under, inside, contained in",
        general="(all the way) down, (anywhere) below",
        recognised=r"under, beneath, inside, within, descend\w+",
    ),
}
# A cue of the first meaning is also one of the second.
SHARED_CUES = {"largest": "maximum", "smallest": "minimum", "!=": "has not"}
# Before "per" or "for each", these ask for a table. A superlative there may still ask for a set.
TOTALS = "how many|number of|count|total|sum|average|mean|maximum|minimum"

_UNMARKED = str.maketrans("", "", "()*")


def description_of(meaning: str) -> str:
    """Return the text that the encoder embeds for a kind of step.

    Args:
        meaning: A key of `MEANINGS`, or a kind of step that has no words of its own.

    Returns:
        The description, or "" where there is none.
    """
    return MEANINGS[meaning].description if meaning in MEANINGS else ""


def phrases_for(meaning: str, subject: Subject = "general") -> list[str]:
    """Return the phrases that a synthetic question may use for a meaning.

    Args:
        meaning: A key of `MEANINGS`.
        subject: What the phrase is said of.

    Returns:
        Plain phrases, to be drawn from with equal chances.
    """
    listed: str = getattr(MEANINGS[meaning], subject)
    return listed.translate(_UNMARKED).split(", ")


def plan_phrase(meaning: str, subject: Subject = "general") -> str:
    """Return the phrase with which a plan's wording shows a meaning.

    Args:
        meaning: "<", "<=", ">", ">=", "largest" or "smallest".
        subject: What the phrase is said of. Only the last two meanings have "counts".

    Returns:
        Such as "at least", "no earlier than" or "fewest".
    """
    listed: str = getattr(MEANINGS[meaning], subject)
    return listed[listed.index("*") :].partition(",")[0].translate(_UNMARKED)


def cue_patterns() -> dict[str, str]:
    """Return a regular expression for the cues of each meaning that has any, in order."""
    cues = {}
    for name, meaning in MEANINGS.items():
        written = ", ".join((meaning.general, meaning.dates, meaning.counts))
        listed = re.sub(r"\*|\(.*?\)", "", written)
        phrases = map(str.strip, f"{listed}, {meaning.recognised}".split(", "))
        cues[name] = list(dict.fromkeys(filter(None, phrases)))
    more, less = ("(?:" + "|".join(c for c in cues[name] if " " not in c) + ")" for name in "><")
    return {name: "|".join(c).format(more=more, less=less) for name, c in cues.items() if c}
