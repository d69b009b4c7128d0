"""What DR² asks of a teacher."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from hoptrail.errors import HoptrailError


class TeacherError(HoptrailError):
    """The teacher is down, too slow, or talks nonsense."""


class Side(NamedTuple):
    """One structure of a confused pair: in words, and by some of its questions."""

    plan: str
    questions: tuple[str, ...]


class ClassifyRequest(NamedTuple):
    """A question that belongs to one of two sides. Names are masked throughout."""

    question: str
    sides: tuple[Side, Side]


class FewShotExample(NamedTuple):
    """A plan in words, the names that it uses, and a question that it answers.

    Attributes:
        alike: The plan differs from the one to be written for only in its names.
    """

    names: tuple[str, ...]
    plan: str
    question: str
    alike: bool


class WriteRequest(NamedTuple):
    """A plan that needs a question, and up to three samples, the alike ones first."""

    names: tuple[str, ...]
    plan: str
    samples: tuple[FewShotExample, ...]


class Teacher(Protocol):
    """Judges and writes questions. A reply that cannot be used is None.

    Both methods raise `TeacherError` when the teacher cannot be reached.
    """

    @property
    def shown(self) -> int:
        """How many questions of each side it wants to see."""

    def classify(self, requests: Sequence[ClassifyRequest]) -> list[int | None]:
        """For each riddle, 0 or 1 (DR², eq. 3)."""

    def write(self, requests: Sequence[WriteRequest]) -> list[str | None]:
        """For each plan, a question to which it is the right one (DR², eq. 4)."""
