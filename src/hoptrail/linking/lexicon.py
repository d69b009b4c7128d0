"""The graph's names as linking sees them: grouped into namesakes, and cached."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

from hoptrail.english.inflection import base_nouns, singulars, verb_stem
from hoptrail.english.similarity import (
    DERIVED,
    INFLECTED,
    allowed_edits,
)
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph import spelling
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop, Literal, Term
from hoptrail.linking.described import DescribedNames
from hoptrail.linking.text import scripts
from hoptrail.plans.mentions import MentionKind
from hoptrail.store.names import Name

_CACHED = 1 << 11  # enough for the words that recur; most names come once
_POOL = 32
_CORRECTIONS = 4


@dataclass(frozen=True, slots=True)
class Label:
    """A name, with the kind of thing that bears it and the degree of the best connected bearer."""

    text: str
    kind: MentionKind
    degree: int
    words: tuple[str, ...]


class Lexicon:
    """Questions repeat their words, so each lookup is made once."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        schema = graph.schema
        self._names = DescribedNames(graph)
        self._types = frozenset(schema.types)
        self.unused = frozenset(schema.unused_types)
        self._hidden_types = frozenset(schema.hidden_types)
        self._hides_relations = any(relation.hidden for relation in schema.relations.values())
        self._hidden = lru_cache(_CACHED)(self._is_hidden)
        labels = (relation.id for relation in schema.relations.values() if relation.label)
        self._formal = {*labels, *schema.type_relations, *schema.subclass_relations}
        self.hops = lru_cache(_CACHED)(self._hops)
        self.next_key = lru_cache(4 * _CACHED)(self._names.next_key)
        self.frequency = lru_cache(_CACHED)(graph.names.frequency)
        self.keyed = lru_cache(_CACHED)(self._keyed)
        self.containing = lru_cache(_CACHED // 2)(self._containing)
        self.abbreviated = lru_cache(_CACHED)(self._abbreviated)
        self.variants = lru_cache(_CACHED)(self._variants)
        self.corrections = lru_cache(_CACHED)(self._corrections)
        self.rarity = lru_cache(_CACHED)(self._rarity)
        self.ordinary = lru_cache(_CACHED)(self._ordinary)

    def kinds(self, term: Term) -> tuple[MentionKind, ...]:
        """What a term may be. A type with facts of its own, like a profession, is an entity too."""
        if isinstance(term, Literal):
            return ("value",)
        if term in self.unused:
            return ("type",)
        if term not in self._types:
            return ("entity",)
        return ("type", "entity") if self.hops((term,)) else ("type",)

    def known(self, word: str) -> bool:
        """Whether some name has the word."""
        return self.frequency(word) > 0 or word in self._names.words

    def bearers(self, label: Label) -> list[Name]:
        """Everything of the label's kind that is called so, the best connected first."""
        groups = self.keyed(spelling.key(label.text))
        if label in groups:
            return groups[label]
        wanted = (label.kind, spelling.plain(label.text))
        return next(v for k, v in groups.items() if (k.kind, spelling.plain(k.text)) == wanted)

    def _hops(self, terms: tuple[Term, ...]) -> frozenset[Hop]:
        """Their hops, apart from names and types, which all things have in common."""
        hops = self._graph.hops(self._graph.select(terms))
        return frozenset(hop for hop in hops if hop.relation not in self._formal)

    def _keyed(self, key: str) -> dict[Label, list[Name]]:
        groups: dict[tuple[MentionKind, str], dict[Term, Name]] = defaultdict(dict)
        for name in self._shown(self._names.keyed(key)):
            for kind in self.kinds(name.term):
                groups[kind, spelling.plain(name.text)].setdefault(name.term, name)
        listed = [(kind, list(names.values())) for (kind, _), names in groups.items()]
        return {_label(names[0], kind): names for kind, names in listed}

    def _containing(self, words: tuple[str, ...]) -> list[Label]:
        limit = _POOL if len(words) == 1 else _POOL // 4
        return self._labels(self._graph.names.containing(words, limit))

    def _abbreviated(self, letters: str) -> list[Label]:
        return self._labels(self._graph.names.abbreviated(letters, 2, longer=len(letters) == 2))

    def _labels(self, names: list[Name]) -> list[Label]:
        return [_label(name, kind) for name in self._shown(names) for kind in self.kinds(name.term)]

    def _shown(self, names: list[Name]) -> list[Name]:
        if not (self._hidden_types or self._hides_relations):
            return names
        return [name for name in names if not self._hidden(name.term)]

    def _is_hidden(self, term: Term) -> bool:
        """A hidden type, a node with no other type, or a value of hidden relations alone."""
        graph = self._graph
        if isinstance(term, Literal):
            return self._hides_relations and not self.hops((term,))
        if not self._hidden_types or term in self._types or term in self.unused:
            return False
        node = graph.select([term])
        ends = (graph.follow(node, Hop(relation)) for relation in graph.schema.type_relations)
        types = {type_ for end in ends for type_ in graph.members(end, _POOL).items}
        return self._hidden_types.issuperset(types or {term})

    def _variants(self, word: str) -> list[tuple[str, float]]:
        """The words of names that this one may be a form of, with the likeness of each."""
        forms = [(form, INFLECTED) for form in singulars(word)]
        if word not in STOP_WORDS:
            forms += [(form, DERIVED) for form in base_nouns(word)]
        return [(form, like) for form, like in forms if like > DERIVED or self.known(form)]

    def _corrections(self, word: str) -> list[str]:
        """The words of names that an unknown word may be a misspelling of."""
        edits = allowed_edits(word)
        if not edits or self.frequency(word) > 2 or self.ordinary(word):
            return []
        return self._graph.names.near_words(word, edits)[:_CORRECTIONS]

    def _rarity(self, word: str) -> float:
        """From 0 for a function word or one in every name, to 1 for a word in one name."""
        if word in STOP_WORDS:
            return 0.0
        return max(0.0, 1 - math.log(max(1, self.frequency(word))) / self._log_size)

    def _ordinary(self, word: str) -> bool:
        """Whether a question may well use the word for something other than a name."""
        return word in STOP_WORDS or verb_stem(word) in self._relation_stems

    @cached_property
    def _log_size(self) -> float:
        return math.log(self._graph.names.size() + 100)

    @cached_property
    def _relation_stems(self) -> frozenset[str]:
        relations = [r for r in self._graph.schema.relations.values() if not r.hidden]
        phrases = (phrase for r in relations for phrase in (r.words, *r.synonyms))
        words = {word for phrase in phrases for word in spelling.words(phrase)}
        return frozenset(verb_stem(word) for word in words if len(word) > 2 and not word.isdigit())


def _label(name: Name, kind: MentionKind) -> Label:
    return Label(name.text, kind, name.degree, tuple(scripts.words(name.text)))
