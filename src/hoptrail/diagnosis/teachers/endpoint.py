"""A language model behind an OpenAI-compatible endpoint."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Sequence
from typing import Any

import httpx

from hoptrail.diagnosis.teachers.prompts import Message
from hoptrail.diagnosis.teachers.protocol import TeacherError
from hoptrail.errors import InputError
from hoptrail.transport import Client, UnreachableError

KEY, SECONDS = "HOPTRAIL_TEACHER_KEY", "HOPTRAIL_TEACHER_SECONDS"

_DEFAULT_SECONDS, _RETRIES = 60.0, 3
_ROUTE = "/chat/completions"
_SHORTEST_SECRET = 8  # characters: a shorter key is a placeholder, and may be an ordinary word
_ADDRESS = "Give its base URL and its model, as in --teacher 'http://localhost:8000/v1#MODEL'."


class EndpointChat:
    """The Chat protocol over HTTP.

    Messages name the server alone. Any other part of its URL may hold a secret, and so may the
    body of its refusal.

    Args:
        address: The base URL, and after a `#` the model's name, unless the server needs none.
    """

    def __init__(self, address: str) -> None:
        location, _, model = address.partition("#")
        url, self._key = _route(location), _key()
        self._server = f"{url.scheme}://{url.netloc.decode()}"
        self.identity = f"{self._server}{url.path}#{model}"
        self._fields: dict[str, Any] = {"model": model} if model else {}
        self._refused: set[str] = set()
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._client = Client(str(url), headers, _seconds(), _RETRIES)

    def reply(self, prompt: Sequence[Message], tokens: int) -> str:
        optional = {"temperature": 0, "max_tokens": tokens}
        optional = {name: value for name, value in optional.items() if name not in self._refused}
        response = self._post({**self._fields, **optional, "messages": prompt})
        status = response.status_code
        if status == 400 and (named := {n for n in optional if n in response.text}):
            self._refused |= named  # reasoning models take neither
            return self.reply(prompt, tokens)
        if not response.is_success:
            remedy = f"Put a valid key in {KEY}." if status in (401, 403) else _ADDRESS
            answer = f"{status} {httpx.codes.get_reason_phrase(status)}".strip()
            raise TeacherError(f"the teacher at {self._server} answered {answer}.\n{remedy}")
        try:
            text = response.json()["choices"][0]["message"].get("content")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise TeacherError(
                f"the teacher at {self._server} did not reply with a chat completion.\n{_ADDRESS}"
            ) from None
        if not isinstance(text, str) or (len(self._key) >= _SHORTEST_SECRET and self._key in text):
            return ""
        return text

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        def redact(record: logging.LogRecord) -> bool:
            """Replace the whole URL, which httpx logs for each request, by the server's name."""
            if isinstance(record.args, tuple):
                record.args = tuple(
                    self._server if isinstance(part, httpx.URL) else part for part in record.args
                )
            return True

        log = logging.getLogger("httpx")
        log.addFilter(redact)
        try:
            return self._client.post(json=body)
        except UnreachableError as error:
            raise TeacherError(
                f"the teacher at {self._server} failed: {error}.\n"
                f"Check that it is running. If it is slow, raise {SECONDS}."
            ) from None
        finally:
            log.removeFilter(redact)


def _route(location: str) -> httpx.URL:
    """Return the URL of chat completions, from that of a server or of its API."""
    try:
        url = httpx.URL(location)
    except httpx.InvalidURL:  # its text quotes a part of the URL
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 0xFFFF:
        raise InputError(f"the teacher's URL cannot be read.\n{_ADDRESS}")
    base = url.path.rstrip("/").removesuffix(_ROUTE) if url.path.strip("/") else "/v1"
    return url.copy_with(path=base + _ROUTE)


def _key() -> str:
    key = os.environ.get(KEY, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY} holds characters that no key has.\nCopy the key again.")
    return key


def _seconds() -> float:
    try:
        seconds = float(os.environ.get(SECONDS) or _DEFAULT_SECONDS)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise InputError(f"{SECONDS} is not a positive number.\nGive the seconds for one reply.")
    return seconds
