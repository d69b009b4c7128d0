"""What the encoder policy does alike in torch and when compiled."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.policy.encoder.featurizer import Featurizer
from hoptrail.policy.encoder.phrases import Floats, Phrases, unit
from hoptrail.policy.encoder.tokens import tokenize

MAX_TOKENS = 128
BACKBONE, WEIGHTS, PHRASES = "backbone", "weights.safetensors", "phrases.json"

_BATCH = 64


def configure_tokenizer(tokenizer: Any) -> Any:
    """Set a `tokenizers.Tokenizer` up for questions and phrases, and return it."""
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.encode_special_tokens = True  # "[SEP]" in a question is only text
    return tokenizer


class EncoderBase(ABC):
    """Vectors for phrases and texts, from whatever runs the encoder."""

    is_causal_lm = False

    def __init__(self, splitter: Any, phrases: Phrases) -> None:
        self._splitter, self.phrases = splitter, phrases
        self._featurizer: Featurizer | None = None

    def prepare(self, grammar: Grammar) -> Featurizer:
        """Encode those of a graph's relations and types that the model has not met."""
        if self._featurizer is None or self._featurizer.grammar is not grammar:
            featurizer = Featurizer(grammar)
            new = [t for t in dict.fromkeys(featurizer.phrases()) if t not in self.phrases.encoded]
            if new:
                self._meet(new)
            self._featurizer = featurizer
        return self._featurizer

    def represent(self, spaces: Sequence[PlanSpace], pretrained: bool) -> Floats:
        ids = [tokenize(self._splitter, space.text, space.mentions).ids for space in spaces]
        return np.array([hidden.mean(0) for hidden in self._hidden(ids, pretrained)])

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        """The pretrained encoder's unit vector for each text."""
        ids = [self._splitter.encode(text).ids for text in texts]
        return [unit(hidden.mean(0)) for hidden in self._hidden(ids, pretrained=True)]

    def _meet(self, texts: Sequence[str]) -> None:
        self.phrases.add(self._encode(texts))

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

    @abstractmethod
    def _hidden(self, texts: Sequence[Sequence[int]], pretrained: bool) -> list[Floats]:
        """The encoder's output for each text's token ids, [tokens, width]."""


def by_length(lengths: Sequence[int]) -> list[list[int]]:
    """Batches of positions that share a length, and so need no padding."""
    groups: dict[int, list[int]] = {}
    for position, length in enumerate(lengths):
        groups.setdefault(length, []).append(position)
    return [
        group[i : i + _BATCH] for group in groups.values() for i in range(0, len(group), _BATCH)
    ]
