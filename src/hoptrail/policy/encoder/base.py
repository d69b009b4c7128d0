"""What the encoder policy does alike in torch and when compiled."""

from __future__ import annotations

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from hoptrail.array_cache import NamedArrays, map_arrays
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.policy.encoder.features import Floats, Tokens, tokenize
from hoptrail.policy.encoder.featurizer import Featurizer
from hoptrail.policy.encoder.layout import align
from hoptrail.policy.encoder.phrases import Phrases, unit

T = TypeVar("T")
R = TypeVar("R")

MAX_TOKENS = 128

# The files of a saved policy.
BACKBONE, WEIGHTS = "backbone", "weights.safetensors"
PRETRAINED, PHRASES, LAYOUT = f"{BACKBONE}/model.safetensors", "phrases.json", "layout.json"

_BATCH = 64


def configure_tokenizer(tokenizer: Any) -> Any:
    """Set a `tokenizers.Tokenizer` up for questions and phrases, and return it."""
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.encode_special_tokens = True  # "[SEP]" in a question is only text
    return tokenizer


def mixer_heads(width: int) -> int:
    """Return how many attention heads the head's own layer has."""
    return math.gcd(width, 8)


def read_trained(folder: Path) -> NamedArrays:
    """Read a saved policy's trained weights, and put them in the current layout."""
    saved = json.loads((folder / LAYOUT).read_bytes()) if (folder / LAYOUT).exists() else None
    return {name: align(name, array, saved) for name, array in map_arrays(folder / WEIGHTS).items()}


def read_phrases(folder: Path) -> dict[str, Floats]:
    """Read the vectors of the phrases that a saved policy has met."""
    vectors = map_arrays(folder / WEIGHTS)["phrases"].astype(np.float32)
    return dict(zip(json.loads((folder / PHRASES).read_bytes()), vectors, strict=True))


class EncoderBase(ABC):
    """Gives vectors for phrases and texts, from whatever runs the encoder.

    Attributes:
        phrases: Those of the steps on every graph that the policy has been prepared for.
    """

    is_causal_lm = False

    def __init__(self, tokenizer: Any, phrases: Phrases) -> None:
        self._tokenizer, self.phrases = tokenizer, phrases
        self._featurizers: dict[Grammar, Featurizer] = {}

    def prepare(self, grammar: Grammar) -> Featurizer:
        """Encode those of a graph's relations and types that the model has not met."""
        if grammar not in self._featurizers:
            featurizer = Featurizer(grammar)
            texts = dict.fromkeys(featurizer.phrases())
            if new := [text for text in texts if text not in self.phrases.encoded]:
                self._add_phrases(new)
            self._featurizers[grammar] = featurizer
        return self._featurizers[grammar]

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        """Return the pretrained encoder's unit vector, [width], for each text.

        Args:
            texts: Each is cut at `MAX_TOKENS`.
        """
        ids = [self._tokenizer.encode(text).ids for text in texts]
        return [unit(hidden.mean(0)) for hidden in self._states(ids, pretrained=True)]

    def represent(self, spaces: Sequence[PlanSpace], pretrained: bool) -> Floats:
        """Return the mean of each question's token vectors, [questions, width].

        Args:
            spaces: The questions.
            pretrained: Use the backbone as it was before training.
        """
        ids = [tokenize(self._tokenizer, space.text, space.mentions).ids for space in spaces]
        return np.array([hidden.mean(0) for hidden in self._states(ids, pretrained)])

    def _tokens(self, space: PlanSpace) -> Tokens:
        marked = self.prepare(space.grammar).schema_words.find(space.text)
        return tokenize(self._tokenizer, space.text, space.mentions, marked)

    def _add_phrases(self, texts: Sequence[str]) -> None:
        self.phrases.add(self._encode_phrases(texts))

    def _encode_phrases(self, texts: Sequence[str]) -> dict[str, Floats]:
        encodings = [self._tokenizer.encode(text) for text in texts]
        states = self._states([encoding.ids for encoding in encodings], pretrained=True)
        vectors = {}
        for text, encoding, hidden in zip(texts, encodings, states, strict=True):
            starts, ends = np.array(encoding.offsets).T
            after_colon = (starts > text.rfind(":")) & (ends > starts)
            halves = unit(np.stack([hidden.mean(0), hidden[after_colon].sum(0)]))
            # Rounded as they are stored, so that a saved model scores exactly the same.
            vectors[text] = halves.ravel().astype(np.float16).astype(np.float32)
        return vectors

    @abstractmethod
    def _states(self, texts: Sequence[Sequence[int]], pretrained: bool) -> list[Floats]:
        """Return the encoder's output for each text, [tokens, width], as trained or before."""


def by_length(
    items: Sequence[T], length: Callable[[T], int], run: Callable[[list[T]], Iterable[R]]
) -> list[R]:
    """Return each item's result, from batches that share a length and so need no padding."""
    groups: dict[int, list[int]] = {}
    for position, item in enumerate(items):
        groups.setdefault(length(item), []).append(position)
    results: dict[int, R] = {}
    for group in groups.values():
        for start in range(0, len(group), _BATCH):
            batch = group[start : start + _BATCH]
            results |= zip(batch, run([items[i] for i in batch]), strict=True)
    return [results[position] for position in range(len(items))]
