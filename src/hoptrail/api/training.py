"""The verb that trains."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hoptrail.answering.model import KIND, load_model
from hoptrail.api.graphs import DescriptionLike, GraphLike, open_graph
from hoptrail.api.inputs import Config, PathLike, Questions, sound_records
from hoptrail.errors import InputError
from hoptrail.graph.language import question_warning
from hoptrail.storage import check_target
from hoptrail.training.progress import Progress, TrainingReport
from hoptrail.training.settings import read_settings

_INHERITED = ("backbone", "tuned_layers", "lora_rank")


def train(
    graph: GraphLike,
    questions: Questions,
    out: PathLike,
    *,
    dev: Questions = (),
    description: DescriptionLike = None,
    minutes: float | None = None,
    seed: int | None = None,
    method: str | None = None,
    backbone: str | None = None,
    teacher: str | None = None,
    preset: str | None = None,
    config: Config | None = None,
    device: str = "auto",
    from_model: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> TrainingReport:
    """Learn a graph from questions with answers, and save the best model in the folder `out`.

    An interrupted run resumes when it is called again with the same arguments.

    Args:
        dev: Questions that choose the best round. Without them, some are held out.
        description: As `open_graph` takes it.
        minutes: Bounds the whole run; 20 by default.
        teacher: For DR²: a language model's name, or the URL of an OpenAI-compatible endpoint.
        preset: `fd-port` or `dr2`, a paper's own settings, which `config` overrides.
        config: A TOML file or a mapping of settings, which the other arguments override.
        from_model: A model to go on from.
    """
    began = time.monotonic()
    options: dict[str, Any] = {"minutes": minutes, "seed": seed, "method": method}
    settings = read_settings(config, preset, backbone=backbone, **options)
    if teacher is not None and not settings.repairs:
        raise InputError(
            f"the method {settings.method} uses no teacher.\n"
            "Add --method dr2 or --method fdport+dr2, or leave out --teacher."
        )
    check_target(Path(out), KIND)
    examples, held = sound_records(questions), sound_records(dev)
    if not examples:
        raise InputError(
            "training needs questions with their answers.\n"
            'Give a JSON Lines file of records like {"question": "...", "answers": ["..."]}.'
        )
    opened = open_graph(graph, description)
    earlier = None if from_model is None else load_model(Path(from_model), device)

    from hoptrail.policy.loading import is_causal
    from hoptrail.training.trainer import Run, train_model

    if earlier is None:
        causal, options["backbone"] = is_causal(settings.backbone), settings.backbone
    else:
        causal = earlier.policy.costly
        options |= {name: earlier.settings.get(name) for name in _INHERITED}
        if backbone not in (None, options["backbone"]):
            raise InputError(
                f"{from_model} is built on {options['backbone']}, not on {backbone}.\n"
                "Leave out --backbone, or train a new model without --from."
            )
    settings = read_settings(config, preset, causal, **options)
    if warning := question_warning((x.text for x in examples), settings.backbone):
        logging.getLogger("hoptrail").warning("%s", warning)
    run = Run(opened, examples, held, Path(out), settings, device, earlier, began, teacher)
    return train_model(run, on_progress or (lambda _: None))
