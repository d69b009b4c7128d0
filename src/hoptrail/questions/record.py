"""A question, with whatever is known about its answer."""

from __future__ import annotations

from dataclasses import dataclass

from hoptrail.graph.terms import Node

# A name or a value as spelled, a node by its id, a computed number, or yes or no.
Reference = str | Node | float | bool

SYNTHETIC = "synthetic"  # the tag of a question that training made


@dataclass(frozen=True, slots=True)
class Question:
    """One record of a question file.

    Attributes:
        id: The record's own, or else its line number.
        text: The question, without padding or the brackets that mark topics.
        answers: None where the question is unlabelled; empty where the answer is "none".
        alt_answers: Other accepted answer sets.
        topics: Where plans start. Empty where hoptrail is to find the entities itself.
        sparql: The gold query.
        tags: Labels by which scores are broken down.
        origin: The file and line that it came from, for messages.
    """

    id: str
    text: str
    answers: tuple[Reference, ...] | None = None
    alt_answers: tuple[tuple[Reference, ...], ...] = ()
    topics: tuple[Reference, ...] = ()
    sparql: str | None = None
    tags: tuple[str, ...] = ()
    origin: str = ""


@dataclass(frozen=True, slots=True)
class BadRecord:
    """A record that cannot be used.

    Attributes:
        id: Its own id where that could be read, or else its line number.
        text: Its question where that could be read, cut to the length limit.
        message: Its file and line, the cause and the remedy.
    """

    id: str
    text: str
    message: str
