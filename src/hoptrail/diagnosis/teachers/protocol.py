"""What DR² asks of a teacher."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from hoptrail.errors import HoptrailError


class TeacherError(HoptrailError):
    """The teacher is down or too slow, or its replies cannot be used."""


class Side(NamedTuple):
    """One structure of a confused pair: in words, and by some of its questions."""

    plan: str
    questions: tuple[str, ...]


class ClassifyRequest(NamedTuple):
    """A question to assign to one of two sides. Names are masked throughout."""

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
    """A plan in words that needs a question, with up to three examples, the alike ones first."""

    names: tuple[str, ...]
    plan: str
    samples: tuple[FewShotExample, ...]


class Teacher(Protocol):
    """Classifies and writes questions, for DR².

    Attributes:
        shown: How many questions of each side it wants to see.
    """

    shown: int

    def classify(self, requests: Sequence[ClassifyRequest]) -> list[int | None]:
        """Say which of two structures each question asks for (DR², eq. 3).

        Args:
            requests: The questions, each with its two sides.

        Returns:
            For each, 0 or 1; None where the reply cannot be used.

        Raises:
            TeacherError: The teacher cannot be reached.
        """

    def write(self, requests: Sequence[WriteRequest]) -> list[str | None]:
        """Write a question that each plan answers (DR², eq. 4).

        Args:
            requests: The plans, each with the names to use and some examples.

        Returns:
            For each, the question; None where the reply cannot be used.

        Raises:
            TeacherError: The teacher cannot be reached.
        """
