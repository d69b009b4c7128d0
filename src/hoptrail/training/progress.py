"""What a long run tells its caller, as it goes and at its end."""

import typing
from dataclasses import dataclass
from pathlib import Path

DevKind = typing.Literal["held out", "synthetic", "training"]


@dataclass(frozen=True, slots=True)
class Progress:
    """How far a stage has come.

    Attributes:
        stage: What is being done, such as "round 2, searching".
        done: How many of its `total` questions or updates.
        seconds_left: Until the time limit, if there is one. A run ends sooner when its gains stop.
    """

    stage: str
    done: int
    total: int
    seconds_left: float | None


@dataclass(frozen=True, slots=True)
class Unsolved:
    """A training question for which search found no plan with exactly the right answers."""

    id: str
    question: str
    best_f1: float
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class TrainingReport:
    """The end of a run.

    Attributes:
        model: The folder that holds the best model.
        dev_f1: That model's F1 on the development questions; None if time ran out first.
        dev_kind: Which questions those were. Only `held out` ones foretell real use.
        calibrated: The model's confidence is fitted on real questions.
        questions: How many were given for training, less those held out.
        searched: How many of them the run reached.
        made: The synthetic and self-labelled questions that it learned from besides.
        history: For each round: `round`, `questions`, `solved`, `loss`, `dev_f1` and `seconds`.
        stages: The seconds that each stage of the method took.
    """

    model: Path
    dev_f1: float | None
    dev_kind: DevKind
    calibrated: bool
    rounds: int
    best_round: int
    seconds: float
    questions: int
    searched: int
    made: int
    unsolved: tuple[Unsolved, ...]
    history: tuple[dict[str, float], ...]
    stages: dict[str, float]
