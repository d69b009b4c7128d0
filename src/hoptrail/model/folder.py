"""A trained model, and its folder on disk. docs/training.md describes the format."""

from __future__ import annotations

import json
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hoptrail.errors import HoptrailError, InputError
from hoptrail.model.calibrator import Calibrator
from hoptrail.plans.legal.space import ExclusionMode
from hoptrail.plans.records import plan_from_json, plan_to_json
from hoptrail.plans.steps import Plan
from hoptrail.policy.encoder.compiled.choice import (
    file_checksums,
    is_compilable,
    may_compile,
    saved_config,
)
from hoptrail.policy.protocol import Policy
from hoptrail.questions.files import question_from_json, question_to_json
from hoptrail.questions.record import Question
from hoptrail.search.settings import SearchSettings
from hoptrail.storage import open_folder, replace_folder

if TYPE_CHECKING:
    from hoptrail.policy.trainable import TrainablePolicy

KIND, FORMAT = "model", 1
UNSOLVED = "unsolved.jsonl"

_DESCRIPTION, _QUESTIONS, _BACKBONE = "model.json", "questions.jsonl", "backbone"
_CAUTION = "caution.json"


class StoredExample(NamedTuple):
    """A training question, with the best plans that search found and their F1."""

    question: Question
    plans: tuple[Plan, ...]
    f1: float


@dataclass(frozen=True)
class Model:
    """A policy, with how it searches and how it was trained.

    Attributes:
        settings: Those of its training run, the backbone and seed among them.
        studied: Gives its training questions. Answering does not need them, so they load late.
    """

    policy: TrainablePolicy
    habit: ExclusionMode
    search: SearchSettings
    settings: dict[str, Any]
    examples: Callable[[], Sequence[StoredExample]] = tuple
    calibrator: Calibrator = field(default_factory=Calibrator)


class SavedModel(NamedTuple):
    """A `Model` whose policy is still on disk."""

    folder: Path
    checksums: Mapping[str, int]
    causal: bool
    habit: ExclusionMode
    search: SearchSettings
    settings: dict[str, Any]
    examples: Callable[[], Sequence[StoredExample]]
    calibrator: Calibrator


def save_model(model: Model, path: Path, unsolved: Iterable[Mapping[str, Any]] = ()) -> None:
    """Write a model's folder. An earlier one there is replaced whole, or not at all."""
    with replace_folder(path, KIND, FORMAT) as folder:
        model.policy.save(folder)
        with (folder / _QUESTIONS).open("w", encoding="utf-8") as lines:
            for question, plans, f1 in model.examples():
                found = {"plans": [plan_to_json(plan) for plan in plans], "f1": f1}
                lines.write(json.dumps(question_to_json(question) | found) + "\n")
        listed = "".join(json.dumps(item) + "\n" for item in unsolved)
        (folder / UNSOLVED).write_text(listed, encoding="utf-8")
        (folder / _CAUTION).write_text(json.dumps(model.calibrator.to_json()), encoding="utf-8")
        description = {
            "policy": "causal" if model.policy.is_causal_lm else "encoder",
            "exclusion": model.habit,
            "search": model.search.model_dump(),
            "training": model.settings,
            "checksums": file_checksums(folder),
        }
        (folder / _DESCRIPTION).write_text(json.dumps(description, indent=1), encoding="utf-8")


def load_model(path: Path, device: str = "cpu") -> Model:
    """Open a model's folder in torch, so that it can train. Nothing is downloaded."""
    saved = read_model(path)
    policy = _trainable_policy(saved, device)
    return Model(
        policy, saved.habit, saved.search, saved.settings, saved.examples, saved.calibrator
    )


def answering_policy(saved: SavedModel, device: str) -> Policy:
    """Compiled where it can be, and otherwise in torch."""
    if not saved.causal and may_compile(device):
        from hoptrail.policy.encoder.compiled.policy import CompiledPolicy

        with _reading(saved.folder):
            if is_compilable(saved_config(saved.folder)):
                return CompiledPolicy(saved.folder, saved.checksums)
    return _trainable_policy(saved, device)


def read_model(path: Path) -> SavedModel:
    """Check a model's folder, and read all but its policy."""
    folder = open_folder(path, KIND, FORMAT)
    with _reading(path):
        description = json.loads((folder / _DESCRIPTION).read_bytes())
        unknown = description["search"].keys() - SearchSettings.model_fields.keys()
    if unknown:
        raise InputError(
            f"the model {path} has a setting that this hoptrail lacks: {min(unknown)}.\n"
            "Upgrade hoptrail, or train the model again."
        )
    with _reading(path):
        checksums = file_checksums(folder)
        for name, checksum in description["checksums"].items():
            if checksums.get(name) != checksum:
                raise ValueError(f"{name} has changed since it was saved")
        habit, settings = description["exclusion"], description["training"]
        if habit not in typing.get_args(ExclusionMode):
            raise ValueError(f"{habit!r} is no kind of exclusion")
        search = SearchSettings.model_validate(description["search"])
        if (kind := description["policy"]) not in ("encoder", "causal"):
            raise ValueError(f"{kind!r} is no kind of policy")
        calibrator = Calibrator()
        if _CAUTION in description["checksums"]:
            calibrator = Calibrator.from_json(json.loads((folder / _CAUTION).read_bytes()))

    def examples() -> list[StoredExample]:
        with _reading(path):
            records = map(json.loads, (folder / _QUESTIONS).read_bytes().splitlines())
            return [
                StoredExample(
                    question_from_json(r), tuple(map(plan_from_json, r["plans"])), r["f1"]
                )
                for r in records
            ]

    return SavedModel(
        folder, checksums, kind == "causal", habit, search, settings, examples, calibrator
    )


def _trainable_policy(saved: SavedModel, device: str) -> TrainablePolicy:
    from hoptrail.policy.backbone import choose_device
    from hoptrail.policy.loading import check_backbone, saved_policy

    chosen = choose_device(device)
    check_backbone(str(saved.folder / _BACKBONE), False, chosen)
    with _reading(saved.folder):
        return saved_policy(saved.folder, saved.causal, saved.settings, chosen)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, AttributeError, HoptrailError) as error:
        cause = str(error).splitlines()[0].rstrip(".") if str(error) else type(error).__name__
        raise InputError(
            f"the model {path} is damaged: {cause}.\nTrain it again, or restore it from a copy."
        ) from error
