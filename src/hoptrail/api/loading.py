"""Put a graph and a model, or no model, together to answer."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from hoptrail.answering.answerer import Answerer
from hoptrail.api.graphs import GraphLike, open_graph
from hoptrail.api.inputs import PathLike
from hoptrail.garbage import gc_paused
from hoptrail.installation import explaining_missing_libraries
from hoptrail.model.base import base_folder
from hoptrail.model.folder import answering_policy, read_model
from hoptrail.model.profile import Profile, StoredExample, graph_as_trained, profile_for
from hoptrail.policy.similarity import ZERO_SHOT_SIMILARITY_WEIGHT
from hoptrail.training.settings import Settings, read_settings

_log = logging.getLogger("hoptrail")


class LoadedModel(NamedTuple):
    """A model that is ready to answer on one graph.

    Attributes:
        answerer: Holds the graph, the policy and whatever of the profile applies.
        backbone: Its name or folder, as it was given for training.
        examples: Returns the profile's examples; none where the profile is of another graph.
    """

    answerer: Answerer
    backbone: str
    examples: Callable[[], Sequence[StoredExample]]


@gc_paused()
@explaining_missing_libraries()
def load_answerer(
    graph: GraphLike, model: PathLike | None, settings: Settings, search: str | None, device: str
) -> LoadedModel:
    """Open a graph and a model, and use the model's profile if it is of that graph.

    Args:
        graph: As `open_graph` takes it.
        model: A model's folder, or None for the base. With no base, the pretrained encoder guesses.
        settings: Those of its `search` table that were set override the model's own.
        search: A strategy, which overrides both.
        device: A torch device's name, or "auto".

    Returns:
        The answerer, with what the callers need of its model.

    Raises:
        InputError: The graph or the model cannot be opened.
    """
    changes = settings.search.model_dump(exclude_unset=True)
    changes |= {"strategy": search} if search else {}
    chosen = read_settings({"search": changes}).search
    opened = open_graph(graph)
    is_large = opened.schema.has_many_relations
    model = base_folder(settings.model_dump()) if model is None else model
    if model is None:
        from hoptrail.policy.zero_shot import zero_shot_policy

        _log.warning(
            "With no model and no base, answers are rough guesses. For better ones, run\n"
            "  hoptrail train GRAPH --out MODEL\n"
            "which needs no example questions, and then add --model MODEL."
        )
        policy = zero_shot_policy(settings.model_dump(), device)
        if is_large:
            chosen = chosen.model_copy(
                update={"similarity_weight": ZERO_SHOT_SIMILARITY_WEIGHT} | changes
            )
        return LoadedModel(Answerer(opened, policy, "back", chosen), settings.backbone, tuple)
    loaded = read_model(Path(model))
    policy = answering_policy(loaded, device)
    chosen = loaded.search.model_copy(update=changes).answering(policy.is_causal_lm, is_large)
    profile = profile_for(loaded.profile, opened) or Profile()
    trained = graph_as_trained(loaded.profile, opened)
    answerer = Answerer(trained, policy, profile.exclusion, chosen, profile.calibrator)
    return LoadedModel(answerer, loaded.settings["backbone"], profile.examples)
