"""Lists of English words, by the part that they play in a question or a name.

Trained models depend on `STOP_WORDS`, `GENERIC_WORDS` and `GRAMMAR_WORDS`, and imported graphs on
`ACRONYM_MINOR_WORDS`: to change one of those is to change answers.
"""

from __future__ import annotations

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BE = _words("is are was were")
HAVE = _words("has have had")
QUESTION_WORDS = _words("what which who whom whose where when how")
PREPOSITIONS = _words(
    """about after against as at before between by for from in into of on over through to under via
    with within"""
)
# Words of nearly every question. A few examples may tie one to a relation, but only by chance.
GRAMMAR_WORDS = BE | HAVE | _words("what which a an the of s do does did")
# Function words that change what a question asks, and so cannot be left out of it.
ESSENTIAL_WORDS = _words("no not most more how many same before after above below over under by")
_OTHER_STOP_WORDS = _words(
    """again all also am among and another any anybody anyone anything be because been being both
    but can could d doing done down during each either else ever every few get gets give got having
    he her here hers him his i if it its just ll m may me might much must my neither nor now off
    once only onto or other others our out own per please re shall she should show since so some
    somebody someone something such t tell than that their them then there these they this those
    too until up upon us ve very we whats whether while why will without would you your"""
)
STOP_WORDS = _OTHER_STOP_WORDS.union(
    GRAMMAR_WORDS, ESSENTIAL_WORDS, QUESTION_WORDS, PREPOSITIONS - {"via"}
)
# Content words that ask for no relation in particular.
GENERIC_WORDS = _words(
    """list name named called find identify know want need like look kind type sort thing ones item
    entry exactly currently actually now right graph data together various different belong make
    take go come provide whatever"""
)
# Words for what to compute. They are never taken for a misspelt name.
OPERATION_WORDS = _words(
    """distinct unique average mean total count number maximum minimum highest lowest largest
    smallest least greater higher lower order ordered sorted ascending descending return display
    corresponding made"""
)
# Words of a name that give no letter to its acronym.
ACRONYM_MINOR_WORDS = _words("of the and for in on at de s")
# Two letters that are a word, and not an abbreviation.
TWO_LETTER_WORDS = _words("as at by id in is no of on to up")

TYPE_NOUNS = ("kind", "type", "sort", "category", "class")
TRUTH_WORDS = {"true": True, "yes": True, "false": False, "no": False}
# How a column of flags may spell its two values, and the words that ask for the second.
FLAG_SPELLINGS = {True: ("y", "yes", "t", "true", "1"), False: ("n", "no", "f", "false", "0")}
NEGATIONS = _words("no not non never without neither nor t false")
# Words of a flag's name that do not say what it is about.
FLAG_WORDS = _words("flag yn indicator")
# Before these, a word without a capital may still be a name.
BEFORE_NAME = _words("from in at about named called")

# Words for one thing that no rule of spelling connects. Regular adjectives of places, such as
# "Italian", are left to `inflection`.
_SEXES = "female, woman, girl, lady, f; male, man, boy, gentleman, m"
SEXES = _words(re.sub("[,;]", "", _SEXES))
_SYNONYMS = f"""{_SEXES};
    united states, united states of america, usa, us, america, american;
    united kingdom, uk, great britain, britain, gb, british, briton;
    netherlands, the netherlands, holland, dutch; france, french; spain, spanish, spaniard;
    england, english; scotland, scottish, scot; wales, welsh; ireland, irish; greece, greek;
    denmark, danish, dane; finland, finnish, finn; poland, polish; norway, norwegian;
    switzerland, swiss; portugal, portuguese; germany, german; flanders, flemish; thailand, thai;
    czech republic, czechia, czech; slovakia, slovak; philippines, filipino; peru, peruvian;
    cyprus, cypriot; lebanon, lebanese; afghanistan, afghan; kazakhstan, kazakh; uzbekistan, uzbek;
    argentina, argentine, argentinian; saudi arabia, saudi; new zealand, new zealander;
    united arab emirates, uae, emirati; madagascar, malagasy; myanmar, burma, burmese"""
SYNONYM_SETS = tuple(tuple(map(str.strip, row.split(","))) for row in _SYNONYMS.split(";"))

# What a relation's words say of it: that it holds both ways, or begins or ends a period.
SYMMETRIC_RELATION = re.compile(
    r"\bwith\b|\b(know|friend|sibling|spouse|marri|partner|border|adjacent|neighbo|resembl"
    r"|similar|related|connect|linked|interact|near|colleague|equivalent|family)"
)
START_RELATION = re.compile(r"\b(start|begin|began|from|since|open)")
END_RELATION = re.compile(r"\b(end|to\b|until|finish|clos|expir)")
