"""Word the questions whose answers are tables or sorted lists."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import replace

from hoptrail.english.morphology import with_number
from hoptrail.english.stock import patterns, phrases
from hoptrail.plans.steps import Column, Everything, Group, Sort, Step
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    Ends,
    Expression,
    PlanValue,
    is_constant,
    kind_of,
)
from hoptrail.synthesis.wording.expressions import ExpressionWriter
from hoptrail.synthesis.wording.filling import FIXED_SPACE, fixed
from hoptrail.synthesis.wording.lexicon.vocabulary import Vocabulary
from hoptrail.synthesis.wording.syntax import NounPhrase
from hoptrail.synthesis.wording.writer import Writer


class TableWriter(Writer):
    """Words the Sort, Column and Everything steps that end one plan.

    Args:
        vocabulary: The graph's words.
        rng: The source of every choice.
        names: Gains each name that the question holds.
        expressions: The writer that worded the plan's earlier steps.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        rng: random.Random,
        names: list[str],
        expressions: ExpressionWriter,
    ) -> None:
        super().__init__(vocabulary, rng, names)
        self._expressions = expressions

    def question(self, members: NounPhrase, layout: Sequence[Step], group: Group | None) -> str:
        """Return the question for some steps that lay out the members, which may be groups."""
        columns = [step.expression for step in layout if isinstance(step, Column)]
        self._rng.shuffle(columns)  # a plan has them in one order, and people in any
        columns.sort(key=self._place)
        labels = [column for column in columns if isinstance(column, Ends)]
        totals = [column for column in columns if isinstance(column, Aggregate)]
        if isinstance(layout[0], Everything):
            return self._fill(patterns.EVERYTHING, whole=self._whole(members))
        if columns and all(map(is_constant, columns)):
            return self._totals(members, columns)
        if totals:
            text = self._with_totals(members, labels, totals, group)
        else:
            text = self._columns(members, columns)
        sort = layout[0]
        return text + (self._order(sort, members, columns) if isinstance(sort, Sort) else "")

    def _place(self, column: Expression) -> int:
        if not isinstance(column, Ends):
            return 3
        is_name = (
            len(column.path) == 1 and column.path[0].relation in self._vocabulary.name_relations
        )
        return 0 if not column.path else 1 if is_name else 2

    def _slots(self, members: NounPhrase) -> dict[str, str]:
        """Return the ways to speak of some members, of which a pattern takes one."""
        rng, whole = self._rng, self._whole(members)
        one = replace(members, plural=False).bare(rng)
        question = whole if members.name else members.interrogative("which", rng)
        if members.is_bare:
            question = f"{self._fill(patterns.COMMAND)} {whole}"
        return {"whole": whole, "one": one, "members": members.bare(rng), "question": question}

    def _suited(self, choices: Sequence[str], members: NounPhrase) -> list[str]:
        """Leave out "each" where the members were ranked, and a question where they are all."""
        unfit = ["{one}"] * members.is_ranked + ["{question}"] * members.is_bare
        return [pattern for pattern in choices if not any(slot in pattern for slot in unfit)]

    def _columns(self, members: NounPhrase, columns: Sequence[Expression]) -> str:
        rng, slots = self._rng, self._slots(members)
        if not columns:
            return f"{self._fill(patterns.COMMAND)} {slots['whole']}"
        choices: Sequence[str] = patterns.COLUMNS
        if columns[0] == Ends():
            choices, columns = patterns.MEMBERS_AND_COLUMNS, columns[1:]
        elif members.name:
            choices = patterns.COLUMNS_OF_ONE
        elif len(columns) == 1:
            choices = choices[:6]
        plural = members.plural and rng.random() < 0.6
        slots["columns"] = self._expressions.nouns(columns, members, plural)
        slots["column"] = self._expressions.nouns(columns, members)
        return self._fill(self._suited(choices, members), **slots)

    def _totals(self, members: NounPhrase, columns: Sequence[Expression]) -> str:
        rng, first = self._rng, columns[0]
        if isinstance(first, Arithmetic) and isinstance(first.right, PlanValue):
            asked = members.interrogative("", rng).split(members.head, 1)[-1]
            whole, said = with_number(members.noun, True), members.bare(rng)
            plain = members.clauses and not (members.owner or members.before)
            return self._fill(
                patterns.PERCENTAGE[not plain :], all=whole, asked=asked, members=said
            )
        totals = self._expressions.nouns(columns, members)
        if members.is_said:  # by a count of them
            return self._fill(patterns.TOTALS_ALONE, totals=totals)
        return self._fill(patterns.TOTALS, totals=totals, whole=self._whole(members))

    def _with_totals(
        self,
        members: NounPhrase,
        labels: Sequence[Ends],
        totals: Sequence[Aggregate],
        group: Group | None,
    ) -> str:
        """Word groups with their aggregates, or members with those of their neighbours."""
        rng, words, slots = self._rng, self._expressions, self._slots(members)
        slots |= {"key": slots["one"], "keys": slots["members"]}
        counts = len(totals) == 1 and totals[0].function == "count" and rng.random() < 0.5
        chosen = members.is_ranked or (bool(members.clauses) and group is not None)
        choices: Sequence[str]
        if labels := [label for label in labels if label.path]:
            slots["labels"] = words.nouns(labels, members)
            choices = patterns.CHOSEN_WITH_LABELS if chosen else patterns.LABELLED_TOTALS
        elif counts:
            slots["members"] = words.counted(totals[0], members)
            told = chosen and words.tested == totals[0]
            choices = patterns.CHOSEN_WITH_COUNTS if told else patterns.COUNTS_BY
            if told or not chosen:
                return self._fill(choices, **slots)
            choices = patterns.CHOSEN_WITH_TOTALS
        elif group and group.unit and not chosen and members.noun in ("year", "month"):
            slots["period"] = self._fill(patterns.PERIODS[group.unit])
            choices = patterns.TOTALS_BY_PERIOD if rng.random() < 0.3 else patterns.TOTALS_BY
        else:
            choices = patterns.CHOSEN_WITH_TOTALS if chosen else patterns.TOTALS_BY
        return self._fill(choices, totals=words.nouns(totals, members), **slots)

    def _order(self, sort: Sort, members: NounPhrase, columns: Sequence[Expression]) -> str:
        """Return the words for an order, to follow the rest of the question."""
        rng, by, down = self._rng, sort.expression, sort.descending
        kind, key = kind_of(self._graph.schema, by), self._expressions.noun(by, members)
        shown = Ends(by.path) if isinstance(by, Ends) else by
        if kind is None:
            evident = list(columns[:1] or [Ends()]) == [shown]
            if rng.random() < 0.7:
                said = self._fill(patterns.ALPHABETICAL[down])
                tie = rng.choice(("of", "by")) if said.endswith("order") else "by"
                return said if evident and rng.random() < 0.8 else f"{said} {tie} {key}"
            return self._fill(patterns.ORDER_BY[down][:3], key=key, first="Z", last="A")
        evident = list(columns[-1:]) == [shown]
        counted = isinstance(by, Aggregate) and by.function == "count"
        ends = rng.choice(
            patterns.ENDS["dates" if kind == "date" else "counts" if counted else "general"]
        )
        adjectives = phrases.adjectives_for(key) if isinstance(by, Ends) else None
        choices: Sequence[str] = patterns.ORDER_BY[down]
        if adjectives and rng.random() < 0.4:
            ends, choices = (adjectives.most, adjectives.least), patterns.ORDER[down][:1]
        elif evident and rng.random() < 0.6:
            choices = patterns.ORDER[down]
        elif kind == "date" and isinstance(by, Ends) and self._is_only_date(by.path[-1]):
            choices = (*choices, *[patterns.ORDER[down][0], patterns.CHRONOLOGICAL[down]] * 2)
        if counted and isinstance(by, Aggregate) and rng.random() < 0.2:
            things, end = self._expressions.counted(by, members), "most" if down else "fewest"
            if len(things.split()) < 3:
                return self._fill(patterns.FIRST_BY, first=end, key=things)
        if len(key.replace(FIXED_SPACE, " ").split()) < 3 and rng.random() < 0.12:
            ends = patterns.ENDS["dates" if kind == "date" else "general"][0]
            choices = [patterns.FIRST_BY]
        first, last = ends if down else ends[::-1]
        return self._fill(choices, key=key, first=fixed(first), last=fixed(last))
