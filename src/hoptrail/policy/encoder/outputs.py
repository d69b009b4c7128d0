"""The arrays that the head hands to the step scorer, and their sizes. Free of torch."""

from __future__ import annotations

from typing import Generic, NamedTuple, TypeVar

A = TypeVar("A")

STEP_OUTPUTS = 3
EVIDENCE, POLICY, VALUE = range(STEP_OUTPUTS)
RANK = 96  # the width in which phrases are matched against tokens
MIXER_HEADS = 8  # of the head's own attention layer, or as many of them as divide the width

# Adam moves every weight at about the same pace, which is too slow for a lone number that must
# travel far. Such weights are stored divided by this, and multiplied by it where they are used.
GAIN = 8.0


class QuestionEncoding(NamedTuple, Generic[A]):
    """What the network computes once for a question. In a batch, each has a leading question axis.

    Attributes:
        directions: Each token's unit vector, [tokens, width].
        keys: What phrases are matched against, [roles * tokens, RANK].
        outputs: For a step of each kind that aligns with a token, [tokens, kinds * STEP_OUTPUTS].
        transitions: Positive weights from the token that a plan has reached to its next step's,
            [attachments, tokens, tokens].
        coverage_costs: The cost of ending a plan with a token not covered, [tokens].
        feature_weights: From a step's features to its outputs, [features, kinds, STEP_OUTPUTS].
        mention_scores: The evidence for a step that uses a mention, [mentions * attachments].
        value: The value of the empty plan, [].
    """

    directions: A
    keys: A
    outputs: A
    transitions: A
    coverage_costs: A
    feature_weights: A
    mention_scores: A
    value: A


class ScorerWeights(NamedTuple, Generic[A]):
    """The head's parameters that the step scorer uses directly, under the same names.

    Attributes:
        projection: Of a phrase's vector, [2 * width, RANK].
        corrections: Learned for single phrases, [BUCKETS, RANK].
        scales: Of two cosines, the word match, the overlaps and a phrase's peak, over `GAIN`:
            [roles, 3 + OVERLAPS + 1].
        reuse: The cost of aligning with a covered token, over `GAIN`: [kinds].
        value_slope: How a step's evidence, and its plan's before it, raise its value: [2].
    """

    projection: A
    corrections: A
    scales: A
    reuse: A
    value_slope: A
