"""The public functions that train a model, and a base."""

import logging
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from hoptrail.api.graphs import DescriptionLike, GraphLike, open_graph
from hoptrail.api.inputs import Config, PathLike, Questions, read_valid_questions
from hoptrail.english.detection import question_warning
from hoptrail.errors import InputError
from hoptrail.installation import explaining_missing_libraries
from hoptrail.model.base import base_folder
from hoptrail.model.folder import FORMAT, Model, load_model, read_model
from hoptrail.storage import check_target
from hoptrail.training.progress import Progress, TrainingReport
from hoptrail.training.settings import read_settings

_INHERITED = ("backbone", "tuned_layers", "lora_rank")


@explaining_missing_libraries()
def train(
    graph: GraphLike,
    questions: Questions = (),
    out: PathLike | None = None,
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
    base: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> TrainingReport:
    """Learn a graph, and save the best model in the folder `out`.

    An interrupted run resumes when it is called again with the same arguments.

    Args:
        graph: As `open_graph` takes it.
        questions: With answers or without. With none, the model learns from the graph alone.
        out: An earlier model there stays whole until the new one is complete.
        dev: Questions that choose the best round. Without them, some are held out.
        description: As `open_graph` takes it.
        minutes: Bounds the whole run; 20 by default.
        seed: The same one gives the same model, unless the time limit cuts a round short.
        method: `auto`, `sft`, `dpo`, `fdport`, `dr2` or `fdport+dr2`.
        backbone: A Hugging Face model's name or folder: an encoder, or a causal language model.
        teacher: Paraphrases and judges: a language model's name, or an OpenAI-compatible URL.
        preset: `fd-port` or `dr2`, a paper's own settings, which `config` overrides.
        config: A TOML file or a mapping of settings, which the other arguments override.
        device: A torch device's name, or `auto` for a GPU where there is one.
        from_model: A model to go on from. On its own graph, a few questions are then learned as
            corrections. On another, only its weights are kept.
        base: What a new model starts from: a folder from `pretrain`, or "none". By default it is
            the shipped base, unless `preset` or `backbone` is given.
        on_progress: Called often, with how far the stage in progress has come.

    Returns:
        The model's folder, its development F1, and the questions that went unsolved.

    Raises:
        InputError: An input is wrong, or there was nothing to learn or no time to learn it.
    """
    began = time.monotonic()
    options: dict[str, Any] = {"minutes": minutes, "seed": seed, "method": method}
    options["base"] = None if base is None else str(base)
    settings = read_settings(config, preset, backbone=backbone, **options)
    if out is None:
        raise InputError("train needs a folder to save the model in.\nGive it as out.")
    check_target(Path(out), FORMAT.kind)
    examples, held = read_valid_questions(questions), read_valid_questions(dev)
    opened = open_graph(graph, description)

    from hoptrail.policy.loading import is_causal
    from hoptrail.training.run.distributed import join_launch
    from hoptrail.training.trainer import Run, train_model

    with join_launch(device) as own:
        start = base_folder(settings.model_dump()) if from_model is None else Path(from_model)
        earlier = None if start is None else load_model(start, own)
        if earlier is None:
            causal, options["backbone"] = is_causal(settings.backbone), settings.backbone
        else:
            causal = earlier.policy.is_causal_lm
            options |= _inherited(earlier.settings, backbone, start)
        settings = read_settings(config, preset, causal, **options)
        if warning := question_warning((x.text for x in examples), settings.backbone):
            logging.getLogger("hoptrail").warning("%s", warning)
        from_base = earlier is not None and (from_model is None or _is_base(earlier))
        run = Run(
            opened, examples, held, Path(out), settings, own, earlier, began, teacher, from_base
        )
        return train_model(run, on_progress or (lambda _: None))


def _inherited(trained: Mapping[str, Any], backbone: str | None, start: object) -> dict[str, Any]:
    """Return the settings that a run must share with the model that it starts from."""
    if backbone not in (None, trained["backbone"]):
        raise InputError(
            f"{start} is built on {trained['backbone']}, not on {backbone}.\n"
            "Leave out --backbone, or train a new model without --from or --base."
        )
    return {name: trained.get(name) for name in _INHERITED}


def _is_base(model: Model) -> bool:
    return model.profile is not None and model.profile.is_general


@explaining_missing_libraries()
def pretrain(
    corpus: PathLike,
    out: PathLike,
    *,
    minutes: float | None = None,
    seed: int | None = None,
    backbone: str | None = None,
    config: Config | None = None,
    device: str = "auto",
    from_base: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> TrainingReport:
    """Train a base on many graphs, and save it in the folder `out`.

    A base answers on any graph, and `train` can start from it. An interrupted run resumes when it
    is called again with the same arguments.

    Args:
        corpus: A TOML file that lists the graphs and their questions; see docs/base-model.md.
        out: An earlier model there stays whole until the new one is complete.
        minutes: Bounds the run, from when the graphs are imported; 20 by default.
        seed: As for `train`.
        backbone: A Hugging Face encoder's name or folder.
        config: A TOML file or a mapping of settings, which the other arguments override.
        device: A torch device's name, or `auto` for a GPU where there is one.
        from_base: A base to train further: its folder, or "auto" for the shipped one.
        on_progress: Called often, with how far the stage in progress has come.

    Returns:
        The base's folder, and its F1 on the graphs that were held out.

    Raises:
        InputError: An input is wrong, or there was nothing to learn or no time to learn it.
    """
    from hoptrail.policy.encoder.policy import EncoderPolicy
    from hoptrail.policy.loading import is_causal, untrained_policy
    from hoptrail.training.pretraining.corpus import Source, read_corpus
    from hoptrail.training.pretraining.run import DEFAULTS, pretrain_base
    from hoptrail.training.run.distributed import join_launch

    options: dict[str, Any] = {"minutes": minutes, "seed": seed, "backbone": backbone}
    start = from_base and base_folder(read_settings({"base": str(from_base)}).model_dump())
    earlier = read_model(Path(start)) if start else None
    if earlier:
        options |= _inherited(earlier.settings, backbone, start)
    settings = read_settings(config, **options)
    unset = {name: x for name, x in DEFAULTS.items() if name not in settings.model_fields_set}
    settings = settings.model_copy(update=unset)
    entries, report = read_corpus(Path(corpus)), on_progress or (lambda _: None)
    check_target(Path(out), FORMAT.kind)
    if is_causal(settings.backbone):
        raise InputError(
            f"{settings.backbone} is a causal language model, and a base needs an encoder.\n"
            "Name an encoder with --backbone, or leave that out."
        )
    sources = []
    for number, entry in enumerate(entries):
        report(Progress("opening graphs", number, len(entries), None))
        graph = open_graph(entry.source, entry.description)
        sources.append(Source(entry, graph, read_valid_questions(entry.questions)))
    began = time.monotonic()
    with join_launch(device) as own:
        model = load_model(Path(start), own) if start else None
        policy = model.policy if model else untrained_policy(settings.model_dump(), own)
        assert isinstance(policy, EncoderPolicy)
        return pretrain_base(sources, policy, Path(out), settings, began, report, model)
