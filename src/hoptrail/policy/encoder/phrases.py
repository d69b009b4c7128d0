"""The fixed vectors and word pieces of the phrases that describe steps."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptrail.array_cache import NamedArrays, pack, unpack
from hoptrail.policy.encoder.features import Floats, Ints
from hoptrail.policy.encoder.scoring.formulas import NUMPY, ScorerWeights, phrase_queries
from hoptrail.store.adjacency import distinct

BUCKETS = 1 << 14
PIECES = 16
OVERLAPS = 3

_BLOCK = 4096  # embeddings centred at a time


class Phrase(NamedTuple):
    """A phrase, ready to score.

    Attributes:
        pieces: Its last `PIECES` word pieces, padded in front with the first.
        weights: [2, PIECES], which average over all of its pieces and over those after a colon.
        vector: [2 * width], a unit vector for each of those two.
        bucket: Its row in the table of learned corrections.
    """

    pieces: Ints
    weights: Floats
    vector: Floats
    bucket: int


class PhraseBatch(NamedTuple):
    """Some phrases, one to a row. `queries` are what the head makes of their vectors."""

    pieces: Ints
    weights: Floats
    vectors: Floats
    queries: Floats


class EmbeddingStats(NamedTuple):
    """The mean of the input embeddings, and the inverse of each one's distance from it."""

    mean: Floats
    scales: Floats

    @classmethod
    def of(cls, embeddings: Floats) -> EmbeddingStats:
        mean = embeddings.mean(0)
        blocks = (embeddings[i : i + _BLOCK] - mean for i in range(0, len(embeddings), _BLOCK))
        lengths = np.concatenate([np.linalg.norm(block, axis=1) for block in blocks])
        return cls(mean, 1 / (lengths + np.float32(1e-8)))


def unit(vectors: Floats) -> Floats:
    """Return vectors scaled to length 1.

    Args:
        vectors: [..., width]. A zero vector stays zero.
    """
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-8))
    return scaled


class Phrases:
    """The word pieces and vector of any phrase. `get` returns them as a `Phrase`.

    Args:
        tokenizer: A `tokenizers.Tokenizer`.
        embeddings: The pretrained input embeddings, [vocabulary, width]. They are not copied.
        stats: Of the embeddings, if they have been computed already.

    Attributes:
        encoded: The pretrained encoder's vectors. Any other phrase averages its pieces' directions.
    """

    _CACHED = 1 << 15

    def __init__(
        self, tokenizer: Any, embeddings: Floats, stats: EmbeddingStats | None = None
    ) -> None:
        self._tokenizer, self._embeddings = tokenizer, embeddings
        self._stats = stats or EmbeddingStats.of(embeddings)
        self.encoded: dict[str, Floats] = {}
        self.get = lru_cache(self._CACHED)(self._phrase)

    def add(self, vectors: Mapping[str, Floats]) -> None:
        """Add the encoder's vectors, each [2 * width], for some phrases."""
        self.encoded |= vectors
        self.get.cache_clear()

    def gather(self, texts: Sequence[str], weights: ScorerWeights[Floats]) -> PhraseBatch:
        """Return some phrases, ready to match against a question."""
        pieces, averages, vectors, buckets = map(np.array, zip(*map(self.get, texts), strict=True))
        queries = phrase_queries(NUMPY, weights, vectors, buckets)
        return PhraseBatch(pieces, averages, vectors, queries)

    def directions(self, pieces: Sequence[int] | Ints) -> Floats:
        """Return word pieces' unit vectors from the mean embedding, [pieces, width].

        Args:
            pieces: Their ids in the vocabulary. They are taken out of context.
        """
        mean, scales = self._stats
        centred: Floats = (self._embeddings.take(pieces, 0) - mean) * scales.take(pieces)[:, None]
        return centred

    def _phrase(self, text: str) -> Phrase:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        colon = text.rfind(":")
        found = [
            (piece, start > colon)
            for piece, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)
            if any(map(str.isalnum, text[start:end]))
        ][-PIECES:] or [(0, True)]
        pieces = np.array([found[0][0]] * (PIECES - len(found)) + [piece for piece, _ in found])
        padding, late_count = [0.0] * (PIECES - len(found)), sum(late for _, late in found) or 1
        rows = [1 / len(found)] * len(found), [late / late_count for _, late in found]
        weights = np.array([padding + row for row in rows], np.float32)
        vector = self.encoded.get(text)
        if vector is None:
            vector = unit(weights @ self.directions(pieces)).ravel()
        return Phrase(pieces, weights, vector, zlib.crc32(text.encode()) % BUCKETS)

    def overlap(self, batch: PhraseBatch, tokens: Floats) -> tuple[Floats, Floats]:
        """Compare phrases' word pieces with a question's.

        Args:
            batch: From `gather`.
            tokens: The `directions` of the question's tokens.

        Returns:
            Each token's best match in each phrase, [phrases, tokens]; and how well the question
            covers each phrase, its last words and its best word, [phrases, OVERLAPS].
        """
        mean, scales = self._stats
        pieces = distinct(batch.pieces.ravel())
        cosines = self._embeddings.take(pieces, 0) @ tokens.T - tokens @ mean
        cosines = np.maximum(cosines * scales.take(pieces)[:, None], 0)
        rows = np.empty(len(scales), np.int32)
        rows[pieces] = np.arange(len(pieces))
        places = rows.take(batch.pieces.T)  # numpy reduces fastest along the first axis
        best = cosines.max(1).take(places)
        overlaps = np.empty((len(batch.pieces), OVERLAPS), np.float32)
        overlaps[:, :2] = (batch.weights @ best.T[..., None])[..., 0]
        overlaps[:, 2] = best.max(0)
        return cosines.take(places, 0).max(0), overlaps


class PrecomputedPhrases(Phrases):
    """The encoded phrases are rows of one table. Any other is computed when first met."""

    _CACHED = 1 << 8  # only the words of questions come that way again

    def __init__(
        self,
        tokenizer: Any,
        embeddings: Floats,
        stats: EmbeddingStats,
        weights: ScorerWeights[Floats],
    ) -> None:
        super().__init__(tokenizer, embeddings, stats)
        self._weights = weights
        self._rows: dict[str, int] = {}
        self._table: PhraseBatch | None = None
        # Singly, or a phrase's rounding would depend on the question that first brought it.
        self._single = lru_cache(1 << 11)(lambda text: Phrases.gather(self, [text], weights))

    def precompute(self, vectors: Mapping[str, Floats]) -> NamedArrays:
        """Return the arrays that `extend` takes, from the encoder's vectors for some phrases."""
        if not vectors:
            return {"texts": pack([])}
        self.add(vectors)
        batch = super().gather(list(vectors), self._weights)
        self.get.cache_clear()
        return {"texts": pack(list(vectors)), **batch._asdict()}

    def extend(self, arrays: NamedArrays) -> None:
        """Add precomputed phrases to the table."""
        if not (texts := unpack(arrays["texts"])):
            return
        batch = PhraseBatch(*(arrays[name] for name in PhraseBatch._fields))
        self.add(dict(zip(texts, batch.vectors, strict=True)))
        self._table = batch if self._table is None else _joined([self._table, batch])
        self._rows.update(zip(texts, range(len(self._table.pieces))[-len(texts) :], strict=True))

    def gather(self, texts: Sequence[str], weights: ScorerWeights[Floats]) -> PhraseBatch:
        if self._table is None:
            return super().gather(texts, weights)
        rows = np.fromiter(map(self._rows.get, texts, repeat(-1)), np.int64, len(texts))
        columns: list[NDArray[Any]] = [column.take(rows, 0) for column in self._table]
        if missing := (rows < 0).nonzero()[0].tolist():
            computed = _joined([self._single(texts[place]) for place in missing])
            for column, found in zip(columns, computed, strict=True):
                column[missing] = found
        return PhraseBatch(*columns)


def _joined(batches: Sequence[PhraseBatch]) -> PhraseBatch:
    return PhraseBatch._make(np.concatenate(column) for column in zip(*batches, strict=True))
