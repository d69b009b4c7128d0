"""The step scorer's arithmetic, written once for numpy (search) and torch (training).

A plan is scored like a hidden Markov chain over the question's tokens. Each step aligns with a
token: its phrases match that token, and a transition leads there from the token of the step before.
So "A's mother's spouse" differs from "A's spouse's mother", and steps score alike in new
combinations.

Shapes are given for one question. In torch, all but `ScorerWeights` have a leading question axis.
"""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from hoptrail.policy.encoder.features import ATTACHMENTS, END, MOVE, Floats, Ints, StepFeatures
from hoptrail.policy.protocol import value_from_tanh

A = TypeVar("A")
Array = Any  # a numpy array or a torch tensor

STEP_OUTPUTS = 3
EVIDENCE, POLICY, VALUE = range(STEP_OUTPUTS)
RANK = 96  # the width in which phrases are matched against tokens

# Adam moves every weight at about the same pace, which is too slow for a lone number that must
# travel far. Such weights are stored divided by this, and multiplied by it where they are used.
GAIN = 8.0

MASKED = -1e4  # a score that leaves no probability
LEAST_EXPONENT = -60.0  # much further down, numbers are subnormal and many times slower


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


class Backend(NamedTuple):
    """An array library, and the operations for which numpy and torch need different kernels.

    Attributes:
        xp: The library, for the functions that both spell alike.
        lookup: `table[rows]`, of a table that all questions share.
        take: `table[rows]`, of each question's own table. Row -1 is the last.
        choose: From [n, choices * width], [n] and the width to [n, width]: each row's own choice.
        logsumexp: Along the last axis.
    """

    xp: ModuleType
    lookup: Callable[[Array, Array], Array]
    take: Callable[[Array, Array], Array]
    choose: Callable[[Array, Array, int], Array]
    logsumexp: Callable[[Array], Array]


def logsumexp(scores: Floats) -> Floats:
    """Return log Σ exp along the last axis, without the cost of importing scipy."""
    across = np.ascontiguousarray(scores.T)  # numpy reduces fastest along the first axis
    peak = across.max(0)
    total: Floats = peak + np.log(np.exp(np.maximum(across - peak, LEAST_EXPONENT)).sum(0))
    return total.T


def _take(table: Floats, rows: Ints) -> Floats:
    return table.take(rows, 0)


def _choose(table: Floats, choices: Ints, width: int) -> Floats:
    starts = np.arange(0, table.size // width, table.shape[1] // width)
    return table.reshape(-1, width).take(starts + choices, 0)


NUMPY = Backend(np, _take, _take, _choose, logsumexp)


class PartScores(NamedTuple):
    """How well some parts of steps fit the question: at each token, and as wholes."""

    by_token: Array  # [parts, tokens]
    overall: Array  # [parts]


class Progress(NamedTuple):
    """How far some plans have got through the question, each [states, tokens]."""

    position: Array  # a distribution over the token that the plan has reached
    coverage: Array  # how much of each token its steps account for, from 0 to 1


class StepOutputs(NamedTuple):
    """The scores of some steps, each [steps], and their alignments, [steps, tokens]."""

    evidence: Array  # what a step adds to its plan's score
    logits: Array  # of π, among a state's steps
    value_logits: Array
    alignments: Array


def phrase_queries(
    backend: Backend, weights: ScorerWeights[Array], vectors: Array, buckets: Array
) -> Array:
    """Return what phrases match the tokens' keys with, [phrases, RANK], for any question."""
    return vectors @ weights.projection + backend.lookup(weights.corrections, buckets)


class Formulas:
    """Scores steps against an encoded question. Keeps nothing about the plans.

    Args:
        spans: 1 at each mention's tokens, [mentions, tokens]. The last row is blank.
        present: 1 for a token and 0 for padding, [tokens].
    """

    def __init__(
        self,
        backend: Backend,
        encoding: QuestionEncoding[Array],
        weights: ScorerWeights[Array],
        spans: Array,
        present: Array,
    ) -> None:
        self._backend, self._encoding, self._spans = backend, encoding, spans
        self._scales, self._reuse = weights.scales * GAIN, weights.reuse * GAIN
        self._value_slope = weights.value_slope
        self._padding = (1 - present[..., None, :]) * MASKED
        self._log_length = backend.xp.log(present.sum(-1))[..., None]
        located = spans.sum(-1)[..., None] > 0
        self._allowed = (1 - spans) * located * MASKED + self._padding
        self._kind_evidence = encoding.outputs[..., EVIDENCE::STEP_OUTPUTS].mT
        by_feature = encoding.feature_weights
        self._feature_weights = by_feature.reshape(*by_feature.shape[:-2], -1)

    def match(
        self, roles: Array, vectors: Array, queries: Array, word_matches: Array, overlaps: Array
    ) -> PartScores:
        """Match parts against every token. The arguments have a row for each part.

        `vectors` and `queries` are those of its phrase, and the last two come from
        `Phrases.overlap`.
        """
        backend, encoding = self._backend, self._encoding
        *batch, tokens, width = encoding.directions.shape
        scales = backend.lookup(self._scales, roles)
        cosines = vectors.reshape(*batch, -1, width) @ encoding.directions.mT
        by_token = backend.choose(queries @ encoding.keys.mT, roles, tokens)
        by_token = by_token + (
            scales[..., :1] * cosines[..., ::2, :] + scales[..., 1:2] * cosines[..., 1::2, :]
        )
        by_token = by_token + scales[..., 2:3] * word_matches
        peaks = backend.logsumexp(by_token + self._padding) - self._log_length
        overall = (scales[..., 3:-1] * overlaps).sum(-1) + scales[..., -1] * peaks
        return PartScores(by_token, overall)

    def token_scores(self, steps: StepFeatures, parts: PartScores) -> Array:
        """Return how well each step fits each token, whatever came before it: [steps, tokens]."""
        take = self._backend.take
        by_parts = take(parts.by_token, steps.parts.mT).sum(-3)
        by_kind = take(self._kind_evidence, steps.kinds)
        return by_parts + by_kind + take(self._allowed, steps.mentions)

    def align(
        self, steps: StepFeatures, sources: Array, progress: Progress, token_scores: Array
    ) -> tuple[Array, Array]:
        """Return each step's distribution over the tokens, and the logarithm of its normaliser.

        Args:
            steps: Any steps from the states in `progress`.
            sources: For each step, the row in `progress` of the state that it leaves.
            progress: That of the states.
            token_scores: What `token_scores` gives for the steps.
        """
        xp, lookup, take, _, log_sum_exp = self._backend
        *batch, states, tokens = progress.position.shape
        onward = xp.log(progress.position[..., None, :, :] @ self._encoding.transitions)
        logits = take(onward.reshape(*batch, -1, tokens), steps.attachments * states + sources)
        reuse = lookup(self._reuse, steps.kinds)[..., None]
        logits = logits + token_scores - reuse * take(progress.coverage, sources)
        total = log_sum_exp(logits)
        return xp.exp((logits - total[..., None]).clip(min=LEAST_EXPONENT)), total

    def score(
        self, steps: StepFeatures, sources: Array, progress: Progress, parts: PartScores
    ) -> StepOutputs:
        """Score steps, as `align` takes them. `parts` holds those that `steps.parts` refers to."""
        encoding, take, choose = self._encoding, self._backend.take, self._backend.choose
        alignments, fit = self.align(steps, sources, progress, self.token_scores(steps, parts))
        # For every kind at once, which is quicker than a product for each step with its own.
        by_features = choose(steps.features @ self._feature_weights, steps.kinds, STEP_OUTPUTS)
        by_tokens = choose(alignments @ encoding.outputs, steps.kinds, STEP_OUTPUTS)
        by_mention = take(encoding.mention_scores, steps.mentions * ATTACHMENTS + steps.attachments)
        # Not `@`: OpenBLAS has flagged this small product as invalid, and numpy then warns.
        uncovered = ((1 - progress.coverage) * encoding.coverage_costs[..., None, :]).sum(-1)
        evidence = by_features[..., EVIDENCE] + fit + take(parts.overall, steps.parts.mT).sum(-2)
        evidence = evidence + (steps.mentions >= 0) * by_mention
        evidence = evidence - (steps.attachments == END) * take(uncovered, sources)
        logits = evidence + by_features[..., POLICY] + by_tokens[..., POLICY]
        value_logits = by_features[..., VALUE] + by_tokens[..., VALUE]
        return StepOutputs(evidence, logits, value_logits, alignments)

    def values(self, value_logits: Array, evidence: Array, earlier: Array) -> Array:
        """Return V after steps. `earlier` is the score of each one's plan before it."""
        own, of_plan = self._value_slope
        raw = value_logits + own * evidence + of_plan * earlier
        return value_from_tanh(self._backend.xp.tanh(raw))

    def advance(
        self, progress: Progress, alignments: Array, attachments: Array, mentions: Array
    ) -> Progress:
        """Return the progress after one more step in each plan."""
        moves, spans = attachments[..., None] == MOVE, self._backend.take(self._spans, mentions)
        return Progress(
            self._backend.xp.where(moves, alignments, progress.position),
            1 - (1 - progress.coverage) * (1 - alignments) * (1 - spans),
        )
