"""Between terms and their indices in an imported graph."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from hoptrail.graph.terms import Literal, Node, Term, nodes_of
from hoptrail.store.layout import Arrays, literal_from_key, literal_key

_REMEMBERED, _MARKS = 1 << 12, 1 << 11


class TermDictionary:
    """Binary search over the sorted, memory-mapped text of the terms."""

    def __init__(self, arrays: Arrays) -> None:
        self._text = np.asarray(arrays.term_text).data
        self._offsets = np.asarray(arrays.term_offsets).data
        self._names = np.asarray(arrays.name_text).data
        self._name_offsets = np.asarray(arrays.name_offsets).data
        self.nodes = len(self._name_offsets) - 1
        self._terms = len(self._offsets) - 1
        self._stride = self.nodes // _MARKS + 1
        self.term = lru_cache(_REMEMBERED)(self._term)
        self._node_indices: dict[str, int | None] = {}
        self._earlier: dict[str, int | None] = {}
        self._literal_index = lru_cache(_REMEMBERED)(self._search_literal)

    def _bytes(self, index: int) -> bytes:
        return self._text[self._offsets[index] : self._offsets[index + 1]].tobytes()

    def _term(self, index: int) -> Term:
        text = self._bytes(index).decode()
        if index >= self.nodes:
            return literal_from_key(text)
        self._note([(text, index)])
        return Node(text)

    def terms(self, indices: Sequence[int]) -> list[Term]:
        """Several at once, which is quicker."""
        if len(indices) < 2 or max(indices) >= self.nodes:
            return list(map(self.term, indices))
        text, offsets = self._text, self._offsets
        ids = [str(text[offsets[index] : offsets[index + 1]], "utf-8") for index in indices]
        self._note(zip(ids, indices, strict=True))
        return nodes_of(ids)

    def index(self, term: Term) -> int | None:
        """None where the graph lacks the term."""
        if not isinstance(term, Node):
            return self._literal_index(term)
        index = self._node_indices.get(term.id, -1)
        if index == -1 and (index := self._earlier.get(term.id, -1)) == -1:
            index = self._search_node(term.id)
            self._note([(term.id, index)])
        return index

    def _note(self, indices: Iterable[tuple[str, int | None]]) -> None:
        """A node that is handed out soon comes back, so even a long list is kept whole for now."""
        if len(self._node_indices) >= _REMEMBERED:
            self._earlier, self._node_indices = self._node_indices, {}
        self._node_indices.update(indices)

    def _search_literal(self, term: Literal) -> int | None:
        key = literal_key(term).encode(errors="surrogatepass")
        return self._search(key, range(self.nodes, self._terms))

    def _search_node(self, id: str) -> int | None:
        key = id.encode(errors="surrogatepass")
        end = bisect_right(self._marks, key) * self._stride
        return self._search(key, range(max(end - self._stride, 0), min(end, self.nodes)))

    @cached_property
    def _marks(self) -> list[bytes]:
        """Evenly spaced ids, among which most of a search runs without a call of Python."""
        return list(map(self._bytes, range(0, self.nodes, self._stride)))

    def _search(self, key: bytes, candidates: range) -> int | None:
        place = bisect_left(candidates, key, key=self._bytes)
        if place < len(candidates) and self._bytes(candidates[place]) == key:
            return candidates[place]
        return None

    def name(self, index: int) -> str | None:
        """A node's preferred name."""
        start, end = self._name_offsets[index], self._name_offsets[index + 1]
        return bytes(self._names[start:end]).decode() or None
