"""Convert between terms and their indices in an imported graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

from hoptrail.graph.terms import Literal, Node, Term, nodes_of
from hoptrail.store.layout import TermArrays, literal_from_key, literal_key

_CACHED = 1 << 12


class TermDictionary:
    """Binary search over the sorted, memory-mapped text of the terms.

    Args:
        arrays: Only those of the terms' and the names' text are read.

    Attributes:
        nodes: How many terms are nodes. They come first.
        term: Returns the term at an index.
    """

    def __init__(self, arrays: TermArrays) -> None:
        self._text, self._offsets = arrays.term_text.data, arrays.term_offsets.data
        self._names, self._name_offsets = arrays.name_text.data, arrays.name_offsets.data
        self.nodes = len(self._name_offsets) - 1
        self._terms = len(self._offsets) - 1
        self.term = lru_cache(_CACHED)(self._term)
        self._node_indices: dict[str, int | None] = {}
        self._older_indices: dict[str, int | None] = {}
        self._literal_index = lru_cache(_CACHED)(self._search_literal)

    def _bytes(self, index: int) -> bytes:
        return self._text[self._offsets[index] : self._offsets[index + 1]].tobytes()

    def _term(self, index: int) -> Term:
        text = self._bytes(index).decode()
        if index >= self.nodes:
            return literal_from_key(text)
        self._cache_indices([(text, index)])
        return Node(text)

    def terms(self, indices: Sequence[int]) -> list[Term]:
        """Return the terms at some indices, faster than one at a time."""
        if len(indices) < 2 or max(indices) >= self.nodes:
            return list(map(self.term, indices))
        text, offsets = self._text, self._offsets
        ids = [text[offsets[index] : offsets[index + 1]].tobytes().decode() for index in indices]
        self._cache_indices(zip(ids, indices, strict=True))
        return nodes_of(ids)

    def index(self, term: Term) -> int | None:
        """Return a term's index, or None where the graph lacks it."""
        if not isinstance(term, Node):
            return self._literal_index(term)
        index = self._node_indices.get(term.id, -1)
        if index == -1 and (index := self._older_indices.get(term.id, -1)) == -1:
            index = self._search(term.id, 0, self.nodes)
            self._cache_indices([(term.id, index)])
        return index

    def _cache_indices(self, indices: Iterable[tuple[str, int | None]]) -> None:
        """Cache the indices of nodes, since one that is handed out is soon looked up again.

        Unlike `LruCache`, this takes a whole list in one call, and never splits it.
        """
        if len(self._node_indices) >= _CACHED:
            self._older_indices, self._node_indices = self._node_indices, {}
        self._node_indices.update(indices)

    def _search_literal(self, term: Literal) -> int | None:
        return self._search(literal_key(term), self.nodes, self._terms)

    def _search(self, wanted: str, low: int, high: int) -> int | None:
        """Bisect a range of terms. This is `bisect` with a key, without a call at each turn."""
        text, offsets, key = self._text, self._offsets, wanted.encode(errors="surrogatepass")
        while low < high:
            middle = (low + high) >> 1
            found = text[offsets[middle] : offsets[middle + 1]].tobytes()
            if found < key:
                low = middle + 1
            elif found == key:
                return middle
            else:
                high = middle
        return None

    def name(self, index: int) -> str | None:
        """Return a node's preferred name, if it has one."""
        start, end = self._name_offsets[index], self._name_offsets[index + 1]
        return bytes(self._names[start:end]).decode() or None

    def names(self, indices: Iterable[int]) -> list[str | None]:
        """Return each node's preferred name and each literal's text, without caching the terms."""
        return [
            self.name(i) if i < self.nodes else literal_from_key(self._bytes(i).decode()).text
            for i in indices
        ]
