"""Word the steps that narrow a set: Keep, During and Top."""

from __future__ import annotations

from typing import assert_never

from hoptrail.english import phrases
from hoptrail.english.meanings import phrases_for
from hoptrail.english.morphology import with_number
from hoptrail.english.numbers import CARDINALS, ORDINALS
from hoptrail.graph.terms import Hop, Literal, Node, Path, Quantity, Term
from hoptrail.plans.steps import During, Keep, Top, ValueOf
from hoptrail.synthesis.wording.frames import Frame
from hoptrail.synthesis.wording.syntax import Clause, NounPhrase, being, clause, having, predicate
from hoptrail.synthesis.wording.writer import Writer

_FEW_VALUES = 200


class ConditionWriter(Writer):
    """Adds a condition's words to the noun phrase for a set."""

    def apply(self, group: NounPhrase, step: Keep | During | Top) -> None:
        """Change the phrase's noun, or say more before or after it."""
        match step:
            case Keep():
                said = self._keep(group, step)
            case During():
                period = f"{self._rng.choice(phrases_for('during'))} {step.when.text}"
                said = Clause(period, f"{self._rng.choice(('held', 'were there'))} {period}")
            case Top():
                said = self._ranked(group, step)
            case _:
                assert_never(step)
        group.clauses += [said] if said else []

    def _keep(self, group: NounPhrase, step: Keep) -> Clause | None:
        rng, path, test, operand = self._rng, step.path, step.test, step.operand
        if operand is None:
            some = rng.choice(phrases_for("has")) if test == "has" else "no"
            said = self._quantified(path[0], some, group.plural)
            if test == "has not" and rng.random() < 0.4:
                thing = f"{rng.choice(('a', 'any', ''))} {self._path_noun(path)}"
                return predicate(f"do not have {thing}", f"without {thing}", rng)
            return said
        if not isinstance(operand, tuple):
            return self._compared(path, test, operand, group.plural)
        if test != "is a" or not isinstance(operand[0], Node):
            return self._equal(group, path, operand, "not" if step.negated else "")
        noun = self._vocabulary.type_noun(operand[0], rng, exact=True)
        if group.owner and rng.random() < 0.7:
            role = with_number(group.noun, True)
            group.clauses.insert(0, being(f"{role} of {group.owner}", group.plural, rng))
            group.owner = ""
        group.noun, group.keeps_noun = noun, True
        return None

    def _inward(self, hop: Hop) -> Frame:
        """Return a frame whose A is the far end of a side path's hop."""
        return self._vocabulary.frame(hop.reverse(), self._rng)

    def _equal(
        self, group: NounPhrase, path: Path, terms: tuple[Term, ...], adverb: str
    ) -> Clause | None:
        rng, other = self._rng, self._name(terms)
        relation = self._graph.schema.relations[path[-1].relation]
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
                noun = with_number(self._vocabulary.noun(path[0], rng), False)
                other = f"a {noun} {inner.attached}"
        return clause(self._inward(path[0]), other, group.plural, rng, adverb)

    def _quantified(self, hop: Hop, amount: str, plural: bool) -> Clause:
        """Return a clause such as "has no owner" or "supplies the most firms"."""
        rng, frame = self._rng, self._inward(hop)
        many = amount != "at least one"
        if frame.kind == "role" and not frame.forward:
            return having(f"{amount} {with_number(frame.words, many)}", plural, rng)
        things = f"{amount} {with_number(frame.head or self._vocabulary.noun(hop, rng), many)}"
        if self._grammar.target_type(hop) and rng.random() < 0.25:
            return having(things, plural, rng)
        return clause(frame, things, plural, rng)

    def _compared(self, path: Path, test: str, operand: Quantity | ValueOf, plural: bool) -> Clause:
        rng, dated = self._rng, self._subject(path) == "dates"
        other = operand.text if isinstance(operand, Quantity) else self._name(operand.terms)
        words = rng.choice(phrases_for(test, self._subject(path)))
        adjectives = phrases.adjectives_for(self._vocabulary.words(path[-1]))
        if adjectives and test in ("<", ">") and len(path) == 1 and rng.random() < 0.5:
            word = adjectives.more if test == ">" else adjectives.less
            return being(f"{word} than {other}", plural, rng)
        frame = self._inward(path[-1])
        if frame.kind != "role" and not frame.forward and len(path) == 1 and frame.words:
            return clause(frame._replace(particle=words), other, plural, rng)
        measure, draw = self._path_noun(path), rng.random()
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
        meaning = "largest" if largest else "smallest"
        group.plural = step.first < step.last
        place = ORDINALS[step.first] if step.first > 1 else ""
        if group.plural:
            count = rng.choice((str(step.last), CARDINALS[step.last]))
            group.before.insert(0, f"{rng.choice(('', '', 'top'))} {count}")
        if by == "count":
            amount = f"the {place} {rng.choice(phrases_for(meaning, 'counts'))}"
            return self._quantified(path[0], amount, group.plural)
        extreme = rng.choice(phrases_for(meaning, self._subject(path)))
        if by == "value" and len(path) == 1:
            adjectives = phrases.adjectives_for(self._vocabulary.words(path[0]))
            if rng.random() < (0.6 if adjectives or self._subject(path) == "dates" else 0.15):
                word = (adjectives.most if largest else adjectives.least) if adjectives else extreme
                group.before.insert(group.plural, f"{place} {word}")
                return None
            frame = self._inward(path[0])
            if frame.kind != "role" and not frame.forward and frame.words:
                return clause(frame._replace(particle=place), extreme, group.plural, rng)
        total = rng.choice(phrases_for("sum")) if by == "sum" else ""
        return having(f"the {place} {extreme} {total} {self._path_noun(path)}", group.plural, rng)
