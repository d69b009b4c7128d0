"""Group errors into pairs of confused structures, and judge each pair (DR², eq. 2 and 3)."""

from __future__ import annotations

import logging
import math
import random
import time
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from statistics import fmean

from hoptrail.diagnosis.error_sampling import QuestionErrors, SampledError
from hoptrail.diagnosis.examples import GoldExample, StructuredPlan, by_structure, wording_of
from hoptrail.diagnosis.settings import DiagnosisSettings
from hoptrail.diagnosis.teachers.protocol import ClassifyRequest, Side, Teacher, TeacherError
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.structure import word_structure

# A defect is the model's: the questions of the two sides differ, and it still mixes them up. An
# ambiguous pair is the user's to mend: the questions themselves do not tell the sides apart.
Verdict = typing.Literal["defect", "ambiguous", "too few examples", "not judged"]

MIN_PER_SIDE, MIN_PER_PAIR = 2, 5  # questions: leaving one out must leave one to show
_WORDINGS = 3  # of each side, before a judge's failure is blamed on the questions

ADVICE: dict[Verdict, str] = {
    "defect": (
        "The questions tell the two plans apart, and the model still mixes them up. Train with "
        "--method fdport+dr2, which practises such pairs, or add questions of both kinds."
    ),
    "ambiguous": (
        "The judge cannot tell the two plans apart. Reword the questions that both share, or "
        "correct their answers; if the two relations mean the same, merge them in the graph. If "
        "the plans share no wording, add more wordings of each."
    ),
    "too few examples": (
        f"Judging takes {MIN_PER_PAIR} questions, and up to {_WORDINGS} different wordings of each "
        "plan. Add questions for the plan that lacks them, and diagnose again. If "
        "nobody would ask for that plan, train on more questions like the mistaken ones."
    ),
    "not judged": "The teacher gave no usable verdict. Diagnose again, or with another --teacher.",
}

_REPLIES_BEFORE_GIVING_UP = 20

_log = logging.getLogger("hoptrail")


@dataclass(frozen=True, slots=True)
class ConfusedPair:
    """Two structures that the model takes for each other, in either direction.

    Attributes:
        sides: A plan of each. The first is the gold one of the worst error.
        errors: Each question with the wrong plan that was sampled for it, the worst first.
        verdict: What the judge made of the pair.
        accuracy: The judge's, as the mean over the two sides (DistSc).
    """

    sides: tuple[StructuredPlan, StructuredPlan]
    errors: tuple[tuple[GoldExample, SampledError], ...]
    verdict: Verdict = "not judged"
    accuracy: float | None = None

    @property
    def weight(self) -> float:
        """How many questions the model is expected to get wrong in this way."""
        return sum(error.share for _, error in self.errors)


def confused_pairs(findings: Iterable[QuestionErrors]) -> list[ConfusedPair]:
    """Group errors by their gold and wrong structures, and return the pairs, the worst first.

    Args:
        findings: The sampled errors of each question.
    """
    found: dict[frozenset[str], list[tuple[GoldExample, SampledError]]] = {}
    for finding in findings:
        for error in finding.errors:
            key = frozenset((finding.case.gold.structure, error.wrong.structure))
            found.setdefault(key, []).append((finding.case, error))
    pairs = []
    for errors in found.values():
        errors.sort(key=lambda error: -error[1].share)
        case, worst = errors[0]
        pairs.append(ConfusedPair((case.gold, worst.wrong), tuple(errors)))
    return sorted(pairs, key=lambda pair: -pair.weight)


class Judge:
    """Asks a teacher whether questions tell two structures apart.

    Args:
        graph: Words the structures.
        cases: All questions with known gold plans, from which examples are shown.
        teacher: Classifies the questions.
        settings: Which questions to classify, how many, and the accuracy that makes a defect.

    Attributes:
        groups: The known questions, by structure.
    """

    def __init__(
        self,
        graph: Graph,
        cases: Iterable[GoldExample],
        teacher: Teacher,
        settings: DiagnosisSettings,
    ) -> None:
        self.graph, self.teacher, self._settings = graph, teacher, settings
        self.groups: Mapping[str, Sequence[GoldExample]] = by_structure(cases)
        self._asked = self._unusable = 0
        self._wording, self._canonical = cache(wording_of), Grammar(graph).canonical

    def run(
        self, pairs: Sequence[ConfusedPair], seed: int, deadline: float = math.inf
    ) -> Iterator[ConfusedPair]:
        """Yield each pair with its verdict, in order.

        Args:
            pairs: The pairs to judge.
            seed: For the choice of questions and examples.
            deadline: On the monotonic clock. After it, pairs stay "not judged".

        Raises:
            TeacherError: The teacher cannot be reached, or most of its replies cannot be used.
        """
        late = 0
        for pair in pairs:
            sizes = [len(self._examples(*sides)) for sides in (pair.sides, pair.sides[::-1])]
            if min(sizes) < MIN_PER_SIDE or sum(sizes) < MIN_PER_PAIR:
                yield replace(pair, verdict="too few examples")
            elif time.monotonic() > deadline:
                late += 1
                yield pair
            else:
                yield self._judge(pair, random.Random(f"{seed}/{pair.sides[0].structure}"))
        if late:
            _log.warning("The teacher is too slow for the time limit: %d pairs not judged.", late)
        if self._unusable:
            _log.warning(
                "%d of the teacher's %d replies named no side.", self._unusable, self._asked
            )

    def posed(
        self, masked: str, own: StructuredPlan, other: StructuredPlan, rng: random.Random
    ) -> tuple[str, Side, Side]:
        """Return a question with its own side and the other, as `classify` takes it.

        Neither side shows the question's wording, which questions about other names may share. If
        that leaves a side no question, both are shown by their plans alone, to be fair to it.

        Args:
            masked: The question, with its names masked.
            own: A plan of the structure that it asks for.
            other: A plan of the structure that it may be taken for.
            rng: Picks the questions that are shown.
        """

        def side(structured: StructuredPlan, rival: StructuredPlan) -> Side:
            texts = {self._wording(x.masked): x.masked for x in self._examples(structured, rival)}
            texts.pop(self._wording(masked), None)
            shown = rng.sample(list(texts.values()), min(len(texts), self.teacher.shown))
            return Side(word_structure(self.graph, structured.plan), tuple(shown))

        first, second = side(own, other), side(other, own)
        if not (first.questions and second.questions):
            return masked, Side(first.plan, ()), Side(second.plan, ())
        return masked, first, second

    def has_wording(self, masked: str, own: StructuredPlan, other: StructuredPlan) -> bool:
        """Return whether a known question of the side `own` has a masked question's wording."""
        wording = self._wording(masked)
        return any(self._wording(case.masked) == wording for case in self._examples(own, other))

    def _examples(self, own: StructuredPlan, other: StructuredPlan) -> Sequence[GoldExample]:
        """Return the questions of one side: those of its structure, or, pooled, of its relations.

        Those are the relations that only this side has. Unless both have some, nothing is pooled.
        """
        if self._settings.pooling == "relations":
            ours, theirs = self._hops(own), self._hops(other)
            if (wanted := ours - theirs) and (barred := theirs - ours):
                fitting = (x for hops, x in self._by_hops if wanted <= hops and not barred & hops)
                return [case for group in fitting for case in group]
        return self.groups.get(own.structure, ())

    @cached_property
    def _by_hops(self) -> list[tuple[set[Hop], Sequence[GoldExample]]]:
        return [(self._hops(group[0].gold), group) for group in self.groups.values()]

    def _hops(self, structured: StructuredPlan) -> set[Hop]:
        return {self._canonical(hop) for step in structured.plan for hop in step.hops}

    def classify(
        self, asked: Sequence[tuple[str, Side, Side]], rng: random.Random
    ) -> list[bool | None]:
        """Return whether the teacher gives each question to its own side; None for no usable reply.

        Args:
            asked: Each a masked question, its own side and the other side.
            rng: Picks the first own side's place. Then the places alternate, so a teacher that
                favours one is right half of the time.

        Raises:
            TeacherError: The teacher cannot be reached, or most of its replies cannot be used.
        """
        first = rng.randrange(2)
        places = [(first + number) % 2 for number in range(len(asked))]
        requests = [
            ClassifyRequest(question, (other, own) if place else (own, other))
            for (question, own, other), place in zip(asked, places, strict=True)
        ]
        replies = self.teacher.classify(requests)
        self._asked += len(replies)
        self._unusable += replies.count(None)
        if self._asked >= _REPLIES_BEFORE_GIVING_UP and 2 * self._unusable > self._asked:
            raise TeacherError(
                f"the teacher named neither side in {self._unusable} of {self._asked} replies.\n"
                "Give an instruction-tuned model with --teacher, or leave that option out."
            )
        return [None if r is None else r == p for r, p in zip(replies, places, strict=True)]

    def _judge(self, pair: ConfusedPair, rng: random.Random) -> ConfusedPair:
        scores = []
        for own, other in (pair.sides, pair.sides[::-1]):
            group = self._examples(own, other)
            judged = rng.sample(group, min(len(group), self._settings.judged_questions))
            asked = [self.posed(case.masked, own, other, rng) for case in judged]
            scores.append([right for right in self.classify(asked, rng) if right is not None])
        if min(map(len, scores)) < MIN_PER_SIDE:
            return pair
        accuracy = fmean(map(fmean, scores))
        verdict: Verdict = "defect" if accuracy > self._settings.threshold else "ambiguous"
        if verdict == "ambiguous" and self._lacks_wordings(pair):
            verdict = "too few examples"
        return replace(pair, verdict=verdict, accuracy=accuracy)

    def _lacks_wordings(self, pair: ConfusedPair) -> bool:
        """Return whether the sides share no wording, and one has too few to generalise from."""
        first, second = (
            {self._wording(case.masked) for case in self._examples(*sides)}
            for sides in (pair.sides, pair.sides[::-1])
        )
        return first.isdisjoint(second) and min(len(first), len(second)) < _WORDINGS
