"""Word a sampled plan as a question, differently each time."""

from __future__ import annotations

from hoptrail.english.meanings import phrases_for
from hoptrail.english.morphology import with_number
from hoptrail.english.stock import patterns, phrases
from hoptrail.english.words import BE, TYPE_NOUNS
from hoptrail.graph.terms import AMOUNTS, Hop
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import Column, EndStep, Follow, Group, Keep, LayoutStep, Reduce, Step
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.tables.expressions import Arithmetic, Ends, PlanValue
from hoptrail.synthesis.suitability import leads_to_mediator
from hoptrail.synthesis.wording.sets import SetWriter
from hoptrail.synthesis.wording.syntax import NounPhrase, be
from hoptrail.synthesis.wording.tables import TableWriter
from hoptrail.synthesis.wording.writer import Writer

_FEW_VALUES = 50


class QuestionWriter(Writer):
    """Words one plan: builds a noun phrase for each set, and then asks about the last."""

    def question(self, state: State, is_report: bool) -> str:
        """Return a finished plan's question, with `placeholder(i)` in the place of each name.

        Args:
            state: The plan, with its sets.
            is_report: A last hop only picks an attribute of some records.
        """
        rng, plan = self._rng, state.plan
        sets = SetWriter(self._vocabulary, rng, self._names)
        end = next(i for i, step in enumerate(plan) if _ends_description(step))
        last, ending = plan[end - 1], plan[end]
        picks = is_report and isinstance(last, Follow) and isinstance(ending, EndStep)
        if (
            picks
            and isinstance(last, Follow)
            and last.hop.direction == "forward"
            and not ending.hops
        ):
            members = sets.phrases(state, end - 1)[-1]
            if not members.name:
                return self._attribute_of(members, last.hop, isinstance(ending, Reduce))
            self._names.clear()
        groups = sets.phrases(state, end)
        match ending:
            case Keep():
                return self._yes_or_no(groups[-1], self._name(ending.named_terms))
            case Reduce():
                return self._reduced(groups[-1], ending)
            case Column(Arithmetic(_, Ends(path), PlanValue(other))):
                names = {"first": groups[-1].name, "second": self._name(other[0].named_terms)}
                value = self._attribute(path, groups[-1].noun)
                return self._fill(patterns.HOW_MUCH_MORE, value=value, **names)
            case LayoutStep():
                move = plan[last_move(plan[:end])]
                tables = TableWriter(self._vocabulary, rng, self._names, sets.expressions)
                return tables.question(
                    groups[-1], plan[end:-1], move if isinstance(move, Group) else None
                )
        if isinstance(last, Follow) and (idiom := self._idiom(groups[-2], last.hop)):
            return idiom
        if groups[-1].is_bare:
            return self._fill(patterns.EVERY_MEMBER, members=groups[-1].head)
        if (
            is_report
            and groups[-1].plural
            and not self._graph.schema.mapping
            and rng.random() < 0.15
        ):
            return self._fill(patterns.NAMES_OF, members=groups[-1].bare(rng))
        return groups[-1].question(rng)

    def _attribute_of(self, members: NounPhrase, hop: Hop, counted: bool) -> str:
        """Return a question for one attribute of some members, or for how many values it has."""
        rng, noun = self._rng, with_number(members.noun, False)
        if not (counted or members.plural) and (idiom := self._idiom(members, hop)):
            return idiom
        choices = patterns.ONE_ATTRIBUTE if members.plural else patterns.ATTRIBUTE_OF_ONE
        if counted:
            choices = patterns.HOW_MANY_VALUES[: None if members.is_bare else -1]
        elif members.is_bare and rng.random() < 0.35:
            choices = patterns.OWN_ATTRIBUTE
        elif members.plural and hop.relation not in self._vocabulary.name_relations:
            shared = self._graph.schema.relations[hop.relation].is_categorical
            choices += patterns.DISTINCT_VALUES * shared
        values = self._attribute((hop,), noun, counted or (members.plural and rng.random() < 0.85))
        own = values.removeprefix(f"{noun} ")
        return self._fill(choices, values=values, own=f"{noun} {own}", whole=self._whole(members))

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
            if group.is_bare:
                return self._fill(patterns.HOW_MANY, members=group.head)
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
        if group.is_bare and rng.random() < 0.3:
            noun = with_number(group.noun, False)
            return f"{opener} {word} {noun} {measure.removeprefix(f'{noun} ')}"
        return f"{opener} {word} {measure} {among} {self._whole(group)}"


def _ends_description(step: Step) -> bool:
    """Return whether a step asks something of a set: to end, to lay it out, or if it has a name."""
    tests_name = isinstance(step, Keep) and not step.path and step.test == "="
    return tests_name or isinstance(step, LayoutStep | EndStep)
