"""The state of an unfinished run, kept beside its model's folder so that the run can resume.

The fields of these classes are the stored keys: renaming one takes a migration.
"""

import glob
import json
import logging
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from hoptrail.errors import InputError
from hoptrail.plans.legal.space import ExclusionMode
from hoptrail.plans.records import plan_from_json, plan_to_json
from hoptrail.policy.encoder.layout import align, current_layout
from hoptrail.policy.tensors import read_tensors, write_tensors
from hoptrail.storage import Format, StoredFolder, check_target, is_stored
from hoptrail.training.data.questions import TrainingQuestion
from hoptrail.training.run.identity import RunIdentity

Weights = dict[str, Tensor]

_STATE, _TENSORS = "state.json", "state.safetensors"
_KEPT = "This run starts afresh. That state is kept until you resume its run, or delete it."
_log = logging.getLogger("hoptrail")


@dataclass
class ModelProgress:
    """Where one model has got to, after a whole number of rounds.

    Attributes:
        stage_rounds: Those of its rounds that belong to the stage in progress.
        steps: The optimizer's.
        best_round: 0 while the weights that it began with are the best.
        best_score: The development score of `best_round`, by which rounds are compared.
        best_f1: Its development F1.
        stale_rounds: How many in a row have brought no gain worth having.
        question_seconds: What a question cost in the last round, to search and to learn.
        dev_seconds: What the development questions took.
    """

    rounds: int = 0
    stage_rounds: int = 0
    steps: int = 0
    best_round: int = 0
    best_score: float = -1.0
    best_f1: float | None = None
    stale_rounds: int = 0
    question_seconds: float = 0.0
    dev_seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)


@dataclass
class RunState:
    """All of a run's finished work, apart from the plans of its questions.

    Attributes:
        stages: The seconds that each finished stage took.
        stage_seconds: Those spent so far on the stage in progress.
        models: The progress of each model that the run trains, by its name.
        notes: What stages have found, as JSON.
        weights: Each model's best weights, by its name; and under "learner", `Learner.state`.
    """

    exclusion: ExclusionMode = "never"
    seconds: float = 0.0
    stages: dict[str, float] = field(default_factory=dict)
    stage_seconds: float = 0.0
    models: dict[str, ModelProgress] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    weights: dict[str, Weights] = field(default_factory=dict)


def _rename_keys(folder: StoredFolder) -> None:
    """Format 1 to 2. Format 1 knew its run by a digest, and had no layout of the weights."""
    saved = folder.read_json(_STATE)
    saved |= {"identity": {"digest": saved["identity"]}, "layout": None}
    saved["questions"], run = saved.pop("lessons"), saved["run"]
    run["exclusion"], run["models"] = run.pop("habit"), run.pop("standings")
    renamed = {"stale": "stale_rounds", "pace": "question_seconds", "checking": "dev_seconds"}
    for progress in run["models"].values():
        progress |= {new: progress.pop(old) for old, new in renamed.items()}


FORMAT = Format("training state", (_rename_keys,))


class Checkpoint:
    """The saved state of one run.

    It is in `MODEL.training`. If that holds another run's state, which is never replaced, it is in
    `MODEL.training-2`, and so on.
    """

    def __init__(self, model: Path, identity: RunIdentity) -> None:
        self.path = model.resolve().with_name(model.resolve().name + ".training")
        self._identity = identity
        check_target(self.path, FORMAT.kind)

    def save(self, state: RunState, questions: Sequence[TrainingQuestion]) -> None:
        """Replace the saved state."""
        saved = {
            "identity": self._identity.to_json(),
            "layout": current_layout(),
            "run": asdict(replace(state, weights={})),
            "questions": {
                position: [[*map(plan_to_json, x.plans)], x.f1, x.visits, x.attempts, x.problem]
                for position, x in enumerate(questions)
                if x.visits
            },
        }
        tensors = {f"{s}/{n}": t for s, named in state.weights.items() for n, t in named.items()}
        with FORMAT.replace(self.path) as folder:
            (folder / _STATE).write_text(json.dumps(saved), encoding="utf-8")
            write_tensors(folder / _TENSORS, tensors)

    def load(self, questions: list[TrainingQuestion]) -> RunState | None:
        """Return this run's saved state, if it has one, and put its plans into the questions."""
        first, others = self.path, {}
        numbered = sorted(first.parent.glob(glob.escape(first.name) + "-[0-9]*"))
        for path in filter(is_stored, (first, *numbered)):
            try:
                folder = FORMAT.open(path)
                others[path] = self._identity.differences(folder.read_json(_STATE)["identity"])
                if not others[path]:
                    self.path = path
                    return _read_state(folder, questions)
            except (ValueError, KeyError, TypeError, InputError) as error:
                raise InputError(
                    f"the run cannot resume from {path}: {str(error).splitlines()[0]}\n"
                    "Delete that folder to start afresh."
                ) from error
        for path, differences in others.items():
            _log.warning("%s is from another run: %s.\n%s", path, "; ".join(differences), _KEPT)
        if first in others:
            self.path = next(p for n in count(2) if not (p := Path(f"{first}-{n}")).exists())
        return None

    def remove(self) -> None:
        """Delete this run's state."""
        if is_stored(self.path):
            shutil.rmtree(self.path)


def _read_state(folder: StoredFolder, questions: list[TrainingQuestion]) -> RunState:
    saved = folder.read_json(_STATE)
    for position, (plans, f1, visits, attempts, problem) in saved["questions"].items():
        found = {"f1": f1, "visits": visits, "attempts": attempts, "problem": problem}
        item = questions[int(position)]
        questions[int(position)] = replace(item, plans=tuple(map(plan_from_json, plans)), **found)
    state = RunState(**saved["run"])
    state.models = {name: ModelProgress(**item) for name, item in saved["run"]["models"].items()}
    tensors = read_tensors(folder.path / _TENSORS)
    numbered = _format_1_head(tensors) if "learner/raw/head.projection" in tensors else {}
    for key, tensor in tensors.items():
        group, *path = (numbered.get(part, part) for part in key.split("/"))
        is_moment = path[0] == "optimizer"
        if (name := path[-2 if is_moment else -1]).startswith("head."):
            tensor = torch.from_numpy(align(name, tensor.numpy(), saved["layout"], is_moment))
        state.weights.setdefault(group, {})["/".join(path)] = tensor
    return state


def _format_1_head(tensors: Weights) -> dict[str, str]:
    """Name the positions by which format 1 stored the moments of an encoder's head: the last."""
    own = "projection corrections distances match scales feature_weights kind_scores reuse"
    mixer = "self_attn.in_proj_ self_attn.out_proj. linear1. linear2. norm1. norm2."
    layers = [f"mixer.{layer}" for layer in mixer.split()]
    layers += ["norm.", "keys.", "outputs.", "links.", "question.", "mention.0.", "mention.2."]
    names = [*own.split(), "value_slope", "marks.weight"]
    names += [layer + part for layer in layers for part in ("weight", "bias")]
    first = sum(key.startswith("learner/raw/") for key in tensors) - len(names)
    return {str(n): f"head.{name}" for n, name in enumerate(names, first)}
