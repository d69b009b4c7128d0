"""The answer to a question, with its plan, evidence and query."""

from __future__ import annotations

import typing
from dataclasses import dataclass, fields
from importlib import import_module
from typing import Any

from hoptrail.answering import notebook
from hoptrail.errors import HoptrailError

Status = typing.Literal["answered", "unsure", "no_answer"]
Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Alternative:
    """Another reading of the question, less likely than the answer.

    Attributes:
        confidence: The probability that this reading is the right one.
        answers: Its first few answers, in the form of `Answer.answers`.
        count: How many answers it has in all.
        plan: Its steps in words.
        sparql: Its query. Pass this to `Engine.correct` to say that the reading is right.
    """

    confidence: float
    answers: tuple[Json, ...]
    count: int
    plan: tuple[str, ...]
    sparql: str

    def to_json(self) -> Json:
        """Return the fields as they stand in an answer's JSON."""
        return _fields_json(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """What hoptrail made of a question.

    Attributes:
        status: `unsure` and `no_answer` come with a `reason`.
        confidence: The probability that the first answer is right.
        calibrated: The confidence was fitted on real questions that training held out.
        answers: Ranked. A node is `{"id", "name"}`, and a literal or a computed value `{"value"}`.
        entities: The mentions that the plan used, as `{"mention", "id", "name"}`, or with
            `"value"` for a literal.
        plan: Its steps in words.
        evidence: The triples that support the answers, by id, in their stored direction.
        complete: False where the answers were cut at their limit.
        evidence_complete: False where the evidence was.
        namesakes: Where a name that the plan used fits several nodes, each of them, as
            `{"mention", "id", "name", "description", "taken"}`. Give one as a topic to choose it.
        near_names: Where no entity was found, names that are spelled alike: `{"id", "name"}`.
        known: Where the graph lacks what was asked, the relations that the entity does have.
    """

    id: str
    question: str
    status: Status
    reason: str | None = None
    confidence: float = 0.0
    calibrated: bool = False
    answers: tuple[Json, ...] = ()
    entities: tuple[Json, ...] = ()
    plan: tuple[str, ...] = ()
    sparql: str | None = None
    evidence: tuple[tuple[str, str, str], ...] = ()
    complete: bool = True
    evidence_complete: bool = True
    alternatives: tuple[Alternative, ...] = ()
    namesakes: tuple[Json, ...] = ()
    near_names: tuple[Json, ...] = ()
    known: tuple[str, ...] = ()

    def to_json(self) -> Json:
        """Return the object that `hoptrail ask --json` prints."""
        found = _fields_json(self)
        found["evidence"] = [list(triple) for triple in self.evidence]
        found["alternatives"] = [alternative.to_json() for alternative in self.alternatives]
        if not self.reason:
            del found["reason"]
        return found

    def to_frame(self) -> Any:
        """The answers as a pandas data frame, in order, with the columns `id`, `name` and `value`.

        Its `attrs` hold the question, status, reason, confidence and whether the rows are complete.

        Raises:
            HoptrailError: pandas is not installed.
        """
        try:
            pandas = import_module("pandas")
        except ImportError as error:
            raise HoptrailError(
                "a data frame needs pandas.\n"
                "Install the extra, with pip install '.[frames]' in hoptrail's folder."
            ) from error
        frame = pandas.DataFrame(list(self.answers), columns=["id", "name", "value"])
        about = ("question", "status", "reason", "confidence", "complete")
        frame.attrs = {field: getattr(self, field) for field in about}
        return frame

    def _repr_html_(self) -> str:
        return notebook.as_html(self.to_json())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Give IPython one line to save beside the HTML, where `repr` would hold every answer."""
        printer.text(notebook.as_text(self.to_json()))


def _fields_json(record: Answer | Alternative) -> Json:
    """Return a record's fields by name, with lists in place of tuples."""
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: list(x) if isinstance(x, tuple) else x for name, x in values.items()}
