"""A diagnosis as JSON: the confused pairs with what to do about each, and the wrong answers."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence

from hoptrail.answering.answer import Json
from hoptrail.answering.display import value_text
from hoptrail.diagnosis.analyses.analyser import Analyser, ScoredQuestion
from hoptrail.diagnosis.examples import StructuredPlan
from hoptrail.diagnosis.observation import ANSWERS_SHOWN
from hoptrail.diagnosis.pairs import (
    MIN_PER_PAIR,
    MIN_PER_SIDE,
    ConfusedPair,
    Judge,
    Verdict,
    confused_pairs,
)
from hoptrail.diagnosis.settings import DiagnosisSettings
from hoptrail.diagnosis.teachers.protocol import Teacher, TeacherError
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Node
from hoptrail.plans.structure import word_structure
from hoptrail.plans.wording import word_plan
from hoptrail.questions.record import Reference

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

_EXAMPLES = 3

_log = logging.getLogger("hoptrail")


def summarise_diagnosis(
    rows: Sequence[ScoredQuestion],
    analyser: Analyser,
    teacher: Teacher,
    settings: DiagnosisSettings,
    on_progress: Callable[[str, int, int], None],
) -> Json:
    """Judge the confused pairs and run the analyses. If the teacher fails, the rest is still given.

    Args:
        rows: Each question with its score and observation.
        analyser: Runs the papers' analyses on the model.
        teacher: Judges the pairs.
        settings: The judge's sample size and threshold.
        on_progress: Takes a stage's name, how many of its items are done, and their number.

    Returns:
        The `pairs`, `analyses` and `wrong` of the JSON that docs/diagnosis.md describes.
    """
    graph = analyser.answerer.graph
    findings = [row.seen.finding for row in rows if row.seen.finding]
    judge = Judge(graph, (finding.case for finding in findings), teacher, settings)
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
        "threshold": settings.threshold,
        "teacher_error": failure,
        "pairs": [_pair(judge, pair) for pair in pairs],
        "analyses": analyser.run(rows, pairs, judge.groups),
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
    expected = question.answers or ()
    return {
        "id": question.id,
        "question": question.text,
        "f1": 100 * row.outcome.score.f1,
        "confidence": seen.confidence,
        "error": seen.error,
        "problem": row.outcome.problem,
        "answers": [_answer_text(graph, answer) for answer in seen.answers],
        "count": seen.count,
        "plan": word_plan(graph, seen.chosen),
        "gold_answers": [_answer_text(graph, answer) for answer in expected[:ANSWERS_SHOWN]],
        "gold_count": len(expected),
        "gold_plan": word_plan(graph, seen.finding.case.gold.plan) if seen.finding else None,
    }


def _answer_text(graph: Graph, answer: Reference) -> str:
    if isinstance(answer, Node):
        return graph.describe(answer)
    return value_text(answer).removesuffix(".0" if isinstance(answer, float) else "")
