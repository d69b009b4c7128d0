"""The routes' request and reply models. Requests are validated, and replies only described."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from hoptrail.answering.answer import ColumnKind, Source
from hoptrail.questions.fields import MAX_CHARACTERS

MOST_TOPICS, MOST_IN_BATCH, MOST_IDS, MOST_ANSWERS, MOST_NAMES = 32, 1000, 5000, 10_000, 100
MOST_TURNS = 100

Text = Annotated[str, Field(max_length=MAX_CHARACTERS, examples=["who directed Heat?"])]
Scalar = str | bool | int | FiniteFloat


class _Request(BaseModel):
    """Unknown fields are ignored, as in a question file."""

    model_config = ConfigDict(strict=True)


class ById(_Request):
    """One node."""

    id: Annotated[str, Field(min_length=1)]


class ByValue(_Request):
    """A value, as an answer lists it."""

    value: Scalar


Topic = Annotated[str, Field(max_length=MAX_CHARACTERS)] | bool | int | FiniteFloat | ById | ByValue
Today = Annotated[
    str | None,
    Field(
        max_length=40,
        description='The date from which "last month" is counted. By default, the server\'s.',
        examples=["2024-03-31"],
    ),
]
Steps = Annotated[
    dict[str, Any], Field(description="A plan, as an answer gave it. See /v1/steps/schema.")
]
_GivenRow = Annotated[list[Scalar | ById | ByValue | None], Field(min_length=1)]


Topics = Annotated[list[Topic], Field(max_length=MOST_TOPICS)]


class Turn(_Request):
    """An earlier question of a conversation, with the plan that it ended with."""

    question: Text = ""
    steps: Steps | None = None
    topics: Topics | None = Field(None, description="Those that it was asked with.")


History = Annotated[
    list[Turn], Field(max_length=MOST_TURNS, description="The earlier turns, oldest first.")
]


class Asking(_Request):
    """A question, with what it is asked with."""

    question: Text
    topics: Topics | None = Field(
        None, description="Where plans start. Without any, the entities are found in the question."
    )
    today: Today = None
    history: History | None = None

    def arguments(self) -> dict[str, Any]:
        """Return the fields as a job's keywords."""
        fields = {name: value for name, value in self if name in ("steps", "step")}
        fields |= self.model_dump(exclude={*fields, "history"})
        # Plans are not dumped, which would fail on one that is nested too deeply to be one.
        turns = [{**x.model_dump(exclude={"steps"}), "steps": x.steps} for x in self.history or ()]
        return fields | {"topics": fields["topics"] or [], "after": turns}


class Question(Asking):
    """A question in plain language."""

    id: Annotated[str, Field(max_length=MAX_CHARACTERS)] | int | None = Field(
        default=None, description="Returned with the answer, as a string."
    )

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"id": None if self.id is None else str(self.id)}


class Batch(_Request):
    """Questions to answer in order."""

    questions: Annotated[list[Question], Field(max_length=MOST_IN_BATCH)]


class Correction(Asking):
    """What is right for a question: exactly one of `sparql`, `answers`, `rows` and `steps`."""

    sparql: str | None = Field(
        None, description="That of the answer, or of an alternative. It is compared, never run."
    )
    answers: Annotated[list[Scalar | ById | ByValue], Field(max_length=MOST_ANSWERS)] | None = (
        Field(None, description="Names, values or ids. An empty list means that there is none.")
    )
    rows: Annotated[list[_GivenRow], Field(max_length=MOST_ANSWERS)] | None = Field(
        None, description="The right table. Rows are equally long, with null for an empty cell."
    )
    ordered: bool = Field(False, description="The order of `rows` counts.")
    steps: Steps | None = None

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if sum(x is not None for x in (self.sparql, self.answers, self.rows, self.steps)) != 1:
            raise ValueError('give exactly one of "sparql", "answers", "rows" and "steps"')
        return self


class Ids(_Request):
    """Ids, such as those in an answer's evidence."""

    ids: Annotated[list[str], Field(max_length=MOST_IDS)]


class Problem(BaseModel):
    """Why a request was not served, and what to do."""

    detail: str


class NamedNode(BaseModel):
    """A node, by the id that its source used."""

    id: str
    name: str | None


class Value(BaseModel):
    """A literal as its source spelled it, or a computed number or yes or no."""

    value: str | bool | float


_Rows = list[list[NamedNode | Value | None]]


class Reading(BaseModel):
    """A name that was read as another spelling, or as part of a longer one."""

    mention: str
    read_as: str
    how: str
    id: str | None = Field(None, description="Given for a node.")
    value: str | None = Field(None, description="Given for a literal.")


class Alternative(BaseModel):
    """Another reading, with the first few of its `count` answers or rows."""

    confidence: float
    answers: list[NamedNode | Value]
    count: int
    plan: list[str]
    sparql: str
    columns: list[str] | None
    rows: _Rows | None
    wording: list[str]
    label: str
    steps: Steps | None


class StepDetail(BaseModel):
    """A step of the plan, at the same position as in `steps`."""

    kind: str
    text: str = Field(description='The step in English; "" for the final stop.')
    size: int = Field(description="How many members the set has after it.")
    spans: list[tuple[int, int]] = Field(description="Where its `words` are, in code points.")
    words: list[str] = Field(description="The question's words that it accounts for.")
    carried: bool = Field(description="It was carried over from the turn before.")
    removable: bool
    value: dict[str, str] | None = Field(description="The `kind` and `text` of what can be set.")


class Choice(BaseModel):
    """One side of a close call. Run its steps to pick it."""

    kind: Literal["name", "reading"]
    mention: str | None
    label: str
    description: str = Field(description="What tells it from the others.")
    taken: bool
    steps: Steps


class Answer(BaseModel):
    """An answer with its trail."""

    id: str
    question: str
    status: Literal["answered", "unsure", "no_answer"]
    reason: str | None = Field(None, description="Given with `unsure` and `no_answer`.")
    confidence: float = Field(description="The probability that the first answer is right.")
    calibrated: bool = Field(description="The confidence was fitted on real questions.")
    answers: list[NamedNode | Value] = Field(
        description="Ranked. For a table, the distinct cells of its first column."
    )
    columns: list[str] | None = Field(description="Null unless the answer is a table.")
    rows: _Rows | None = Field(description="The table. An empty cell is null.")
    column_kinds: list[ColumnKind] | None
    numeric: list[list[float | None] | None] | None = Field(
        description="By column, the cells as numbers to sort by; null for a column of text."
    )
    notes: list[str] = Field(description="Such as why a cell is empty.")
    readings: list[Reading]
    entities: list[dict[str, Any]] = Field(description="The mentions that the plan used.")
    plan: list[str] = Field(description="The steps in a fixed notation; see `wording`.")
    sparql: str | None
    sql: str | None = Field(description="Given where the graph came from a database.")
    cypher: str | None = Field(description="Given for a property graph.")
    evidence: list[tuple[str, str, str]] = Field(description="Triples of the graph, by id.")
    complete: bool = Field(description="False where the answers or rows were cut.")
    evidence_complete: bool
    alternatives: list[Alternative]
    namesakes: list[dict[str, Any]] = Field(description="The nodes that share a name it used.")
    near_names: list[dict[str, Any]] = Field(description="Given where no entity was found.")
    known: list[str] = Field(description="What the graph has, where it lacks what was asked.")
    source: Source = Field(description="Where the plan came from.")
    label: str | None = Field(description='What the plan returns, such as "area of Peru".')
    wording: list[str] = Field(description="The steps in English.")
    steps: Steps | None
    step_details: list[StepDetail]
    carried_over: list[str] = Field(description="The lines taken from the turn before.")
    choices: list[Choice]
    unexplained: list[str] = Field(description="The words that no step accounts for.")
    available: list[dict[str, Any]] = Field(description="With such words, what can be asked.")


class Answers(BaseModel):
    """One answer for each question, in order."""

    answers: list[Answer]


class Described(BaseModel):
    """A node's name, and a few words to show for it."""

    name: str | None
    description: str


class Nodes(BaseModel):
    """By id. An id that is no node's is left out."""

    nodes: dict[str, Described]


class Match(BaseModel):
    """A node, with its type and a few facts that tell it from its namesakes."""

    id: str
    name: str
    description: str
    matched: str = Field(description="The name, alias or id that fitted the text.")


class Matches(BaseModel):
    """The nodes and the values that fit a text, the best first."""

    names: list[Match]
    values: list[str]


class Summary(BaseModel):
    """What `hoptrail info --json` prints, and what this server offers."""

    model_config = ConfigDict(extra="allow")

    triples: int
    nodes: int
    relations: int
    relation_words: dict[str, str]
    examples: list[str]
    trained: bool
    corrections: bool = Field(description="Whether this server takes corrections.")
    corrections_apply: bool = Field(description="Whether one holds for its question at once.")
    most_characters: int = Field(description="The limit of a question's length.")


class Saved(BaseModel):
    """A correction that is on the disk."""

    saved: Literal[True]
    question: str
    count: int = Field(description="How many answers or rows were kept as the right ones.")
    applied: bool = Field(description="It holds for its question from now on.")


class Health(BaseModel):
    """The server can answer."""

    status: Literal["ok"]
