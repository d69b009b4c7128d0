"""A trained model, and its folder on disk. docs/training.md describes the format."""

from __future__ import annotations

import json
import typing
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import ValidationError

from hoptrail.errors import HoptrailError, InputError
from hoptrail.model.calibrator import Calibrator
from hoptrail.model.migrations import separate_profile
from hoptrail.model.profile import Profile, SchemaSummary, StoredExample
from hoptrail.plans.legal.space import ExclusionMode
from hoptrail.plans.records import plan_from_json, plan_to_json
from hoptrail.policy.encoder.compiled.choice import (
    file_checksums,
    is_compilable,
    may_compile,
    saved_config,
)
from hoptrail.policy.protocol import Policy
from hoptrail.questions.fields import question_from_json, question_to_json
from hoptrail.search.settings import SearchSettings
from hoptrail.storage import Format, StoredFolder

if TYPE_CHECKING:
    from hoptrail.policy.trainable import TrainablePolicy

FORMAT = Format("model", (separate_profile,))

MODEL_FILE, PROFILE_FILE, _EXAMPLES = "model.json", "profile/profile.json", "profile/examples.jsonl"


@dataclass(frozen=True)
class Model:
    """Weights that suit any graph, and the profile of the one that they were last trained on.

    Attributes:
        policy: Holds the weights, in torch.
        search: The settings that it answers with.
        settings: The other settings of its training run, under the names that they had then.
        profile: None for weights alone. Check it against a graph with `profile_for`.
    """

    policy: TrainablePolicy
    search: SearchSettings
    settings: dict[str, Any]
    profile: Profile | None = None


class SavedModel(NamedTuple):
    """A `Model` whose weights are still on disk.

    Attributes:
        folder: Where they are.
        checksums: The CRC-32 of each file, by its path in the folder.
        causal: The backbone is a causal language model.
        search: As in `Model`, like `settings` and `profile`.
    """

    folder: Path
    checksums: Mapping[str, int]
    causal: bool
    search: SearchSettings
    settings: dict[str, Any]
    profile: Profile | None


def save_model(model: Model, path: Path, unsolved: Iterable[Mapping[str, Any]] = ()) -> None:
    """Write a model's folder.

    Args:
        model: With a profile or without.
        path: The folder. An earlier model there is replaced whole, or not at all.
        unsolved: A record for each training question with no exact plan, for the user to read.

    Raises:
        HoptrailError: The folder holds something else, or cannot be written.
    """
    with FORMAT.replace(path) as folder:
        model.policy.save(folder)
        if model.profile:
            _write_profile(model.profile, folder)
        _write_lines(folder / "unsolved.jsonl", unsolved)
        record = {
            "policy": "causal" if model.policy.is_causal_lm else "encoder",
            "search": model.search.model_dump(),
            "training": model.settings,
            "has_profile": model.profile is not None,
            "checksums": file_checksums(folder),
        }
        (folder / MODEL_FILE).write_text(json.dumps(record, indent=1), encoding="utf-8")


def read_model(path: Path) -> SavedModel:
    """Check a model's folder, and read all but its weights. This imports no torch.

    Args:
        path: A folder that this release or an earlier one wrote. It is only read.

    Returns:
        What `answering_policy` takes.

    Raises:
        InputError: It is no model, is damaged, or needs a newer hoptrail.
    """
    stored = FORMAT.open(path)
    with _reading(path):
        record, checksums = stored.read_json(MODEL_FILE), file_checksums(stored.path)
        search = SearchSettings.model_validate(record["search"])
        for name, checksum in record["checksums"].items():
            if checksums.get(name) != checksum:
                raise ValueError(f"{name} has changed since it was saved")
        if (kind := record["policy"]) not in ("encoder", "causal"):
            raise ValueError(f"{kind!r} is no kind of policy")
        profile = _read_profile(stored) if record["has_profile"] else None
        is_causal = kind == "causal"
        return SavedModel(stored.path, checksums, is_causal, search, record["training"], profile)


def load_model(path: Path, device: str = "cpu") -> Model:
    """Open a model in torch, so that it can train. Nothing is downloaded.

    Args:
        path: As `read_model` takes it.
        device: A torch device's name, or "auto".

    Returns:
        The model, with its profile not yet checked against any graph.

    Raises:
        InputError: As `read_model` does, or the device cannot hold the backbone.
    """
    saved = read_model(path)
    return Model(_trainable_policy(saved, device), saved.search, saved.settings, saved.profile)


def answering_policy(saved: SavedModel, device: str) -> Policy:
    """Load a model's weights for answering alone.

    Args:
        saved: From `read_model`.
        device: A torch device's name, or "auto".

    Returns:
        A compiled policy, which needs no torch, where the backbone and the device allow it.

    Raises:
        InputError: The weights are damaged.
    """
    if not saved.causal and may_compile(device):
        from hoptrail.policy.encoder.compiled.policy import CompiledPolicy

        with _reading(saved.folder):
            if is_compilable(saved_config(saved.folder)):
                return CompiledPolicy(saved.folder, saved.checksums)
    return _trainable_policy(saved, device)


def _trainable_policy(saved: SavedModel, device: str) -> TrainablePolicy:
    from hoptrail.policy.backbone import choose_device
    from hoptrail.policy.loading import check_backbone, saved_policy

    chosen = choose_device(device)
    check_backbone(str(saved.folder / "backbone"), False, chosen)
    with _reading(saved.folder):
        return saved_policy(saved.folder, saved.causal, saved.settings, chosen)


def _write_profile(profile: Profile, folder: Path) -> None:
    (folder / PROFILE_FILE).parent.mkdir()
    record = {
        "schema": profile.schema._asdict(),
        "description": profile.description,
        "exclusion": profile.exclusion,
        "calibration": profile.calibrator.weights,
        "word_usage": profile.calibrator.usage,
        "examples": _EXAMPLES,
    }
    (folder / PROFILE_FILE).write_text(json.dumps(record), encoding="utf-8")
    examples = (
        question_to_json(question) | {"plans": [*map(plan_to_json, plans)], "f1": f1}
        for question, plans, f1 in profile.examples()
    )
    _write_lines(folder / _EXAMPLES, examples)


def _read_profile(stored: StoredFolder) -> Profile:
    record = stored.read_json(PROFILE_FILE)
    if (exclusion := record["exclusion"]) not in typing.get_args(ExclusionMode):
        raise ValueError(f"{exclusion!r} is no exclusion mode")

    def examples() -> list[StoredExample]:
        with _reading(stored.path):
            lines = (stored.path / record["examples"]).read_bytes().splitlines()
            return [
                StoredExample(question_from_json(r), (*map(plan_from_json, r["plans"]),), r["f1"])
                for r in map(json.loads, lines)
            ]

    schema = SchemaSummary(**record["schema"])
    calibrator = Calibrator(record["calibration"], record["word_usage"])
    return Profile(schema, record["description"], exclusion, calibrator, examples)


def _write_lines(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, AttributeError, HoptrailError) as error:
        if isinstance(error, ValidationError) and error.errors()[0]["type"] == "extra_forbidden":
            raise InputError(
                f"the model {path} has a setting that this hoptrail lacks: "
                f"{error.errors()[0]['loc'][0]}.\nUpgrade hoptrail, or train the model again."
            ) from error
        cause = str(error).splitlines()[0].rstrip(".") if str(error) else type(error).__name__
        raise InputError(
            f"the model {path} is damaged: {cause}.\nTrain it again, or restore it from a copy."
        ) from error
