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
# Words of a name that give no letter to its acronym.
ACRONYM_MINOR_WORDS = _words("of the and for in on at de s")
# Two letters that are a word, and not an abbreviation.
TWO_LETTER_WORDS = _words("as at by id in is no of on to up")

TYPE_NOUNS = ("kind", "type", "sort", "category", "class")
TRUTH_WORDS = {"true": True, "yes": True, "false": False, "no": False}

# What a relation's words say of it: that it holds both ways, or begins or ends a period.
SYMMETRIC_RELATION = re.compile(
    r"\bwith\b|\b(know|friend|sibling|spouse|marri|partner|border|adjacent|neighbo|resembl"
    r"|similar|related|connect|linked|interact|near|colleague|equivalent|family)"
)
START_RELATION = re.compile(r"\b(start|begin|began|from|since|open)")
END_RELATION = re.compile(r"\b(end|to\b|until|finish|clos|expir)")
