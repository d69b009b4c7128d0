"""Mentions of the form "X or Y"."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from hoptrail.graph.terms import Hop, Literal, Term
from hoptrail.linking.scoring import EITHER, MatchFeatures
from hoptrail.plans.mentions import Mention

_OR = re.compile(
    r"""["'”’\]]?,?\s+(?:and/)?or\s+(?:(?:in|on|at|by|of|to|for|from|with)\s+)?"""
    r"""(?P<article>(?:the|an?)\s+)?["'“‘\[]?""",
    re.IGNORECASE,
)
_TRIED = 3  # readings on each side
_MOST = 3  # "or"s in one question


def disjunction_mentions(
    text: str, mentions: Sequence[Mention], hops: Callable[[tuple[Term, ...]], frozenset[Hop]]
) -> Iterator[Mention]:
    """For each "or", the best readings on its two sides that have a hop in common.

    Args:
        mentions: The best first.
        hops: The hops that say what sort of thing some terms are.
    """
    placed = [(m, m.span) for m in mentions if m.span and m.terms and m.kind != "type"]
    for word in list(_OR.finditer(text))[:_MOST]:
        resumes = word.start("article") if word["article"] else word.end() - 1
        before = [(m, s) for m, s in placed if word.start() <= s[1] <= word.start() + 1]
        after = [(m, s) for m, s in placed if resumes <= s[0] <= word.end()]
        for (left, (start, _)), (right, (_, end)) in product(before[:_TRIED], after[:_TRIED]):
            literals = {isinstance(side.terms[0], Literal) for side in (left, right)}
            if len(literals) > 1 or set(left.terms) == set(right.terms):
                continue
            if hops(left.terms) & hops(right.terms):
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
