"""Word the steps that narrow a set: Keep, During and Top."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence

from hoptrail.english import phrases
from hoptrail.english.morphology import numbered
from hoptrail.graph.terms import Hop, Literal, Node, Path, Quantity, Term
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.steps import During, Keep, Step, Top, ValueOf
from hoptrail.synthesis.wording.clauses import Clause, being, clause, having, predicate
from hoptrail.synthesis.wording.frames import Frame
from hoptrail.synthesis.wording.noun_phrases import NounPhrase
from hoptrail.synthesis.wording.vocabulary import Vocabulary

_FEW_VALUES = 200


class ConditionWriter:
    """Adds a step's words to a group. `name` gives the text that stands for some terms."""

    def __init__(
        self,
        grammar: Grammar,
        lexicon: Vocabulary,
        rng: random.Random,
        name: Callable[[Sequence[Term]], str],
    ) -> None:
        self._grammar, self._lexicon, self._rng, self._name = grammar, lexicon, rng, name
        self._relations = grammar.graph.schema.relations

    def apply(self, group: NounPhrase, step: Step) -> None:
        """Change the group's noun, or say more before or after it."""
        rng, said = self._rng, None
        match step:
            case Keep(_, "is a", (Node() as type_,)):
                said = self._typed(group, self._lexicon.type_noun(type_, rng, exact=True))
            case Keep((hop,), "has" | "has not" as test):
                some = rng.choice(("any", "some", "at least one")) if test == "has" else "no"
                said = self._quantified(hop, some, group.plural)
                if test == "has not" and rng.random() < 0.4:
                    thing = f"{rng.choice(('a', 'any', ''))} {self.measure((hop,))}"
                    said = predicate(f"do not have {thing}", f"without {thing}", rng)
            case Keep(path, test, tuple() as terms):
                said = self._equal(group, path, terms, "not" if test == "!=" else "")
            case Keep(path, test, Quantity() | ValueOf() as operand):
                said = self._compared(path, test, operand, group.plural)
            case During(_, _, when):
                period = f"{rng.choice(('in', 'in', 'during', 'as of'))} {when.text}"
                said = Clause(period, f"{rng.choice(('held', 'were there'))} {period}")
            case Top():
                said = self._ranked(group, step)
        group.clauses += [said] if said else []

    def measure(self, path: Path) -> str:
        """A noun for where a path leads."""
        words = []
        for hop in path:
            form = self._lexicon.form(hop, self._rng, role=True)
            named = form.kind == "role" and form.forward
            if not named and hop.direction == "forward":
                words.append(self._lexicon.words(hop))
            else:
                words.append(form.words if named else self._lexicon.noun(hop, self._rng))
        return " ".join(words)

    def extreme(self, path: Path, largest: bool) -> str:
        """ "Largest" or "latest", and their like."""
        table = phrases.MOMENT_EXTREMES if self._dated(path) else phrases.AMOUNT_EXTREMES
        return self._rng.choice(table[largest])

    def _dated(self, path: Path) -> bool:
        return self._lexicon.question_word(path[-1]) == "when"

    def _inward(self, hop: Hop) -> Frame:
        """A form whose A is the far end of a side path's hop."""
        return self._lexicon.form(hop.reverse(), self._rng)

    def _typed(self, group: NounPhrase, noun: str) -> Clause | None:
        if group.owner and self._rng.random() < 0.7:
            role = numbered(group.noun, True)
            group.clauses.insert(0, being(f"{role} of {group.owner}", group.plural, self._rng))
            group.owner = ""
        group.noun, group.needed = noun, True
        return None

    def _equal(
        self, group: NounPhrase, path: Path, terms: tuple[Term, ...], adverb: str
    ) -> Clause | None:
        rng, other = self._rng, self._name(terms)
        relation = self._relations[path[-1].relation]
        few = path[-1].direction == "forward" and relation.targets <= _FEW_VALUES
        if not adverb and rng.random() < (0.4 if few else 0.08):
            if len(path) == 1 and rng.random() < 0.6:
                group.before.append(other)
                return None
            return being(f"{rng.choice(phrases.TIES)} {other}", group.plural, rng)
        if len(path) > 1:
            if rng.random() < 0.3:
                path = path[1:]
            elif rng.random() < 0.6 or not isinstance(terms[0], Literal):
                inner = clause(self._inward(path[1]), other, False, rng)
                other = f"a {numbered(self._lexicon.noun(path[0], rng), False)} {inner.attached}"
        return clause(self._inward(path[0]), other, group.plural, rng, adverb)

    def _quantified(self, hop: Hop, amount: str, plural: bool) -> Clause:
        """ "Has no owner", or "supplies the most firms"."""
        rng, form = self._rng, self._inward(hop)
        many = amount != "at least one"
        if form.kind == "role" and not form.forward:
            return having(f"{amount} {numbered(form.words, many)}", plural, rng)
        things = f"{amount} {numbered(form.head or self._lexicon.noun(hop, rng), many)}"
        if self._grammar.target_type(hop) and rng.random() < 0.25:
            return having(things, plural, rng)
        return clause(form, things, plural, rng)

    def _compared(self, path: Path, test: str, operand: Quantity | ValueOf, plural: bool) -> Clause:
        rng, dated = self._rng, self._dated(path)
        other = operand.text if isinstance(operand, Quantity) else self._name(operand.terms)
        words = rng.choice((phrases.MOMENT_TESTS if dated else phrases.AMOUNT_TESTS)[test])
        adjectives = phrases.dimension(self._lexicon.words(path[-1]))
        if adjectives and test in ("<", ">") and len(path) == 1 and rng.random() < 0.5:
            return being(f"{adjectives[1 if test == '>' else 2]} than {other}", plural, rng)
        form = self._inward(path[-1])
        if form.kind != "role" and not form.forward and len(path) == 1 and form.words:
            return clause(form._replace(particle=words), other, plural, rng)
        measure, draw = self.measure(path), rng.random()
        if dated and draw < 0.2:
            return being(f"{rng.choice(('', 'from'))} {words} {other}", plural, rng)
        if draw < 0.45 and words.endswith(" than"):
            return having(f"a {words.removesuffix('than')} {measure} than {other}", plural, rng)
        if draw < 0.6:
            return Clause(f"whose {measure} is {words} {other}", f"have {measure} {words} {other}")
        if draw < 0.7 and not dated:
            return having(f"{words} {other} {measure}", plural, rng)
        return having(f"{rng.choice(('a', ''))} {measure} {words} {other}", plural, rng)

    def _ranked(self, group: NounPhrase, step: Top) -> Clause | None:
        rng, (path, by, largest, _) = self._rng, step.order
        group.plural = step.first < step.last
        place = phrases.ORDINALS[step.first] if step.first > 1 else ""
        if group.plural:
            count = rng.choice((str(step.last), phrases.NUMBERS[step.last]))
            group.before.insert(0, f"{rng.choice(('', '', 'top'))} {count}")
        if by == "count":
            amount = rng.choice(phrases.COUNT_EXTREMES[largest]).replace("the", f"the {place}", 1)
            return self._quantified(path[0], amount, group.plural)
        extreme = self.extreme(path, largest)
        if by == "value" and len(path) == 1:
            adjectives = phrases.dimension(self._lexicon.words(path[0]))
            if rng.random() < (0.6 if adjectives or self._dated(path) else 0.15):
                word = adjectives[3 if largest else 4] if adjectives else extreme
                group.before.insert(group.plural, f"{place} {word}")
                return None
            form = self._inward(path[0])
            if form.kind != "role" and not form.forward and form.words:
                return clause(form._replace(particle=place), extreme, group.plural, rng)
        total = rng.choice(phrases.AGGREGATES["sum"]) if by == "sum" else ""
        return having(f"the {place} {extreme} {total} {self.measure(path)}", group.plural, rng)
