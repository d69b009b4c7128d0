"""Group errors into pairs of confused structures, and judge each pair (DR², eq. 2 and 3)."""

from __future__ import annotations

import logging
import math
import random
import time
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from hoptrail.diagnosis.error_sampling import QuestionErrors, SampledError
from hoptrail.diagnosis.examples import GoldExample, StructuredPlan, by_structure
from hoptrail.diagnosis.settings import DiagnosisSettings
from hoptrail.diagnosis.teachers.protocol import ClassifyRequest, Side, Teacher, TeacherError
from hoptrail.graph.protocol import Graph
from hoptrail.plans.structure import word_structure

# A defect is the model's: the questions of the two sides differ, and it still mixes them up. An
# ambiguous pair is the user's to mend: the questions themselves do not tell the sides apart.
Verdict = typing.Literal["defect", "ambiguous", "too few examples", "not judged"]

MIN_PER_SIDE, MIN_PER_PAIR = 2, 5  # questions: leaving one out must leave one to show

ADVICE: dict[Verdict, str] = {
    "defect": (
        "The questions tell the two plans apart, and the model still mixes them up. Train with "
        "--method fdport+dr2, which practises such pairs, or add questions of both kinds."
    ),
    "ambiguous": (
        "The judge cannot tell the two plans apart from their questions, so more training is "
        "unlikely to help. Reword the questions or correct their answers; if the two relations "
        "mean the same, merge them in the graph."
    ),
    "too few examples": (
        f"Judging takes {MIN_PER_SIDE} different questions for each plan and {MIN_PER_PAIR} in "
        "all. Add questions for the plan that lacks them, and diagnose again. If nobody would "
        "ask for that plan, train on more questions like the mistaken ones."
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
        settings: How many questions to classify, and the accuracy that makes a defect.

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
            sizes = [len(self.groups.get(side.structure, ())) for side in pair.sides]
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

    def side(self, structured: StructuredPlan, rng: random.Random, unseen: str = "") -> Side:
        """Return a structure as the teacher sees it: in words, with some of its questions.

        Args:
            structured: A plan of that structure.
            rng: Picks the questions.
            unseen: The text of a question to leave out, because it is being classified.
        """
        others = [
            case
            for case in self.groups.get(structured.structure, ())
            if case.question.text.casefold() != unseen.casefold()
        ]
        shown = rng.sample(others, min(len(others), self.teacher.shown))
        return Side(word_structure(self.graph, structured.plan), tuple(c.masked for c in shown))

    def classify(
        self, asked: Sequence[tuple[str, Side, Side]], rng: random.Random
    ) -> list[bool | None]:
        """Return whether the teacher gives each question to its own side; None for no usable reply.

        Args:
            asked: Each a masked question, its own side and the other side.
            rng: Shuffles the sides, since language models favour one position.

        Raises:
            TeacherError: The teacher cannot be reached, or most of its replies cannot be used.
        """
        places = [rng.randrange(2) for _ in asked]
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
            group = self.groups[own.structure]
            asked = []
            for case in rng.sample(group, min(len(group), self._settings.judged_questions)):
                text = case.question.text
                asked.append((case.masked, self.side(own, rng, text), self.side(other, rng, text)))
            scores.append([right for right in self.classify(asked, rng) if right is not None])
        if min(map(len, scores)) < MIN_PER_SIDE:
            return pair
        accuracy = fmean(map(fmean, scores))
        verdict: Verdict = "defect" if accuracy > self._settings.threshold else "ambiguous"
        return replace(pair, verdict=verdict, accuracy=accuracy)
