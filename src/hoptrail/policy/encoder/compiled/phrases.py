"""Phrases under weights that no longer change, so that all about them is computed ahead."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoptrail.policy.encoder.features import Floats
from hoptrail.policy.encoder.outputs import ScorerWeights
from hoptrail.policy.encoder.phrases import EmbeddingStats, PhraseBatch, Phrases
from hoptrail.store.array_cache import NamedArrays, pack, unpack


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
