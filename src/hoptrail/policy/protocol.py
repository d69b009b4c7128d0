"""What search and answering ask of a model. Free of torch; `trainable` extends it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hoptrail.plans.grammar import Grammar
from hoptrail.plans.space import Space
from hoptrail.plans.states import Option, State


class Judgement(NamedTuple):
    """For each legal step of a state: log π, and the value in (0, 1] of the state it leads to."""

    log_probs: NDArray[np.float32]
    values: NDArray[np.float32]


class Reading(Protocol):
    """A model's view of one question."""

    @property
    def value(self) -> float:
        """The value of the empty plan."""

    def judge(self, state: State, options: Sequence[Option]) -> Judgement:
        """Score a state's legal steps. Its parent must have been judged already."""

    def plan_scores(self, states: Sequence[State]) -> list[float]:
        """Score finished plans as wholes, on a logarithmic scale."""


class Policy(Protocol):
    """A model that picks steps."""

    @property
    def costly(self) -> bool:
        """A question takes it seconds rather than milliseconds."""

    def prepare(self, grammar: Grammar) -> object:
        """Do ahead whatever depends on the graph alone."""

    def read(self, spaces: Sequence[Space]) -> Sequence[Reading]:
        """Read questions, all about one graph."""
