"""Conversations: which records belong to one, and which turn picks one of an answer's choices."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from hoptrail.answering.answer import Json
from hoptrail.english.numbers import ORDINALS, ordinal
from hoptrail.graph import spelling
from hoptrail.questions.record import BadRecord, Question

_LONGEST_PICK = 6  # words
_PICK = re.compile(r"(?:(?:no,? )?i meant? )?(?:the |number |option |#)?(.+?)(?: one)?[.!?]?")
_ORDINALS = {1: "first", **ORDINALS}


def conversation_jobs(records: Sequence[Question | BadRecord], size: int) -> list[slice]:
    """Cut some records into runs, so that no conversation is in two of them.

    Args:
        records: In the file's order. Conversations may be interleaved.
        size: How many records a run has, unless a conversation makes it longer.
    """
    names = [getattr(record, "conversation", None) for record in records]
    last = {name: at for at, name in enumerate(names)}
    jobs, start, end = [], 0, 0
    for at, name in enumerate(names):
        end = max(end, at if name is None else last[name])
        if at == end and (at + 1 - start >= size or at + 1 == len(records)):
            jobs.append(slice(start, at + 1))
            start = at + 1
    return jobs


def turns(records: Sequence[Question | BadRecord]) -> list[list[int]]:
    """Return the positions of every conversation's first turn, then of every second, and so on.

    Args:
        records: In the file's order. One that is in no conversation is a first turn.
    """
    found, counts = defaultdict[int, list[int]](list), Counter[str | None]()
    for at, record in enumerate(records):
        found[counts[name := getattr(record, "conversation", None)]].append(at)
        counts[name] += name is not None
    return list(found.values())


def may_pick(text: str) -> bool:
    """Return whether a turn is short enough to be a pick, so that choices are worth looking at.

    Args:
        text: As typed.
    """
    return len(text.split()) <= _LONGEST_PICK


def picked_choice(text: str, choices: Sequence[Json]) -> Json | None:
    """Return the choice that a turn picks, or None if it is a question.

    Args:
        text: A choice's number from 1, as in "2" or "the second one"; or a label that only one has.
        choices: Those of the turn before.
    """
    if not (may_pick(text) and (found := _PICK.fullmatch(" ".join(text.casefold().split())))):
        return None
    for number, choice in enumerate(choices, 1):
        if found[1] in (str(number), ordinal(number), _ORDINALS.get(number)):
            return choice
    said = {spelling.key(found[1]), spelling.key(text)}
    named = [choice for choice in choices if spelling.key(choice["label"]) in said]
    return named[0] if len(named) == 1 else None
