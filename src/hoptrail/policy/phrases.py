"""The fixed vectors and word pieces of the phrases that describe steps."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

BUCKETS = 1 << 14
PIECES = 16
OVERLAPS = 3


class Phrase(NamedTuple):
    """A phrase, ready to score.

    Attributes:
        pieces: Its last `PIECES` word pieces, padded in front with the first.
        weights: [2, PIECES], which average over all of its pieces and over those after a colon.
        vector: [2 * width], a unit vector for each of those two.
        bucket: Its row in the table of learned corrections.
    """

    pieces: NDArray[np.int64]
    weights: Floats
    vector: Floats
    bucket: int


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis."""
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-8))
    return scaled


class Phrases:
    """Phrases in `encoded` have the pretrained encoder's vectors. Any other averages its pieces'.

    Args:
        tokenizer: A `tokenizers.Tokenizer`.
        embeddings: The pretrained input embeddings, [vocabulary, width].
    """

    def __init__(self, tokenizer: Any, embeddings: Floats) -> None:
        self._tokenizer = tokenizer
        self._embeddings = unit(embeddings - embeddings.mean(0))
        self.encoded: dict[str, Floats] = {}
        self.get = lru_cache(1 << 15)(self._phrase)

    def add(self, vectors: dict[str, Floats]) -> None:
        """Take the encoder's vectors for some phrases."""
        self.encoded |= vectors
        self.get.cache_clear()

    def _phrase(self, text: str) -> Phrase:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        colon = text.rfind(":")
        found = [
            (piece, start > colon)
            for piece, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)
            if any(character.isalnum() for character in text[start:end])
        ][-PIECES:] or [(0, True)]
        pieces = np.array([found[0][0]] * (PIECES - len(found)) + [piece for piece, _ in found])
        weights = np.zeros((2, PIECES), np.float32)
        weights[0, -len(found) :] = 1
        weights[1, -len(found) :] = [late for _, late in found]
        weights /= np.maximum(weights.sum(1, keepdims=True), 1)
        vector = self.encoded.get(text)
        if vector is None:
            vector = unit(weights @ self._embeddings[pieces]).ravel()
        return Phrase(pieces, weights, vector, zlib.crc32(text.encode()) % BUCKETS)

    def overlap(self, phrases: Sequence[Phrase], tokens: Sequence[int]) -> tuple[Floats, Floats]:
        """How alike the phrases' and a question's word pieces are, out of context.

        Returns:
            Each token's best match in each phrase, [phrases, tokens]; and how well the question
            covers each phrase, its last words and its best word, [phrases, OVERLAPS].
        """
        pieces, places = np.unique([phrase.pieces for phrase in phrases], return_inverse=True)
        alike = np.maximum(self._embeddings[pieces] @ self._embeddings[list(tokens)].T, 0)
        alike = alike[places.reshape(len(phrases), PIECES)]
        best = alike.max(2)
        covered = np.einsum("pwl,pl->pw", np.array([p.weights for p in phrases]), best)
        return alike.max(1), np.concatenate([covered, best.max(1, keepdims=True)], 1)
