"""Between terms and their indices in an imported graph."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hoptrail.graph.layout import Arrays, literal_from_key, literal_key
from hoptrail.graph.terms import Literal, Node, Term

_REMEMBERED = 1 << 12


class Dictionary:
    """Binary search over the sorted, memory-mapped text of the terms."""

    def __init__(self, arrays: Arrays) -> None:
        self._text = np.asarray(arrays.term_text).data
        self._offsets = np.asarray(arrays.term_offsets).data
        self._names = np.asarray(arrays.name_text).data
        self._name_offsets = np.asarray(arrays.name_offsets).data
        self.nodes = len(self._name_offsets) - 1
        self._terms = len(self._offsets) - 1
        self.term = lru_cache(_REMEMBERED)(self._term)
        self._node_indices: dict[str, int | None] = {}
        self._listed: dict[Term, int] = {}
        self._literal_index = lru_cache(_REMEMBERED)(self._search_literal)

    def _bytes(self, index: int) -> bytes:
        return self._text[self._offsets[index] : self._offsets[index + 1]].tobytes()

    def _term(self, index: int) -> Term:
        text = self._bytes(index).decode()
        if index >= self.nodes:
            return literal_from_key(text)
        self._note(text, index)  # a node that is handed out soon comes back
        return Node(text)

    def terms(self, indices: Sequence[int]) -> list[Term]:
        """The last long list is kept whole, as its names are likely to be asked for next."""
        if len(indices) <= _REMEMBERED // 8:
            return list(map(self.term, indices))
        terms = list(map(self._term, indices))
        self._listed = dict(zip(terms, indices, strict=True))
        return terms

    def index(self, term: Term) -> int | None:
        """None where the graph lacks the term."""
        if not isinstance(term, Node):
            return self._literal_index(term)
        index = self._node_indices.get(term.id, -1)
        if index == -1:
            if (index := self._listed.get(term)) is None:
                index = self._search(term.id, range(self.nodes))
            self._note(term.id, index)
        return index

    def _note(self, id: str, index: int | None) -> None:
        if len(self._node_indices) >= _REMEMBERED:
            self._node_indices = {}
        self._node_indices[id] = index

    def _search_literal(self, term: Literal) -> int | None:
        return self._search(literal_key(term), range(self.nodes, self._terms))

    def _search(self, text: str, candidates: range) -> int | None:
        key = text.encode(errors="surrogatepass")
        place = bisect_left(candidates, key, key=self._bytes)
        if place < len(candidates) and self._bytes(candidates[place]) == key:
            return candidates[place]
        return None

    def name(self, index: int) -> str | None:
        """A node's preferred name."""
        start, end = self._name_offsets[index], self._name_offsets[index + 1]
        return bytes(self._names[start:end]).decode() or None
