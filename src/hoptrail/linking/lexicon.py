"""Look up a graph's names for linking: grouped into namesakes, without hidden ones, and cached."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property, lru_cache
from typing import NamedTuple

from hoptrail.english.inflection import base_nouns, plurals, singulars, verb_stem
from hoptrail.english.similarity import DERIVED, INFLECTED, allowed_edits
from hoptrail.english.words import OPERATION_WORDS, STOP_WORDS
from hoptrail.graph import spelling
from hoptrail.graph.names import Name
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop, Literal, Node, Term
from hoptrail.linking.text.sentence import name_words
from hoptrail.plans.mentions import MentionKind

_CACHE_SIZE = 1 << 11  # enough for the words that recur; most names come once
_MAX_MATCHES = 32
_MAX_CORRECTIONS = 4
_MAX_TYPES, _MAX_TABLES = 500, 8


class Label(NamedTuple):
    """A name, with the kind of term that has it, that term's degree and the name's folded words.

    Of several namesakes, the best connected gives the degree.
    """

    text: str
    kind: MentionKind
    degree: int
    words: tuple[str, ...]


class Lexicon:
    """A graph's name index and its description's type names, behind LRU caches.

    Each cached lookup is an attribute, and is described at the private method of its name.

    Args:
        graph: Its index is read only as words are asked for.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        schema = graph.schema
        # The names that a description gives to types are few, and are not in the name index.
        self._described: dict[str, list[Name]] = defaultdict(list)
        synonyms = [(id, text) for id, texts in schema.type_synonyms.items() for text in texts]
        for id, text in (*schema.type_words.items(), *synonyms):
            # A type's degree counts for nothing in its score, and may cost a query.
            self._described[spelling.key(text)].append(Name(text, Node(id), 1, "type"))
        self._described_keys = sorted(self._described)
        texts = (names[0].text for names in self._described.values())
        self._described_words = {word for text in texts for word in spelling.words(text)}
        self.from_tables = schema.mapping is not None
        self._types = frozenset(schema.types)
        self.unused_types = frozenset(schema.unused_types)
        self._hidden_types = frozenset(schema.hidden_types)
        self._hides_relations = any(relation.hidden for relation in schema.relations.values())
        self._hidden = lru_cache(_CACHE_SIZE)(self._is_hidden)
        labels = (relation.id for relation in schema.relations.values() if relation.label)
        self._structural = {*labels, *schema.type_relations, *schema.subclass_relations}
        self.hops = lru_cache(_CACHE_SIZE)(self._hops)
        self.next_key = lru_cache(4 * _CACHE_SIZE)(self._next_key)
        self.frequency = lru_cache(_CACHE_SIZE)(graph.names.frequency)
        self.keyed = lru_cache(_CACHE_SIZE)(self._keyed)
        self.containing = lru_cache(_CACHE_SIZE // 2)(self._containing)
        self.abbreviated = lru_cache(_CACHE_SIZE)(self._abbreviated)
        self.variants = lru_cache(_CACHE_SIZE)(self._variants)
        self.plurals = lru_cache(_CACHE_SIZE)(self._plurals)
        self.corrections = lru_cache(_CACHE_SIZE)(self._corrections)
        self.rarity = lru_cache(_CACHE_SIZE)(self._rarity)
        self.is_ordinary = lru_cache(_CACHE_SIZE)(self._is_ordinary)

    def kinds(self, term: Term) -> tuple[MentionKind, ...]:
        """Return the kinds of mention for a term. A type with facts of its own is an entity too."""
        if isinstance(term, Literal):
            return ("value",)
        if term in self.unused_types:
            return ("type",)
        if term not in self._types:
            return ("entity",)
        return ("type", "entity") if self.hops((term,)) else ("type",)

    def is_cell(self, label: Label) -> bool:
        """Return whether a name is a value, or that of a table's row, which is a cell too."""
        return label.kind == "value" or self.from_tables

    def has_word(self, word: str) -> bool:
        """Return whether some name has a folded word."""
        return self.frequency(word) > 0 or word in self._described_words

    def tables_with(self, word: str) -> list[Label]:
        """Return the types made from tables whose names hold a word, as a singular or a plural."""
        tables = self._tables_by_word
        forms = (word, *singulars(word), *plurals(word)) if tables else ()
        return [label for form in forms for label in tables.get(form, ())][:_MAX_TABLES]

    def namesakes(self, label: Label) -> list[Name]:
        """Return everything of the label's kind that has its name, the best connected first."""
        groups = self.keyed(spelling.key(label.text))
        if label in groups:
            return groups[label]
        wanted = (label.kind, spelling.plain(label.text))
        return next(v for k, v in groups.items() if (k.kind, spelling.plain(k.text)) == wanted)

    def _hops(self, terms: tuple[Term, ...]) -> frozenset[Hop]:
        """Return the terms' hops, apart from names and types, which all things have in common."""
        hops = self.graph.hops(self.graph.select(terms))
        return frozenset(hop for hop in hops if hop.relation not in self._structural)

    def _next_key(self, key: str) -> str:
        """Return the first key of a name that is not before this one, or "" after the last."""
        index = bisect_left(self._described_keys, key)
        keys = (self.graph.names.next_key(key), *self._described_keys[index : index + 1])
        return min(filter(None, keys), default="")

    def _keyed(self, key: str) -> dict[Label, list[Name]]:
        """Return the names with a `spelling.key`, grouped into namesakes."""
        groups: dict[tuple[MentionKind, str], dict[Term, Name]] = defaultdict(dict)
        for name in self._visible(self.graph.names.keyed(key) + self._described.get(key, [])):
            for kind in self.kinds(name.term):
                groups[kind, spelling.plain(name.text)].setdefault(name.term, name)
        listed = [(kind, list(names.values())) for (kind, _), names in groups.items()]
        return {_label(names[0], kind): names for kind, names in listed}

    def _containing(self, words: tuple[str, ...]) -> list[Label]:
        """Return the best connected names that have all of the words."""
        limit = _MAX_MATCHES if len(words) == 1 else _MAX_MATCHES // 4
        return self._labels(self.graph.names.containing(words, limit))

    def _abbreviated(self, letters: str) -> list[Label]:
        """Return the best connected names with these initials."""
        return self._labels(self.graph.names.abbreviated(letters, 2, longer=len(letters) == 2))

    def _labels(self, names: list[Name]) -> list[Label]:
        visible = self._visible(names)
        return [_label(name, kind) for name in visible for kind in self.kinds(name.term)]

    def _visible(self, names: list[Name]) -> list[Name]:
        if not (self._hidden_types or self._hides_relations):
            return names
        return [name for name in names if not self._hidden(name.term)]

    def _is_hidden(self, term: Term) -> bool:
        """Return whether it is a hidden type, has only such types, or has only hidden relations."""
        graph = self.graph
        if isinstance(term, Literal):
            return self._hides_relations and not self.hops((term,))
        if not self._hidden_types or term in self._types or term in self.unused_types:
            return False
        node = graph.select([term])
        ends = (graph.follow(node, Hop(relation)) for relation in graph.schema.type_relations)
        types = {type_ for end in ends for type_ in graph.members(end, _MAX_MATCHES).items}
        return self._hidden_types.issuperset(types or {term})

    def _variants(self, word: str) -> list[tuple[str, float]]:
        """Return the words of names that this one may be a form of, with the exactness of each."""
        nouns = () if word in STOP_WORDS else filter(self.has_word, base_nouns(word))
        return [(form, INFLECTED) for form in singulars(word)] + [(n, DERIVED) for n in nouns]

    def _plurals(self, word: str) -> list[str]:
        """Return the words of names that are plurals of this one, as a table's name often is."""
        return list(filter(self.has_word, plurals(word))) if self._types else []

    def _corrections(self, word: str) -> list[str]:
        """Return the words of names that an unknown word may be a misspelling of."""
        edits = allowed_edits(word)
        if (
            not edits
            or word in OPERATION_WORDS
            or self.frequency(word) > 2
            or self.is_ordinary(word)
        ):
            return []
        return self.graph.names.near_words(word, edits)[:_MAX_CORRECTIONS]

    def _rarity(self, word: str) -> float:
        """Return 0 for a function word or one in every name, up to 1 for a word in one name."""
        if word in STOP_WORDS:
            return 0.0
        return max(0.0, 1 - math.log(max(1, self.frequency(word))) / self._log_size)

    def _is_ordinary(self, word: str) -> bool:
        """Return whether it is a function word or a relation's word, and so need not be a name."""
        return word in STOP_WORDS or verb_stem(word) in self._relation_stems

    @cached_property
    def _tables_by_word(self) -> dict[str, list[Label]]:
        """The names of a database's types by each of their words, the shortest names first."""
        types = self.graph.schema.types[:_MAX_TYPES] if self.from_tables else ()
        keys = dict.fromkeys(spelling.key(name) for name in map(self.graph.name, types) if name)
        labels = [label for key in keys for label in self.keyed(key) if label.kind == "type"]
        tables = defaultdict(list)
        for label in sorted(labels, key=lambda label: len(label.words)):
            for word in dict.fromkeys(label.words):
                tables[word].append(label)
        return tables

    @cached_property
    def _log_size(self) -> float:
        return math.log(self.graph.names.size() + 100)

    @cached_property
    def _relation_stems(self) -> frozenset[str]:
        relations = [r for r in self.graph.schema.relations.values() if not r.hidden]
        phrases = (phrase for r in relations for phrase in (r.words, *r.synonyms))
        words = {word for phrase in phrases for word in spelling.words(phrase)}
        return frozenset(verb_stem(word) for word in words if len(word) > 2 and not word.isdigit())


def _label(name: Name, kind: MentionKind) -> Label:
    return Label(name.text, kind, name.degree, tuple(name_words(name.text)))
