"""The default policy: a pretrained encoder that reads each question once, under `head`."""

from __future__ import annotations

import copy
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hoptrail.plans.grammar import Grammar
from hoptrail.plans.space import Space
from hoptrail.policy.backbone import load_backbone
from hoptrail.policy.features import Describer
from hoptrail.policy.head import Head, Tables, Words
from hoptrail.policy.phrases import Floats, Phrases, unit
from hoptrail.policy.reading import EncoderReading, Record
from hoptrail.policy.replay import padded, replay
from hoptrail.policy.tensors import read_tensors, write_tensors
from hoptrail.policy.tokens import Tokens, tokenize
from hoptrail.policy.trainable import StateScores

DEFAULT_BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 128
_BATCH = 64
_BACKBONE, _WEIGHTS, _PHRASES = "backbone", "weights.safetensors", "phrases.json"


class EncoderPolicy:
    """The TrainablePolicy protocol on any Hugging Face encoder.

    The last `tuned_layers` layers train on questions. Phrases always go through the pretrained
    weights, so a relation's vector never changes and an unseen relation's is comparable.
    """

    costly = False

    def __init__(self, backbone: Any, tokenizer: Any, tuned_layers: int, device: torch.device):
        self.backbone, self.tokenizer, self._device = backbone, tokenizer, device
        self._splitter = copy.deepcopy(tokenizer.backend_tokenizer)
        self._splitter.no_padding()
        self._splitter.enable_truncation(MAX_TOKENS)
        self._splitter.encode_special_tokens = True  # "[SEP]" in a question is only text
        backbone.requires_grad_(False)
        stacks = [module for module in backbone.modules() if isinstance(module, nn.ModuleList)]
        if stacks and tuned_layers:
            max(stacks, key=len)[-tuned_layers:].requires_grad_(True)
        for module in backbone.modules():  # dropout is dear on a CPU: keep it where weights train
            own = [weight.requires_grad for weight in module.parameters()]
            for child in module.children() if own and not any(own) else ():
                if isinstance(child, nn.Dropout):
                    child.p = 0.0
        self.head = Head(backbone.config.hidden_size)
        embeddings = backbone.get_input_embeddings().weight.detach().numpy()
        self.phrases = Phrases(self._splitter, embeddings)
        self.network = nn.ModuleDict({"backbone": backbone, "head": self.head}).to(device).eval()
        self.pretrained = {
            name: weight.detach().clone()
            for name, weight in backbone.named_parameters()
            if weight.requires_grad
        }
        self._describer: Describer | None = None

    @classmethod
    def untrained(cls, name: str, tuned_layers: int, device: torch.device) -> EncoderPolicy:
        """A pretrained encoder under a new head, drawn from torch's random state."""
        return cls(*load_backbone(name), tuned_layers, device)

    @classmethod
    def load(cls, folder: Path, tuned_layers: int, device: torch.device) -> EncoderPolicy:
        """Open what `save` wrote."""
        policy = cls.untrained(str(folder / _BACKBONE), tuned_layers, device)
        tensors = read_tensors(folder / _WEIGHTS)
        texts = json.loads((folder / _PHRASES).read_bytes())
        policy.phrases.add(dict(zip(texts, tensors.pop("phrases").float().numpy(), strict=True)))
        for name, weight in policy.network.named_parameters():
            if weight.requires_grad:
                weight.data.copy_(tensors[name])
        return policy

    def save(self, folder: Path) -> None:
        """Write the pretrained encoder, the trained weights and the phrases' vectors."""
        trained = {n: w.data for n, w in self.network.named_parameters() if w.requires_grad}
        vectors = np.array(list(self.phrases.encoded.values()), np.float16)
        write_tensors(folder / _WEIGHTS, trained | {"phrases": torch.from_numpy(vectors)})
        (folder / _PHRASES).write_text(json.dumps(list(self.phrases.encoded)), encoding="utf-8")
        self.backbone.config.save_pretrained(folder / _BACKBONE)
        self.tokenizer.save_pretrained(folder / _BACKBONE)
        pretrained = self.backbone.state_dict() | self.pretrained
        write_tensors(folder / _BACKBONE / "model.safetensors", pretrained)

    def backbone_parameters(self) -> list[nn.Parameter]:
        return [weight for weight in self.backbone.parameters() if weight.requires_grad]

    @torch.no_grad()
    def read(self, spaces: Sequence[Space]) -> list[EncoderReading]:
        if not spaces:
            return []
        describer = self.prepare(spaces[0].grammar)
        tables = Tables(*(table.detach().cpu().numpy() for table in self.head.tables()))
        tokens = [tokenize(self._splitter, space.text, space.mentions) for space in spaces]
        readings: dict[int, EncoderReading] = {}
        for batch in _by_length([len(question.ids) for question in tokens]):
            words, _ = self._words([tokens[i] for i in batch])
            for i, *arrays in zip(batch, *(tensor.cpu().numpy() for tensor in words), strict=True):
                readings[i] = EncoderReading(
                    spaces[i], tokens[i], Words(*arrays), tables, describer, self.phrases
                )
        return [readings[i] for i in range(len(spaces))]

    def replay(self, records: Sequence[Record]) -> StateScores:
        words, present = self._words([record.tokens for record in records])
        return replay(records, words, self.head.tables(), self.phrases, present)

    @torch.no_grad()
    def prepare(self, grammar: Grammar) -> Describer:
        """Encode those of a graph's relations and types that the model has not met."""
        if self._describer is None or self._describer.grammar is not grammar:
            describer = Describer(grammar)
            new = [t for t in dict.fromkeys(describer.phrases()) if t not in self.phrases.encoded]
            self.phrases.add(self._encode(new))
            self._describer = describer
        return self._describer

    def represent(self, spaces: Sequence[Space], pretrained: bool) -> Floats:
        ids = [tokenize(self._splitter, space.text, space.mentions).ids for space in spaces]
        return np.array([hidden.mean(0) for hidden in self._hidden(ids, pretrained)])

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        """The pretrained encoder's unit vector for each text."""
        ids = [self._splitter.encode(text).ids for text in texts]
        return [unit(hidden.mean(0)) for hidden in self._hidden(ids, pretrained=True)]

    def _encode(self, texts: Sequence[str]) -> dict[str, Floats]:
        encodings = [self._splitter.encode(text) for text in texts]
        states = self._hidden([encoding.ids for encoding in encodings], pretrained=True)
        vectors = {}
        for text, encoding, hidden in zip(texts, encodings, states, strict=True):
            starts, ends = np.array(encoding.offsets).T
            late = (starts > text.rfind(":")) & (ends > starts)
            halves = unit(np.stack([hidden.mean(0), hidden[late].sum(0)]))
            # Rounded as they are stored, so that a saved model scores exactly the same.
            vectors[text] = halves.ravel().astype(np.float16).astype(np.float32)
        return vectors

    @torch.no_grad()
    def _hidden(self, texts: Sequence[Sequence[int]], pretrained: bool) -> list[Floats]:
        found: dict[int, Floats] = {}
        weights = self.pretrained if pretrained else {}
        for batch in _by_length([len(ids) for ids in texts]):
            ids = torch.tensor([texts[i] for i in batch], device=self._device)
            output = torch.func.functional_call(self.backbone, weights, (ids,))
            found |= dict(zip(batch, output.last_hidden_state.cpu().numpy(), strict=True))
        return [found[i] for i in range(len(texts))]

    def _words(self, batch: Sequence[Tokens]) -> tuple[Words[Tensor], Tensor]:
        ids, marks, spans, mentions = (padded(c, self._device) for c in zip(*batch, strict=True))
        present = padded([np.ones(len(tokens.ids), bool) for tokens in batch], self._device)
        hidden = self.backbone(input_ids=ids, attention_mask=present.long()).last_hidden_state
        return self.head(hidden, present, marks, spans, mentions), present


def _by_length(lengths: Sequence[int]) -> list[list[int]]:
    """Batches of positions that share a length, and so need no padding."""
    groups: dict[int, list[int]] = {}
    for position, length in enumerate(lengths):
        groups.setdefault(length, []).append(position)
    return [
        group[i : i + _BATCH] for group in groups.values() for i in range(0, len(group), _BATCH)
    ]
