"""The verb that trains."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path

from hoptrail.answering.model import KIND, load_model
from hoptrail.api.graphs import GraphLike, open_graph
from hoptrail.api.inputs import Config, PathLike, Questions, sound_records
from hoptrail.errors import InputError
from hoptrail.storage import check_target
from hoptrail.training.progress import Progress, TrainingReport
from hoptrail.training.settings import read_settings


def train(
    graph: GraphLike,
    questions: Questions,
    out: PathLike,
    *,
    dev: Questions = (),
    minutes: float | None = None,
    seed: int | None = None,
    method: str | None = None,
    backbone: str | None = None,
    config: Config | None = None,
    device: str = "auto",
    from_model: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> TrainingReport:
    """Learn a graph from questions with answers, and save the best model in the folder `out`.

    An interrupted run resumes when it is called again with the same arguments.

    Args:
        dev: Questions that choose the best round. Without them, some are held out.
        minutes: Bounds the whole run; 20 by default.
        config: A TOML file or a mapping of settings, which the other arguments override.
        from_model: A model to go on from.
    """
    began = time.monotonic()
    settings = read_settings(config, minutes=minutes, seed=seed, method=method, backbone=backbone)
    check_target(Path(out), KIND)
    examples, held = sound_records(questions), sound_records(dev)
    if not examples:
        raise InputError(
            "training needs questions with their answers.\n"
            'Give a JSON Lines file of records like {"question": "...", "answers": ["..."]}.'
        )
    opened = open_graph(graph)
    earlier = None if from_model is None else load_model(Path(from_model), device)
    if earlier is not None:
        inherited = {name: earlier.settings[name] for name in ("backbone", "tuned_layers")}
        if backbone not in (None, inherited["backbone"]):
            raise InputError(
                f"{from_model} is built on {inherited['backbone']}, not on {backbone}.\n"
                "Leave out --backbone, or train a new model without --from."
            )
        settings = settings.model_copy(update=inherited)

    from hoptrail.training.trainer import Run, train_model

    run = Run(opened, examples, held, Path(out), settings, device, earlier, began)
    return train_model(run, on_progress or (lambda _: None))
