"""Word a plan's Start and Follow steps, as noun phrases."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.english.meanings import phrases_for
from hoptrail.english.morphology import inflect, with_number
from hoptrail.english.stock import phrases
from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Hop, Literal, Node
from hoptrail.plans.legal.states import State
from hoptrail.plans.parts.paths import instances_of
from hoptrail.plans.steps import Follow, Start
from hoptrail.synthesis import suitability
from hoptrail.synthesis.suitability import is_symmetric, leads_to_mediator
from hoptrail.synthesis.wording.lexicon.frames import Frame
from hoptrail.synthesis.wording.syntax import Clause, NounPhrase, being, clause, having, predicate
from hoptrail.synthesis.wording.writer import Writer


class HopWriter(Writer):
    """Makes the noun phrase for a plan's first set, and for each set that a hop leads to."""

    def start(self, start: Start, state: State) -> NounPhrase:
        """Return the phrase for a finished plan's first set: a type's noun, or a name."""
        rng, term, first = self._rng, start.terms[0], state.plan[1]
        if start.instances and isinstance(term, Node):
            noun = self._vocabulary.type_noun(term, rng, exact=True)
            return NounPhrase(noun, plural=True, keeps_noun=True)
        name, noun = self._name(start.terms), "thing"
        if isinstance(first, Follow) and not isinstance(term, Literal):
            noun = with_number(self._noun(first.hop.reverse(), state.sets[0])[0], False)
            if rng.random() < 0.2:
                called = rng.choice(("", "", "", "called", "named"))
                name = rng.choice((f"the {noun} {called} {name}",) * 3 + (f"{name} {noun}",))
        return NounPhrase(noun, False, name=name, value=name if isinstance(term, Literal) else "")

    def follow(
        self, groups: Sequence[NounPhrase], hop: Hop, state: State, index: int
    ) -> NounPhrase:
        """Return the phrase for the set that a hop leads to.

        Args:
            groups: The phrases for the plan's start and its earlier hops.
            hop: The hop of step number `index`.
            state: The finished plan, with its sets.
            index: Counted from 0.
        """
        rng, vocabulary, last = self._rng, self._vocabulary, groups[-1]
        plan, members = state.plan, state.sets[index]
        arrival = next((s.hop for s in reversed(plan[:index]) if isinstance(s, Follow)), None)
        noun, typed = self._noun(hop, members)
        plural = rng.random() < (0.85 if members.size > 1 else 0.35)
        group = NounPhrase(noun, plural, vocabulary.question_word(hop))
        if arrival and self._omits_nodes(arrival) and rng.random() < 0.9:
            self._link_two_hops(group, groups[-2].phrase(rng), arrival, hop)
            group.clauses += last.clauses[not last.owner :]
            group.before += last.before
            return group
        if last.value and rng.random() < 0.4 and isinstance(plan[index + 1], Follow):
            return self._named_by_value(group, last.value, hop)
        back = arrival is not None and hop in self._grammar.reverse_hops(arrival)
        back = back and hop.direction != "both"
        unfiltered = isinstance(plan[index - 1], Follow)
        if arrival and back and unfiltered and not arrival.repeat and rng.random() < 0.5:
            self._link_shared(group, groups[-2].phrase(rng), arrival, last.noun)
        elif (typed or (last.name and hop.direction == "backward")) and self._omits_relation(hop):
            self._link_vaguely(group, last.phrase(rng))
        else:
            adverb = "also" if back and rng.random() < 0.25 else ""
            self._link(group, vocabulary.frame(hop, rng), last.phrase(rng), hop, adverb)
        if back and rng.random() < 0.15:
            group.before.insert(0, "other")
        self._add_direction(group, hop)
        return group

    def _noun(self, hop: Hop, members: Handle) -> tuple[str, bool]:
        """Return a noun for the set that a hop led to, and whether it is a type of every member."""
        graph, rng = self._graph, self._rng
        types = suitability.named_types(graph, members)
        for relation in graph.schema.subclass_relations:
            types += suitability.named_objects(graph, graph.select(types), relation)
        for type_ in rng.sample(types, min(len(types), 4)) if rng.random() < 0.85 else ():
            if not graph.subtract(members, instances_of(graph, graph.select([type_]))).size:
                return self._vocabulary.type_noun(type_, rng, exact=False), True
        if len(types) == 1 and graph.schema.mapping:
            return self._vocabulary.type_noun(types[0], rng, exact=True), True
        if types:
            return rng.choice(("thing", "item", self._vocabulary.noise_word(rng))), False
        return self._vocabulary.noun(hop, rng), False

    def _named_by_value(self, group: NounPhrase, value: str, hop: Hop) -> NounPhrase:
        """Name a thing by a value that it has: "part 4711", "code 4711" or just "4711"."""
        rng, noun = self._rng, with_number(group.noun, False)
        words = self._path_noun((hop.reverse(),))
        named = f"the {noun} {value}", f"{value} {group.head}", f"the {words} {value}"
        name = rng.choice((value, value, *named, f"{words} {value}", f"a {value}"))
        return NounPhrase(noun, False, name=name)

    def _omits_relation(self, hop: Hop) -> bool:
        """Draw whether to leave a relation unsaid: likelier where no other joins the same types."""
        grammar, type_ = self._grammar, self._grammar.target_type(hop)
        beside = [h for h in self._graph.cooccurring(hop._replace(repeat=False)) if h != hop]
        alone = type_ is not None and type_ not in map(grammar.target_type, beside)
        if self._vocabulary.is_named_by_target(hop):
            return self._rng.random() < (0.95 if hop.direction == "forward" else 0.6)
        return self._rng.random() < (0.35 if alone else 0.12)

    def _omits_nodes(self, hop: Hop) -> bool:
        """Draw whether to leave unsaid the nodes that a hop leads to."""
        unnamed = self._grammar.unnamed(hop) > 0.5
        return leads_to_mediator(self._grammar, hop) or (unnamed and self._rng.random() < 0.25)

    def _link(
        self, group: NounPhrase, frame: Frame, other: str, hop: Hop, adverb: str = ""
    ) -> None:
        """Relate the set to `other` by a frame: as its owner's role, or with a clause."""
        rng = self._rng
        if frame.names_target and rng.random() < 0.88:
            group.noun, group.owner, group.keeps_noun = frame.words, other, True
            return
        if frame.head and frame.forward and (not frame.words or rng.random() < 0.7):
            group.noun, group.keeps_noun = frame.head, not frame.words
        elif frame.head and not frame.forward and rng.random() < 0.4:
            if len(other.strip()) == 1:  # a bare placeholder
                other = f"the {with_number(frame.head, False)} {other}"
        elif frame.kind != "role" and rng.random() < 0.2:
            role = self._vocabulary.frame(hop, rng, role=True)
            if role.names_target:
                group.noun = role.words
        group.clauses.append(clause(frame, other, group.plural, rng, adverb))

    def _link_vaguely(self, group: NounPhrase, other: str) -> None:
        """Relate the set to `other` without the relation's words, which its types imply."""
        rng, group.keeps_noun = self._rng, True
        if rng.random() < 0.6:
            group.owner = other
        elif len(other.strip()) == 1 and rng.random() < 0.3:
            group.before.append(other)
        else:
            tie = rng.choice((*phrases.TIES, *phrases.VAGUE_STATES))
            group.clauses.append(being(f"{tie} {other}", group.plural, rng))

    def _link_two_hops(self, group: NounPhrase, other: str, first: Hop, second: Hop) -> None:
        """Word two hops as one: with the words of either, or of both."""
        rng, vocabulary = self._rng, self._vocabulary
        frame, onward = vocabulary.frame(first, rng), vocabulary.frame(second, rng, role=True)
        named, draw = onward.names_target, rng.random()
        if draw < 0.25 or (not named and draw < 0.6):
            frame = onward
        elif named and frame.names_target and draw < 0.75:
            frame = frame._replace(words=f"{with_number(frame.words, False)} {onward.words}")
        elif named and draw < 0.85:
            frame = frame._replace(head=onward.words)
        self._link(group, frame, other, second)

    def _link_shared(self, group: NounPhrase, other: str, hop: Hop, noun: str) -> None:
        """Word a hop and its reverse: "co-owners of", "works together with", "the same as"."""
        rng = self._rng
        frame = self._vocabulary.frame(hop, rng)
        prefix = rng.choice(phrases.SHARING_PREFIXES)
        by_own_words = rng.random() >= 0.65
        if by_own_words and frame.kind == "role" and not frame.forward:
            group.noun, group.owner, group.keeps_noun = prefix + frame.words, other, True
        elif by_own_words and frame.kind == "verb" and frame.forward:
            things = rng.choice(("", f"{frame.particle} {with_number(noun, True)}"))
            prefix, tie = rng.choice((("co-", "with"), *(("", t) for t in phrases.TOGETHER)))
            verb = frame._replace(particle=f"{things} {tie}", forward=rng.random() < 0.25)
            said = clause(verb, other, group.plural, rng)
            group.clauses = [Clause(*(_prefixed(text, prefix, frame.words) for text in said))]
        else:
            group.clauses = [self._sharing_clause(other, hop, noun, group.plural)]

    def _sharing_clause(self, other: str, hop: Hop, noun: str, plural: bool) -> Clause:
        rng = self._rng
        frame = self._vocabulary.frame(hop, rng, role=rng.random() < 0.7)
        if not frame.names_target:
            same = f"the same {with_number(noun, rng.random() < 0.4)} as {other}"
            return clause(frame._replace(forward=not frame.forward), same, plural, rng)
        role = with_number(frame.words, rng.random() < 0.5)
        if rng.random() < 0.4:
            tie = rng.choice(("as", "as", "with"))
            return having(f"the same {role} {tie} {other}", plural, rng)
        shared = f"{rng.choice(('', '', 'a', 'the same'))} {role} with {other}"
        if rng.random() < 0.15:
            return having(f"{role} in common with {other}", plural, rng)
        return predicate(f"{'share' if plural else 'shares'} {shared}", f"sharing {shared}", rng)

    def _add_direction(self, group: NounPhrase, hop: Hop) -> None:
        """Say that a hop repeats, or goes both ways where its words do not."""
        rng, said = self._rng, ""
        if hop.repeat:
            way = "up" if self._grammar.is_upward(hop) else "down"
            said = rng.choice(phrases_for("follow repeat") + phrases_for(way))
        elif hop.direction == "both" and not is_symmetric(self._graph, hop):
            said = rng.choice(phrases_for("follow both"))
        if said and group.owner:
            group.owner += f" {said}"
        elif said and group.clauses:
            attached, asked, _ = group.clauses[0]
            group.clauses[0] = Clause(f"{attached} {said}", f"{asked} {said}")
        elif said:
            group.before.insert(0, "indirect")


def _prefixed(text: str, prefix: str, lemma: str) -> str:
    forms = {inflect(lemma, tag) for tag in ("VB", "VBZ", "VBD", "VBG")}
    return " ".join(prefix + word if word in forms else word for word in text.split())
