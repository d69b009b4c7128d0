"""A teacher that asks a language model, wherever that runs."""

from __future__ import annotations

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from hoptrail.diagnosis.teachers import prompts
from hoptrail.diagnosis.teachers.prompts import Message
from hoptrail.diagnosis.teachers.protocol import ClassifyRequest, Side, TeacherError, WriteRequest
from hoptrail.errors import HoptrailError
from hoptrail.storage import cache_folder, replace_file

T = TypeVar("T")

_SIDE_TOKENS, _QUESTION_TOKENS = 16, 96
_FIRST_REPLIES = 16
_SUSPECT_MAJORITY = 12  # of the first replies: so many that name one side are suspect
_FORMAT = 1
_REMEDY = "Give a larger model with --teacher, or leave that option out."

_COST = Side("start at X; follow price", ("What does X cost?", "How expensive is X?"))
_MAKER = Side("start at X; follow made by", ("Who made X?", "Which firm builds X?"))
_EASY = {
    ClassifyRequest(question, sides): sides.index(own)
    for question, own in (("What is the price of X?", _COST), ("Who is the maker of X?", _MAKER))
    for sides in ((_COST, _MAKER), (_MAKER, _COST))
}

_log = logging.getLogger("hoptrail")


class ReplyCache:
    """Keeps each reply in a file of its own, named by a hash of the teacher and the prompt."""

    def __init__(self, identity: str) -> None:
        self._identity, self._folder = identity, cache_folder() / "teacher-replies"
        self._writable = True

    def get(self, prompt: Sequence[Message]) -> str | None:
        """Return the kept reply to a prompt; None where there is none, or its file is damaged."""
        try:
            return str(json.loads(self._path(prompt).read_bytes())["reply"])
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def put(self, prompt: Sequence[Message], reply: str) -> None:
        """Keep a reply. A disk that refuses does not stop the run."""
        if not self._writable:
            return
        try:
            with replace_file(self._path(prompt)) as file:
                file.write_text(json.dumps({"format": _FORMAT, "reply": reply}), encoding="utf-8")
        except HoptrailError as error:
            self._writable = False
            _log.warning("The teacher's replies are not kept, because %s", error)

    def forget(self, prompt: Sequence[Message]) -> None:
        """Drop a reply that has proved worthless."""
        with suppress(OSError):
            self._path(prompt).unlink()

    def _path(self, prompt: Sequence[Message]) -> Path:
        key = json.dumps([_FORMAT, self._identity, prompt]).encode()
        return self._folder / f"{hashlib.sha256(key).hexdigest()}.json"


class Chat(Protocol):
    """A language model.

    Attributes:
        identity: A cache key that differs between models whose replies may differ. It holds no
            secret.
    """

    identity: str

    def reply(self, prompt: Sequence[Message], tokens: int) -> str:
        """Return the likeliest reply of at most `tokens` tokens; empty where there is none."""


class LanguageModelTeacher:
    """The Teacher protocol on a Chat. Only replies that could be used are cached."""

    shown = 4  # as in DR², table 13

    def __init__(self, chat: Chat) -> None:
        self._chat, self._replies = chat, ReplyCache(chat.identity)
        self._first_replies: dict[ClassifyRequest, int] = {}

    def classify(self, requests: Sequence[ClassifyRequest]) -> list[int | None]:
        return [self._classify(request) for request in requests]

    def write(self, requests: Sequence[WriteRequest]) -> list[str | None]:
        return [self._write(request) for request in requests]

    def _write(self, request: WriteRequest) -> str | None:
        read = partial(prompts.read_question, names=request.names)
        return self._ask(prompts.write_prompt(request), _QUESTION_TOKENS, read)

    def _classify(self, request: ClassifyRequest) -> int | None:
        side = self._ask_side(request)
        if side is not None and len(self._first_replies) < _FIRST_REPLIES:
            self._first_replies[request] = side
            favoured = Counter(self._first_replies.values()).most_common(1)[0][1]
            if len(self._first_replies) == _FIRST_REPLIES and favoured >= _SUSPECT_MAJORITY:
                self._check_easy_questions()
        return side

    def _check_easy_questions(self) -> None:
        """Test the teacher on easy questions, after its first replies favoured one position.

        A model that cannot classify favours one position, and makes every pair look ambiguous. But
        so does a good judge of a pair that is ambiguous, so the easy questions decide.
        """
        replies = {request: self._ask_side(request) for request in _EASY}
        if replies == _EASY:
            return
        if len({*replies.values(), *self._first_replies.values()}) > 1:
            _log.warning("The teacher fails on easy questions, so doubt its verdicts. %s", _REMEDY)
            return
        for request in (*replies, *self._first_replies):
            self._replies.forget(prompts.classify_prompt(request))
        self._first_replies.clear()
        raise TeacherError(f"the teacher gives every question the same reply.\n{_REMEDY}")

    def _ask_side(self, request: ClassifyRequest) -> int | None:
        return self._ask(prompts.classify_prompt(request), _SIDE_TOKENS, prompts.read_side)

    def _ask(
        self, prompt: Sequence[Message], tokens: int, read: Callable[[str], T | None]
    ) -> T | None:
        if (found := read(self._replies.get(prompt) or "")) is not None:
            return found
        reply = self._chat.reply(prompt, tokens)
        if (found := read(reply)) is not None:
            self._replies.put(prompt, reply)
        return found
