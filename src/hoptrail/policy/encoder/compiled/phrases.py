"""Phrases under weights that no longer change, so that all about them is computed ahead."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoptrail.policy.encoder.outputs import ScorerWeights
from hoptrail.policy.encoder.phrases import EmbeddingStats, Floats, PhraseBatch, Phrases
from hoptrail.store.array_cache import NamedArrays, pack, unpack


class PrecomputedPhrases(Phrases):
    """The encoded phrases are rows of one table. Any other is worked out when first met."""

    _CACHED = 1 << 8  # only the words of questions come that way again

    def __init__(
        self,
        tokenizer: Any,
        embeddings: Floats,
        spread: EmbeddingStats,
        tables: ScorerWeights[Floats],
    ) -> None:
        super().__init__(tokenizer, embeddings, spread)
        self._tables = tables
        self._rows: dict[str, int] = {}
        self._stock: PhraseBatch | None = None
        # Singly, or a phrase's rounding would depend on the question that first brought it.
        self._stray = lru_cache(1 << 11)(lambda text: Phrases.gather(self, [text], tables))

    def lay_out(self, vectors: Mapping[str, Floats]) -> NamedArrays:
        """The arrays that `stock` takes, from the encoder's vectors for some phrases."""
        if not vectors:
            return {"texts": pack([])}
        self.add(vectors)
        sheaf = super().gather(list(vectors), self._tables)
        self.get.cache_clear()
        return {"texts": pack(list(vectors)), **sheaf._asdict()}

    def stock(self, arrays: NamedArrays) -> None:
        """Take phrases that were laid out."""
        if not (texts := unpack(arrays["texts"])):
            return
        sheaf, start = PhraseBatch(*(arrays[name] for name in PhraseBatch._fields)), 0
        self.add(dict(zip(texts, sheaf.vectors, strict=True)))
        if self._stock is not None:
            start = len(self._stock.pieces)
            sheaf = _joined([self._stock, sheaf])
        self._stock = sheaf
        self._rows.update(zip(texts, range(start, len(sheaf.pieces)), strict=True))

    def gather(self, texts: Sequence[str], tables: ScorerWeights[Floats]) -> PhraseBatch:
        if self._stock is None:
            return super().gather(texts, tables)
        rows = np.fromiter(map(self._rows.get, texts, repeat(-1)), np.int64, len(texts))
        columns: list[NDArray[Any]] = [column.take(rows, 0) for column in self._stock]
        if places := (rows < 0).nonzero()[0].tolist():
            strays = _joined([self._stray(texts[place]) for place in places])
            for column, found in zip(columns, strays, strict=True):
                column[places] = found
        return PhraseBatch(*columns)


def _joined(sheaves: Sequence[PhraseBatch]) -> PhraseBatch:
    return PhraseBatch._make(np.concatenate(column) for column in zip(*sheaves, strict=True))
