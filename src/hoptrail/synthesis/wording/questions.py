"""Word a sampled plan as a question, differently each time."""

from __future__ import annotations

import random
from collections.abc import Sequence

from hoptrail.english import phrases
from hoptrail.english.morphology import inflect, numbered
from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Hop, Literal, Node, Term
from hoptrail.plans.execution import instances_of
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import Follow, Keep, Reduce, Start
from hoptrail.synthesis.condition_sampling import ConditionSampler
from hoptrail.synthesis.plan_sampling import is_symmetric, leads_to_mediator
from hoptrail.synthesis.wording.clauses import Clause, be, being, clause, having, predicate
from hoptrail.synthesis.wording.conditions import ConditionWriter
from hoptrail.synthesis.wording.frames import Frame
from hoptrail.synthesis.wording.noun_phrases import NounPhrase
from hoptrail.synthesis.wording.vocabulary import Vocabulary

_FEW_VALUES = 50


class QuestionWriter:
    """Words one plan.

    Attributes:
        names: Those that the question holds, in the plan's order. Until the end, each stands in
            the text as one private character, so that no pattern can alter it.
    """

    def __init__(self, grammar: Grammar, lexicon: Vocabulary, rng: random.Random) -> None:
        self._grammar, self._graph, self._lexicon, self._rng = grammar, grammar.graph, lexicon, rng
        self._modifier = ConditionWriter(grammar, lexicon, rng, self._name)
        self.names: list[str] = []

    def question(self, state: State) -> str:
        """The text, with `marker(i)` for each name."""
        rng, plan = self._rng, state.plan
        moves = [i for i, step in enumerate(plan) if isinstance(step, Start | Follow)]
        groups = [self._origin(state)]
        for before, at, end in zip([0, *moves], moves, [*moves[1:], len(plan) - 1], strict=False):
            step, earlier = plan[at], plan[before]
            if isinstance(step, Follow):
                arrival = earlier.hop if isinstance(earlier, Follow) else None
                final, gap = at == moves[-1] or end > at + 1, at - before
                groups.append(self._moved(groups, arrival, step.hop, state.sets[at], gap, final))
            for narrowing in plan[at + 1 : end]:
                if isinstance(narrowing, Keep) and narrowing.test == "=" and not narrowing.path:
                    return self._yes_or_no(groups[-1], narrowing)
                self._modifier.apply(groups[-1], narrowing)
        group, last = groups[-1], plan[-1]
        if isinstance(last, Reduce):
            return self._reduced(group, last)
        if len(groups) > 1 and isinstance(plan[-2], Follow):
            return self._idiom(groups[-2], plan[-2].hop) or group.question(rng)
        return group.question(rng)

    def _name(self, terms: Sequence[Term]) -> str:
        self.names.append(self._graph.name(terms[0]) or "")
        return placeholder(len(self.names) - 1)

    def _origin(self, state: State) -> NounPhrase:
        rng, start, first = self._rng, state.plan[0], state.plan[1]
        assert isinstance(start, Start)
        term = start.terms[0]
        if start.instances and isinstance(term, Node):
            return NounPhrase(self._lexicon.type_noun(term, rng, exact=True), True, needed=True)
        name, noun = self._name(start.terms), "thing"
        if isinstance(first, Follow) and not isinstance(term, Literal):
            noun = numbered(self._noun(first.hop.reverse(), state.sets[0])[0], False)
            if rng.random() < 0.2:
                called = rng.choice(("", "", "", "called", "named"))
                name = rng.choice((f"the {noun} {called} {name}",) * 3 + (f"{name} {noun}",))
        return NounPhrase(noun, False, name=name, value=name if isinstance(term, Literal) else "")

    def _noun(self, hop: Hop, members: Handle) -> tuple[str, bool]:
        """A noun for the set that a hop led to, and whether it is a type that all of it has."""
        graph, rng = self._graph, self._rng
        types = ConditionSampler(self._grammar).types(members)
        for relation in graph.schema.subclass_relations:
            above = graph.members(graph.follow(graph.select(types), Hop(relation)), 4).items
            types += [node for node in above if isinstance(node, Node) and graph.name(node)]
        for type_ in rng.sample(types, min(len(types), 4)) if rng.random() < 0.85 else ():
            if not graph.subtract(members, instances_of(graph, graph.select([type_]))).size:
                return self._lexicon.type_noun(type_, rng, exact=False), True
        if types:
            return rng.choice(("thing", "item", self._lexicon.stray(rng))), False
        return self._lexicon.noun(hop, rng), False

    def _moved(
        self,
        groups: Sequence[NounPhrase],
        arrival: Hop | None,
        hop: Hop,
        members: Handle,
        gap: int,
        final: bool,
    ) -> NounPhrase:
        """The set that a hop leads to.

        Args:
            gap: 1 where nothing narrowed the set before it.
            final: More is said of this set, or it is the answer.
        """
        rng, lexicon, last = self._rng, self._lexicon, groups[-1]
        noun, typed = self._noun(hop, members)
        plural = rng.random() < (0.85 if members.size > 1 else 0.35)
        group = NounPhrase(noun, plural, lexicon.question_word(hop))
        if arrival and self._passes(arrival) and rng.random() < 0.9:
            self._through(group, groups[-2].phrase(rng), arrival, hop)
            group.clauses += last.clauses[not last.owner :]
            group.before += last.before
            return group
        if last.value and rng.random() < 0.4 and not final:
            return self._labelled(group, last.value, hop)
        back = arrival is not None and hop in self._grammar.reverse_hops(arrival)
        back = back and hop.direction != "both"
        if arrival and back and gap == 1 and not arrival.repeat and rng.random() < 0.5:
            self._share(group, groups[-2].phrase(rng), arrival, last.noun)
        elif (typed or (last.name and hop.direction == "backward")) and self._evident(hop):
            self._loosely(group, last.phrase(rng))
        else:
            adverb = "also" if back and rng.random() < 0.25 else ""
            self._link(group, lexicon.form(hop, rng), last.phrase(rng), hop, adverb)
        if back and rng.random() < 0.15:
            group.before.insert(0, "other")
        self._qualify(group, hop)
        return group

    def _labelled(self, group: NounPhrase, value: str, hop: Hop) -> NounPhrase:
        """A value stands for whatever has it: "part 4711", "code 4711" or just "4711"."""
        rng, noun = self._rng, numbered(group.noun, False)
        words = self._modifier.measure((hop.reverse(),))
        named = f"the {noun} {value}", f"{value} {group.head}", f"the {words} {value}"
        name = rng.choice((value, value, *named, f"{words} {value}", f"a {value}"))
        return NounPhrase(noun, False, name=name)

    def _evident(self, hop: Hop) -> bool:
        """Whether to leave a relation unsaid: more often where no other joins the same kinds."""
        grammar, kind = self._grammar, self._grammar.target_type(hop)
        beside = [h for h in self._graph.cooccurring(hop._replace(repeat=False)) if h != hop]
        alone = kind is not None and kind not in map(grammar.target_type, beside)
        return self._rng.random() < (0.35 if alone else 0.12)

    def _passes(self, hop: Hop) -> bool:
        """Whether a question may leave unsaid the nodes that the hop leads to."""
        unnamed = self._grammar.unnamed(hop) > 0.5
        return leads_to_mediator(self._grammar, hop) or (unnamed and self._rng.random() < 0.25)

    def _link(self, group: NounPhrase, form: Frame, other: str, hop: Hop, adverb: str = "") -> None:
        rng = self._rng
        if form.kind == "role" and form.forward and rng.random() < 0.88:
            group.noun, group.owner, group.needed = form.words, other, True
            return
        if form.head and form.forward and (not form.words or rng.random() < 0.7):
            group.noun, group.needed = form.head, not form.words
        elif form.head and not form.forward and rng.random() < 0.4:
            other = (
                f"the {numbered(form.head, False)} {other}" if len(other.strip()) == 1 else other
            )
        elif form.kind != "role" and rng.random() < 0.2:
            role = self._lexicon.form(hop, rng, role=True)
            if role.kind == "role" and role.forward:
                group.noun = role.words
        group.clauses.append(clause(form, other, group.plural, rng, adverb))

    def _loosely(self, group: NounPhrase, other: str) -> None:
        """Leave the relation unsaid, as the kinds at its two ends give it away."""
        rng, group.needed = self._rng, True
        if rng.random() < 0.6:
            group.owner = other
        elif len(other.strip()) == 1 and rng.random() < 0.3:
            group.before.append(other)
        else:
            tie = rng.choice((*phrases.TIES, *phrases.VAGUE_STATES))
            group.clauses.append(being(f"{tie} {other}", group.plural, rng))

    def _through(self, group: NounPhrase, other: str, first: Hop, second: Hop) -> None:
        """Two hops as one: by the words of either, or of both."""
        rng, lexicon = self._rng, self._lexicon
        form, onward = lexicon.form(first, rng), lexicon.form(second, rng, role=True)
        named, draw = onward.kind == "role" and onward.forward, rng.random()
        if draw < 0.25 or (not named and draw < 0.6):
            form = onward
        elif named and form.kind == "role" and form.forward and draw < 0.75:
            form = form._replace(words=f"{numbered(form.words, False)} {onward.words}")
        elif named and draw < 0.85:
            form = form._replace(head=onward.words)
        self._link(group, form, other, second)

    def _share(self, group: NounPhrase, other: str, hop: Hop, noun: str) -> None:
        """Out along a relation, and back: "co-owners of", "works together with", "the same as"."""
        rng = self._rng
        form = self._lexicon.form(hop, rng)
        fellow = rng.choice(("co-", "co-", "co-", "co", "fellow ", "joint "))
        if rng.random() < 0.65:
            group.clauses = [self._sharing(other, hop, noun, group.plural)]
        elif form.kind == "role" and not form.forward:
            group.noun, group.owner, group.needed = fellow + form.words, other, True
        elif form.kind == "verb" and form.forward:
            things = rng.choice(("", f"{form.particle} {numbered(noun, True)}"))
            prefix, tie = rng.choice((("co-", "with"), *(("", t) for t in phrases.TOGETHER)))
            verb = form._replace(particle=f"{things} {tie}", forward=rng.random() < 0.25)
            said = clause(verb, other, group.plural, rng)
            group.clauses = [Clause(*(_prefixed(text, prefix, form.words) for text in said))]
        else:
            group.clauses = [self._sharing(other, hop, noun, group.plural)]

    def _sharing(self, other: str, hop: Hop, noun: str, plural: bool) -> Clause:
        rng = self._rng
        form = self._lexicon.form(hop, rng, role=rng.random() < 0.7)
        if form.kind != "role" or not form.forward:
            same = f"the same {numbered(noun, rng.random() < 0.4)} as {other}"
            return clause(form._replace(forward=not form.forward), same, plural, rng)
        role = numbered(form.words, rng.random() < 0.5)
        if rng.random() < 0.4:
            return having(
                f"the same {role} {rng.choice(('as', 'as', 'with'))} {other}", plural, rng
            )
        shared = f"{rng.choice(('', '', 'a', 'the same'))} {role} with {other}"
        if rng.random() < 0.15:
            return having(f"{role} in common with {other}", plural, rng)
        return predicate(f"{'share' if plural else 'shares'} {shared}", f"sharing {shared}", rng)

    def _qualify(self, group: NounPhrase, hop: Hop) -> None:
        """Say that a hop repeats, or goes both ways where its words do not."""
        rng, said = self._rng, ""
        if hop.repeat:
            said = rng.choice((*phrases.ANY_DEPTH, *phrases.WAYS[self._grammar.is_upward(hop)]))
        elif hop.direction == "both" and not is_symmetric(self._grammar, hop.relation):
            said = rng.choice(phrases.EITHER_WAY)
        if said and group.owner:
            group.owner += f" {said}"
        elif said and group.clauses:
            attached, asked, _ = group.clauses[0]
            group.clauses[0] = Clause(f"{attached} {said}", f"{asked} {said}")
        elif said:
            group.before.insert(0, "indirect")

    def _idiom(self, owner: NounPhrase, hop: Hop) -> str | None:
        """English asks for a measure with "how", and for a category with "what kind"."""
        rng, relation = self._rng, self._graph.schema.relations[hop.relation]
        if (
            hop.direction != "forward"
            or hop.repeat
            or leads_to_mediator(self._grammar, hop.reverse())
        ):
            return None
        adjectives = phrases.dimension(relation.words) if relation.kind == "number" else None
        if adjectives and rng.random() < 0.4:
            return f"how {adjectives[0]} {be(owner.plural, rng)} {owner.phrase(rng)}"
        if self._lexicon.question_word(hop) == "when" and self._sole(hop) and rng.random() < 0.4:
            return self._when(owner.phrase(rng))
        few = relation.targets <= _FEW_VALUES and relation.sources >= 4 * relation.targets
        typing = hop.relation in self._graph.schema.type_relations
        if few and not relation.kind and rng.random() < (0.6 if typing else 0.15):
            kind = numbered(rng.choice(phrases.CATEGORIES), rng.random() < 0.3)
            of = rng.choice(("", f"of {numbered(owner.noun, False)}"))
            if self._lexicon.question_word(hop) == "what":
                return f"what {kind} {of} {be(owner.plural, rng)} {owner.phrase(rng)}"
        return None

    def _sole(self, hop: Hop) -> bool:
        """Whatever has this date has no other, so "when" is enough to name it."""
        relations = self._graph.schema.relations
        others = (h for h in self._graph.cooccurring(hop) if h != hop and h.direction == "forward")
        return all(relations[other.relation].kind != "date" for other in others)

    def _when(self, thing: str) -> str:
        verb = self._rng.choice(("", *phrases.HAPPENINGS))
        return f"when did {thing} {verb}" if verb else f"when was {thing}"

    def _yes_or_no(self, group: NounPhrase, step: Keep) -> str:
        rng = self._rng
        assert isinstance(step.operand, tuple)
        name, first = self._name(step.operand), next(iter(group.clauses), None)
        if first and first.leading and not group.owner and rng.random() < 0.8:
            return f"{first.asked} {name}"
        if first and not group.owner and rng.random() < 0.7:
            verb, _, rest = first.asked.strip().partition(" ")
            if verb in ("is", "are", "was", "were"):
                return f"{be(False, rng)} {name} {rest}"
            return f"{rng.choice(('does', 'did'))} {name} {first.asked}"
        among = rng.choice(("", "", "one of", "among")) if group.plural else ""
        return f"{be(False, rng)} {name} {among} {group.phrase(rng)}"

    def _reduced(self, group: NounPhrase, step: Reduce) -> str:
        rng = self._rng
        group.plural = True
        if step.reduction == "exists":
            opener = rng.choice(("are there", "do we have", "tell me whether there are"))
            if group.owner and not group.clauses and rng.random() < 0.6:
                return f"does {group.owner} have any {group.head}"
            return f"{opener} {group.phrase(rng, 'any')}"
        if step.reduction == "count":
            if rng.random() < 0.7:
                return group.interrogative("how many", rng)
            opener = rng.choice(phrases.COUNTS)
            return f"{opener} {group.phrase(rng, rng.choice(('', 'the')))}"
        measure = self._modifier.measure(step.path)
        if step.reduction in phrases.AGGREGATES:
            word = rng.choice(phrases.AGGREGATES[step.reduction])
        else:
            word = self._modifier.extreme(step.path, step.reduction == "maximum")
            if self._lexicon.question_word(step.path[0]) == "when" and rng.random() < 0.5:
                group.plural, group.before = False, [word, *group.before]
                if self._sole(step.path[0]) and rng.random() < 0.6:
                    return self._when(group.phrase(rng))
                return f"what is the {measure} of {group.phrase(rng)}"
        opener = rng.choice(("what is the",) * 3 + ("", f"{rng.choice(phrases.REQUESTS)} the"))
        among = rng.choice(("of", "of", "among", "across", "for"))
        return f"{opener} {word} {measure} {among} {group.phrase(rng)}"


def _prefixed(text: str, prefix: str, lemma: str) -> str:
    forms = {inflect(lemma, tag) for tag in ("VB", "VBZ", "VBD", "VBG")}
    return " ".join(prefix + word if word in forms else word for word in text.split())


def placeholder(number: int) -> str:
    """What stands for a name while a question is worded."""
    return chr(0xE000 + number)
