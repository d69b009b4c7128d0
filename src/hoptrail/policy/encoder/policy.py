"""The encoder policy in torch: it trains, and answers wherever the compiled one cannot."""

from __future__ import annotations

import copy
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel

from hoptrail.plans.legal.space import PlanSpace
from hoptrail.policy.backbone import load_pretrained
from hoptrail.policy.encoder.base import (
    BACKBONE,
    LAYOUT,
    PHRASES,
    PRETRAINED,
    WEIGHTS,
    EncoderBase,
    by_length,
    configure_tokenizer,
    read_phrases,
    read_trained,
)
from hoptrail.policy.encoder.features import ATTACHMENTS, Floats, Tokens
from hoptrail.policy.encoder.head import Head
from hoptrail.policy.encoder.layout import current_layout
from hoptrail.policy.encoder.phrases import Phrases
from hoptrail.policy.encoder.schema_words import SCHEMA_MARKS
from hoptrail.policy.encoder.scoring.formulas import RANK, QuestionEncoding, ScorerWeights
from hoptrail.policy.encoder.scoring.replay import replay
from hoptrail.policy.encoder.scoring.search import EncoderScorer, Record
from hoptrail.policy.tensors import padded, write_tensors
from hoptrail.policy.trainable import StateScores

DEFAULT_BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"

_UNMARKED = 0.2  # of the training questions, which are read without the marks of schema words
_READ_TOGETHER = 12  # questions of like length; fewer would wait on reading the weights


class EncoderPolicy(EncoderBase):
    """The TrainablePolicy protocol on any Hugging Face encoder.

    Phrases always go through the pretrained weights, so a relation's vector never changes and an
    unseen relation's is comparable.

    Args:
        backbone: The encoder, on the CPU.
        tokenizer: Its fast tokenizer.
        tuned_layers: How many of its last layers train on questions.
        device: Where the weights go.
    """

    def __init__(self, backbone: Any, tokenizer: Any, tuned_layers: int, device: torch.device):
        self.backbone, self.tokenizer, self._device = backbone, tokenizer, device
        backbone.requires_grad_(False)
        stacks = [module for module in backbone.modules() if isinstance(module, nn.ModuleList)]
        if stacks and tuned_layers:
            max(stacks, key=len)[-tuned_layers:].requires_grad_(True)
        for module in backbone.modules():  # dropout is slow on a CPU: keep it where weights train
            own = [weight.requires_grad for weight in module.parameters()]
            for child in module.children() if own and not any(own) else ():
                if isinstance(child, nn.Dropout):
                    child.p = 0.0
        self.head = Head(backbone.config.hidden_size)
        embeddings = backbone.get_input_embeddings().weight.detach().numpy()
        fast_tokenizer = configure_tokenizer(copy.deepcopy(tokenizer.backend_tokenizer))
        super().__init__(fast_tokenizer, Phrases(fast_tokenizer, embeddings))
        self.network = nn.ModuleDict({"backbone": backbone, "head": self.head}).to(device).eval()
        self.pretrained = {
            name: weight.detach().clone()
            for name, weight in backbone.named_parameters()
            if weight.requires_grad
        }

    @classmethod
    def untrained(cls, name: str, tuned_layers: int, device: torch.device) -> EncoderPolicy:
        """Return a pretrained encoder under a new head, drawn from torch's random state.

        Args:
            name: A name on the Hugging Face hub, or a folder.
            tuned_layers: How many of its last layers train.
            device: Where the weights go.

        Raises:
            HoptrailError: The encoder cannot be had.
        """
        return cls(*load_pretrained(name, AutoModel, torch.float32), tuned_layers, device)

    @classmethod
    def load(cls, folder: Path, tuned_layers: int, device: torch.device) -> EncoderPolicy:
        """Open what `save` wrote in any release, with the same `tuned_layers`."""
        policy = cls.untrained(str(folder / BACKBONE), tuned_layers, device)
        arrays = read_trained(folder)
        policy.phrases.add(read_phrases(folder))
        for name, weight in policy.network.named_parameters():
            if weight.requires_grad:
                weight.data.copy_(torch.tensor(arrays[name]))
        return policy

    def save(self, folder: Path) -> None:
        """Write the pretrained encoder, the trained weights with their layout, and the phrases."""
        trained = {n: w.data for n, w in self.network.named_parameters() if w.requires_grad}
        vectors = np.array(list(self.phrases.encoded.values()), np.float16)
        write_tensors(folder / WEIGHTS, trained | {"phrases": torch.from_numpy(vectors)})
        (folder / PHRASES).write_text(json.dumps(list(self.phrases.encoded)), encoding="utf-8")
        (folder / LAYOUT).write_text(json.dumps(current_layout()), encoding="utf-8")
        self.backbone.config.save_pretrained(folder / BACKBONE)
        self.tokenizer.save_pretrained(folder / BACKBONE)
        write_tensors(folder / PRETRAINED, self.backbone.state_dict() | self.pretrained)

    def backbone_parameters(self) -> list[nn.Parameter]:
        return [weight for weight in self.backbone.parameters() if weight.requires_grad]

    @torch.no_grad()
    def read(self, spaces: Sequence[PlanSpace]) -> list[EncoderScorer]:
        if not spaces:
            return []
        featurizer = self.prepare(spaces[0].grammar)
        weights = ScorerWeights(*(w.detach().cpu().numpy() for w in self.head.scorer_weights()))
        tokens = list(map(self._tokens, spaces))

        order = sorted(range(len(tokens)), key=lambda position: len(tokens[position].ids))
        found: dict[int, QuestionEncoding[Floats]] = {}
        for first in range(0, len(order), _READ_TOGETHER):
            batch = [tokens[position] for position in order[first : first + _READ_TOGETHER]]
            encoding, _ = self._encode_questions(batch)
            rows = map(QuestionEncoding, *(tensor.cpu().numpy() for tensor in encoding))
            found |= zip(order[first:], map(_unpadded, rows, batch), strict=False)
        encodings = [found[position] for position in range(len(tokens))]
        return [
            EncoderScorer(*question, weights, featurizer, self.phrases)
            for question in zip(spaces, tokens, encodings, strict=True)
        ]

    def replay(self, records: Sequence[Record]) -> StateScores:
        encoding, present = self._encode_questions([record.tokens for record in records])
        return replay(records, encoding, self.head.scorer_weights(), self.phrases, present)

    @torch.no_grad()
    def _states(self, texts: Sequence[Sequence[int]], pretrained: bool) -> list[Floats]:
        weights = self.pretrained if pretrained else {}

        def run(batch: list[Sequence[int]]) -> Any:
            ids = torch.tensor(batch, device=self._device)
            output = torch.func.functional_call(self.backbone, weights, (ids,))
            return output.last_hidden_state.cpu().numpy()

        return by_length(texts, len, run)

    def _encode_questions(self, batch: Sequence[Tokens]) -> tuple[QuestionEncoding[Tensor], Tensor]:
        *columns, _ = zip(*batch, strict=True)
        ids, marks, spans, mentions = (padded(column, self._device) for column in columns)
        present = padded([np.ones(len(tokens.ids), bool) for tokens in batch], self._device)
        if self.network.training:  # a word may be missing from the schema, and still need a step
            kept = torch.rand(len(batch), 1, 1, device=self._device) >= _UNMARKED
            marks[..., -len(SCHEMA_MARKS) :] *= kept
        hidden = self.backbone(input_ids=ids, attention_mask=present.long()).last_hidden_state
        return self.head(hidden, present, marks, spans, mentions), present


def _unpadded(encoding: QuestionEncoding[Floats], tokens: Tokens) -> QuestionEncoding[Floats]:
    """Return one question's row of a batch, without the tokens and mentions of padding."""
    length, longest = len(tokens.ids), len(encoding.directions)
    return encoding._replace(
        directions=encoding.directions[:length],
        keys=encoding.keys.reshape(-1, longest, RANK)[:, :length].reshape(-1, RANK),
        outputs=encoding.outputs[:length],
        transitions=np.ascontiguousarray(encoding.transitions[:, :length, :length]),
        coverage_costs=encoding.coverage_costs[:length],
        mention_scores=encoding.mention_scores[: len(tokens.mentions) * ATTACHMENTS],
    )
