"""Convert between terms and their indices in an imported graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

from hoptrail.graph.terms import Node, Term
from hoptrail.store.kernel import kernel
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
        self._texts = kernel.Texts(arrays.term_text, arrays.term_offsets)
        self._names, self._name_offsets = arrays.name_text.data, arrays.name_offsets.data
        self.nodes = len(self._name_offsets) - 1
        self._terms = len(arrays.term_offsets) - 1
        self.term = lru_cache(_CACHED)(self._term)

    def _term(self, index: int) -> Term:
        text = self._texts.get(index)
        return Node(text) if index < self.nodes else literal_from_key(text)

    def terms(self, indices: Sequence[int]) -> list[Term]:
        """Return the terms at some indices, faster than one at a time."""
        if indices and max(indices) < self.nodes:
            return self._texts.nodes(indices)
        return list(map(self.term, indices))

    def index(self, term: Term) -> int | None:
        """Return a term's index, or None where the graph lacks it."""
        if isinstance(term, Node):
            return self._texts.find(term.id, 0, self.nodes)
        return self._texts.find(literal_key(term), self.nodes, self._terms)

    def name(self, index: int) -> str | None:
        """Return a node's preferred name, if it has one."""
        start, end = self._name_offsets[index], self._name_offsets[index + 1]
        return bytes(self._names[start:end]).decode() or None

    def names(self, indices: Iterable[int]) -> list[str | None]:
        """Return each node's preferred name and each literal's text, without caching the terms."""
        return [
            self.name(i) if i < self.nodes else literal_from_key(self._texts.get(i)).text
            for i in indices
        ]
