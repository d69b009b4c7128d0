"""Draw the words for one graph's relations, and for the things at their ends."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from functools import cache

from hoptrail.english.morphology import inflect, noun_lemma, verb_lemma, verb_tag, with_number
from hoptrail.english.stock.phrases import GENERIC_NOUNS, PARTICLES
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph.schema import Relation
from hoptrail.graph.terms import Hop, Node
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.synthesis.suitability import is_askable, name_relations
from hoptrail.synthesis.wording.lexicon.frames import AGENT_WEIGHT, Frame, frames_of, split_name
from hoptrail.synthesis.wording.lexicon.thesaurus import Thesaurus

_SYNONYM, _REVERSED = 0.4, 0.2  # how often a word is swapped, and how often a verb is turned round
_SHARPNESS, _CLOSE = 10.0, 0.55  # of the preference for closer synonyms
_MAX_RIVALS, _MAX_NOUNS, _MAX_NAMES, _MAX_TYPES = 16, 6, 12, 300
_YEARS = (1000, 2200)


def content_words(phrase: str) -> list[str]:
    """Return a phrase's words, apart from function words and single letters."""
    return [word for word in phrase.split() if word not in STOP_WORDS and len(word) > 1]


class Vocabulary:
    """Draws words from the graph's labels, its description and the thesaurus."""

    def __init__(self, grammar: Grammar, thesaurus: Thesaurus) -> None:
        self.grammar, self._graph, self._thesaurus = grammar, grammar.graph, thesaurus
        schema = self._graph.schema
        self._relations, self._is_tabular = schema.relations, bool(schema.mapping and schema.types)
        self._names = {id: split_name(r) for id, r in schema.relations.items() if is_askable(r)}
        phrases = [phrase for id in self._names for phrase in self._phrases(id)]
        phrases += [self._type_name(type_).split()[-1] for type_ in schema.types[:_MAX_TYPES]]
        thesaurus.prepare(word for phrase in phrases for word in content_words(phrase))
        self.name_relations = name_relations(schema)
        self.noise_words: list[str] = []  # those drawn since it was cleared
        self._synonyms = cache(self._find_synonyms)
        self._target_nouns = cache(self._find_target_nouns)
        self.question_word = cache(self._question_word)

    def frame(self, hop: Hop, rng: random.Random, role: bool = False) -> Frame:
        """Draw a frame for a hop, in which `forward` means that A is where the hop begins.

        With `role`, a noun for where it leads is preferred.
        """
        equivalent = self.grammar.equivalent(hop)
        if equivalent and equivalent.relation in self._names:
            canonical = self.grammar.canonical(hop)
            hop = canonical if rng.random() < 0.8 else (equivalent if canonical == hop else hop)
        frames = self._frames(self._relations[hop.relation], rng)
        if hop.direction == "backward":
            frames = [frame._replace(forward=not frame.forward) for frame in frames]
        elif hop.direction == "both":
            frames = [f._replace(forward=f.kind == "role" or rng.random() < 0.5) for f in frames]
        if role:
            frames = [f for f in frames if f.names_target] or frames
        return rng.choices(frames, [frame.weight for frame in frames])[0]

    def is_named_by_target(self, hop: Hop) -> bool:
        """Return whether a relation's words repeat its objects' type, as a foreign key's do."""
        type_ = self.grammar.target_type(Hop(hop.relation))
        if type_ is None or self._relations[hop.relation].same_type:
            return False
        own, theirs = (
            with_number(x, False).split() for x in (self.words(hop), self._type_name(type_))
        )
        return own[-1] == theirs[-1] and len(own) <= len(theirs)

    def words(self, hop: Hop) -> str:
        """Return the relation's own words."""
        return self._names[hop.relation].words

    def heading(self, hop: Hop, owner: str, rng: random.Random) -> str:
        """Draw a noun for a forward hop's ends. Among other columns, it must tell them apart.

        It often leaves out the `owner`: the "product name" of a product is its "name".
        """
        relation, type_ = self._relations[hop.relation], self.grammar.target_type(hop)
        frame, words = self.frame(hop, rng, role=True), self.words(hop)
        if frame.names_target and (self._is_heading(relation, [frame]) or rng.random() < 0.3):
            words = frame.words
        elif (own := frames_of(words)[0]).names_target:
            words = own.words
        elif type_ and relation.literal < 0.5:
            noun = with_number(self._type_name(type_), False)
            they = "they" if own.kind == "verb" else "they are"
            return f"{noun} {they} {own.words} {own.particle}" if relation.same_type else noun
        first, _, rest = words.partition(" ")
        repeats = content_words(rest) and first in with_number(owner, False).split()
        return rest if repeats and rng.random() < 0.6 else words

    def type_noun(self, type_: Node, rng: random.Random, exact: bool) -> str:
        """Draw a type's name. Unless it must be `exact` for linking, a similar noun may do."""
        synonyms = self._graph.schema.type_synonyms.get(type_.id, ())
        words = rng.choice([self._type_name(type_)] * 2 + [*map(str.lower, synonyms)]).split()
        if not exact and rng.random() < (0.15 if self._is_tabular else 0.3):
            near = list(filter(noun_lemma, self._thesaurus.synonyms(words[-1])))
            return rng.choice([words[-1], *near[:4]])
        return " ".join(words)

    def noun(self, hop: Hop, rng: random.Random) -> str:
        """Draw a noun for where a hop leads, in a graph that gives it no type."""
        draw, single = rng.random(), self.grammar.canonical(hop._replace(repeat=False))
        if draw < (0.9 if self._is_tabular else 0.6) and (nouns := self._target_nouns(single)):
            return rng.choice(nouns)
        if draw < 0.8 or self._is_tabular:
            return rng.choice(GENERIC_NOUNS[self.question_word(hop)])
        return self.noise_word(rng)

    def noise_word(self, rng: random.Random) -> str:
        """Draw any noun. People use words that the graph lacks, and the model must ignore them."""
        self.noise_words.append(rng.choice(self._thesaurus.nouns))
        return self.noise_words[-1]

    def _type_name(self, type_: Node) -> str:
        return (self._graph.name(type_) or "").lower().strip() or "thing"

    def _phrases(self, relation: str) -> list[str]:
        synonyms = (" ".join(s.lower().split()) for s in self._relations[relation].synonyms)
        return [self._names[relation].words, *filter(None, synonyms)]

    def _frames(self, relation: Relation, rng: random.Random) -> Sequence[Frame]:
        phrase = rng.choice(self._phrases(relation.id))
        # Between unlike things, a question is clear whichever way its verb points.
        reversible = not relation.links_similar_nodes
        frames = frames_of(phrase)
        if self._is_heading(relation, frames):
            return self._heading_frames(relation, phrase, rng)
        if rng.random() < _SYNONYM and (words := content_words(phrase)):
            word = rng.choice(words)
            if (other := self._synonym(relation, word, rng)) != word:
                frames = _swapped(phrase, word, other, reversible, rng) or frames
        if reversible and rng.random() < _REVERSED:
            turn = {"particle": rng.choice(PARTICLES), "forward": rng.random() < 0.5}
            return [f._replace(**turn) if f.kind == "verb" else f for f in frames]  # type: ignore[arg-type]
        return frames

    def _is_heading(self, relation: Relation, frames: Sequence[Frame]) -> bool:
        """Return whether a relation is a column that a noun heads. A date's may be an event."""
        nominal = any(frame.names_target for frame in frames)
        return self._is_tabular and nominal and relation.kind != "date"

    def _heading_frames(self, relation: Relation, phrase: str, rng: random.Random) -> list[Frame]:
        """Return a heading as a noun, its last word if no other column ends so, and any verbs."""
        verbs = [f for f in frames_of(phrase) if f.weight == AGENT_WEIGHT and f.kind == "verb"]
        *before, last = words = phrase.split()
        beside = (h.relation for h in self._graph.cooccurring(Hop(relation.id)))
        others = {self._names[id].words.split()[-1] for id in beside if id in self._names}
        short = before and last not in others and last not in STOP_WORDS
        if rng.random() < _SYNONYM / 2 and (word := rng.choice(words)) in content_words(phrase):
            other = self._synonym(relation, word, rng)
            words = [other if w == word and noun_lemma(other) else w for w in words]
        shortened = [Frame("role", last, weight=0.25)] if short else []
        return [Frame("role", " ".join(words)), *shortened, *verbs]

    def _synonym(self, relation: Relation, word: str, rng: random.Random) -> str:
        """Draw a word's synonym. A word with only distant ones mostly stays."""
        near = self._synonyms(relation.id, word)
        return rng.choices([word, *near], [math.exp(_SHARPNESS * _CLOSE), *near.values()])[0]

    def _find_synonyms(self, relation: str, word: str) -> dict[str, float]:
        """Return weighted synonyms, without those that suit a neighbouring relation better."""
        own = {w for phrase in self._phrases(relation) for w in content_words(phrase)}
        hops = Hop(relation), Hop(relation, "backward")
        beside = (h for hop in hops for h in list(self._graph.cooccurring(hop))[:_MAX_RIVALS])
        phrases = (self.words(other) for other in beside if other.relation in self._names)
        rivals = {w for phrase in phrases for w in content_words(phrase)} - own
        nouns = {noun for hop in hops for noun in self._target_nouns(hop)}
        return {
            other: math.exp(_SHARPNESS * similarity)
            for other, similarity in self._thesaurus.synonyms(word).items()
            if other not in nouns
            and all(self._thesaurus.similarity(other, rival) < similarity for rival in rivals)
        }

    def _find_target_nouns(self, hop: Hop) -> list[str]:
        """Guess nouns for what a hop leads to, from the relations that such things have."""
        if type_ := self.grammar.target_type(hop):
            return [self._type_name(type_)]
        shares = {_back(hop): 1.0, **self._graph.cooccurring(_back(hop))}
        forward = [h for h in shares if h.direction == "forward" and h.relation in self._names]
        owners = [self._names[h.relation].owner for h in forward if shares[h] > 0.3]
        if any(owners):
            return list(filter(None, owners))[:_MAX_NOUNS]
        groups = [content_words(self.words(h)) for h in forward if shares[h] > 0.1]
        return self._thesaurus.common_nouns(list(filter(None, groups)), _MAX_NOUNS)

    def _question_word(self, hop: Hop) -> str:
        relation = self._relations[hop.relation]
        if hop.direction == "forward" and relation.literal > 0.5:
            year = relation.median is not None and _YEARS[0] <= relation.median <= _YEARS[1]
            dated = relation.kind in ("date", "time") or (year and "year" in relation.words)
            return "when" if dated else "what"
        names = [self._graph.name(term) for term in self._graph.holders(_back(hop), _MAX_NAMES)]
        if type_ := self.grammar.target_type(hop):
            names += [self._type_name(type_)] * (_MAX_NAMES // 3)
        return self._thesaurus.question_word([name for name in names if name])


def _back(hop: Hop) -> Hop:
    """Return the single hop that leads back. For a hop that goes both ways, that is backward."""
    return Hop(hop.relation, "forward" if hop.direction == "backward" else "backward")


def _swapped(
    phrase: str, word: str, other: str, reversible: bool, rng: random.Random
) -> tuple[Frame, ...]:
    """Return the frames of a phrase with one word swapped for another.

    Where their parts of speech differ, the frames are of the new word alone, or there are none.
    """
    tag, lemma = verb_tag(word), verb_lemma(other)
    as_verb = tag not in (None, "VB") and frames_of(phrase)[0].kind != "role"
    nominal = noun_lemma(other) and verb_tag(other) in (None, "VB", "VBZ")
    if as_verb and tag and lemma and not (nominal and reversible and rng.random() < 0.5):
        other = inflect(lemma, tag)
    elif as_verb or not nominal:
        if not reversible:
            return ()
        if nominal:
            active = as_verb and tag == "VBZ"
            return (Frame("role", other, forward=not active or rng.random() < 0.5),)
        particle, kind = rng.choice(PARTICLES), rng.choice(("verb", "state"))
        if kind == "verb":
            return (Frame("verb", lemma or other, particle, rng.random() < 0.7),)
        return (Frame("state", inflect(lemma or other, "VBN"), particle or "in"),)
    return frames_of(" ".join(other if w == word else w for w in phrase.split()))
