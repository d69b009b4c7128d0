"""Questions that show a newcomer what a graph can be asked."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from hoptrail.api.loading import LoadedModel
from hoptrail.errors import InputError
from hoptrail.questions.record import SYNTHETIC, TABLE, Question

_TRIES = 5  # for each example


def example_questions(loaded: LoadedModel, count: int) -> list[str]:
    """Return questions that are answered, each by another plan: the user's own, else plain ones."""
    found: dict[tuple[str, ...], str] = {}
    for question in _candidates(loaded, _TRIES * count):
        try:
            answer = loaded.answerer.answer(question, link=True)
        except InputError:
            continue
        fits = answer.rows if TABLE in question.tags else answer.answers
        if answer.status == "answered" and fits:
            found.setdefault(answer.plan[1:], answer.question)
        if len(found) >= count:
            break
    return list(found.values())


def _candidates(loaded: LoadedModel, most: int) -> Iterator[Question]:
    examples = (item.question for item in loaded.examples())
    yield from islice((question for question in examples if SYNTHETIC not in question.tags), most)
    from hoptrail.synthesis.starters import starter_questions

    yield from islice(starter_questions(loaded.answerer.grammar), most)
