"""The state of an unfinished run, kept beside its model's folder so that the run can resume."""

from __future__ import annotations

import hashlib
import json
import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from torch import Tensor

from hoptrail.errors import InputError
from hoptrail.plans.legal.space import ExclusionMode
from hoptrail.plans.records import plan_from_json, plan_to_json
from hoptrail.policy.tensors import read_tensors, write_tensors
from hoptrail.storage import check_target, is_stored, open_folder, replace_folder
from hoptrail.training.fdport.search import TrainingQuestion

KIND, FORMAT = "training state", 1

Weights = dict[str, Tensor]

_STANDING, _TENSORS = "state.json", "state.safetensors"
_log = logging.getLogger("hoptrail")


@dataclass
class ModelProgress:
    """Where one model has got to, after a whole number of rounds.

    Attributes:
        stage_rounds: Those of its rounds that belong to the stage in progress.
        best_round: 0 while the weights that it began with are the best.
        best_score: The development score of `best_round`, by which rounds are compared.
        best_f1: Its development F1.
        stale: How many rounds in a row have brought no gain worth having.
        pace: The seconds that a question cost in the last round, to search and to learn.
        checking: The seconds that the development questions took.
    """

    rounds: int = 0
    stage_rounds: int = 0
    steps: int = 0
    best_round: int = 0
    best_score: float = -1.0
    best_f1: float | None = None
    stale: int = 0
    pace: float = 0.0
    checking: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)


@dataclass
class RunState:
    """All of a run's finished work, apart from its lessons.

    Attributes:
        stages: The seconds that each finished stage took.
        stage_seconds: Those spent so far on the stage in progress.
        standings: For each model that the run trains.
        notes: What stages have found, as JSON.
        weights: Named sets of tensors.
    """

    habit: ExclusionMode = "never"
    seconds: float = 0.0
    stages: dict[str, float] = field(default_factory=dict)
    stage_seconds: float = 0.0
    standings: dict[str, ModelProgress] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    weights: dict[str, Weights] = field(default_factory=dict)


class Checkpoint:
    """The saved state of one run, which its `identity` tells from any other."""

    def __init__(self, model: Path, identity: object) -> None:
        self.path = model.resolve().with_name(model.resolve().name + ".training")
        self._identity = hashlib.sha256(repr(identity).encode(errors="replace")).hexdigest()
        check_target(self.path, KIND)

    def save(self, state: RunState, lessons: Sequence[TrainingQuestion]) -> None:
        """Replace the saved state."""
        found = {
            position: [[*map(plan_to_json, x.plans)], x.f1, x.visits, x.attempts, x.problem]
            for position, x in enumerate(lessons)
            if x.visits
        }
        run = asdict(replace(state, weights={}))
        described = {"identity": self._identity, "run": run, "lessons": found}
        tensors = {f"{s}/{n}": t for s, named in state.weights.items() for n, t in named.items()}
        with replace_folder(self.path, KIND, FORMAT) as folder:
            (folder / _STANDING).write_text(json.dumps(described), encoding="utf-8")
            write_tensors(folder / _TENSORS, tensors)

    def load(self, lessons: list[TrainingQuestion]) -> RunState | None:
        """This run's saved state, if there is one. The lessons are brought up to date in place."""
        if not is_stored(self.path):
            return None
        try:
            folder = open_folder(self.path, KIND, FORMAT)
            saved = json.loads((folder / _STANDING).read_bytes())
            if saved["identity"] != self._identity:
                _log.warning(
                    "%s is from a run with other questions or settings, so this one starts afresh "
                    "and replaces it after its first round.",
                    self.path,
                )
                return None
            for position, (plans, f1, visits, attempts, problem) in saved["lessons"].items():
                lessons[int(position)] = replace(
                    lessons[int(position)],
                    plans=tuple(map(plan_from_json, plans)),
                    f1=f1,
                    visits=visits,
                    attempts=attempts,
                    problem=problem,
                )
            return _run_state(saved["run"], read_tensors(folder / _TENSORS))
        except (ValueError, KeyError, TypeError, InputError) as error:
            raise InputError(
                f"the run cannot resume from {self.path}: {str(error).splitlines()[0]}\n"
                "Delete that folder to start afresh."
            ) from error

    def remove(self) -> None:
        """The run is over."""
        if is_stored(self.path):
            shutil.rmtree(self.path)


def _run_state(fields: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> RunState:
    state = RunState(**fields)
    state.standings = {name: ModelProgress(**item) for name, item in fields["standings"].items()}
    for key, tensor in tensors.items():
        group, name = key.split("/", 1)
        state.weights.setdefault(group, {})[name] = tensor
    return state
