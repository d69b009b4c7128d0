"""Word expressions as nouns, and the steps that test or rank by them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hoptrail.english.meanings import phrases_for
from hoptrail.english.morphology import with_number
from hoptrail.english.numbers import ORDINALS
from hoptrail.english.stock import patterns, phrases
from hoptrail.graph.terms import Quantity
from hoptrail.plans.steps import KeepIf, Reduce, TopBy
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Ends,
    Expression,
    kind_of,
)
from hoptrail.synthesis.wording.filling import fixed, listed
from hoptrail.synthesis.wording.syntax import Clause, NounPhrase, being, having
from hoptrail.synthesis.wording.writer import Writer


class ExpressionWriter(Writer):
    """Words the expressions of one question.

    Attributes:
        grouped: The members that the plan's groups hold. Their description is said once.
        tested: What the last test or ranking went by.
    """

    grouped: NounPhrase | None = None
    tested: Expression | None = None

    def noun(self, expression: Expression, of: NounPhrase, plural: bool = False) -> str:
        """Return an expression's words, without an article, for the members of a phrase."""
        match expression:
            case Ends(path):
                return self._attribute(path, of.noun, plural)
            case DatePart(path, unit):
                return self._fill(patterns.DATE_PARTS[unit], date=self._attribute(path, of.noun))
            case Aggregate():
                return self._aggregate(expression, of)
            case Arithmetic():
                return self._arithmetic(expression, of)
            case Quantity():
                return fixed(expression.text)
            case _:
                raise ValueError("another plan's value has no noun of its own")

    def nouns(self, columns: Sequence[Expression], of: NounPhrase, plural: bool = False) -> str:
        """Return a list of columns. Aggregates of one value share it: "least and average age"."""
        rng, totals = self._rng, [c for c in columns if isinstance(c, Aggregate)]
        alike = len({total.of for total in totals}) == 1 and totals[0].function != "count"
        if alike and len(totals) == len(columns) > 1 and rng.random() < 0.75:
            words = [*map(self._function, totals[:-1]), self.noun(totals[-1], of)]
            return listed(words, rng)
        return listed([self.noun(column, of, plural) for column in columns], rng)

    def counted(self, count: Aggregate, of: NounPhrase) -> str:
        """Return the plural noun for what an aggregate counts."""
        path = count.of.path if isinstance(count.of, Ends) else ()
        if count.over == "member":
            return with_number(self._neighbour(path), True)
        members = self._members(count, of)
        if not path:
            return self._once(members)
        values = f"{self._fill(patterns.DISTINCT)} {self._attribute(path, members.noun, True)}"
        return values + self._of_members(count, members)

    def keep_if(self, step: KeepIf, of: NounPhrase, others: NounPhrase | None = None) -> Clause:
        """Return the clause for a test. `others` are the members of a plan in it."""
        rng, left, test, right = self._rng, step.left, step.test, step.right
        if isinstance(left, DatePart) and isinstance(right, Quantity):
            return self._dated(left.path, f"{rng.choice(('in', 'in', 'during'))} {right.text}", of)
        if isinstance(right, Ends) and rng.random() < 0.5:
            left, test, right = right, "<", left
        dated = kind_of(self._graph.schema, left) == "date"
        words = fixed(rng.choice(phrases_for(test, "dates" if dated else "general")))
        if _is_count(left) and isinstance(left, Aggregate) and isinstance(right, Quantity):
            if rng.random() < 0.85:
                amount = self._fill(patterns.AMOUNTS[test], number=right.text)
                return having(f"{amount} {self.counted(left, of)}", of.plural, rng)
            words = words or "of"
        value = self.noun(left, of)
        if others is not None and isinstance(ending := getattr(right, "plan", [0])[-1], Reduce):
            other = self._of_others(ending, test, value, others)
        elif isinstance(right, Aggregate):
            other = self._fill(patterns.THE_AVERAGE, value=value)
            if rng.random() < 0.15:
                side = "above" if test == ">" else "below"
                return having(f"{rng.choice(('', 'an'))} {side} average {value}", of.plural, rng)
        else:
            other = ("" if isinstance(right, Quantity) else "their ") + self.noun(right, of)
        adjectives = phrases.adjectives_for(value) if isinstance(left, Ends) else None
        if adjectives and not isinstance(right, Ends) and rng.random() < 0.5:
            word = adjectives.more if test == ">" else adjectives.less
            return being(f"{word} {fixed('than ' + other)}", of.plural, rng)
        return self._valued(value, f"{words} {other}", of.plural)

    def top_by(self, step: TopBy, of: NounPhrase) -> Clause | None:
        """Return the clause for a ranking, or put its words before the phrase's noun."""
        rng, by = self._rng, step.expression
        meaning = "largest" if step.descending else "smallest"
        self._add_places(of, step.first, step.last)
        place = ORDINALS[step.first] if step.first > 1 else ""
        if _is_count(by) and isinstance(by, Aggregate):
            if self.grouped and by.of == Ends() and rng.random() < 0.4:
                of.before.append(f"{place} {self._fill(patterns.FREQUENT[step.descending])}")
                members = f"{rng.choice(('of', 'among', 'for'))} {self.counted(by, of)}"
                return Clause(members, f"is there {members}")
            if not (of.plural and step.descending and rng.random() < 0.3):
                amount = fixed(rng.choice(phrases_for(meaning, "counts")))
                return having(f"the {place} {amount} {self.counted(by, of)}", of.plural, rng)
        if of.plural and step.descending and (_is_count(by) or rng.random() < 0.4):
            of.before[0] = "top " + of.before[0].removeprefix("top ")
            return Clause(f"by {self.noun(by, of)}", f"are first by {self.noun(by, of)}")
        dated = kind_of(self._graph.schema, by) == "date"
        extreme = rng.choice(phrases_for(meaning, "dates" if dated else "general")[:4])
        return having(f"the {place} {extreme} {self.noun(by, of)}", of.plural, rng)

    def _of_others(self, ending: Reduce, test: str, value: str, others: NounPhrase) -> str:
        rng = self._rng
        if ending.reduction != "average" and rng.random() < 0.5:
            hardest = (ending.reduction == "maximum") == (test == ">")
            some = self._fill(patterns.QUANTIFIERS[hardest])
            return f"{rng.choice(('', 'that of'))} {some} {others.phrase(rng, 'the')}"
        function = self._fill(patterns.AGGREGATES[ending.reduction])
        return f"the {function} {rng.choice((value, value, ''))} of {others.phrase(rng)}"

    def _function(self, total: Aggregate) -> str:
        dated = kind_of(self._graph.schema, total.of) == "date"
        return self._fill(
            (patterns.DATE_AGGREGATES if dated else patterns.AGGREGATES)[total.function]
        )

    def _aggregate(self, total: Aggregate, of: NounPhrase) -> str:
        rng, members = self._rng, self._members(total, of)
        if _is_count(total):
            things = self.counted(total, of)
            if len(things.split()) == 1 and rng.random() < 0.15:
                return self._fill(patterns.SHORT_COUNT, thing=with_number(things, False))
            return self._fill(patterns.COUNT, things=things)
        if total.over == "member" and isinstance(total.of, Ends):
            neighbour = self._neighbour(total.of.path[:1])
            value = self._attribute(total.of.path[1:], neighbour)
            said = f"{value} of {rng.choice(('their', ''))} {with_number(neighbour, True)}"
            return (
                f"{self._function(total)} {rng.choice((said, said, f'{neighbour} {value}', value))}"
            )
        value, function = self.noun(total.of, members), self._function(total)
        unsaid = total.function == "sum" and total.over == "group" and rng.random() < 0.2
        said = value if unsaid else f"{function} {value}".replace("total total", "total")
        return said + self._of_members(total, members)

    def _members(self, total: Aggregate, of: NounPhrase) -> NounPhrase:
        return self.grouped if total.over == "group" and self.grouped else of

    def _of_members(self, total: Aggregate, members: NounPhrase) -> str:
        """Return "of" and the members of groups, unless they are known or go without saying."""
        known = members.is_said or (members.is_bare and self._rng.random() < 0.35)
        if total.over != "group" or known:
            members.is_said |= total.over == "group"
            return ""
        return f" {self._rng.choice(('of', 'of', 'of the', 'for'))} {self._once(members)}"

    def _once(self, members: NounPhrase) -> str:
        """Return the members' description the first time, and afterwards only their noun."""
        said, members.is_said = members.is_said, True
        plain = replace(members, plural=True)
        return with_number(members.noun, True) if said else plain.bare(self._rng)

    def _arithmetic(self, value: Arithmetic, of: NounPhrase) -> str:
        if isinstance(value.left, Aggregate) and value.left.function == "maximum":
            return self._fill(patterns.SPREAD, value=self.noun(value.left.of, of))
        sides = [self.noun(side, of) for side in (value.left, value.right)]
        if value.operator in ("sum", "product") and isinstance(value.right, Ends):
            self._rng.shuffle(sides)
        dated = kind_of(self._graph.schema, value.left) == "date"
        pattern = patterns.DAYS_BETWEEN if dated else patterns.ARITHMETIC[value.operator]
        return self._fill(pattern, left=sides[0], right=sides[1])


def _is_count(expression: Expression) -> bool:
    return isinstance(expression, Aggregate) and expression.function == "count"
