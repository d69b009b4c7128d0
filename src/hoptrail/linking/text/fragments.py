"""Find the words that a question marks as text: by quotation marks, or by a cue before them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from hoptrail.english import text_cues as cues
from hoptrail.english.words import STOP_WORDS
from hoptrail.linking.text.sentence import Sentence
from hoptrail.plans.mentions import Span, overlap

Sign = Literal["cue", "weak cue", "quotes"]

_QUOTED = re.compile(
    r"""(?<!\w)(?:(?:["“”„«]|``|'')([^"“”«»]{1,200}?)(?:["“”»]|'')"""
    r"""|['‘’`](?!s )((?:[^'‘’`]|(?<=\w)['’](?=\w)){1,200}?)['‘’`])(?!\w)"""
    r"""|[「『]([^」』]{1,200})[」』]"""
)
_MARKS = frozenset("\"“”„«'‘’`「『")
# A run of words with capitals, or else one word. Either may hold punctuation, as "gmail.com" does.
_WORD = r"[^\s,;?!\"“”]*[^\s,;?!\"“”.:'’)\\]"
_FRAGMENT = re.compile(rf"(?=[A-Z]){_WORD}(?: (?=[A-Z]){_WORD})*|{_WORD}")
_NOUN = rf"{cues.FRAGMENT_NOUN}|{cues.WORD_NOUN}|{cues.LETTER_NOUN}"
_ARTICLE = rf"(?:(?:the|an?) (?=\S+ in\b|(?:{_NOUN}) |\W|(?-i:[A-Z])\b))?"
_OR = re.compile(rf"""["”'’]?,? (?:or|and) (?:the )?(?:(?:{_NOUN}) )?""", re.IGNORECASE)
_VERB = f"{cues.HAS}|{cues.CONTAINS}|{cues.INCLUDES}"
_CUE = re.compile(
    rf"\b(?:(?P<noun>{cues.FRAGMENT_NOUN}|(?:the|{_VERB}) (?:an? )?(?:{cues.WORD_NOUN}))"
    rf"|(?P<letter>(?:{cues.LETTER_NOUN})(?: is)?)"
    rf"|(?P<end>{cues.AT_AN_END})|(?P<end_in>{cues.ENDS_IN})"
    rf"|(?P<contains>{cues.CONTAINS})|(?P<includes>{cues.INCLUDES})|(?:{cues.HAS}))"
    rf"(?= +{_ARTICLE}(?P<rest>))",
    re.IGNORECASE,
)
_IS_NOUN = re.compile(rf"(?:the +)*(?:{_NOUN}) ", re.IGNORECASE)
_FIELD_BEFORE = re.compile(rf"\b(?:{cues.TEXT_FIELD}) (?:\w+ ){{0,3}}$", re.IGNORECASE)
_FIELD_AFTER = re.compile(
    rf"""["”'’]?(?: or \S+)? in (?:it\b|them\b|(?:its|their|his|her|the) (?:\w+ )?"""
    rf"(?:{cues.TEXT_FIELD})\b)",
    re.IGNORECASE,
)
# A quick test, since most questions have no cue.
_MAY_HOLD_CUE = re.compile(
    r"string|fix|word|phrase|text|letter|char|digit|initial|symbol|contain|includ|mention|match"
    r"|like|about| with|end| in (?:its|their|his|her|the) "
)


class Fragment(NamedTuple):
    """Words that may be text to look for.

    Attributes:
        span: Their characters, without any quotation marks.
        sign: What marks them. A weak cue, such as "contains", also comes before names of things.
    """

    span: Span
    sign: Sign


def find_fragments(sentence: Sentence) -> list[Fragment]:
    """Return each quoted string and each stretch that a cue marks, once, the cued ones first."""
    text = sentence.text
    quoted: dict[int, Span] = {}
    if not _MARKS.isdisjoint(text):
        matches = (match for match in _QUOTED.finditer(text) if match[0][1:-1].strip())
        quoted = {match.start(): match.span(match.lastindex or 0) for match in matches}
    found: dict[Span, Sign] = {}
    for cue in _CUE.finditer(text) if _MAY_HOLD_CUE.search(text.lower()) else ():
        if not any(overlap(cue.span(), span) for span in quoted.values()):
            for span, sign in _after_cue(cue, quoted):
                if found.get(span) != "cue":
                    found[span] = sign
    for span in quoted.values():
        found.setdefault(span, "quotes")
    return [Fragment(*entry) for entry in found.items()]


def _after_cue(cue: re.Match[str], quoted: dict[int, Span]) -> Iterator[Fragment]:
    """Yield what follows a cue, and a second such stretch after "or" or "and"."""
    text, start = cue.string, cue.start("rest")
    span = _stretch(text, start, quoted)
    if span is None or _IS_NOUN.match(text, start):  # that noun is a cue itself
        return
    if sign := _sign(cue, span, start in quoted):
        yield Fragment(span, sign)
        joined = _OR.match(text, span[1])
        if joined and (other := _stretch(text, joined.end(), quoted)):
            first, second = text[slice(*span)], text[slice(*other)]
            alike = first[0].isupper() == second[0].isupper() and second not in STOP_WORDS
            alike &= " or " in joined[0] or second[0].isupper()
            if joined.end() in quoted or (start not in quoted and alike):
                yield Fragment(other, sign)


def _stretch(text: str, start: int, quoted: dict[int, Span]) -> Span | None:
    if start in quoted:
        return quoted[start]
    found = _FRAGMENT.match(text, start)
    return found.span() if found else None


def _sign(cue: re.Match[str], span: Span, is_quoted: bool) -> Sign | None:
    """Return how surely a cue marks the words after it as text, or None if it does not."""
    text, words = cue.string, cue.string[slice(*span)]
    in_field = bool(_FIELD_AFTER.match(text, span[1]))
    if cue["letter"]:
        short = len(words) == 1 or (len(words) <= 3 and words not in STOP_WORDS)
        return "cue" if short or is_quoted or in_field else None
    of_field = bool(_FIELD_BEFORE.search(text, 0, cue.start()))
    if words in STOP_WORDS and not (is_quoted or in_field):
        last = not text[span[1] :].strip(" .?")
        return "cue" if last and (cue["noun"] or cue["end"] or of_field) else None
    if cue["noun"] or cue["end"] or (in_field and (is_quoted or not words.endswith("s"))):
        return "cue"
    if cue["end_in"]:
        return "cue" if of_field or is_quoted else "weak cue"
    if cue["contains"]:
        return "cue" if of_field or is_quoted else "weak cue"
    if of_field and is_quoted:
        return "cue"
    return "weak cue" if cue["includes"] and of_field else None
