"""Recognise the words that may ask for a table, an order, either-or or arithmetic.

These steps are many, so they are offered only where a question has such a word. The patterns err
on the side of offering: the policy decides whether a step is meant.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

_HIGH = r"high|large|big|great|most|new|late|long|heav|tall|fast|max|top|best|z\b"
_LOW = r"low|small|least|few|earl|short|light|cheap|slow|min|bottom|worst|a\b"
_FIRST = r"\w*(?: \w+){0,2} (?:first|to)\b"

_REQUESTS = {
    "list": r"and\b|as well as|(?:along|together) with|with (?:their|its|his|her|the)|plus\b"
    r"|alongside|including|full names?|(?<=\w)[,;&/](?=.*\w)",
    "each": r"each|per\b|every|group\w*|respective\w*|broken down|break ?down|distribution|across"
    r"|different|distinct|correspond\w*|\w+wise\b|(?:month|year|dai|week|annual)ly"
    r"|(?<!ed )(?<!en )by\b",
    "count": r"counts?\b|numbers? of|distribution|break ?down",
    "frequency": r"common\w*|frequen\w*|popular|majority|often|multiple|several|twice|once|same"
    r"|busiest|duplicate\w*|repeated\w*",
    "superlative": r"(?!interest|forest|request|test|guest|contest|west|invest|suggest)\w{2,}est\b",
    "order": rf"order(?:ed|ing)? (?:\w+ ){{0,3}}by|in (?:[\w-]+ ){{0,3}}order"
    r"|^order\b|order(?:ed|ing)\b|sort\w*"
    rf"|rank\w*|arrange\w*|alphabet\w*|lexicograph\w*|chronolog\w*|ascend\w*|descend\w*|asc\b"
    rf"|desc\b|increasing\w*|decreasing\w*|order (?:the|them|of)|starting (?:from|with) the"
    rf"|(?:{_HIGH}|{_LOW}|old|young){_FIRST}(?:(?<=first)| (?:the )?(?:{_HIGH}|{_LOW}|old|young))",
    "falling": rf"descend\w*|desc\b|decreasing\w*|reverse\w*|(?:{_HIGH}){_FIRST}",
    "alphabet": r"alphabet\w*|lexicograph\w*",
    "or": r"either|or\b(?! (?:more|less|fewer|later|earlier|above|below|equal)\b(?! (?:than )?\d))",
    "both": r"both|and\b|as well as|also",
    "everything": r"everything|information|info\b|details|know about|tell me about|describe"
    r"|(?:all|every|full|whole|complete) (?:\w+ ){0,2}"
    r"(?:data|fields?|columns?|attributes?|records?|facts)",
    "starts with": r"(?:start|begin)\w* (?:with|by)|prefix|initial|first letter",
    "ends with": r"end\w* (?:with|in)|suffix|last letter",
    "contains": r"contain\w*|includ\w*|substring|mention\w*|in (?:its|their|the) (?:name|title)",
    "than": r"than|above|below|over|under|exceed\w*|after|before",
    "any": r"any|all|every|some",
    "year": r"years?|yearly|annual\w*",
    "month": r"months?|monthly",
    "sum of two": r"plus|added to|sum of|combined|together",
    "difference": r"differences?|minus|subtract\w*|gap|range|spread|margin|how long"
    r"|how (?:much|many) (?:\w+ )?(?:more|less|fewer|\w+er)\b|how many days",
    "product": r"times|multipl(?:y|ied)|product of|double|twice|(?<= )[x×*](?= )",
    "ratio": r"ratios?|divid\w*|per\b|fraction|proportion|density",
    "percentage": r"percent\w*|share|%",
}
_PATTERNS = {
    name: re.compile(rf"(?:\b|(?=\W))(?:{words})", re.I) for name, words in _REQUESTS.items()
}
_ANY = re.compile("|".join(pattern.pattern for pattern in _PATTERNS.values()), re.I)


def requests(text: str, names: Sequence[tuple[int, int]]) -> dict[str, int]:
    """Return how often a question has the words of each request that it makes.

    Args:
        text: The question.
        names: The character ranges of its names. A word that begins inside one is ignored.
    """
    starts = [match.start() for match in _ANY.finditer(text)]
    if all(any(a <= start < b for a, b in names) for start in starts):
        return {}
    counts = {
        name: sum(not any(a <= m.start() < b for a, b in names) for m in pattern.finditer(text))
        for name, pattern in _PATTERNS.items()
    }
    return {name: count for name, count in counts.items() if count}
