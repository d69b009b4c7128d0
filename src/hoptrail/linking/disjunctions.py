"""Find mentions of the form "X or Y"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import product

from hoptrail.graph.terms import Literal
from hoptrail.linking.lexicon import Lexicon
from hoptrail.linking.scoring import EITHER, MatchFeatures
from hoptrail.plans.mentions import Mention

_OR = re.compile(
    r"""["'”’\]]?,?\s+(?:and/)?or\s+(?:(?:in|on|at|by|of|to|for|from|with)\s+)?"""
    r"""(?P<article>(?:the|an?)\s+)?["'“‘\[]?""",
    re.IGNORECASE,
)
_MAX_READINGS = 3  # readings on each side
_MAX_DISJUNCTIONS = 3  # "or"s in one question


def disjunction_mentions(
    text: str, mentions: Sequence[Mention], lexicon: Lexicon
) -> Iterator[Mention]:
    """Yield, for each "or", the best readings on its two sides that have a hop in common.

    The mentions must come with the best first.
    """
    placed = [(m, m.span) for m in mentions if m.span and m.terms and m.kind != "type"]
    for word in list(_OR.finditer(text))[:_MAX_DISJUNCTIONS]:
        resumes = word.start("article") if word["article"] else word.end() - 1
        before = [(m, s) for m, s in placed if word.start() <= s[1] <= word.start() + 1]
        after = [(m, s) for m, s in placed if resumes <= s[0] <= word.end()]
        for (left, (start, _)), (right, (_, end)) in product(
            before[:_MAX_READINGS], after[:_MAX_READINGS]
        ):
            literals = {isinstance(side.terms[0], Literal) for side in (left, right)}
            if len(literals) > 1 or set(left.terms) == set(right.terms):
                continue
            if lexicon.hops(left.terms) & lexicon.hops(right.terms):
                mean = MatchFeatures(
                    *((a + b) / 2 for a, b in zip(left.match, right.match, strict=True))
                )
                yield Mention(
                    "value" if literals == {True} else "entity",
                    text[start:end],
                    (start, end),
                    tuple(dict.fromkeys(left.terms + right.terms)),
                    topics=left.topics | right.topics,
                    match=mean._replace(group=EITHER),
                )
                break
