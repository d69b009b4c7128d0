"""Find names that a question gives in other words: "French" for France, "female" for F."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import combinations, groupby

from hoptrail.english import words as english
from hoptrail.english.inflection import place_adjectives, plurals, verb_forms
from hoptrail.english.similarity import ACRONYM, DERIVED, related
from hoptrail.graph import spelling
from hoptrail.graph.terms import Hop, Literal, Term
from hoptrail.linking.candidates import Alignment, Candidate
from hoptrail.linking.lexicon import Label, Lexicon
from hoptrail.linking.scoring import MatchFeatures, length_feature
from hoptrail.linking.text.sentence import Sentence
from hoptrail.plans.mentions import Mention, overlap

_SYNONYMS = {
    tuple(form.split()): [spelling.key(other) for other in phrases if other != phrase]
    for phrases in english.SYNONYM_SETS
    for phrase in phrases
    if len(phrase) > 1
    for form in (phrase, *plurals(phrase))
}
_FIRST_WORDS = frozenset(phrase[0] for phrase in _SYNONYMS)
_LONGEST = max(map(len, _SYNONYMS))
_CACHE_SIZE = 1 << 11
_MAX_WORDS = 24  # of one question, for which other forms are sought
_MAX_CODES, _MAX_CODE_WORD = 3, 14
_MAX_FLAGS, _FLAG_SCORE = 4, 0.05
_ROOT = 4  # letters that two words with one root begin with


class Equivalents:
    """Looks up synonyms, other forms of a word, codes and flags.

    Args:
        lexicon: The graph's cached names.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._graph = lexicon, lexicon.graph
        self._forms = lru_cache(_CACHE_SIZE)(self._other_forms)
        self._codes = lru_cache(_CACHE_SIZE)(self._find_codes)
        self._flag_values = lru_cache(_CACHE_SIZE)(self._find_flag_values)

    def candidates(self, sentence: Sentence, known: Sequence[Candidate]) -> list[Candidate]:
        """Return further candidates, for the words that are not inside a longer whole name."""
        whole = {(at.first, at.end) for _, at in known if at.whole}
        seen = {(label, at.first, at.end) for label, at in known if at.whole}
        named = {index for first, end in whole for index in range(first, end)}
        inner = {index for first, end in whole if end > first + 1 for index in range(first, end)}
        found = (
            *self._synonyms(sentence, inner, whole),
            *self._word_forms(sentence, inner, named),
            *self._abbreviations(sentence, named),
        )
        new: dict[tuple[Label, int, int], Candidate] = {}
        for label, at in found:
            if (key := (label, at.first, at.end)) not in seen:
                new.setdefault(key, Candidate(label, at))
        return list(new.values())

    def _synonyms(
        self, sentence: Sentence, inner: set[int], whole: set[tuple[int, int]]
    ) -> Iterator[Candidate]:
        words, end = sentence.words, 0
        for first in [index for index, word in enumerate(words) if word in _FIRST_WORDS]:
            phrases = (tuple(words[first : first + size]) for size in range(_LONGEST, 0, -1))
            if first < end or not (phrase := next(filter(_SYNONYMS.get, phrases), None)):
                continue
            end, keys = first + len(phrase), _SYNONYMS[phrase]
            free = first not in inner or (first, end) in whole
            noun = any(sentence.content[first:end]) or sentence.capitals[first]
            for key in keys if free and (noun or words[first - 1] == "the") else ():
                for label in self._named(key):
                    # "M" and "Us" are also films, but as values they are what the words mean.
                    clear = key not in english.SEXES and (len(key) > 2 or label.text.isupper())
                    if clear or self._lexicon.is_cell(label):
                        yield Candidate(label, Alignment(first, end, DERIVED))

    def _word_forms(
        self, sentence: Sentence, inner: set[int], named: set[int]
    ) -> Iterator[Candidate]:
        free = [i for i, content in enumerate(sentence.content) if content and i not in inner]
        for index in free[:_MAX_WORDS]:
            place = sentence.capitals[index] or not (sentence.cased or index in named)
            for label in self._forms(sentence.words[index], place):
                if index not in named or label.kind == "value":
                    yield Candidate(label, Alignment(index, index + 1, DERIVED))

    def _other_forms(self, word: str, place: bool) -> list[Label]:
        """Return the values that are forms of a word's verb, and the adjectives of a place."""
        if self._lexicon.is_ordinary(word) or not (place or self._has_values):
            return []
        verbs = verb_forms(word) if self._has_values else ()
        labels = [
            label for form in verbs for label in self._named(form) if self._lexicon.is_cell(label)
        ]
        adjectives = place_adjectives(word) if place else ()
        return labels + [label for form in adjectives for label in self._named(form)]

    def _abbreviations(self, sentence: Sentence, named: set[int]) -> Iterator[Candidate]:
        """Yield the codes of runs of capitalised words that name nothing as they stand."""
        indices = range(len(sentence.words) if self._has_values else 0)
        runs = groupby(indices, lambda i: sentence.capitals[i] and sentence.content[i])
        for run in [list(run) for capitalised, run in runs if capitalised][:_MAX_WORDS]:
            unknown = len(run) > 1 or not self._lexicon.has_word(sentence.words[run[0]])
            if unknown and not named.issuperset(run):
                at = Alignment(run[0], run[-1] + 1, ACRONYM)
                for label in self._codes(tuple(sentence.words[at.first : at.end])):
                    yield Candidate(label, at)

    def _find_codes(self, words: tuple[str, ...]) -> list[Label]:
        """Return the codes for some words: "NY" for New York, "FL" for Florida, "TX" for Texas."""
        word = words[0]
        if len(words) > 1:
            guesses = [[spelling.initials(words)]]
        elif word.isalpha() and 3 < len(word) <= _MAX_CODE_WORD:
            pairs = [word[0] + letter for letter in word[1:]]
            triples = [word[0] + a + b for a, b in combinations(word[1:], 2)]
            guesses = [[word[:3], word[:2], word[0] + word[-1]], pairs, triples]
        else:
            return []
        for keys in guesses:
            labels = (label for key in dict.fromkeys(keys) for label in self._named(key))
            if codes := [
                label for label in labels if label.text.isupper() and self._lexicon.is_cell(label)
            ]:
                return codes[:_MAX_CODES]
        return []

    def _named(self, key: str) -> list[Label]:
        if not key or self._lexicon.next_key(key) != key:
            return []
        return [label for label in self._lexicon.keyed(key) if label.kind != "type"]

    @cached_property
    def _has_values(self) -> bool:
        relations = self._graph.schema.relations.values()
        return any(relation.literal and not relation.kind for relation in relations)

    def flag_mentions(self, sentence: Sentence, known: Sequence[Mention]) -> list[Mention]:
        """Return the values of the yes-or-no relations that a question names.

        "Students on a scholarship" asks for "Y" in such a column. "N" is offered too where the
        question has a negation, or the relation's own word does, as "unavailable" has.
        """
        mentions: list[Mention] = []
        taken = [m.span for m in known if m.topics or (m.kind != "type" and m.exact)]
        for word, span in zip(sentence.words, sentence.spans, strict=True) if self._flags else ():
            for own, relation, opposite in self._flags.get(word[:_ROOT], ()):
                if not related(word, own) or any(overlap(span, other) for other in taken):
                    continue
                negated = opposite or not english.NEGATIONS.isdisjoint(sentence.words)
                for terms in self._flag_values(relation)[: 1 + negated]:
                    match = MatchFeatures(_FLAG_SCORE, 0, DERIVED, 1, length_feature(1), ordinary=1)
                    mentions.append(
                        Mention("value", sentence.written(span), span, terms, match=match)
                    )
        return list(dict.fromkeys(mentions))[:_MAX_FLAGS]

    @cached_property
    def _flags(self) -> dict[str, list[tuple[str, str, bool]]]:
        """The relations with two values or one, by the first letters of their last word.

        Each comes as that word, its id, and whether "un" or "non" was cut from the word.
        """
        flags = defaultdict(list)
        minor = english.STOP_WORDS | english.FLAG_WORDS
        for relation in self._graph.schema.relations.values():
            if relation.targets <= 2 and relation.literal == 1 and not relation.hidden:
                for word in [w for w in spelling.words(relation.words) if w not in minor][-1:]:
                    for own in {word, word.removeprefix("un"), word.removeprefix("non")}:
                        flags[own[:_ROOT]].append((own, relation.id, own != word))
        return flags

    def _find_flag_values(self, relation: str) -> list[tuple[Term, ...]]:
        """Return a relation's literals for yes and then for no, or nothing if it has others."""
        values = [
            tuple(
                term
                for text in texts
                for term in self._graph.names.exact(text)
                if isinstance(term, Literal)
                and Hop(relation, "backward") in self._lexicon.hops((term,))
            )
            for texts in english.FLAG_SPELLINGS.values()
        ]
        complete = sum(map(len, values)) == self._graph.schema.relations[relation].targets
        return list(filter(None, values)) if complete and values[0] else []
