"""A diagnosis as JSON: the confused pairs with what to do about each, and the wrong answers."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence

from hoptrail.answering.answer import Json
from hoptrail.answering.answerer import Answerer
from hoptrail.answering.display import value_text
from hoptrail.diagnosis.analyses.analyser import Analyser, ScoredQuestion
from hoptrail.diagnosis.error_sampling import ErrorSampler
from hoptrail.diagnosis.examples import StructuredPlan
from hoptrail.diagnosis.observation import ANSWERS_SHOWN, Observer
from hoptrail.diagnosis.pairs import ADVICE, ConfusedPair, Judge, confused_pairs
from hoptrail.diagnosis.settings import DiagnosisSettings
from hoptrail.diagnosis.teachers.loading import load_teacher, sentence_embedder
from hoptrail.diagnosis.teachers.protocol import TeacherError
from hoptrail.evaluation.evaluator import Outcome
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Node
from hoptrail.plans.steps import Plan
from hoptrail.plans.structure import word_structure
from hoptrail.plans.wording import word_plan
from hoptrail.questions.record import Question, Reference

_EXAMPLES = 3

_log = logging.getLogger("hoptrail")


class Diagnosis:
    """One diagnosis: `observer` watches an evaluation, and `conclude` sums up what it saw.

    Args:
        answerer: The model on its graph.
        golds: The known plan of each question. Search finds the others.
        settings: For the sampling and the judge.
        device: Where the teacher and the sentence embeddings run.
        teacher: As `load_teacher` takes it.
        link: The questions are asked without their topics.
    """

    def __init__(
        self,
        answerer: Answerer,
        golds: Mapping[Question, Plan | None],
        settings: DiagnosisSettings,
        device: str,
        *,
        teacher: str | None = None,
        link: bool = False,
    ) -> None:
        self.observer, self._settings = Observer(ErrorSampler(answerer, settings), golds), settings
        self._teacher = load_teacher(teacher, answerer.policy, device)
        self._analyser = Analyser(answerer, sentence_embedder(answerer.policy, device), link)

    def conclude(
        self,
        questions: Sequence[Question],
        outcomes: Sequence[Outcome],
        on_progress: Callable[[str, int, int], None],
    ) -> Json:
        """Judge the confused pairs and run the analyses. A teacher's failure stops only judging.

        Args:
            questions: Those that were evaluated.
            outcomes: Each one's score and observation.
            on_progress: Takes a stage's name, how many of its items are done, and their number.

        Returns:
            The `pairs`, `analyses` and `wrong` of the JSON that docs/diagnosis.md describes.
        """
        rows = list(map(ScoredQuestion, questions, outcomes))
        graph = self._analyser.answerer.graph
        findings = [row.seen.finding for row in rows if row.seen.finding]
        judge = Judge(graph, (found.case for found in findings), self._teacher, self._settings)
        pairs, failure = confused_pairs(findings), None
        try:
            for number, pair in enumerate(judge.run(tuple(pairs), 0)):
                pairs[number] = pair
                on_progress("judging", number + 1, len(pairs))
        except TeacherError as error:
            failure = str(error)
            _log.warning("The teacher failed, so some pairs are not judged.")
        on_progress("analysing", 0, 1)
        searched = sum(row.seen.searched for row in rows)
        wrong = [row for row in rows if not row.outcome.score.exact]
        return {
            "gold_plans": {
                "given": len(findings) - searched,
                "searched": searched,
                "none": len(rows) - len(findings),
            },
            "threshold": self._settings.threshold,
            "teacher_error": failure,
            "pairs": [_pair(judge, pair) for pair in pairs],
            "analyses": self._analyser.run(rows, pairs, judge.groups),
            "wrong": [_wrong(graph, r) for r in sorted(wrong, key=lambda r: -r.seen.confidence)],
        }


def _pair(judge: Judge, pair: ConfusedPair) -> Json:
    def side(structured: StructuredPlan) -> Json:
        group = judge.groups.get(structured.structure, ())
        mistaken = [
            {"id": case.question.id, "question": case.question.text, "share": error.share}
            for case, error in pair.errors
            if case.gold.structure == structured.structure
        ]
        rest = [{"id": c.question.id, "question": c.question.text, "share": 0.0} for c in group]
        examples: dict[object, Json] = {}
        for example in mistaken + rest:
            examples.setdefault(example["question"], example)
        return {
            "plan": word_structure(judge.graph, structured.plan),
            "structure": structured.structure,
            "questions": len(group),
            "mistaken": len(mistaken),
            "examples": list(examples.values())[:_EXAMPLES],
        }

    return {
        "verdict": pair.verdict,
        "expected_errors": pair.weight,
        "judge_accuracy": pair.accuracy,
        "advice": ADVICE[pair.verdict],
        "sides": [side(structured) for structured in pair.sides],
    }


def _wrong(graph: Graph, row: ScoredQuestion) -> Json:
    question, seen = row.question, row.seen
    expected = question.rows or [(answer,) for answer in question.answers or ()]
    return {
        "id": question.id,
        "question": question.text,
        "f1": 100 * row.outcome.score.f1,
        "confidence": seen.confidence,
        "error": seen.error,
        "problem": row.outcome.problem,
        "answers": [_row_text(graph, cells) for cells in seen.rows],
        "count": seen.count,
        "plan": word_plan(graph, seen.chosen),
        "gold_answers": [_row_text(graph, cells) for cells in expected[:ANSWERS_SHOWN]],
        "gold_count": len(expected),
        "gold_plan": word_plan(graph, seen.finding.case.gold.plan) if seen.finding else None,
    }


def _row_text(graph: Graph, cells: Sequence[Reference | None]) -> str:
    return " | ".join("" if cell is None else _answer_text(graph, cell) for cell in cells)


def _answer_text(graph: Graph, answer: Reference) -> str:
    if isinstance(answer, Node):
        return graph.describe(answer)
    return value_text(answer).removesuffix(".0" if isinstance(answer, float) else "")
