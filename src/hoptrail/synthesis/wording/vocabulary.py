"""One graph's words: for its relations, and for the things at their ends."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from functools import lru_cache

from hoptrail.english import morphology
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph.schema import Relation
from hoptrail.graph.terms import Hop, Node
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.synthesis.wording.frames import Frame, frames_of, split_name
from hoptrail.synthesis.wording.thesaurus import Thesaurus

_SYNONYM, _TURNED = 0.4, 0.2  # how often a word is swapped, and how often a verb is turned round
_SHARPNESS, _CLOSE = 10.0, 0.55  # of the preference for closer synonyms
_PARTICLES = ("", "", "in", "in", "for", "with", "on", "to", "at", "from")
_RIVALS, _THEMES, _NAMES, _TYPES = 16, 6, 12, 300
_GENERIC = {
    "who": ("person", "person", "individual", "one"),
    "where": ("place", "location", "one"),
    "when": ("date", "year", "time"),
    "what": ("thing", "item", "one", "entry"),
}
_YEARS = (1000, 2200)


def content_words(phrase: str) -> list[str]:
    """The words that carry its meaning."""
    return [word for word in phrase.split() if word not in STOP_WORDS and len(word) > 1]


def is_askable(relation: Relation) -> bool:
    """Whether questions may be about it."""
    return not (relation.label or relation.hidden)


class Vocabulary:
    """Draws words from the graph's labels, its description and the thesaurus."""

    def __init__(self, grammar: Grammar, thesaurus: Thesaurus) -> None:
        self._grammar, self._graph, self._thesaurus = grammar, grammar.graph, thesaurus
        schema = self._graph.schema
        self._relations = schema.relations
        self._names = {id: split_name(r) for id, r in schema.relations.items() if is_askable(r)}
        phrases = [phrase for id in self._names for phrase in self._phrases(id)]
        phrases += [self._type_name(type_).split()[-1] for type_ in schema.types[:_TYPES]]
        thesaurus.prepare(word for phrase in phrases for word in content_words(phrase))
        self.strays: list[str] = []  # those drawn since it was cleared
        self._synonyms = lru_cache(None)(self._synonyms_of)
        self._themes = lru_cache(None)(self._themes_of)
        self.question_word = lru_cache(None)(self._question_word)

    def form(self, hop: Hop, rng: random.Random, role: bool = False) -> Frame:
        """A way to say a hop, in which `forward` means that A is where the hop begins.

        Args:
            role: Prefer a noun for where it leads.
        """
        equivalent = self._grammar.equivalent(hop)
        if equivalent and equivalent.relation in self._names:
            canonical = self._grammar.canonical(hop)
            hop = canonical if rng.random() < 0.8 else (equivalent if canonical == hop else hop)
        forms = self._forms(self._relations[hop.relation], rng)
        if hop.direction == "backward":
            forms = [form._replace(forward=not form.forward) for form in forms]
        elif hop.direction == "both":
            forms = [f._replace(forward=f.kind == "role" or rng.random() < 0.5) for f in forms]
        if role:
            forms = [f for f in forms if f.kind == "role" and f.forward] or forms
        return rng.choices(forms, [form.weight for form in forms])[0]

    def words(self, hop: Hop) -> str:
        """The relation's own words."""
        return self._names[hop.relation].words

    def type_noun(self, type_: Node, rng: random.Random, exact: bool) -> str:
        """Its name or, unless it must be `exact` so that linking finds it, something like it."""
        synonyms = self._graph.schema.type_synonyms.get(type_.id, ())
        words = rng.choice([self._type_name(type_)] * 2 + [*map(str.lower, synonyms)]).split()
        if not exact and rng.random() < 0.3:
            near = [word for word in self._thesaurus.near(words[-1]) if morphology.noun(word)]
            return rng.choice([words[-1], *near[:4]])
        return " ".join(words)

    def noun(self, hop: Hop, rng: random.Random) -> str:
        """A noun for where a hop leads, in a graph that gives it no type."""
        draw = rng.random()
        if draw < 0.6 and (
            themes := self._themes(self._grammar.canonical(hop._replace(repeat=False)))
        ):
            return rng.choice(themes)
        if draw < 0.8:
            return rng.choice(_GENERIC[self.question_word(hop)])
        return self.stray(rng)

    def stray(self, rng: random.Random) -> str:
        """Any noun. People use words that the graph lacks, and the model must look past them."""
        self.strays.append(rng.choice(self._thesaurus.nouns))
        return self.strays[-1]

    def _type_name(self, type_: Node) -> str:
        return (self._graph.name(type_) or "").lower().strip() or "thing"

    def _phrases(self, relation: str) -> list[str]:
        synonyms = (" ".join(s.lower().split()) for s in self._relations[relation].synonyms)
        return [self._names[relation].words, *filter(None, synonyms)]

    def _forms(self, relation: Relation, rng: random.Random) -> Sequence[Frame]:
        phrase = rng.choice(self._phrases(relation.id))
        # Between unlike things, a question is clear whichever way its verb points.
        loose = not relation.links_similar_nodes
        forms = frames_of(phrase)
        if rng.random() < _SYNONYM and (words := content_words(phrase)):
            word = rng.choice(words)
            near = self._synonyms(relation.id, word)
            # A word with only distant synonyms mostly stays.
            other = rng.choices([word, *near], [math.exp(_SHARPNESS * _CLOSE), *near.values()])[0]
            if other != word:
                forms = _swapped(phrase, word, other, loose, rng) or forms
        if loose and rng.random() < _TURNED:
            turn = {"particle": rng.choice(_PARTICLES), "forward": rng.random() < 0.5}
            return [f._replace(**turn) if f.kind == "verb" else f for f in forms]  # type: ignore[arg-type]
        return forms

    def _synonyms_of(self, relation: str, word: str) -> dict[str, float]:
        """With their weights. A word that suits a neighbouring relation better is left to it."""
        own = {w for phrase in self._phrases(relation) for w in content_words(phrase)}
        hops = Hop(relation), Hop(relation, "backward")
        rivals = {w for hop in hops for group in self._beside(hop) for w in group} - own
        themes = {theme for hop in hops for theme in self._themes(hop)}
        return {
            other: math.exp(_SHARPNESS * likeness)
            for other, likeness in self._thesaurus.near(word).items()
            if other not in themes
            and all(self._thesaurus.likeness(other, rival) < likeness for rival in rivals)
        }

    def _beside(self, hop: Hop) -> Iterator[list[str]]:
        """The words of each relation that is found together with a hop."""
        for other in list(self._graph.cooccurring(hop))[:_RIVALS]:
            if other.relation in self._names and (words := content_words(self.words(other))):
                yield words

    def _themes_of(self, hop: Hop) -> list[str]:
        """Guess what a hop leads to, from the relations that such things have."""
        back = Hop(hop.relation, "forward" if hop.direction == "backward" else "backward")
        if type_ := self._grammar.target_type(hop):
            return [self._type_name(type_)]
        cooccurring = {back: 1.0, **self._graph.cooccurring(back)}
        forward = [h for h in cooccurring if h.direction == "forward" and h.relation in self._names]
        if owners := [
            *filter(None, (self._names[h.relation].owner for h in forward if cooccurring[h] > 0.3))
        ]:
            return owners[:_THEMES]
        groups = [
            words
            for h in forward
            if cooccurring[h] > 0.1 and (words := content_words(self.words(h)))
        ]
        return self._thesaurus.themes(groups, _THEMES)

    def _question_word(self, hop: Hop) -> str:
        relation = self._relations[hop.relation]
        if hop.direction == "forward" and relation.literal > 0.5:
            year = relation.median is not None and _YEARS[0] <= relation.median <= _YEARS[1]
            dated = relation.kind in ("date", "time") or (year and "year" in relation.words)
            return "when" if dated else "what"
        back = Hop(hop.relation, "forward" if hop.direction == "backward" else "backward")
        names = [self._graph.name(term) for term in self._graph.holders(back, _NAMES)]
        if type_ := self._grammar.target_type(hop):
            names += [self._type_name(type_)] * (_NAMES // 3)
        return self._thesaurus.question_word([name for name in names if name])


def _swapped(
    phrase: str, word: str, other: str, loose: bool, rng: random.Random
) -> tuple[Frame, ...]:
    """The phrase with another word, of the same part of speech; or else that word alone."""
    tag, lemma = morphology.verb_tag(word), morphology.verb(other)
    as_verb = tag not in (None, "VB") and frames_of(phrase)[0].kind != "role"
    nominal = morphology.noun(other) and morphology.verb_tag(other) in (None, "VB", "VBZ")
    if as_verb and tag and lemma and not (nominal and loose and rng.random() < 0.5):
        other = morphology.inflect(lemma, tag)
    elif as_verb or not nominal:
        if not loose:
            return ()
        if nominal:
            active = as_verb and tag == "VBZ"
            return (Frame("role", other, forward=not active or rng.random() < 0.5),)
        particle, kind = rng.choice(_PARTICLES), rng.choice(("verb", "state"))
        if kind == "verb":
            return (Frame("verb", lemma or other, particle, rng.random() < 0.7),)
        return (Frame("state", morphology.inflect(lemma or other, "VBN"), particle or "in"),)
    return frames_of(" ".join(other if w == word else w for w in phrase.split()))
