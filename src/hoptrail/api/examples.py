"""Questions that show a newcomer what a graph can be asked."""

from __future__ import annotations

from hoptrail.api.loading import Loaded
from hoptrail.errors import InputError

_TRIES = 5  # for each example


def example_questions(loaded: Loaded, count: int) -> list[str]:
    """Training questions that are answered, each with another plan."""
    found: dict[tuple[str, ...], str] = {}
    for item in loaded.studied()[: _TRIES * count]:
        try:
            answer = loaded.answerer.answer(item.question, link=True)
        except InputError:
            continue
        if answer.status == "answered" and answer.answers:
            found.setdefault(answer.plan[1:], answer.question)
        if len(found) == count:
            break
    return list(found.values())
