"""The answer to a question, with its plan, evidence and query."""

from __future__ import annotations

import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

from hoptrail.answering import frames, notebook

Status = typing.Literal["answered", "unsure", "no_answer"]
ColumnKind = typing.Literal["number", "date", "time", "duration", "text"]
Source = typing.Literal["model", "given", "correction"]
Json = dict[str, Any]
Rows = tuple[tuple[Json | None, ...], ...]


@dataclass(frozen=True, slots=True)
class Alternative:
    """Another reading of the question, less likely than the answer.

    Attributes:
        confidence: The probability that this reading is the right one.
        answers: Its first few answers, in the form of `Answer.answers`.
        count: How many answers it has in all; for a table, how many rows.
        plan: Its steps, as `Answer.plan` gives them.
        sparql: Its query. Pass this to `Engine.correct` to say that the reading is right.
        columns: Its headings, if it is a table.
        rows: Its first few rows, if it is a table.
        wording: Its steps in English.
        label: What it returns, in a few words.
        steps: Its plan as data, for `Engine.run`.
    """

    confidence: float
    answers: tuple[Json, ...]
    count: int
    plan: tuple[str, ...]
    sparql: str
    columns: tuple[str, ...] | None = None
    rows: Rows | None = None
    wording: tuple[str, ...] = ()
    label: str = ""
    steps: Json | None = None

    def to_json(self) -> Json:
        """Return the fields as they stand in an answer's JSON."""
        return _fields_json(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Offer:
    """A step that could stand at a place of a plan.

    Attributes:
        text: The step in English.
        kind: Such as "follow", "keep" or "column".
        at: Its position in the plan, from 0.
        probability: The model's, among the steps at that position. It is 0 for a step that no word
            of the question asks for.
        size: How many members the set has after it; for an ending, how many answers there are.
        members: A few of them, as `Answer.answers` lists them. Of a column, a few of its cells; of
            a count or an aggregate, its value.
        step: The step as data, for `Engine.edit`.
        steps: The whole plan with this step, and those of the later ones that still apply.
    """

    text: str
    kind: str
    at: int
    probability: float
    size: int
    members: tuple[Json, ...]
    step: Json
    steps: Json

    def to_json(self) -> Json:
        """Return the fields by name."""
        return _fields_json(self)


@dataclass(frozen=True, slots=True)
class NextSteps(Sequence[Offer]):
    """A page of offers, the likeliest first. It is a sequence of them.

    Attributes:
        offers: Those of this page.
        total: How many there are on all pages.
        next_offset: Where the next page begins; None after the last.
    """

    offers: tuple[Offer, ...]
    total: int
    next_offset: int | None

    def __getitem__(self, index: Any) -> Any:
        return self.offers[index]

    def __iter__(self) -> Iterator[Offer]:
        return iter(self.offers)

    def __len__(self) -> int:
        return len(self.offers)

    def to_json(self) -> Json:
        """Return the reply of `POST /v1/next_steps`."""
        offers = [offer.to_json() for offer in self.offers]
        return {"offers": offers, "count": self.total, "next_offset": self.next_offset}


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """What hoptrail made of a question.

    Attributes:
        status: `unsure` and `no_answer` come with a `reason`.
        confidence: The probability that the first answer is right.
        calibrated: The confidence was fitted on real questions that training held out.
        answers: Ranked. A node is `{"id", "name"}`, and a literal or a computed value `{"value"}`.
            For a table, the distinct cells of its first column.
        columns: A table's headings. None unless the answer is a table.
        rows: A table's rows. A cell is like an item of `answers`, or None where it is empty. A
            stored literal is text as its source spelled it, and a computed number is a number.
        column_kinds: What each column of a table holds. Nodes are `text`.
        numeric: For each column of a table, its cells as numbers, to sort and plot by; None for a
            column of text. Dates, times and durations are in seconds, dates since 1970.
        notes: What a reader of the answer should know, such as why a cell is empty.
        readings: Names that were read as another spelling or as part of a longer one, each as
            `{"mention", "read_as", "how"}` with an `"id"` or a `"value"`.
        entities: The mentions that the plan used, as `{"mention", "id", "name"}`, or with
            `"value"` for a literal.
        plan: Its steps in a fixed notation of words, which programs and language models rely on.
        sql: The plan in SQL, where the graph came from a database and the plan can be translated.
        cypher: Likewise in Cypher, for a property graph.
        evidence: The triples that support the answers, by id, in their stored direction.
        complete: False where the answers or the rows were cut at their limit.
        evidence_complete: False where the evidence was.
        namesakes: Where a name that the plan used fits several nodes, each of them, as
            `{"mention", "id", "name", "description", "taken"}`. Give one as a topic to choose it.
        near_names: Where no entity was found, names that are spelled alike: `{"id", "name"}`.
        known: Where the graph lacks what was asked, the relations that the entity does have.
        source: `model`; `given`, for a plan that was run or edited; or a saved `correction`. The
            last two have the confidence 1, which says only that nothing was guessed.
        label: What the plan returns, such as "area of Peru".
        wording: Its steps in English, as `plan` has them in its notation.
        steps: The plan as data, for `Engine.run`, `Engine.next_steps` and `Engine.edit`.
        step_details: For each of `steps["plan"]`, its `kind`, `text`, `size`, the `words` of the
            question that it is for with their `spans`, `carried`, `removable` and its `value`.
        carried_over: The lines of `wording` that were taken from the turn before.
        choices: The names and readings that were a close call, each as `{"kind", "mention",
            "label", "description", "taken", "steps"}`. Run one's steps, or ask its number next.
        unexplained: The question's words that no step accounts for.
        available: Where there are such words, what the graph does hold of the plan's start, as
            `{"label", "steps"}`.
    """

    id: str
    question: str
    status: Status
    reason: str | None = None
    confidence: float = 0.0
    calibrated: bool = False
    answers: tuple[Json, ...] = ()
    columns: tuple[str, ...] | None = None
    rows: Rows | None = None
    column_kinds: tuple[ColumnKind, ...] | None = None
    numeric: tuple[tuple[float | None, ...] | None, ...] | None = None
    notes: tuple[str, ...] = ()
    readings: tuple[Json, ...] = ()
    entities: tuple[Json, ...] = ()
    plan: tuple[str, ...] = ()
    sparql: str | None = None
    sql: str | None = None
    cypher: str | None = None
    evidence: tuple[tuple[str, str, str], ...] = ()
    complete: bool = True
    evidence_complete: bool = True
    alternatives: tuple[Alternative, ...] = ()
    namesakes: tuple[Json, ...] = ()
    near_names: tuple[Json, ...] = ()
    known: tuple[str, ...] = ()
    source: Source = "model"
    label: str | None = None
    wording: tuple[str, ...] = ()
    steps: Json | None = None
    step_details: tuple[Json, ...] = ()
    carried_over: tuple[str, ...] = ()
    choices: tuple[Json, ...] = ()
    unexplained: tuple[str, ...] = ()
    available: tuple[Json, ...] = ()

    def to_json(self) -> Json:
        """Return the object that `hoptrail ask --json` prints."""
        found = _fields_json(self)
        found["alternatives"] = [alternative.to_json() for alternative in self.alternatives]
        if not self.reason:
            del found["reason"]
        return found

    def to_frame(self, *, table: bool = False) -> Any:
        """Return `answers` as a pandas data frame, with the columns `id`, `name` and `value`.

        Its `attrs` hold the question, status, reason, confidence and whether the rows are complete.

        Args:
            table: Give the table's own columns instead, with nodes by name, and numbers, dates and
                durations typed. A plain set has the one column `answer`. `attrs` then holds
                `notes` and `readings` too.

        Raises:
            HoptrailError: pandas is not installed.
        """
        return frames.answer_frame(self.to_json(), table)

    def _repr_html_(self) -> str:
        return notebook.as_html(self.to_json())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Give IPython one line to save beside the HTML, where `repr` would hold every answer."""
        printer.text(notebook.as_text(self.to_json()))


def _fields_json(record: Answer | Alternative | Offer) -> Json:
    """Return a record's fields by name, with lists in place of tuples."""
    return {field.name: _listed(getattr(record, field.name)) for field in fields(record)}


def _listed(value: object) -> object:
    if isinstance(value, tuple):
        return [list(item) if isinstance(item, tuple) else item for item in value]
    return value
