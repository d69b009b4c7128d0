"""The names that a description gives to types. They are few, and are not in the name index."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict

from hoptrail.graph import spelling
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Node
from hoptrail.store.names import Name


class DescribedNames:
    """Whole names by their keys, from a graph's index and its description together."""

    def __init__(self, graph: Graph) -> None:
        self._index = graph.names
        self._names: dict[str, list[Name]] = defaultdict(list)
        schema = graph.schema
        synonyms = [(id, text) for id, texts in schema.type_synonyms.items() for text in texts]
        for id, text in (*schema.type_words.items(), *synonyms):
            # A type's degree counts for nothing in its score, and may cost a query.
            self._names[spelling.key(text)].append(Name(text, Node(id), 1, "type"))
        self._keys = sorted(self._names)
        self.words = {w for names in self._names.values() for w in spelling.words(names[0].text)}

    def keyed(self, key: str) -> list[Name]:
        """As `NameIndex.keyed`."""
        return self._index.keyed(key) + self._names.get(key, [])

    def next_key(self, key: str) -> str:
        """As `NameIndex.next_key`."""
        if not self._keys:
            return self._index.next_key(key)
        place = bisect_left(self._keys, key)
        keys = (self._index.next_key(key), *self._keys[place : place + 1])
        return min(filter(None, keys), default="")
