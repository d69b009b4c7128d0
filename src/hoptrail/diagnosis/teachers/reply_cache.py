"""A teacher's usable replies, kept on disk so that an interrupted run does not pay twice."""

from __future__ import annotations

import hashlib
import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hoptrail.diagnosis.teachers.prompts import Message
from hoptrail.errors import HoptrailError
from hoptrail.ingest.importing import cache_folder
from hoptrail.storage import replace_file

_FORMAT = 1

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
