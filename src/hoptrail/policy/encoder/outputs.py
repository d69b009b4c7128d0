"""What `head` makes of a question, and its sizes. Free of torch, like all that scores steps."""

from __future__ import annotations

from typing import Any, Generic, NamedTuple, TypeVar

from hoptrail.plans.mentions import MATCH_FEATURES
from hoptrail.policy.encoder.features import KINDS

A = TypeVar("A")

EVIDENCE, POLICY, VALUE = range(3)  # the outputs of a step
ATTACHMENTS = 3
RANK = 96
MARKS = 10
MENTION_FEATURES = MATCH_FEATURES + 7
VALUE_FLOOR = 0.02
MASKED = -1e4  # the score of a token that a step cannot rest on

LINK_RANK = 48
LINK_BOUND = 8.0
MAX_DISTANCE = 12
GAIN = 8.0


class QuestionEncoding(NamedTuple, Generic[A]):
    """What is computed once for a question. In a batch, each has a leading question axis."""

    units: A  # [tokens, width], the tokens' directions
    keys: A  # [roles, tokens, RANK], what phrases are matched against
    outputs: A  # [kinds, tokens, 3], for a step of a kind that rests on a token
    links: A  # [attachments, tokens, tokens], positive weights from one step's token to the next's
    needs: A  # [tokens], the cost of ending with a token unexplained
    feature_weights: A  # [attachments, FEATURES], the question's own
    mention_scores: A  # [mentions, attachments]
    value: A  # [], of the empty plan


class ScorerWeights(NamedTuple, Generic[A]):
    """The weights that do not depend on the question."""

    projection: A  # [2 * width, RANK], of a phrase's vector
    corrections: A  # [BUCKETS, RANK], learned for single phrases
    scales: (
        A  # [roles, 3 + OVERLAPS + 1]: two cosines, the word match, the overlaps, a phrase's peak
    )
    feature_weights: A  # [kinds, FEATURES, 3]
    reuse: A  # [kinds], the cost of resting on an explained token
    value_slope: A  # [2], how a step's evidence and its plan's raise its value


def mixer_heads(width: int) -> int:
    """How many attention heads the head's own layer has."""
    return next(count for count in (8, 4, 2, 1) if width % count == 0)


def scorer_weights(head: Any) -> ScorerWeights[Any]:
    """From anything that has the head's weights as attributes: tensors, or arrays."""
    own, shared = head.feature_weights[: len(KINDS)], head.feature_weights[len(KINDS) :]
    weights = own + shared[[attachment for attachment, *_ in KINDS.values()]]
    return ScorerWeights(
        head.projection,
        head.corrections,
        head.scales * GAIN,
        weights * GAIN,
        head.reuse * GAIN,
        head.value_slope,
    )
