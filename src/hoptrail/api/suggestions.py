"""The public function that says which questions are most worth labelling."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from hoptrail.answering.answerer import Answerer
from hoptrail.answering.ranking import Candidate
from hoptrail.api.graphs import GraphLike
from hoptrail.api.inputs import PathLike, Questions, read_valid_questions
from hoptrail.api.loading import load_answerer
from hoptrail.english.inflection import stem
from hoptrail.errors import InputError
from hoptrail.evaluation.evaluator import Evaluator
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.structure import structure
from hoptrail.questions.fields import question_to_json
from hoptrail.questions.record import Question
from hoptrail.search.tree import Tree
from hoptrail.training.settings import Settings

_GUESSES = 5


class _Unsure(NamedTuple):
    """How unsure the model is of a question. Those that one answer would settle share a `kind`."""

    amount: float
    kind: tuple[str, ...]


def suggest(
    graph: GraphLike, questions: Questions, model: PathLike | None = None, *, count: int = 10
) -> list[dict[str, Any]]:
    """Return the unlabelled questions whose answers would teach a model most, the best first.

    Questions are grouped by what the model is unsure of in them. The group with the most
    uncertainty in all comes first, through its most uncertain question.

    Args:
        graph: Anything that `open_graph` takes.
        questions: A question file, or a list of files and records. Labelled ones are skipped.
        model: A model's folder, or None for the base.
        count: The most questions to return.

    Returns:
        Question records, which only need `answers` added. Each also has `confidence`, `reason`,
        `guess`, `plan`, `wording`, and `alike`: the size of its group. Where the guess is a table,
        it also has
        `columns` and `guess_rows`; such a question needs `rows` added.

    Raises:
        InputError: `count` is below 1, or no question is both unlabelled and new to the model.
    """
    if count < 1:
        raise InputError(f"cannot suggest {count} questions.\nAsk for 1 or more.")
    records = read_valid_questions(questions)
    answerer, _, examples = load_answerer(graph, model, Settings(), None, "cpu")
    done = {q.text.casefold() for q in records if q.is_labelled}
    done |= {item.question.text.casefold() for item in examples()}
    asked = [*{q.text.casefold(): q for q in records if q.text.casefold() not in done}.values()]
    if not asked:
        raise InputError(
            "there is no question to choose from: none was given that lacks answers and is new to "
            "the model.\nGive a file of questions that people ask, without their answers."
        )
    evaluator = Evaluator(answerer, observe=lambda *seen: _uncertainty(answerer, *seen))
    groups: dict[tuple[str, ...], list[tuple[float, Question]]] = {}
    outcomes = evaluator.run([replace(question, answers=()) for question in asked])
    for question, outcome in zip(asked, outcomes, strict=True):
        if doubt := outcome.observed:
            groups.setdefault(doubt.kind, []).append((doubt.amount, question))
    # Squared, so that a few real doubts outweigh many slight ones.
    best = sorted(groups.values(), key=lambda group: -sum(amount**2 for amount, _ in group))[:count]
    return [_record(answerer, max(group, key=lambda x: x[0])[1], len(group)) for group in best]


def _uncertainty(
    answerer: Answerer, _: Question, space: PlanSpace, __: Tree, ranked: Sequence[Candidate]
) -> _Unsure | None:
    """Return how unsure the model is of a question, or None where no answer could help."""
    assessment = answerer.assessor.assess(space, ranked)
    if assessment.cause in ("no entity", "inexpressible"):
        return None
    rivals = sorted(structure(space.grammar, candidate.state.plan) for candidate in ranked[:2])
    return _Unsure(1 - assessment.confidence, tuple(sorted(map(stem, assessment.words)) or rivals))


def _record(answerer: Answerer, question: Question, alike: int) -> dict[str, Any]:
    answer = answerer.answer(question)
    rows = [list(row) for row in (answer.rows or ())[:_GUESSES]]
    return (
        question_to_json(question)
        | {
            "confidence": answer.confidence,
            "reason": answer.reason,
            "guess": list(answer.answers[:_GUESSES]),
            "plan": list(answer.plan),
            "wording": list(answer.wording),
            "alike": alike,
        }
        | ({"columns": list(answer.columns), "guess_rows": rows} if answer.columns else {})
    )
