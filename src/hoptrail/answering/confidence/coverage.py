"""Word coverage: which of a question's words a plan accounts for, and which ask for its parts.

The policy only compares plans, so it favours one even for a question that none answers. Coverage is
the independent check. A plan's parts are its relations and its kinds of step.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hoptrail.english.inflection import stem
from hoptrail.english.meanings import description_of
from hoptrail.english.similarity import related
from hoptrail.english.words import GENERIC_WORDS, GRAMMAR_WORDS, STOP_WORDS
from hoptrail.graph.schema import Relation
from hoptrail.graph.terms import Hop
from hoptrail.model import usage as uses
from hoptrail.model.usage import ANY_WORD, SOLVED, STEP_PREFIX, UNSOLVED, WORD, stems
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.policy.encoder.features import Floats
from hoptrail.policy.encoder.phrases import Phrases, unit
from hoptrail.policy.encoder.schema_words import SchemaWords

_COMMON = 3  # questions, from which a word's counts are trusted
_REQUIRES, _SUGGESTS = 0.85, 0.4  # shares of a word's questions that had a part
_USUAL = 0.7  # of all questions: a part that so many have is required by no word
_MOSTLY_UNSOLVED = 0.6
_SIMILAR, _FAINTLY_SIMILAR = 0.45, 0.3

_FILLER = frozenset(map(stem, GENERIC_WORDS)) | STOP_WORDS
# A few examples may tie one of these to a relation, but only by chance.
_GRAMMAR = frozenset(map(stem, GRAMMAR_WORDS))
_related = lru_cache(1 << 14)(related)
_KIND_WORDS = {
    "repeat": ("follow repeat",),
    "compare": ("<", "<=", ">", ">=", "during"),
    "not": ("!=", "has not"),
    "rank": ("largest", "smallest", "minimum", "maximum"),
    "count": ("count", "sum"),
    "text": ("contains", "starts with", "ends with"),
    "sort": ("sort up", "sort down", "largest", "smallest"),
    "column": ("itself", "group"),
    "date part": ("year", "year and month"),
    "arithmetic": ("plus", "difference", "product", "ratio", "percentage"),
}


class WordCoverage(NamedTuple):
    """How well a plan and a question's words match.

    Attributes:
        unexplained: The words that no step accounts for, as they are written.
        names: Those of them that look like names.
        in_schema: How many of them are words of the graph's relations or types.
        unmet: How many of them ask for a part that the plan lacks.
        support: The share of the plan's relations that some word asks for.
        relation_missing: Some word asks for a relation that the graph no longer has.
        difficulty: The share of the training questions with its hardest word that went unsolved.
    """

    unexplained: tuple[str, ...]
    names: tuple[str, ...]
    in_schema: int
    unmet: int
    support: float
    relation_missing: bool
    difficulty: float


class WordPairing(NamedTuple):
    """What is left over when a question's words pair off with those of a plan's hops, one to one.

    Attributes:
        repeated: How many words name one of the plan's relations once more than it is used.
        unsaid: The sum over the hops of the share of their relation's words that found no partner.
        distance: The sum over the unfamiliar words of how unlike the nearest relation each is.
    """

    repeated: int
    unsaid: float
    distance: float


def word_vector(phrases: Phrases, text: str) -> Floats:
    """Return a word's unit vector out of context, from the input embeddings alone: [width].

    Args:
        phrases: The encoder's word pieces and their embeddings.
        text: A word or a short phrase.
    """
    phrase = phrases.get(text)
    return unit(phrase.weights[0] @ phrases.directions(phrase.pieces))


class CoverageChecker:
    """Matches words to parts by training counts, the graph's labels and embedding similarity."""

    def __init__(self, grammar: Grammar, usage: uses.WordUsage, phrases: Phrases | None) -> None:
        self._grammar, self._graph = grammar, grammar.graph
        self._usage, self._phrases = usage, phrases
        self._required_parts = lru_cache(1 << 14)(self._required_parts_of)
        self._words = lru_cache(1 << 14)(self._words_of)
        self._label = lru_cache(1 << 12)(self._label_of)
        self._similarity = lru_cache(1 << 12)(self._similarity_of)

    def check(self, space: PlanSpace, state: State) -> WordCoverage:
        """Return how well a finished plan covers its question's words."""
        parts = uses.plan_parts(self._grammar, state.plan)
        used = space.used(state)
        spans = [m.span for m in space.mentions if m.span and (m.quantity or m.topics)]
        spans += [m.span for m in used if m.span and m.kind != "type"]
        typed = [m.span for m in used if m.span and m.kind == "type"]
        named = stems(" ".join(self._graph.name(t) or "" for t in uses.named_terms(state.plan)))
        found = [w for w in WORD.finditer(space.text) if not _within(w.start(), spans)]
        words = {stem(word[0]) for word in found if not word[0].isdecimal()}
        unexplained = [
            word
            for word in found
            if not (_within(word.start(), typed) or (own := stem(word[0])) in named)
            and own in words
            and not self._is_explained(own, parts)
        ]
        relations = [part for part in parts if not part.startswith(STEP_PREFIX)]
        carried = uses.plan_parts(self._grammar, tuple(state.plan[i] for i in space.carried(state)))
        asked = sum(
            part in carried or any(self._asks(word, part) for word in words - _GRAMMAR)
            for part in relations
        )
        cased = any(word[0].islower() for word in found)
        texts = [word[0] for word in unexplained]
        names = (word[0] for word in unexplained if _name_like(word[0], cased and _is_inside(word)))
        required = [self._required_parts(word) for word in set(map(stem, texts))]
        return WordCoverage(
            unexplained=tuple(dict.fromkeys(texts)),
            names=tuple(names),
            in_schema=sum(map(self._schema_words.has, set(texts))),
            unmet=sum(map(bool, required)),
            support=asked / len(relations)
            if relations
            else float(bool(typed or space.carried(state))),
            relation_missing=any(self._is_missing(part) for parts in required for part in parts),
            difficulty=max(map(self._difficulty, words - _FILLER), default=0.0),
        )

    def pair(self, space: PlanSpace, state: State) -> WordPairing:
        """Pair the words outside a finished plan's mentions with those of its own hops."""
        spans, carried = [m.span for m in space.used(state) if m.span], space.carried(state)
        found = (w[0] for w in WORD.finditer(space.text) if not _within(w.start(), spans))
        words = [word for word in map(stem, found) if not (word in _FILLER or word.isdecimal())]
        relations = self._graph.schema.relations
        hops = [(n, h) for n, x in enumerate(state.plan) for h in x.hops if h.relation in relations]
        labels = [self._label(hop.relation) for _, hop in hops]
        free, repeated = list(map(list, labels)), 0
        for word in words:
            partners = ((own, other) for own in free for other in own if _related(word, other))
            if partner := next(partners, None):
                partner[0].remove(partner[1])
            else:
                repeated += any(_related(word, other) for label in labels for other in label)
        shares = zip(hops, free, labels, strict=True)
        unsaid = sum(len(a) / len(b) for (n, _), a, b in shares if b and n not in carried)
        parts = {uses.part_name(self._grammar.canonical(hop).relation) for _, hop in hops}
        nearest = (
            max((self._similarity(word, part) for part in parts), default=0.0)
            for word in words
            if not self.is_familiar(word)
        )
        return WordPairing(repeated, unsaid, sum(1 - similarity for similarity in nearest))

    def _label_of(self, relation: str) -> tuple[str, ...]:
        return tuple(sorted(stems(self._graph.schema.relations[relation].words) - STOP_WORDS))

    def are_unrelated(self, words: Sequence[str], relations: Iterable[str]) -> bool:
        """Return whether none of the words is even faintly similar to one of the relations."""
        pairs = ((stem(word), uses.part_name(relation)) for relation in relations for word in words)
        return all(self._similarity(*pair) < _FAINTLY_SIMILAR for pair in pairs)

    def is_familiar(self, word: str) -> bool:
        """Return whether training met a word in several questions, and solved most of them."""
        solved = self._usage.get(stem(word), {}).get(SOLVED, 0)
        return solved >= _COMMON and self._difficulty(stem(word)) < _MOSTLY_UNSOLVED / 2

    def _is_explained(self, word: str, parts: set[str]) -> bool:
        if word in _FILLER or len(word) < 2:
            return True
        counts, required = self._usage.get(word, {}), self._required_parts(word)
        if required:
            return any(part in required or word in self._words(part)[0] for part in parts)
        met = counts.get(SOLVED, 0) >= _COMMON or any(part in counts for part in parts)
        if met and self._difficulty(word) < _MOSTLY_UNSOLVED:
            return True
        return any(self._similarity(word, part) >= _SIMILAR for part in parts)

    def _asks(self, word: str, relation: str) -> bool:
        if relation in self._required_parts(word):
            return True
        if self._share(word, relation) >= max(_SUGGESTS, 2 * self._share(ANY_WORD, relation)):
            return True
        free = word not in _FILLER and not self._required_parts(word)
        return free and self._similarity(word, relation) >= _SIMILAR

    def _share(self, word: str, part: str) -> float:
        counts = self._usage.get(word, {})
        return counts.get(part, 0) / max(counts.get(SOLVED, 0), 1)

    def _difficulty(self, word: str) -> float:
        counts = self._usage.get(word, {})
        unsolved = counts.get(UNSOLVED, 0)
        return unsolved / (unsolved + counts.get(SOLVED, 0) + 2)

    def _required_parts_of(self, word: str) -> frozenset[str]:
        """Return the parts that nearly all training questions with this word had."""
        counts = self._usage.get(word, {})
        common = counts.get(SOLVED, 0) >= _COMMON and self._difficulty(word) < _MOSTLY_UNSOLVED
        return frozenset(
            part
            for part in (counts.keys() - {SOLVED, UNSOLVED} if common else ())
            if self._share(word, part) >= _REQUIRES and self._share(ANY_WORD, part) < _USUAL
        )

    def _is_missing(self, part: str) -> bool:
        """Return whether a part is a relation that the model learned and the graph lacks.

        Where most of the model's relations are gone, they have more likely been renamed.
        """
        if part.startswith(STEP_PREFIX) or part in self._relations:
            return False
        learned = self._usage[ANY_WORD].keys() - {SOLVED, UNSOLVED}
        known = [other for other in learned if not other.startswith(STEP_PREFIX)]
        return 2 * sum(map(self._relations.__contains__, known)) >= len(known)

    @cached_property
    def _schema_words(self) -> SchemaWords:
        return SchemaWords(self._graph)

    @cached_property
    def _relations(self) -> dict[str, list[Relation]]:
        found: dict[str, list[Relation]] = {}
        for relation in self._graph.schema.relations.values():
            if not relation.hidden:
                found.setdefault(uses.part_name(relation.id), []).append(relation)
        return found

    @cached_property
    def _requiring_words(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word in self._usage:
            for part in self._required_parts(word):
                found.setdefault(part, []).append(word)
        return found

    def _words_of(self, part: str) -> tuple[frozenset[str], Floats | None]:
        """Return a part's own words, and the vectors of those and of the words that require it."""
        texts = []
        if part.startswith(STEP_PREFIX):
            texts += [description_of(kind) for kind in _KIND_WORDS.get(part[1:], (part[1:],))]
        for relation in self._relations.get(part, ()):
            hops = Hop(relation.id), Hop(relation.id, "backward")
            types = filter(None, map(self._grammar.target_type, hops))
            type_names = filter(None, map(self._graph.name, types))
            texts += [relation.words, *relation.synonyms, *type_names]
        own = stems(" ".join(texts)) - STOP_WORDS
        words = sorted(own.union(self._requiring_words.get(part, ())) - STOP_WORDS)
        if self._phrases is None or not words:
            return frozenset(own), None
        return frozenset(own), np.array([word_vector(self._phrases, word) for word in words])

    def _similarity_of(self, word: str, part: str) -> float:
        own, vectors = self._words(part)
        if any(related(word, other) for other in own):
            return 1.0
        if self._phrases is None or vectors is None:
            return 0.0
        return float((vectors @ word_vector(self._phrases, word)).max())


def _within(place: int, spans: Sequence[tuple[int, int]]) -> bool:
    return any(start <= place < end for start, end in spans)


def _is_inside(word: re.Match[str]) -> bool:
    """Return whether a word does not begin a sentence."""
    return bool(word.start()) and not word.string[: word.start()].rstrip().endswith((*".?!",))


def _name_like(word: str, capitals_count: bool) -> bool:
    return (capitals_count and word[0].isupper()) or not word.isalpha()
