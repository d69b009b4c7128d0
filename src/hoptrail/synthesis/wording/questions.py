"""Word a sampled plan as a question, differently each time."""

from __future__ import annotations

from typing import assert_never

from hoptrail.english import phrases
from hoptrail.english.meanings import phrases_for
from hoptrail.english.morphology import with_number
from hoptrail.english.words import BE, TYPE_NOUNS
from hoptrail.graph.terms import AMOUNTS, Hop
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import During, Follow, Keep, Reduce, Start, Stop, Top
from hoptrail.synthesis.suitability import leads_to_mediator
from hoptrail.synthesis.wording.conditions import ConditionWriter
from hoptrail.synthesis.wording.hops import HopWriter
from hoptrail.synthesis.wording.syntax import NounPhrase, be
from hoptrail.synthesis.wording.writer import Writer

_FEW_VALUES = 50


class QuestionWriter(Writer):
    """Words one plan: builds a noun phrase for each set, and then asks about the last."""

    def question(self, state: State) -> str:
        """Return a finished plan's question, with `placeholder(i)` in the place of each name."""
        rng, plan = self._rng, state.plan
        hops = HopWriter(self._vocabulary, rng, self._names)
        conditions = ConditionWriter(self._vocabulary, rng, self._names)
        groups: list[NounPhrase] = []
        for index, step in enumerate(plan):
            match step:
                case Start():
                    groups.append(hops.start(step, state))
                case Follow():
                    groups.append(hops.follow(groups, step.hop, state, index))
                case Keep((), "=", tuple() as terms):
                    return self._yes_or_no(groups[-1], self._name(terms))
                case Keep() | During() | Top():
                    conditions.apply(groups[-1], step)
                case Reduce():
                    return self._reduced(groups[-1], step)
                case Stop():
                    last = plan[index - 1]
                    if isinstance(last, Follow) and (idiom := self._idiom(groups[-2], last.hop)):
                        return idiom
                case _:
                    assert_never(step)
        return groups[-1].question(rng)

    def _idiom(self, owner: NounPhrase, hop: Hop) -> str | None:
        """Return a question with "how old", "when" or "what kind", if the last hop suits one."""
        rng, relation = self._rng, self._graph.schema.relations[hop.relation]
        forward = hop.direction == "forward" and not hop.repeat
        if not forward or leads_to_mediator(self._grammar, hop.reverse()):
            return None
        adjectives = phrases.adjectives_for(relation.words) if relation.kind in AMOUNTS else None
        if adjectives and rng.random() < 0.4:
            return f"how {adjectives.plain} {be(owner.plural, rng)} {owner.phrase(rng)}"
        wh = self._vocabulary.question_word(hop)
        if wh == "when" and self._is_only_date(hop) and rng.random() < 0.4:
            return self._when(owner.phrase(rng))
        few = relation.targets <= _FEW_VALUES and relation.sources >= 4 * relation.targets
        typing = hop.relation in self._graph.schema.type_relations
        if few and not relation.kind and rng.random() < (0.6 if typing else 0.15):
            kind = with_number(rng.choice(TYPE_NOUNS), rng.random() < 0.3)
            of = rng.choice(("", f"of {with_number(owner.noun, False)}"))
            if wh == "what":
                return f"what {kind} {of} {be(owner.plural, rng)} {owner.phrase(rng)}"
        return None

    def _is_only_date(self, hop: Hop) -> bool:
        """Return whether what has this date has no other, so that "when" is enough to name it."""
        relations = self._graph.schema.relations
        others = (h for h in self._graph.cooccurring(hop) if h != hop and h.direction == "forward")
        return all(relations[other.relation].kind != "date" for other in others)

    def _when(self, thing: str) -> str:
        verb = self._rng.choice(("", *phrases.HAPPENINGS))
        return f"when did {thing} {verb}" if verb else f"when was {thing}"

    def _yes_or_no(self, group: NounPhrase, name: str) -> str:
        rng, first = self._rng, next(iter(group.clauses), None)
        if first and first.leading and not group.owner and rng.random() < 0.8:
            return f"{first.asked} {name}"
        if first and not group.owner and rng.random() < 0.7:
            verb, _, rest = first.asked.strip().partition(" ")
            if verb in BE:
                return f"{be(False, rng)} {name} {rest}"
            return f"{rng.choice(('does', 'did'))} {name} {first.asked}"
        among = rng.choice(("", "", "one of", "among")) if group.plural else ""
        return f"{be(False, rng)} {name} {among} {group.phrase(rng)}"

    def _reduced(self, group: NounPhrase, step: Reduce) -> str:
        rng = self._rng
        group.plural = True
        if step.reduction == "exists":
            opener = rng.choice(phrases_for("exists"))
            if group.owner and not group.clauses and rng.random() < 0.6:
                return f"does {group.owner} have any {group.head}"
            return f"{opener} {group.phrase(rng, 'any')}"
        if step.reduction == "count":
            if rng.random() < 0.7:
                return group.interrogative("how many", rng)
            opener = rng.choice(phrases_for("count"))
            return f"{opener} {group.phrase(rng, rng.choice(('', 'the')))}"
        measure = self._path_noun(step.path)
        if step.reduction in ("sum", "average"):
            word = rng.choice(phrases_for(step.reduction))
        else:
            meaning = "largest" if step.reduction == "maximum" else "smallest"
            word = rng.choice(phrases_for(meaning, self._subject(step.path)))
            if self._subject(step.path) == "dates" and rng.random() < 0.5:
                group.plural, group.before = False, [word, *group.before]
                if self._is_only_date(step.path[0]) and rng.random() < 0.6:
                    return self._when(group.phrase(rng))
                return f"what is the {measure} of {group.phrase(rng)}"
        opener = rng.choice(("what is the",) * 3 + ("", f"{rng.choice(phrases.REQUESTS)} the"))
        among = rng.choice(("of", "of", "among", "across", "for"))
        return f"{opener} {word} {measure} {among} {group.phrase(rng)}"
