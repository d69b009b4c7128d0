"""Word the steps that narrow a set: Keep, During, Match and Top."""

from __future__ import annotations

from typing import assert_never

from hoptrail.english.meanings import phrases_for
from hoptrail.english.morphology import with_number
from hoptrail.english.numbers import ORDINALS
from hoptrail.english.stock import patterns, phrases
from hoptrail.graph.terms import Hop, Literal, Node, Path, Quantity, Term
from hoptrail.plans.steps import During, Keep, Match, Top, ValueOf
from hoptrail.synthesis.wording.filling import FIXED_SPACE, fixed
from hoptrail.synthesis.wording.lexicon.frames import Frame
from hoptrail.synthesis.wording.syntax import Clause, NounPhrase, being, clause, having, predicate
from hoptrail.synthesis.wording.writer import Writer

_FEW_VALUES = 200
_DAY = 86_400  # seconds


class ConditionWriter(Writer):
    """Adds a condition's words to the noun phrase for a set."""

    def said(self, group: NounPhrase, step: Keep | During | Match | Top) -> Clause | None:
        """Return a condition's clause, or None if it changed the noun or the words before it."""
        match step:
            case Keep():
                return self._keep(group, step)
            case During():
                period = f"{self._rng.choice(phrases_for('during'))} {step.when.text}"
                return Clause(period, f"{self._rng.choice(('held', 'were there'))} {period}")
            case Match():
                return self._matched(group, step)
            case Top():
                return self._ranked(group, step)
            case _:
                assert_never(step)

    def as_clause(self, group: NounPhrase, step: Keep) -> Clause:
        """Return a comparison or an equality as a clause, which "or" can join to another."""
        if isinstance(step.operand, tuple):
            return self._related(group, step.path, self._name(step.operand), "")
        assert step.operand is not None
        return self._compared(group, step.path, step.test, step.operand)

    def outside(self, group: NounPhrase, first: Keep, second: Keep) -> Clause:
        """Return the clause for either of two tests of one value: "below 5 or above 9"."""
        subject = self._subject(first.path)
        tests = (
            f"{self._rng.choice(phrases_for(keep.test, subject))} {keep.operand.text}"
            for keep in (first, second)
            if isinstance(keep.operand, Quantity)
        )
        either = self._rng.choice(("", "", "either ")) + " or ".join(map(fixed, tests))
        return self._valued(self._attribute(first.path, group.noun), either, group.plural)

    def _matched(self, group: NounPhrase, step: Match) -> Clause:
        rng, value = self._rng, self._attribute(step.path, group.noun)
        self._vocabulary.noise_words.append(step.text)
        letter = len(step.text) == 1
        quote = rng.choice(('"', "'", "" if step.text[0].isupper() and not letter else "'"))
        noun = self._fill(patterns.LETTER if letter else patterns.FRAGMENT)
        text = fixed(f"{noun} {quote}{self._verbatim(step.text)}{quote}")
        if step.test == "contains" and rng.random() < 0.3:
            inside = fixed(f"{text} in {'their' if group.plural else 'its'} {value}")
            if step.negated:
                return predicate(f"do not have {inside}", f"without {inside}", rng)
            return having(inside, group.plural, rng)
        verbs = rng.choice(patterns.TEXT_TESTS[step.test]).split(", ")
        does, do, doing = (fixed(verb) + FIXED_SPACE + text for verb in verbs)
        if step.negated:
            does, doing = f"does not {do}", f"not {doing}"
        if rng.random() < 0.5:
            return Clause(f"whose {value} {does}", f"have a {value} that {does}")
        return having(f"a {value} {rng.choice((doing, doing, f'that {does}'))}", group.plural, rng)

    def _keep(self, group: NounPhrase, step: Keep) -> Clause | None:
        rng, path, test, operand = self._rng, step.path, step.test, step.operand
        if operand is None:
            some = rng.choice(phrases_for("has")) if test == "has" else "no"
            said = self._quantified(path[0], some, group.plural)
            if test == "has not" and rng.random() < 0.4:
                thing = f"{rng.choice(('a', 'any', ''))} {self._attribute(path, group.noun)}"
                return predicate(f"do not have {thing}", f"without {thing}", rng)
            return said
        if not isinstance(operand, tuple):
            return self._compared(group, path, test, operand)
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
        return self._related(group, path, other, adverb, isinstance(terms[0], Literal))

    def _related(
        self, group: NounPhrase, path: Path, other: str, adverb: str, is_value: bool = False
    ) -> Clause:
        rng = self._rng
        if len(path) > 1:
            if rng.random() < 0.3:
                path = path[1:]
            elif rng.random() < 0.6 or not is_value:
                inner = clause(self._inward(path[1]), other, False, rng)
                noun = with_number(self._vocabulary.noun(path[0], rng), False)
                other = f"a {noun} {inner.attached}"
        if path[0].direction == "backward" and self._vocabulary.is_named_by_target(path[0]):
            if adverb:
                return predicate(f"do not have {other}", f"without {other}", rng)
            return having(other, group.plural, rng)
        return clause(self._inward(path[0]), other, group.plural, rng, adverb)

    def _quantified(self, hop: Hop, amount: str, plural: bool) -> Clause:
        """Return a clause such as "has no owner" or "supplies the most firms"."""
        rng, frame = self._rng, self._inward(hop)
        many = amount != "at least one"
        if self._vocabulary.is_named_by_target(hop):
            return having(f"{amount} {with_number(self._neighbour((hop,)), many)}", plural, rng)
        if frame.kind == "role" and not frame.forward:
            return having(f"{amount} {with_number(frame.words, many)}", plural, rng)
        things = f"{amount} {with_number(frame.head or self._vocabulary.noun(hop, rng), many)}"
        if self._grammar.target_type(hop) and rng.random() < 0.25:
            return having(things, plural, rng)
        return clause(frame, things, plural, rng)

    def _within(self, group: NounPhrase, path: Path, period: Quantity) -> Clause:
        """Return the clause for a range, a year or the like, or a date counted from today."""
        words, counted, _ = period.text.partition(" (")
        low, ranges, high = words.partition(" to ")
        if ranges:
            words = self._fill(patterns.RANGE, low=low, high=high)
        elif not counted or words.startswith("the "):
            is_day = period.high - period.low <= _DAY and not counted
            words = f"{'on' if is_day else self._rng.choice(('in', 'in', 'during'))} {words}"
        if self._subject(path) == "dates":
            return self._dated(path, fixed(words), group)
        return self._valued(self._attribute(path, group.noun), fixed(words), group.plural)

    def _compared(
        self, group: NounPhrase, path: Path, test: str, operand: Quantity | ValueOf
    ) -> Clause:
        rng, plural, dated = self._rng, group.plural, self._subject(path) == "dates"
        if isinstance(operand, Quantity) and test == "=" and operand.high > operand.low:
            return self._within(group, path, operand)
        other = fixed(operand.text) if isinstance(operand, Quantity) else self._name(operand.terms)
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
            article = "" if words.startswith(("more", "less", "fewer", "no ")) else "a"
            degree = f"{article} {words.removesuffix('than')}"
            return having(f"{degree} {measure} than {other}", plural, rng)
        if draw < 0.6:
            return Clause(f"whose {measure} is {words} {other}", f"have {measure} {words} {other}")
        if draw < 0.7 and not dated:
            return having(f"{words} {other} {measure}", plural, rng)
        return having(f"{rng.choice(('a', ''))} {measure} {words} {other}", plural, rng)

    def _ranked(self, group: NounPhrase, step: Top) -> Clause | None:
        rng, (path, by, largest, _) = self._rng, step.order
        meaning = "largest" if largest else "smallest"
        self._add_places(group, step.first, step.last)
        place = ORDINALS[step.first] if step.first > 1 else ""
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
