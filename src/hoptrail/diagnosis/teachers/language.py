"""A teacher that asks a language model, wherever that runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol, TypeVar

from hoptrail.diagnosis.teachers import prompts
from hoptrail.diagnosis.teachers.prompts import Message
from hoptrail.diagnosis.teachers.protocol import Commission, Riddle, TeacherError
from hoptrail.diagnosis.teachers.replies import Replies

T = TypeVar("T")

_SIDE_TOKENS, _QUESTION_TOKENS = 16, 96
_ONE_SIDED = 16  # replies: the sides are shuffled, so a real judge does this once in 32,768 runs


class Chat(Protocol):
    """A language model."""

    @property
    def identity(self) -> str:
        """Differs between models whose replies may differ. It holds no secret."""

    def reply(self, prompt: Sequence[Message], tokens: int) -> str:
        """Its likeliest reply of at most so many tokens; empty where it gave none."""


class LanguageTeacher:
    """The Teacher protocol on a Chat. Only replies that could be used are cached."""

    shown = 4  # as in DR², table 13

    def __init__(self, chat: Chat) -> None:
        self._chat, self._replies = chat, Replies(chat.identity)
        self._opening: dict[Riddle, int] = {}

    def classify(self, riddles: Sequence[Riddle]) -> list[int | None]:
        return [self._classify(riddle) for riddle in riddles]

    def write(self, commissions: Sequence[Commission]) -> list[str | None]:
        return [
            self._ask(
                prompts.writing_prompt(commission),
                _QUESTION_TOKENS,
                partial(prompts.read_question, names=commission.names),
            )
            for commission in commissions
        ]

    def _classify(self, riddle: Riddle) -> int | None:
        """A model that always names one place would make every pair look ambiguous."""
        side = self._ask(prompts.sorting_prompt(riddle), _SIDE_TOKENS, prompts.read_side)
        if side is not None and len(self._opening) < _ONE_SIDED:
            self._opening[riddle] = side
            if list(self._opening.values()) == [side] * _ONE_SIDED:
                while self._opening:
                    self._replies.forget(prompts.sorting_prompt(self._opening.popitem()[0]))
                raise TeacherError(
                    f'the teacher replied "Group {side + 1}" to {_ONE_SIDED} questions in a row, '
                    "so it is not judging them.\n"
                    "Give a larger model with --teacher, or leave that option out."
                )
        return side

    def _ask(
        self, prompt: Sequence[Message], tokens: int, read: Callable[[str], T | None]
    ) -> T | None:
        if (found := read(self._replies.get(prompt) or "")) is not None:
            return found
        reply = self._chat.reply(prompt, tokens)
        if (found := read(reply)) is not None:
            self._replies.put(prompt, reply)
        return found
