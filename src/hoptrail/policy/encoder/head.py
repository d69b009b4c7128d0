"""The layers on top of the encoder, which turn a question's tokens into a `QuestionEncoding`.

After changing `Head.forward`, export it again: `python tools/export_onnx.py`.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn

from hoptrail.policy.encoder.base import mixer_heads
from hoptrail.policy.encoder.features import (
    ATTACHMENTS,
    END,
    FEATURES,
    KINDS,
    MARKS,
    MENTION_FEATURES,
    ROLES,
    kind_attachments,
)
from hoptrail.policy.encoder.phrases import BUCKETS, OVERLAPS
from hoptrail.policy.encoder.scoring.formulas import (
    EVIDENCE,
    GAIN,
    RANK,
    STEP_OUTPUTS,
    QuestionEncoding,
    ScorerWeights,
)
from hoptrail.policy.protocol import value_from_tanh

_LINK_RANK = 48
_LINK_BOUND = 8.0  # of a transition's logarithm
_MAX_DISTANCE = 12  # tokens further apart than this share a weight


class Head(nn.Module):
    """Holds the policy head, the value head and the score for whole plans.

    Its attributes' names are the keys of saved weights, and their order is that of saved optimizer
    states. Several are stored divided by `GAIN`.
    """

    attachments: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        roles, kinds, features = len(ROLES), len(KINDS), len(FEATURES)
        self.marks = nn.Linear(len(MARKS), width, bias=False)
        self.mixer = nn.TransformerEncoderLayer(
            width, mixer_heads(width), width, 0.1, "gelu", batch_first=True, norm_first=True
        )
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(0.1)
        self.keys = nn.Linear(width, (1 + roles) * RANK)
        self.outputs = nn.Linear(width, 1 + kinds * STEP_OUTPUTS)
        self.links = nn.Linear(width, (1 + ATTACHMENTS) * _LINK_RANK)
        self.question = nn.Linear(width, 1 + ATTACHMENTS * features)
        self.mention = nn.Sequential(
            nn.Linear(width + len(MENTION_FEATURES), 64), nn.GELU(), nn.Linear(64, ATTACHMENTS)
        )
        self.projection = nn.Parameter(torch.randn(2 * width, RANK) * 0.02)
        self.corrections = _zeros(BUCKETS, RANK)
        self.distances = _zeros(2 * _MAX_DISTANCE + 1, ATTACHMENTS)
        self.match = _zeros(len(MENTION_FEATURES), ATTACHMENTS)
        self.scales = _zeros(roles, 4 + OVERLAPS)
        # A row for each kind, and then one for each attachment, which all of its kinds add.
        self.feature_weights = _zeros(kinds + ATTACHMENTS, features, STEP_OUTPUTS)
        self.kind_scores = _zeros(kinds, STEP_OUTPUTS)
        self.reuse = _zeros(kinds)
        self.value_slope = nn.Parameter(torch.tensor([0.05, 0.1]))
        self.register_buffer("attachments", torch.from_numpy(kind_attachments()), persistent=False)
        self._start_from_priors()

    @torch.no_grad()
    def _start_from_priors(self) -> None:
        """Make the untrained head prefer short plans that use the topics and echo the question."""
        for layer in (self.mixer.self_attn.out_proj, self.mixer.linear2):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)
        for layer in (self.outputs, self.question):
            layer.weight.mul_(0.1)
            layer.bias.zero_()
        self.keys.weight[RANK:] *= 0.3
        self.marks.weight.normal_(0, 0.1)
        self.kind_scores[:, EVIDENCE] = torch.tensor([kind.prior for kind in KINDS.values()]) / GAIN
        self.scales[:] = torch.tensor([3.0, 2.0, 2.0, 1.0, 1.0, 0.0, 0.3]) / GAIN
        self.scales[[ROLES.index(f"end {way}") for way in ("forward", "backward", "both")]] *= 0.3
        self.match[MENTION_FEATURES.index("score")] = 4.0 / GAIN
        self.reuse.fill_(1.0 / GAIN)
        self._set_evidence(END, "unused topics", -6.0)
        self._set_evidence(END, "unused mentions", -2.0)
        self._set_evidence("start type", "unused topics", -2.0)
        for attachment in range(ATTACHMENTS):
            self._set_evidence(attachment, "cued", 4.0)
        # Negating a condition that nothing meets always gives a result, so it needs a cue the more.
        for kind in ("!=", "has not"):
            self._set_evidence(kind, "cued", 3.0)

    @torch.no_grad()
    def prepare_for_zero_shot(self) -> None:
        """Make the untrained head take at least one step, and only those that words ask for."""
        self._set_evidence(END, "after start", -12.0)
        self.kind_scores[torch.tensor([kind != "stop" for kind in KINDS]), EVIDENCE] -= 4.0 / GAIN
        self.reuse.fill_(8.0 / GAIN)
        self.projection.zero_()  # it is only noise until trained

    def _set_evidence(self, kind_or_attachment: str | int, feature: str, weight: float) -> None:
        row = [*KINDS, *range(ATTACHMENTS)].index(kind_or_attachment)
        self.feature_weights[row, FEATURES.index(feature), EVIDENCE] = weight / GAIN

    def scorer_weights(self) -> ScorerWeights[Tensor]:
        """Return the parameters that the step scorer uses directly."""
        return ScorerWeights(*map(self.get_parameter, ScorerWeights._fields))

    def forward(
        self, hidden: Tensor, present: Tensor, marks: Tensor, spans: Tensor, mentions: Tensor
    ) -> QuestionEncoding[Tensor]:
        """Make a batch of encoded questions ready for scoring steps.

        One export serves every width and layout, so no shape here may name those sizes: use `view`
        with -1.

        Args:
            hidden: The encoder's output, [questions, tokens, width].
            present: False for padding, [questions, tokens].
            marks: What is mentioned at each token, [questions, tokens, MARKS].
            spans: 1 at each mention's tokens, [questions, mentions, tokens].
            mentions: [questions, mentions, MENTION_FEATURES].
        """
        questions, tokens = present.shape
        mixed = self.mixer(hidden + self.marks(marks), src_key_padding_mask=~present)
        words = self.dropout(self.norm(mixed)) * present[..., None]
        keys = self.keys(words).view(questions, tokens, -1, RANK).transpose(1, 2)
        outputs = self.outputs(words)
        whole = self.question(words.sum(1) / present.sum(1, keepdim=True))
        inside = spans @ words / spans.sum(2, keepdim=True).clamp(min=1)
        mention_scores = self.mention(torch.cat([inside * 0.5, mentions * 3], 2))
        return QuestionEncoding(
            mixed / mixed.norm(dim=2, keepdim=True).clamp(min=1e-12),
            ((keys[:, :1] + keys[:, 1:]) * 0.5).contiguous().view(questions, -1, RANK),
            outputs[..., 1:] + self.kind_scores.view(-1) * GAIN,
            self._transitions(words, present),
            nn.functional.softplus(outputs[..., 0] - 2) * present,
            self._feature_weights(whole[:, 1:].view(questions, ATTACHMENTS, -1) * 0.3),
            (mention_scores + mentions @ self.match * GAIN).view(questions, -1),
            value_from_tanh(whole[:, 0].tanh()),
        )

    def _transitions(self, words: Tensor, present: Tensor) -> Tensor:
        questions, tokens = present.shape
        ends = self.links(words).view(questions, tokens, -1, _LINK_RANK).transpose(1, 2)
        places = torch.arange(tokens, device=words.device)
        apart = (places - places[:, None]).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE
        scores = ends[:, 1:] @ ends[:, :1].transpose(2, 3) / _LINK_RANK**0.5
        scores = scores + self.distances[apart].permute(2, 0, 1) * GAIN
        weights = (_LINK_BOUND * torch.tanh(scores / _LINK_BOUND)).exp()
        return weights / present.sum(1)[:, None, None, None]

    def _feature_weights(self, by_question: Tensor) -> Tensor:
        """Add each question's own weights of evidence, [questions, attachments, features]."""
        by_kind, shared = self.feature_weights[:-ATTACHMENTS], self.feature_weights[-ATTACHMENTS:]
        weights = (by_kind + shared.index_select(0, self.attachments)) * GAIN
        is_evidence = torch.arange(STEP_OUTPUTS, device=weights.device) == EVIDENCE
        own = by_question.index_select(1, self.attachments)[..., None] * is_evidence
        return (weights + own).transpose(1, 2)


def _zeros(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.zeros(shape))
