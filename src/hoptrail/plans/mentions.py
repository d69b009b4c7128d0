"""What a question mentions. Its Start, Keep, During and Top steps are made from these."""

import typing
from dataclasses import dataclass

from hoptrail.graph.terms import Quantity, Term

MentionKind = typing.Literal["entity", "value", "type", "quantity", "ordinal", "text", "month"]

MATCH_FEATURES = 12

Span = tuple[int, int]  # a range of a question's characters


def overlap(first: Span | None, second: Span | None) -> bool:
    """Return whether two spans share a character.

    Args:
        first: None stands for words that were not found, which overlap nothing.
        second: Likewise.
    """
    return bool(first and second and first[0] < second[1] and second[0] < first[1])


@dataclass(frozen=True, slots=True)
class Mention:
    """One reading of some of a question's words. Readings may overlap; a plan uses one of those.

    Attributes:
        kind: `entity` and `type` hold nodes in `terms`, and `value` holds literals. `quantity` and
            `ordinal` ("second") hold a `quantity`, and so does `month`: its number, from 1 to 12.
            `text` holds one literal, which need not be in the graph: words to seek inside values.
        text: The words as the question has them, or the topic's name where they were not found.
        span: Their character range in the question. None for a given topic that it words otherwise.
        terms: Several where nodes share the name, or where the mention is "either of two".
        topics: The positions, among the question's given topics, of those that it stands for.
        match: `MATCH_FEATURES` numbers between 0 and 1 that say how good a match it is.
    """

    kind: MentionKind
    text: str
    span: Span | None
    terms: tuple[Term, ...] = ()
    quantity: Quantity | None = None
    topics: frozenset[int] = frozenset()
    match: tuple[float, ...] = (0.0,) * MATCH_FEATURES

    @property
    def exact(self) -> bool:
        """Whether the words are a whole name as it is spelled, and likely mean it."""
        score, _, exactness, coverage = self.match[:4]
        return self.span is not None and score >= 0.5 and exactness == coverage == 1

    @property
    def misspelt(self) -> bool:
        """Whether the words differ from the name, and are unlikely to mean it."""
        score, _, exactness = self.match[:3]
        return self.kind in ("entity", "value") and score < 0.1 and exactness < 1
