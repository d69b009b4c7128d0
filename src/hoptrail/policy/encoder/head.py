"""The weights that sit on the encoder, and what they make of a question's words.

A plan is scored like a hidden Markov chain over the question's tokens. Each step rests on a token:
its phrases match that token, and a link leads there from the token of the step before. So
"A's mother's spouse" differs from "A's spouse's mother", and steps score alike in new combinations.
`reading` applies this in numpy for search, and `replay` in torch for training.
`compiled.network` restates `Head.forward` for answering, and a test holds the two equal.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn

from hoptrail.policy.encoder.features import (
    END,
    FEATURES,
    KINDS,
    OPTION_FEATURES,
    ROLES,
    STEP_FEATURES,
)
from hoptrail.policy.encoder.outputs import (
    ATTACHMENTS,
    EVIDENCE,
    GAIN,
    LINK_BOUND,
    LINK_RANK,
    MARKS,
    MAX_DISTANCE,
    MENTION_FEATURES,
    RANK,
    VALUE_FLOOR,
    QuestionEncoding,
    ScorerWeights,
    mixer_heads,
    scorer_weights,
)
from hoptrail.policy.encoder.phrases import BUCKETS, OVERLAPS


class Head(nn.Module):
    """Holds the policy head, the value head and the score for whole plans."""

    def __init__(self, width: int) -> None:
        super().__init__()
        roles, kinds = len(ROLES), len(KINDS)
        self.marks = nn.Linear(MARKS, width, bias=False)
        self.mixer = nn.TransformerEncoderLayer(
            width, mixer_heads(width), width, 0.1, "gelu", batch_first=True, norm_first=True
        )
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(0.1)
        self.keys = nn.Linear(width, (roles + 1) * RANK)
        self.outputs = nn.Linear(width, kinds * 3 + 1)
        self.links = nn.Linear(width, (ATTACHMENTS + 1) * LINK_RANK)
        self.question = nn.Linear(width, ATTACHMENTS * FEATURES + 1)
        self.mention = nn.Sequential(
            nn.Linear(width + MENTION_FEATURES, 64), nn.GELU(), nn.Linear(64, ATTACHMENTS)
        )
        self.projection = nn.Parameter(torch.randn(2 * width, RANK) * 0.02)
        self.corrections = nn.Parameter(torch.zeros(BUCKETS, RANK))
        # Adam moves every weight at about the same pace, which is too slow for a lone number that
        # must travel far. These are multiplied by a gain where they are used.
        self.distances = nn.Parameter(torch.zeros(2 * MAX_DISTANCE + 1, ATTACHMENTS))
        self.match = nn.Parameter(torch.zeros(MENTION_FEATURES, ATTACHMENTS))
        self.scales = nn.Parameter(torch.zeros(roles, 4 + OVERLAPS))
        self.feature_weights = nn.Parameter(torch.zeros(kinds + ATTACHMENTS, FEATURES, 3))
        self.kind_scores = nn.Parameter(torch.zeros(kinds, 3))
        self.reuse = nn.Parameter(torch.zeros(kinds))
        self.value_slope = nn.Parameter(torch.tensor([0.05, 0.1]))
        self._start_from_priors()

    @torch.no_grad()
    def _start_from_priors(self) -> None:
        """Untrained, the head prefers short plans that use the topics and echo the question."""
        for layer in (self.mixer.self_attn.out_proj, self.mixer.linear2):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)
        for layer in (self.outputs, self.question):
            layer.weight.mul_(0.1)
            layer.bias.zero_()
        self.keys.weight[RANK:] *= 0.3
        self.marks.weight.normal_(0, 0.1)
        self.kind_scores[:, EVIDENCE] = torch.tensor([score for _, score, _ in KINDS.values()])
        self.scales[:] = torch.tensor([3.0, 2.0, 2.0, 1.0, 1.0, 0.0, 0.3])
        self.scales[ROLES.index("end forward") : ROLES.index("cue")] *= 0.3
        self.match[0] = 4.0
        unused_topics = STEP_FEATURES + OPTION_FEATURES
        self.feature_weights[len(KINDS) + END, unused_topics, EVIDENCE] = -6.0
        self.feature_weights[len(KINDS) + END, unused_topics + 1, EVIDENCE] = -2.0
        self.feature_weights[list(KINDS).index("start type"), unused_topics, EVIDENCE] = -2.0
        self.feature_weights[len(KINDS) :, unused_topics - 1, EVIDENCE] = 4.0  # a cue
        # Negating a condition that nothing meets always gives a result, so it needs a cue the more.
        for kind in ("!=", "has not"):
            self.feature_weights[list(KINDS).index(kind), unused_topics - 1, EVIDENCE] = 3.0
        self.reuse.fill_(1.0)
        for slow in self._slow():
            slow.div_(GAIN)

    @torch.no_grad()
    def prepare_to_guess(self) -> None:
        """For answering untrained: take at least one step, and only those that words ask for."""
        after_start = FEATURES - 3
        self.feature_weights[len(KINDS) + END, after_start, EVIDENCE] = -12.0 / GAIN
        self.kind_scores[: list(KINDS).index("stop"), EVIDENCE] -= 4.0 / GAIN
        self.reuse.fill_(8.0 / GAIN)
        self.projection.zero_()  # it is only noise until trained

    def _slow(self) -> tuple[Tensor, ...]:
        return self.match, self.scales, self.feature_weights, self.kind_scores, self.reuse

    def tables(self) -> ScorerWeights[Tensor]:
        """The weights that do not depend on the question."""
        return scorer_weights(self)

    def forward(
        self, hidden: Tensor, present: Tensor, marks: Tensor, spans: Tensor, mentions: Tensor
    ) -> QuestionEncoding[Tensor]:
        """Make a batch of encoded questions ready for scoring steps.

        Args:
            hidden: The encoder's output, [questions, tokens, width].
            present: False for padding, [questions, tokens].
            marks: What is mentioned at each token, [questions, tokens, MARKS].
            spans: 1 at each mention's tokens, [questions, mentions, tokens].
            mentions: [questions, mentions, MENTION_FEATURES].
        """
        questions, tokens, _ = hidden.shape
        mixed = self.mixer(hidden + self.marks(marks), src_key_padding_mask=~present)
        words = self.dropout(self.norm(mixed)) * present[..., None]
        keys = self.keys(words).view(questions, tokens, -1, RANK).transpose(1, 2)
        outputs = self.outputs(words)
        by_kind = outputs[..., 1:].view(questions, tokens, -1, 3).transpose(1, 2)
        whole = self.question(words.sum(1) / present.sum(1, keepdim=True))
        inside = spans @ words / spans.sum(2, keepdim=True).clamp(min=1)
        mention_scores = self.mention(torch.cat([inside * 0.5, mentions * 3], 2))
        return QuestionEncoding(
            nn.functional.normalize(mixed, dim=2),
            (keys[:, :1] + keys[:, 1:]) * 0.5,
            by_kind + self.kind_scores[:, None] * GAIN,
            self._links(words, present),
            nn.functional.softplus(outputs[..., 0] - 2) * present,
            whole[:, 1:].view(questions, ATTACHMENTS, FEATURES) * 0.3,
            mention_scores + mentions @ self.match * GAIN,
            squash(whole[:, 0]),
        )

    def _links(self, words: Tensor, present: Tensor) -> Tensor:
        questions, tokens, _ = words.shape
        ends = self.links(words).view(questions, tokens, -1, LINK_RANK).transpose(1, 2)
        places = torch.arange(tokens, device=words.device)
        apart = (places[None] - places[:, None]).clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
        scores = ends[:, 1:] @ ends[:, :1].transpose(2, 3) / LINK_RANK**0.5
        scores = scores + self.distances[apart].permute(2, 0, 1) * GAIN
        weights = (LINK_BOUND * torch.tanh(scores / LINK_BOUND)).exp()
        return weights / present.sum(1)[:, None, None, None]


def squash(raw: Tensor) -> Tensor:
    """The value head's tanh, mapped into (0, 1] so that the flow has a logarithm."""
    return VALUE_FLOOR + (1 - VALUE_FLOOR) * (torch.tanh(raw) + 1) / 2
