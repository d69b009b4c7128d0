"""A question, with whatever is known about its answer."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

from hoptrail.graph.terms import Node
from hoptrail.plans.steps import Plan

# A name or a value as spelled, a node by its id, a computed number, or yes or no.
Reference = str | Node | float | bool
Table = tuple[tuple[Reference | None, ...], ...]  # by row, with None for an empty cell

SYNTHETIC = "synthetic"  # the tag of a question that training made
TABLE = "table"  # the tag of an example question whose answer should be a table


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
        rows: The gold table. `answers` then holds its first column, unless the record had its own.
        alt_rows: Other accepted tables.
        ordered: The order of the rows counts.
        sql: The gold query, on the database that the graph came from.
        today: The date from which "last month" and the like are counted. None is the current one.
        steps: The gold plan.
        conversation: Records that share it are one conversation, in the file's order.
        previous: The plan of that conversation's last turn, from which steps may be carried over.
    """

    id: str
    text: str
    answers: tuple[Reference, ...] | None = None
    alt_answers: tuple[tuple[Reference, ...], ...] = ()
    topics: tuple[Reference, ...] = ()
    sparql: str | None = None
    tags: tuple[str, ...] = ()
    origin: str = ""
    rows: Table | None = None
    alt_rows: tuple[Table, ...] = ()
    ordered: bool = False
    sql: str | None = None
    today: date | None = None
    steps: Plan | None = None
    conversation: str | None = None
    previous: Plan = ()

    @property
    def is_labelled(self) -> bool:
        """Whether it has answers, or a query or a plan that gives them."""
        return any(x is not None for x in (self.answers, self.sparql, self.sql, self.steps))


def first_column(rows: Table) -> tuple[Reference, ...]:
    """Return a table as `answers`: the distinct cells of its first column that are not empty.

    Args:
        rows: Each has at least one cell.
    """
    cells = {(isinstance(row[0], bool), row[0]): row[0] for row in rows}  # True equals 1
    return tuple(cell for cell in cells.values() if cell is not None)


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
