"""Put a graph and a model, or no model, together to answer."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from hoptrail.answering.answerer import Answerer
from hoptrail.answering.model import Studied, load_model
from hoptrail.api.graphs import GraphLike, open_graph
from hoptrail.api.inputs import PathLike
from hoptrail.training.settings import Settings, read_settings

_log = logging.getLogger("hoptrail")


class Loaded(NamedTuple):
    """An answerer, with its backbone's name and its model's training questions."""

    answerer: Answerer
    backbone: str
    studied: Callable[[], Sequence[Studied]]


def load(
    graph: GraphLike, model: PathLike | None, settings: Settings, search: str | None, device: str
) -> Loaded:
    """The search settings that were set, and then the strategy, change the model's own."""
    changes = settings.search.model_dump(exclude_unset=True)
    changes |= {"strategy": search} if search else {}
    chosen = read_settings({"search": changes}).search
    opened = open_graph(graph)
    if model is None:
        from hoptrail.policy.encoder import EncoderPolicy
        from hoptrail.policy.loading import untrained_policy

        _log.warning(
            "No model was given, so answers are rough guesses. For better ones, run\n"
            "  hoptrail train GRAPH --out MODEL\n"
            "which needs no example questions, and then add --model MODEL."
        )
        policy = untrained_policy(settings.model_dump(), device)
        if isinstance(policy, EncoderPolicy):
            policy.head.prepare_to_guess()
        return Loaded(Answerer(opened, policy, "back", chosen), settings.backbone, tuple)
    loaded = load_model(Path(model), device)
    chosen = loaded.search.model_copy(update=changes)
    answerer = Answerer(opened, loaded.policy, loaded.habit, chosen, loaded.caution)
    return Loaded(answerer, loaded.settings["backbone"], loaded.studied)
